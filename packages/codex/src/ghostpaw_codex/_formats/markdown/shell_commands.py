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
# Lines that mean nothing one by one.
_SCRIPT = re.compile(r"<<-? ?['\"]?[A-Z]+|^ *+(?:done|fi|esac|\}) *$", re.MULTILINE)
_LONGEST_COMMAND_LINES = 40


class ShellCommand(NamedTuple):
    """`lines` counts from the block's first line of code."""

    lines: range
    text: str


class CommandGroup(NamedTuple):
    """Commands that stand together, and the comment above or beside them."""

    purpose: str
    commands: list[ShellCommand]


def find_command_groups(code: str, language: str) -> list[CommandGroup]:
    """None unless the block is marked as a shell's, or is unmarked and reads like commands."""
    lines, is_shell = code.split("\n"), _SHELLS.fullmatch(language)
    if is_shell and _SCRIPT.search(code):
        return [CommandGroup("", [ShellCommand(range(len(lines)), code)])]
    found = list(_recipes(lines)) if is_shell or language in _UNNAMED else []
    texts = [command.text for recipe in found for command in recipe.commands]
    reads_so = all(_PROGRAM.match(text) and not _NO_COMMAND.search(text) for text in texts)
    is_listing = len(texts) > 1 and all(" " not in text and "/" in text for text in texts)
    return found if is_shell or (reads_so and not is_listing) else []


def _recipes(lines: list[str]) -> Iterator[CommandGroup]:
    # Where there are prompts, the other lines are output.
    has_prompts = any(_PROMPT.match(line.lstrip()) for line in lines)
    above: list[str] = []
    run: list[ShellCommand] = []
    end = 0
    for start, line in enumerate([*map(str.strip, lines), ""]):
        is_gap = not line or line.startswith("#")
        if start < end or (has_prompts and not is_gap and not _PROMPT.match(line)):
            continue
        command, beside = (None, "") if is_gap else _command_at(lines, start)
        if run and (is_gap or beside):
            yield CommandGroup(" ".join(above), run)
            above, run = [], []
        if not command:
            above = [*above, line.lstrip("# ")] if line and not line.startswith("#!") else []
        elif beside:
            yield CommandGroup(beside, [command])
            above, end = [], command.lines.stop
        else:
            run.append(command)
            end = command.lines.stop


def _command_at(lines: list[str], start: int) -> tuple[ShellCommand, str]:
    """With the comment beside it."""
    end = _end_of_command(lines, start)
    whole = " ".join(map(str.strip, "\n".join(lines[start:end]).split("\\\n")))
    text, beside = _split_comment(
        whole[prompt.end() :] if (prompt := _PROMPT.match(whole)) else whole
    )
    return ShellCommand(range(start, end), text), beside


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
