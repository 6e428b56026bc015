"""Reading a prompt: what a person typed, what they pasted, and whether it asks to be kept."""

import re
import zlib
from typing import NamedTuple

from ghostpaw_core.clients import list_clients, may_have_marks, separate_marked_text
from ghostpaw_core.hooks import quiet
from ghostpaw_core.hooks.context import HookContext

# People type before or after what they paste. In between, only failures are looked for.
_LINES_AT_EACH_END = 40
_CHARS_AT_EACH_END = 200_000
_CHARS_AT_EACH_END_OF_LINE = 2_000

# No client marks a short paste, and some mark none, so a program's output is also known by how its
# lines start.
_OUTPUT_LINE = r"""(?x)
      \s{2,}+(?![-*•]\s|\d+[.)]\s) | \t          # indented, but no item of a list
    | [^\w\s*•-](?:\s|$) | [-=+]{3} | \s?--> | \{"  # `$ make`, `=== RUN`, a record in JSON
    | \S*\d[-/:.]\d+[-/:.]\d | \w{3}\s+\d+\s\d\d:  # a date, a time or an address
    | \S+:[\d:]                                    # `pay.py:12`, `test_pay.py::test_refund`
    | \[?(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL|FAIL(?:ED)?|PASS(?:ED)?)\b
    | [\w.]*(?:Error|Exception|error|fatal|panic|[Ww]arning)(?:\[\w+\])?: | Traceback\b
"""
# One such line alone is more likely typed, as in `pay.py:12 should round down`.
_FEWEST_OUTPUT_LINES = 2
_FAILURE_WORD = r"error|exception|fatal|panic|fail|denied|refused|err!"
# A traceback's frame, such as `  File "errors.py", line 3`, which only leads to the failure.
_STACK_FRAME = r"\s+(?:File|at|raise) "
# The start of a log's line, such as `[2026-01-05T10:00:00Z] `.
_TIMESTAMP = r"^[\W\d]*(?:T[\d:.,+Z-]+)?[\W\d]*"
_SENTENCE_END = r"(?<=[.?!])\s+|(?<=[。？！])"

_QUOTATION = r'"[^"]*"|`[^`]*`'
# Only the two plain requests. Whether other words correct or teach is for a model to judge.
_REQUEST_TO_KEEP = (
    r"\bfrom now on\b"
    r"|(?:^|[,;:—-] ?|\b(?:and|also|but|please|just) )remember(?: that\b|:)(?!.*\?$)"
)


class ParsedPrompt(NamedTuple):
    """The `sentences` that were typed, and of what was pasted the lines that report a failure."""

    sentences: list[str]
    failure_lines: list[str]


def read_prompt(prompt: str) -> ParsedPrompt:
    """A hook can't be sure who runs it, so the marks of all clients count."""
    clients = []
    # Most prompts can't hold a mark, and are spared the import of every client.
    if may_have_marks(prompt):
        clients = list_clients()
    text, pastes = separate_marked_text(_keep_ends(prompt, _CHARS_AT_EACH_END), clients)
    marked_lines = _split_lines("\n".join(pastes))
    typed_lines, unmarked_lines = _separate_typed_lines(text)
    sentences = []
    for line in typed_lines:
        sentences.extend(_split_sentences(line))
    failure_lines = _find_failure_lines([*marked_lines, *unmarked_lines])
    return ParsedPrompt(list(dict.fromkeys(sentences)), failure_lines)


def remind_of_lesson(context: HookContext, prompt: ParsedPrompt, reminder: str) -> str:
    """The reminder, if the prompt asks to be kept and is new to the conversation."""
    if not quiet.is_help_enabled("lesson"):
        return ""
    words = _find_request_to_keep(prompt)
    if not words:
        context.reasons.append('It says neither "remember that" nor "from now on".')
        return ""
    context.reasons.append(f"It asks to be kept, by the words {words!r}.")
    key = f"lesson {zlib.crc32(context.event.prompt.encode())}"
    if context.mark_told([key]):
        return reminder
    return ""


def _find_request_to_keep(prompt: ParsedPrompt) -> str | None:
    for sentence in prompt.sentences:
        # What the user quotes is not what they say.
        text = re.sub(_QUOTATION, "it", " ".join(sentence.lower().split()))
        if match := re.search(_REQUEST_TO_KEEP, text):
            return match[0].strip(" ,;:-—")
    return None


def _separate_typed_lines(text: str) -> tuple[list[str], list[str]]:
    """The lines that were typed, and those that are code, a quotation or a program's output."""
    lines = _split_lines(text.strip())
    output_lines = [line for line in lines if line.strip() and re.match(_OUTPUT_LINE, line)]
    known_output = set()
    if len(output_lines) >= _FEWEST_OUTPUT_LINES:
        known_output = set(output_lines)

    typed_lines = []
    pasted_lines = []
    is_in_code_block = False
    for index, line in enumerate(lines):
        is_in_middle = min(index, len(lines) - 1 - index) >= _LINES_AT_EACH_END
        if _is_code_fence(line):
            is_in_code_block = not is_in_code_block
        elif is_in_code_block or is_in_middle or line.startswith("> ") or line in known_output:
            pasted_lines.append(line)
        else:
            typed_lines.append(line)
    return typed_lines, pasted_lines


def _find_failure_lines(pasted_lines: list[str]) -> list[str]:
    failure_lines = {}
    for line in pasted_lines:
        if re.search(_FAILURE_WORD, line.lower()) and not re.match(_STACK_FRAME, line):
            # A log repeats a line with other numbers. Keep only one of those.
            line_without_numbers = re.sub(r"\d+", "", line)
            failure_lines[line_without_numbers] = re.sub(_TIMESTAMP, "", line).strip()
    return list(failure_lines.values())


def _split_lines(text: str) -> list[str]:
    return [_keep_ends(line, _CHARS_AT_EACH_END_OF_LINE) for line in text.splitlines()]


def _keep_ends(text: str, chars_at_each_end: int) -> str:
    if len(text) <= 2 * chars_at_each_end:
        return text
    return f"{text[:chars_at_each_end]} {text[-chars_at_each_end:]}"


def _is_code_fence(line: str) -> bool:
    """Whether the line opens or closes a block of code, and not both."""
    return line.lstrip().startswith(("```", "~~~")) and line.count("```") < 2


def _split_sentences(line: str) -> list[str]:
    return [sentence for sentence in re.split(_SENTENCE_END, line.strip()) if sentence]
