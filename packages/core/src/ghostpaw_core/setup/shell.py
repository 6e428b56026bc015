"""Writing a hook's command for the shell that runs it. On Windows, that is PowerShell."""

import os
import re
import shlex

_PLAIN_WORD = r"[A-Za-z_][\w-]*|--[a-z]+"
# PowerShell also ends a string at a typographic quote.
_SINGLE_QUOTE = "['\u2018\u2019\u201a\u201b]"


def join_for_shell(words: list[str]) -> str:
    if os.name == "posix":
        return shlex.join(words)
    return join_for_powershell(words)


def join_for_powershell(words: list[str]) -> str:
    line = " ".join(_quote_for_powershell(word) for word in words)
    if line.startswith("'"):
        # Without the call operator, a quoted program is only a string.
        return f"& {line}"
    return line


def _quote_for_powershell(word: str) -> str:
    if re.fullmatch(_PLAIN_WORD, word):
        return word
    return "'" + re.sub(_SINGLE_QUOTE, r"\g<0>\g<0>", word) + "'"
