"""The placeholders in a character card's text, such as `{{char}}` and `{{roll:d6}}`."""

import re
from zlib import crc32

_TOKEN = re.compile(r"(\{\{(?!\{)|\}\}|<(?:bot|char|user)>)", re.IGNORECASE)
_CALL = re.compile(r"\s*(//|\w+)\s*(?:(::?)|(?<=//)|(?<=\s)|$)(.*)", re.DOTALL)
_COMMA = re.compile(r"(?<!\\),")
_DICE = re.compile(r"(?:(\d{0,2})d)?([1-9]\d{0,8})([+-]\d{1,9})?", re.IGNORECASE)
# `original` stands for a chat program's own prompt.
_VANISHING = ("//", "comment", "hidden_key", "original")
_DEEPEST = 16


class Macros:
    """Expands one card's texts. `draw_count` counts the values that were left to chance.

    They are drawn from the macro's own text, so the same card always gives the same soul.
    """

    def __init__(self, name: str) -> None:
        self._names = {"char": name, "bot": name, "user": "the user"}
        self.draw_count = 0

    def expand(self, text: str) -> str:
        """Inner macros come first. An unknown or unclosed one stays as it is written."""
        opened: list[list[str]] = [[]]
        for at, piece in enumerate(_TOKEN.split(text)):
            is_token = at % 2 == 1
            if is_token and piece == "{{" and len(opened) < _DEEPEST:
                opened.append([])
            elif is_token and piece == "}}" and len(opened) > 1:
                inside = "".join(opened.pop())
                value = self._value(inside)
                opened[-1].append(f"{{{{{inside}}}}}" if value is None else value)
            elif is_token and piece.startswith("<"):
                opened[-1].append(self._names.get(piece[1:-1].lower(), piece))
            else:
                opened[-1].append(piece)
        return "{{".join(map("".join, opened)).strip()

    def _value(self, inside: str) -> str | None:
        if not (call := _CALL.fullmatch(inside)):
            return None
        name, colons, argument = call[1].lower(), call[2], call[3].strip()
        if name in _VANISHING:
            return ""
        if name == "reverse":
            return argument[::-1]
        if name in ("random", "pick") and argument:
            is_doubled = colons == "::" and "::" in argument
            options = argument.split("::") if is_doubled else _COMMA.split(argument)
            return options[self._draw(inside, len(options))].replace("\\,", ",").strip()
        if name == "roll" and (dice := _DICE.fullmatch(argument.replace(" ", ""))):
            throws = (self._draw(inside, int(dice[2])) + 1 for _ in range(int(dice[1] or 1)))
            return str(sum(throws) + int(dice[3] or 0))
        return None if argument else self._names.get(name)

    def _draw(self, macro: str, choices: int) -> int:
        self.draw_count += 1
        return crc32(f"{self.draw_count} {macro}".encode()) % choices
