"""The placeholders in a character card's text, such as `{{char}}` and `{{roll:d6}}`."""

import re
from zlib import crc32

# `{{`, `}}`, or a name in the older style, such as `<bot>`.
_TOKEN = re.compile(r"(\{\{(?!\{)|\}\}|<(?:bot|char|user)>)", re.IGNORECASE)
# What stands between the braces, such as `char`, `roll d6`, `pick::a::b` or `// a comment`.
_CALL = re.compile(
    r"\s*(?P<name>//|\w+)\s*(?:(?P<colons>::?)|(?<=//)|(?<=\s)|$)(?P<argument>.*)", re.DOTALL
)
_UNESCAPED_COMMA = re.compile(r"(?<!\\),")
# Such as `6`, `d6` or `2d6+1`.
_DICE = re.compile(
    r"(?:(?P<count>\d{0,2})d)?(?P<sides>[1-9]\d{0,8})(?P<bonus>[+-]\d{1,9})?", re.IGNORECASE
)
# These expand to nothing. `original` stands for a chat program's own prompt.
_EMPTY_MACROS = ("//", "comment", "hidden_key", "original")
_MAX_DEPTH = 16


class Macros:
    """Expands one card's texts. `draw_count` counts the values that were left to chance.

    They are drawn from the macro's own text, so the same card always gives the same soul.
    """

    def __init__(self, name: str) -> None:
        self._names = {"char": name, "bot": name, "user": "the user"}
        self.draw_count = 0

    def expand(self, text: str) -> str:
        """Replace the macros, inner ones first. An unknown or unclosed one stays as written."""
        # The pieces of the outer text, and then those of each macro that is still open.
        stack: list[list[str]] = [[]]
        for index, piece in enumerate(_TOKEN.split(text)):
            is_token = index % 2 == 1
            if is_token and piece == "{{" and len(stack) < _MAX_DEPTH:
                stack.append([])
            elif is_token and piece == "}}" and len(stack) > 1:
                macro = "".join(stack.pop())
                value = self._evaluate(macro)
                if value is None:
                    value = "{{" + macro + "}}"
                stack[-1].append(value)
            elif is_token and piece.startswith("<"):
                stack[-1].append(self._names.get(piece.strip("<>").lower(), piece))
            else:
                stack[-1].append(piece)
        texts = ["".join(pieces) for pieces in stack]
        return "{{".join(texts).strip()

    def _evaluate(self, macro: str) -> str | None:
        """The value of a macro, given without its braces. None if it is unknown."""
        call = _CALL.fullmatch(macro)
        if not call:
            return None
        name = call["name"].lower()
        argument = call["argument"].strip()
        if name in _EMPTY_MACROS:
            return ""
        if name == "reverse":
            return argument[::-1]
        if not argument:
            return self._names.get(name)
        if name in ("random", "pick"):
            return self._pick_option(macro, call["colons"], argument)
        if name == "roll":
            return self._roll_dice(macro, argument)
        return None

    def _pick_option(self, macro: str, colons: str | None, argument: str) -> str:
        if colons == "::" and "::" in argument:
            options = argument.split("::")
        else:
            options = _UNESCAPED_COMMA.split(argument)
        option = options[self._draw_index(macro, len(options))]
        return option.replace("\\,", ",").strip()

    def _roll_dice(self, macro: str, argument: str) -> str | None:
        dice = _DICE.fullmatch(argument.replace(" ", ""))
        if not dice:
            return None
        total = int(dice["bonus"] or 0)
        for _ in range(int(dice["count"] or 1)):
            total += self._draw_index(macro, int(dice["sides"])) + 1
        return str(total)

    def _draw_index(self, macro: str, choice_count: int) -> int:
        self.draw_count += 1
        return crc32(f"{self.draw_count} {macro}".encode()) % choice_count
