"""Editing JSON that may have comments. Whatever an edit doesn't touch stays byte for byte."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

Keys = tuple[str | int, ...]

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_TOKEN = re.compile(rf"{_STRING}|[][{{}}:,]|[^][{{}}:,\s\"]+")


class _Span(NamedTuple):
    """A value's place. `start` is that of its key, if it has one."""

    start: int
    opening: int
    end: int
    members: "dict[str | int, _Span]"


class Document:
    """Raises ValueError if the text isn't a JSON object, comments and trailing commas aside."""

    def __init__(self, text: str) -> None:
        self.text = text if _blanked(text).strip() else text + "{}\n"
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'(?m)^([ \t]+)"', text)
        self._indent = indented[1] if indented else "  "
        if not isinstance(self.get(()), dict):
            raise ValueError("it is not a JSON object")

    def get(self, path: Keys) -> Any:
        """None where there is nothing."""
        without_last_commas = rf"({_STRING})|,(?=\s*[]}}])"
        value = json.loads(re.sub(without_last_commas, lambda m: m[1] or " ", _blanked(self.text)))
        for key in path:
            value = value[key] if isinstance(key, int) else (value or {}).get(key)
        return value

    def put(self, path: Keys, value: object) -> None:
        """Set a value, with the objects that lead to it. A list's length as the key appends."""
        span = self._root()
        for depth, key in enumerate(path):
            if self.text[span.opening] != ("[" if isinstance(key, int) else "{"):
                raise TypeError(f"{path[:depth]} can't hold {key!r}")
            if key not in span.members:
                for inner in reversed(path[depth + 1 :]):
                    value = [value] if isinstance(inner, int) else {inner: value}
                self._insert(span, key, value)
                return
            span = span.members[key]
        if self.get(path) != value:
            self._splice(span.opening, span.end, self._spelled(value, self._margin(span.start)))

    def remove(self, path: Keys) -> None:
        """Remove a value, and then the objects and lists that hold nothing else."""
        parent = self._span(path[:-1])
        gone, blank = parent.members[path[-1]], _blanked(self.text)
        start = len(self.text[: gone.start].rstrip())
        # The line end after a comment must stay, unless another follows.
        if blank[start - 1] == " " and not re.match(r",?[ \t]*\r?\n", self.text[gone.end :]):
            start = gone.start
        if comma := re.compile(r"\s*,").match(blank, gone.end):
            self._splice(comma.end() - 1, comma.end(), "")
        self._splice(start, gone.end, "")
        if not comma and (before := blank[: gone.start].rstrip()).endswith(","):
            self._splice(len(before) - 1, len(before), "")
        parent = self._span(path[:-1])
        if not self.text[parent.opening + 1 : parent.end - 1].strip():
            self._splice(parent.opening + 1, parent.end - 1, "")
            if path[:-1]:
                self.remove(path[:-1])

    def _insert(self, parent: _Span, key: str | int, value: object) -> None:
        outer = self._margin(parent.start)
        last = max(parent.members.values(), default=None)
        is_in_line = last and "\n" not in self.text[parent.opening : last.start]
        margin = self._margin(last.start) if last and not is_in_line else outer + self._indent
        name = "" if isinstance(key, int) else f"{json.dumps(key)}: "
        member = f"{self._line_end}{margin}{name}{self._spelled(value, margin)}"
        at = len(self.text[: parent.end - 1].rstrip())
        has_comma = last and "," in _blanked(self.text)[last.end : parent.end]
        closing = "" if last or "\n" in self.text[at : parent.end] else self._line_end + outer
        self._splice(at, at, member + ("," if has_comma else "") + closing)
        if last and not has_comma:
            self._splice(last.end, last.end, ",")

    def _spelled(self, value: object, margin: str) -> str:
        text = json.dumps(value, indent=self._indent, ensure_ascii=False)
        return text.replace("\n", self._line_end + margin)

    def _margin(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]

    def _span(self, path: Keys) -> _Span:
        span = self._root()
        for key in path:
            span = span.members[key]
        return span

    def _root(self) -> _Span:
        tokens = _TOKEN.finditer(_blanked(self.text))
        first = next(tokens)
        return _value(first.start(), first, tokens)


def _blanked(text: str) -> str:
    """The text with spaces for its comments and its byte order mark, so that places agree."""
    skipped = rf"({_STRING})|{_COMMENT}|\A\ufeff"
    return re.sub(skipped, lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _value(start: int, first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Span:
    members: dict[str | int, _Span] = {}
    token = first
    while first[0] in ("{", "[") and (token := next(tokens))[0] not in ("}", "]"):
        if token[0] != "," and first[0] == "[":
            members[len(members)] = _value(token.start(), token, tokens)
        elif token[0] != ",":
            next(tokens)
            members[json.loads(token[0])] = _value(token.start(), next(tokens), tokens)
    return _Span(start, first.start(), token.end(), members)
