"""The shell commands in a block of code, each with the comment that says what it is for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_SHELLS = re.compile(r"(?:ba|z|fi)?sh|shell\S*|console|terminal|powershell|pwsh|ps1|cmd|bat")
_UNNAMED = ("", "text", "txt", "plain", "plaintext")
_PROMPT = re.compile(r"(?:\$|%|PS>) +")
# Quoted text, an escaped character, or else the start of a comment.
_QUOTED_OR_COMMENT = re.compile(
    r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?P<comment>(?<!\S)#(?: |$))""", re.S
)
_PROGRAM = re.compile(r"(?:[A-Z_]+=\S* +)*(?:[a-z][\w+-]*|[.~\w/-]*/[\w.-]+)(?: |$)")
# What source code, data and drawings have, and a command seldom does.
_NO_COMMAND = re.compile(
    r"[{(\[,;:]$|^\S+ (?:[-:=+]?=|-) |^\S+\(|[→←│├└─]|^(?:import|from|return) "
)
_LONGEST_COMMAND_LINES = 40


class Command(NamedTuple):
    """`lines` counts from the block's first line of code."""

    lines: range
    text: str
    purpose: str


def commands_in(code: str, language: str) -> list[Command]:
    """None unless the block is marked as a shell's, or is unmarked and reads like commands."""
    if not (_SHELLS.fullmatch(language) or language in _UNNAMED):
        return []
    found = list(_commands(code.split("\n")))
    reads_so = all(
        _PROGRAM.match(each.text) and not _NO_COMMAND.search(each.text) for each in found
    )
    is_listing = len(found) > 1 and all(" " not in each.text and "/" in each.text for each in found)
    return found if language not in _UNNAMED or (reads_so and not is_listing) else []


def _commands(lines: list[str]) -> Iterator[Command]:
    # Where there are prompts, the other lines are output.
    has_prompts = any(_PROMPT.match(line.lstrip()) for line in lines)
    above: list[str] = []
    end = 0
    for start, line in enumerate(map(str.strip, lines)):
        if start < end:
            continue
        if line.startswith("#") or not line:
            above = [*above, line.lstrip("# ")] if line and not line.startswith("#!") else []
        elif _PROMPT.match(line) or not has_prompts:
            end = _end_of_command(lines, start)
            whole = "\n".join(each.strip() for each in lines[start:end]).replace("\\\n", "")
            text, beside = _split_comment(
                whole[prompt.end() :] if (prompt := _PROMPT.match(whole)) else whole
            )
            yield Command(range(start, end), text, beside or " ".join(above))
            above = []


def _end_of_command(lines: list[str], start: int) -> int:
    """A command goes on after a backslash or an operator, and within quotes."""
    for end in range(start + 1, min(len(lines), start + _LONGEST_COMMAND_LINES) + 1):
        text = _split_comment("\n".join(lines[start:end]))[0]
        bare = _QUOTED_OR_COMMENT.sub("_", text)
        if not (bare.endswith(("\\", "&&", "|")) or '"' in bare or "'" in bare):
            return end
    return start + 1


def _split_comment(text: str) -> tuple[str, str]:
    for found in _QUOTED_OR_COMMENT.finditer(text):
        if found["comment"]:
            return text[: found.start()].rstrip(), text[found.end() :].strip()
    return text.rstrip(), ""
