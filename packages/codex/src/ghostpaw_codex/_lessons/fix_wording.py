"""The sentences about a fix. They say what was seen, and no more."""

from ghostpaw_codex._lessons.fix_patterns import Case, FixPattern
from ghostpaw_core.text import clip, one_line

_COMMAND_CHARS = 100
_ERROR_CHARS = 100


def describe_evidence(pattern: FixPattern) -> str:
    example = pattern.example
    return (
        f"In {pattern.conversations} conversations, a command like {_quote_line(example.failed)} "
        f'failed with "{summarize_error(example)}". Then {_describe_retry(example)}.'
    )


def describe_rule(pattern: FixPattern) -> str:
    """The claim for a belief. It has no count, which would go out of date."""
    example = pattern.example
    outcome = "works" if example.has_worked else "is run in its place"
    return (
        f"A command like {_quote_line(example.failed)} fails here "
        f'with "{summarize_error(example)}"; '
        f"{_quote_line(example.retried)} {outcome}."
    )


def describe_case(case: Case) -> str:
    return (
        f'{_quote_line(case.failed)} failed with "{summarize_error(case)}"; '
        f"then {_describe_retry(case)}."
    )


def summarize_error(case: Case) -> str:
    """Of a long one the start. Unless that names the cause, also the end, as a traceback needs."""
    lines = [one_line(line) for line in case.error.splitlines() if line.strip()]
    whole = " ".join(lines)
    if len(whole) <= _ERROR_CHARS or len(lines) == 1 or case.error.endswith("…"):
        return clip(whole, _ERROR_CHARS)
    if case.removed and case.removed in lines[0]:
        return clip(lines[0], _ERROR_CHARS)
    first = clip(lines[0], _ERROR_CHARS * 2 // 3).removesuffix("…")
    return f"{first} … {clip(lines[-1], _ERROR_CHARS - len(first))}"


def _describe_retry(case: Case) -> str:
    outcome = "worked" if case.has_worked else "was run in its place"
    return f"{_quote_line(case.retried)} {outcome}"


def _quote_line(line: str) -> str:
    return f"`{clip(one_line(line), _COMMAND_CHARS)}`"
