"""The simple commands of a line for a POSIX shell or bash.

Hooks read every command with this, and the shell parsers on PyPI are too slow to import for that.
`shlex` knows neither here-documents nor substitutions.
"""

import re
from contextlib import suppress
from typing import NamedTuple

_BLANKS = re.compile(r"(?:[ \t\r]|\\\n|#.*)*")
_REDIRECTION = re.compile(r"(?:\d*|&)(<<<|<<-?|[<>]&|>[>|]|<>|[<>](?!\())")
_SEPARATOR = re.compile(r";;&?|;&|[;&|\n]")
_ARITHMETIC = re.compile(r"\$?\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*+\)\)")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_PLAIN_TEXT = re.compile(r"""[^ \t\r\n;&|()<>'"`$\\]+""")
_SINGLE_QUOTED = re.compile(r"'([^']*)'?|\$'((?:\\.|[^'\\])*+)'?", re.DOTALL)
_DOUBLE_QUOTED_TEXT = re.compile(r'(?:[^"`$\\]|\\.?)++', re.DOTALL)
_BACKTICKS = re.compile(r"`((?:\\.|[^`\\])*+)`?", re.DOTALL)
# As in `${name:-a b}`, or else the bare `$` of `$name`.
_PARAMETER = re.compile(r"\$(?:\{(?:[^{}]|\{[^{}]*\})*+\})?")
# A command may follow each of these at once.
_KEYWORDS = ("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "{", "}", "!")
# What follows each of these is no command, up to the given word or to a separator.
_HEADER_ENDS = {"for": "do", "select": "do", "function": "{"}


class SimpleCommand(NamedTuple):
    """`A=1 git commit -m "a b" >log` has the words `git`, `commit`, `-m` and `a b`.

    Its variables are `A=1`. Nothing is expanded: `$HOME` and `$(date)` stay as they are written.
    """

    words: tuple[str, ...]
    variables: tuple[str, ...] = ()


def list_simple_commands(line: str) -> list[SimpleCommand]:
    """Every command in the line. One in a substitution comes before the one that holds it.

    That includes those in groups, loops and branches, but no quoted text, comment or
    here-document. Of a line with a syntax error, this gives the commands that can be read.
    """
    scanner = _Scanner(line.replace("\r\n", "\n"))
    with suppress(RecursionError):
        while not scanner.is_at_end():
            scanner.read_commands()
    return scanner.commands


class _Scanner:
    def __init__(self, text: str) -> None:
        self.commands: list[SimpleCommand] = []
        self._text = text
        self._position = 0
        # The patterns for the last lines of the here-documents that start after this line.
        self._document_ends: list[str] = []

    def is_at_end(self) -> bool:
        return self._position >= len(self._text)

    def read_commands(self) -> None:
        """Read past the next `)` that closes nothing, or to the end."""
        words: list[str] = []
        while self._skip_blanks() and not self._take_text(")"):
            if redirection := self._take(_REDIRECTION):
                self._read_target(redirection[1])
            elif separator := self._take_separator():
                self._add_command(words)
                words = []
                if separator.startswith((";;", ";&")):
                    self._skip_case_pattern()
            elif not words and self._take(_ARITHMETIC):
                continue
            elif self._take_text("("):
                # A word before it is the name of a function that is being defined.
                words = []
                self.read_commands()
            elif words:
                words.append(self._read_word())
            else:
                words = self._read_first_word()
        self._add_command(words)

    def _read_first_word(self) -> list[str]:
        """The start of a command, or nothing if the word is part of the shell's own syntax."""
        word = self._read_word()
        if word == "case":
            self._skip_words_until("in")
            self._skip_case_pattern()
        elif word == "[[":
            self._skip_words_until("]]")
        elif word in _HEADER_ENDS:
            self._skip_header(_HEADER_ENDS[word])
        elif word not in _KEYWORDS:
            return [word]
        return []

    def _add_command(self, words: list[str]) -> None:
        variables = []
        for index, word in enumerate(words):
            if _ASSIGNMENT.match(word):
                variables.append(word)
            elif not _is_prefix(words[index : index + 2]):
                self.commands.append(SimpleCommand(tuple(words[index:]), tuple(variables)))
                return

    def _read_target(self, redirection: str) -> None:
        self._skip_blanks()
        target = re.escape(self._read_word())
        if redirection == "<<":
            self._document_ends.append(rf"(?m)^{target}$")
        elif redirection == "<<-":
            self._document_ends.append(rf"(?m)^\t*{target}$")

    def _take_separator(self) -> str:
        """Past a line's end, this also skips the here-documents that the line announced."""
        separator = self._take(_SEPARATOR)
        if not separator:
            return ""
        while separator[0] == "\n" and self._document_ends:
            end = re.compile(self._document_ends.pop(0)).search(self._text, self._position)
            self._position = end.end() if end else len(self._text)
        return separator[0]

    def _skip_header(self, last_word: str) -> None:
        while self._skip_blanks() and not self._take_separator():
            if self._skip_token() == last_word:
                return

    def _skip_case_pattern(self) -> None:
        self._skip_words_until(")", "esac")

    def _skip_words_until(self, *last_words: str) -> None:
        while self._skip_blanks():
            if self._skip_token() in last_words:
                return

    def _skip_token(self) -> str:
        """Read what is no command, though a substitution in it may hold one."""
        start = self._position
        if not self._take(_ARITHMETIC) and not self._take_separator():
            self._read_word()
        self._position = max(self._position, start + 1)
        return self._text[start : self._position]

    def _read_word(self) -> str:
        """The next word, without its quotes."""
        pieces = []
        while (piece := self._read_piece()) is not None:
            pieces.append(piece)
        word = "".join(pieces)
        if _ASSIGNMENT.fullmatch(word) and self._take_text("("):
            # The items of an array.
            self._skip_words_until(")")
        return word

    def _read_piece(self) -> str | None:
        if plain := self._take(_PLAIN_TEXT):
            return plain[0]
        if quoted := self._take(_SINGLE_QUOTED):
            return quoted[1] or quoted[2] or ""
        if self._take_text('"'):
            return self._read_double_quoted()
        if self._take_text("\\"):
            self._position += 1
            return self._text[self._position - 1 : self._position].strip("\n")
        return self._read_expansion()

    def _read_double_quoted(self) -> str:
        pieces = []
        while not self.is_at_end() and not self._take_text('"'):
            if plain := self._take(_DOUBLE_QUOTED_TEXT):
                pieces.append(re.sub(r'\\([$`"\\])|\\\n', r"\1", plain[0]))
            else:
                pieces.append(self._read_expansion() or "")
        return "".join(pieces)

    def _read_expansion(self) -> str | None:
        """It is returned as written, and the commands in it are added."""
        start = self._position
        if arithmetic := self._text.startswith("$", start) and self._take(_ARITHMETIC):
            return arithmetic[0]
        if self._take_text("$(") or self._take_text("<(") or self._take_text(">("):
            self.read_commands()
        elif backticks := self._take(_BACKTICKS):
            self.commands += list_simple_commands(backticks[1])
        elif not self._take(_PARAMETER):
            return None
        return self._text[start : self._position]

    def _skip_blanks(self) -> bool:
        """Skip comments too. Returns whether anything follows."""
        self._take(_BLANKS)
        return not self.is_at_end()

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self._text, self._position)
        if match:
            self._position = match.end()
        return match

    def _take_text(self, text: str) -> bool:
        if not self._text.startswith(text, self._position):
            return False
        self._position += len(text)
        return True


def _is_prefix(pair: list[str]) -> bool:
    """Whether the first word only leads up to a command: `time make`, or `env CI=1 make`."""
    return len(pair) == 2 and pair[0] in ("time", "env") and not pair[1].startswith("-")
