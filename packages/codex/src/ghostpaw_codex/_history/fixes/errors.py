"""Telling whether two commands failed in the same way."""

import re
from collections.abc import Sequence

from ghostpaw_codex._history.keys import make_key
from ghostpaw_core.text.secrets import MASK
from ghostpaw_core.text.shell import SimpleCommand

_PLACEHOLDER = "_"
_MOST_COMMANDS = 20
_WORD = r"""[^\s'"`‘’“”()\[\]<>,;:=]+"""
# A number, a path, a file's name or an option.
_VARYING = r"[\d/\\]|\w\.\w|^-"


def level_error(error: str, commands: Sequence[SimpleCommand]) -> list[str]:
    """The error's lines, each as its words. One mark stands for a run of words that may vary.

    Those are numbers, paths, options and the commands' own arguments. A line of nothing else is
    left out.
    """
    if error.endswith("…") and "\n" in error:
        # History cut it within this line.
        error = error.rpartition("\n")[0]
    # A hook sees the secret itself, which nearly always has a digit.
    error = error.replace(MASK, "0")
    arguments = set()
    for command in commands:
        for argument in command.words[1:]:
            if len(argument.split()) > 1:
                # A script or a message counts only as a whole, as its words are everyday ones.
                error = error.replace(argument, "0")
            else:
                arguments.update(_list_words(argument))

    lines = []
    for line in error.splitlines():
        words: list[str] = []
        for word in _list_words(line):
            if word not in arguments and not re.search(_VARYING, word):
                words.append(word)
            elif words[-1:] != [_PLACEHOLDER]:
                words.append(_PLACEHOLDER)
        if words and words != [_PLACEHOLDER]:
            lines.append(" ".join(words))
    return lines


def _list_words(text: str) -> list[str]:
    """Without the punctuation around them. A row of dashes is no word."""
    return [word.rstrip(".!?") for word in re.findall(_WORD, text) if re.search(r"\w", word)]


def make_error_key(program: str, lines: Sequence[str]) -> int:
    """Failures can only be the same if they have this in common."""
    return make_key("error", program, lines[0])


def list_error_keys(error: str, commands: Sequence[SimpleCommand]) -> list[int]:
    """One for each command of a failed line, as any of them may be the one that failed."""
    keys = []
    for command in commands[:_MOST_COMMANDS]:
        if lines := level_error(error, [command]):
            keys.append(make_error_key(command.words[0], lines))
    return keys


def is_still_there(error: str, later_error: str, commands: Sequence[SimpleCommand]) -> bool:
    """Whether the later error has the first line of the earlier one, or most of its lines."""
    lines = level_error(error, commands)
    later_lines = level_error(later_error, commands)
    repeated = [line for line in lines if line in later_lines]
    return repeated[:1] == lines[:1] or 2 * len(repeated) > len(lines)


def is_same_error(lines: Sequence[str], usual_lines: set[str]) -> bool:
    """It must have all the usual lines, and not just as a banner above something else."""
    return usual_lines <= set(lines) and 2 * len(usual_lines) >= len(set(lines))
