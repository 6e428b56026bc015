"""The shell commands in a block of code, each with the comment that says what it is for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_SHELLS = re.compile(r"(?:ba|z|fi)?sh|shell\S*|console|terminal|powershell|pwsh|ps1|cmd|bat")
_PLAIN_LANGUAGES = ("", "text", "txt", "plain", "plaintext")
_PROMPT = re.compile(r"(?:\$|%|PS>) +")
# Quoted text, an escaped character, or else the start of a comment.
_QUOTED_OR_COMMENT = re.compile(
    r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?P<comment>(?<!\S)#(?: |$))""", re.S
)
# A command's start: "npm", "./run.sh" or "DEBUG=1 make".
_PROGRAM = re.compile(r"(?:[A-Z_]+=\S* +)*(?:[a-z][\w+-]*|[.~\w/-]*/[\w.-]+)(?: |$)")
# What source code, data and drawings have, and a command seldom does.
_NO_COMMAND = re.compile(
    r"[{(\[,;:]$|^\S+ (?:[-:=+]?=|-) |^\S+\(|[→←│├└─]|^(?:import|from|return) "
)
# A here-document, or the end of a loop or branch. Such a block can't be split into commands.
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
    """The block's commands, if its language is a shell, or it has none and reads like commands."""
    lines = code.split("\n")
    if _SHELLS.fullmatch(language):
        if _SCRIPT.search(code):
            return [CommandGroup("", [ShellCommand(range(len(lines)), code)])]
        return list(_group_commands(lines))
    if language in _PLAIN_LANGUAGES:
        groups = list(_group_commands(lines))
        if _look_like_commands(groups):
            return groups
    return []


def _look_like_commands(groups: list[CommandGroup]) -> bool:
    texts = [command.text for group in groups for command in group.commands]
    is_list_of_paths = len(texts) > 1 and all(" " not in text and "/" in text for text in texts)
    if is_list_of_paths:
        return False
    return all(_PROGRAM.match(text) and not _NO_COMMAND.search(text) for text in texts)


def _group_commands(lines: list[str]) -> Iterator[CommandGroup]:
    """Group the commands between blank lines and comments. One with its own comment is alone."""
    has_prompts = any(_PROMPT.match(line.lstrip()) for line in lines)
    comments_above: list[str] = []
    commands: list[ShellCommand] = []
    next_unread = 0
    # The extra blank line closes the last group.
    for index, line in enumerate([*map(str.strip, lines), ""]):
        if index < next_unread:
            continue
        if not line or line.startswith("#"):
            if commands:
                yield CommandGroup(" ".join(comments_above), commands)
                comments_above = []
                commands = []
            if line and not line.startswith("#!"):
                comments_above.append(line.lstrip("# "))
            else:
                comments_above = []
            continue
        is_output = has_prompts and not _PROMPT.match(line)
        if is_output:
            continue
        command, own_comment = _read_command(lines, index)
        next_unread = command.lines.stop
        if not own_comment:
            commands.append(command)
            continue
        if commands:
            yield CommandGroup(" ".join(comments_above), commands)
        yield CommandGroup(own_comment, [command])
        comments_above = []
        commands = []


def _read_command(lines: list[str], start: int) -> tuple[ShellCommand, str]:
    """The command that starts at this line, and the comment beside it."""
    end = _end_of_command(lines, start)
    continued_parts = "\n".join(lines[start:end]).split("\\\n")
    text = " ".join(part.strip() for part in continued_parts)
    if prompt := _PROMPT.match(text):
        text = text[prompt.end() :]
    command, comment = _split_comment(text)
    return ShellCommand(range(start, end), command), comment


def _end_of_command(lines: list[str], start: int) -> int:
    """A command goes on after a backslash or an operator, and within quotes."""
    for end in range(start + 1, min(len(lines), start + _LONGEST_COMMAND_LINES) + 1):
        text = _split_comment("\n".join(lines[start:end]))[0]
        unquoted = _QUOTED_OR_COMMENT.sub("_", text)
        if not (unquoted.endswith(("\\", "&&", "|")) or '"' in unquoted or "'" in unquoted):
            return end
    return start + 1


def _split_comment(text: str) -> tuple[str, str]:
    for match in _QUOTED_OR_COMMENT.finditer(text):
        if match["comment"]:
            return text[: match.start()].rstrip(), text[match.end() :].strip()
    return text.rstrip(), ""
