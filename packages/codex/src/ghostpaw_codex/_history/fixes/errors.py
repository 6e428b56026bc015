"""Telling whether two commands failed in the same way."""

import re
from collections.abc import Sequence

from ghostpaw_codex._history.keys import make_key
from ghostpaw_core.text.secrets import MASK
from ghostpaw_core.text.shell import SimpleCommand

_PLACEHOLDER = "_"
_WORD = r"""[^\s'"`‘’“”()\[\]<>,;:=]+"""
# A number, a path or a file's name.
_VARYING = r"[\d/\\]|\w\.\w"


def level_error(error: str, commands: Sequence[SimpleCommand]) -> list[str]:
    """The error's lines, each as its words. One mark stands for a run of words that may vary.

    Those are numbers, paths and the commands' own arguments. A line of nothing else is left out.
    """
    if error.endswith("…") and "\n" in error:
        # History cut it within this line.
        error = error.rpartition("\n")[0]
    # A hook sees the secret itself, which nearly always has a digit.
    error = error.replace(MASK, "0")
    arguments = set()
    for command in commands:
        arguments.update(_list_words(" ".join(command.words[1:])))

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


def is_same_error(lines: Sequence[str], usual_lines: set[str]) -> bool:
    """It must have all the usual lines, and not just as a banner above something else."""
    return usual_lines <= set(lines) and 2 * len(usual_lines) >= len(set(lines))
