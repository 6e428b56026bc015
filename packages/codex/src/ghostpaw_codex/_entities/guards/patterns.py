"""A guard's pattern: the leading words of a command, written as for a shell."""

import re
import shlex
from collections.abc import Iterable

from ghostpaw_codex._schema.guard_tables import MOST_PATTERN_CHARS
from ghostpaw_core import limits
from ghostpaw_core.text.shell import SimpleCommand, list_simple_commands

_MOST_PATTERNS = 20
_NEEDS_QUOTES = r"""^$|[\s'"\\;&|()<>#`]"""


def check_patterns(value: object, field: str) -> tuple[str, ...]:
    """The distinct patterns of a caller's one or several."""
    if isinstance(value, str):
        value = [value]
    texts = limits.batch(value, field)  # type: ignore[arg-type, var-annotated]
    patterns = tuple(dict.fromkeys(check_pattern(text, field) for text in texts))
    if len(patterns) > _MOST_PATTERNS:
        problem = f"has {len(patterns):,} commands; the limit is {_MOST_PATTERNS}"
        raise limits.invalid_field(field, problem)
    return patterns


def check_pattern(value: object, field: str) -> str:
    """The pattern in its one spelling. A part that matching would ignore is refused."""
    text = limits.text(value, field, MOST_PATTERN_CHARS)
    try:
        words = tuple(shlex.split(text))
    except ValueError:
        raise limits.invalid_field(field, "has a quote or a backslash that isn't closed") from None
    if list_simple_commands(text) != [SimpleCommand(words)]:
        problem = (
            'must be the leading words of one command, as in "npm install": '
            "without variables, redirections, && or a pipe"
        )
        raise limits.invalid_field(field, problem)
    return limits.text(" ".join(map(_quote, words)), field, MOST_PATTERN_CHARS)


def matches_any(pattern: str, commands: Iterable[SimpleCommand]) -> bool:
    words = tuple(shlex.split(pattern))
    return any(command.words[: len(words)] == words for command in commands)


def _quote(word: str) -> str:
    if re.search(_NEEDS_QUOTES, word):
        return shlex.quote(word)
    return word
