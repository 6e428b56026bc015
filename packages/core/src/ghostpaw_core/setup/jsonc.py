"""Editing JSON that may have comments. Whatever an edit doesn't touch stays byte for byte."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

# The keys and list indexes that lead to a value.
Keys = tuple[str | int, ...]

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
# These two also match strings, as group 1, so that what is inside a string is left alone.
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|{_COMMENT}|\A\ufeff")
_STRING_OR_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[]}}])")
# A string, a punctuation mark, or a bare word such as `12` or `true`.
_TOKEN = re.compile(rf"{_STRING}|[][{{}}:,]|[^][{{}}:,\s\"]+")
_NEXT_COMMA = re.compile(r"\s*,")
_END_OF_LINE = re.compile(r",?[ \t]*\r?\n")
_INDENTED_KEY = re.compile(r'(?m)^([ \t]+)"')


class _Span(NamedTuple):
    """Where a value is in the text."""

    # The start of its key, or of the value if it has no key.
    start: int
    value_start: int
    end: int
    members: "dict[str | int, _Span]"


class JsonDocument:
    """Raises ValueError if the text isn't a JSON object, comments and trailing commas aside."""

    def __init__(self, text: str) -> None:
        self.text = text
        if not _blank_comments(text).strip():
            self.text += "{}\n"
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        self._indent = "  "
        if indented_key := _INDENTED_KEY.search(text):
            self._indent = indented_key[1]
        if not isinstance(self.get(()), dict):
            raise ValueError("it is not a JSON object")

    def get(self, path: Keys) -> Any:
        """The value at `path`, or None where there is none."""
        strict_json = _STRING_OR_TRAILING_COMMA.sub(_blank_unless_string, self._code)
        value = json.loads(strict_json)
        for key in path:
            if isinstance(key, int):
                value = value[key]
            elif value:
                value = value.get(key)
            else:
                return None
        return value

    def put(self, path: Keys, value: object) -> None:
        """Set a value, with the objects that lead to it. A list's length as the key appends."""
        span = self._find_span(())
        for depth, key in enumerate(path):
            bracket = "[" if isinstance(key, int) else "{"
            if self.text[span.value_start] != bracket:
                raise TypeError(f"{path[:depth]} can't hold {key!r}")
            if key not in span.members:
                self._append_member(span, key, _nest_value(path[depth + 1 :], value))
                return
            span = span.members[key]
        if self.get(path) != value:
            margin = self._margin_at(span.start)
            self._replace(span.value_start, span.end, self._format_value(value, margin))

    def remove(self, path: Keys, *, keep_parent: bool = False) -> None:
        """Remove a value, and then the objects and lists that hold nothing else."""
        self._remove_member(self._find_span(path))
        parent_path = path[:-1]
        parent = self._find_span(parent_path)
        if self.text[parent.value_start + 1 : parent.end - 1].strip():
            return
        self._replace(parent.value_start + 1, parent.end - 1, "")
        if parent_path and not keep_parent:
            self.remove(parent_path)

    @property
    def _code(self) -> str:
        """The text with its comments blanked. A position in one is the same in the other."""
        return _blank_comments(self.text)

    def _remove_member(self, member: _Span) -> None:
        """Cut it out with its comma and the space before it. Later cuts are made first."""
        code = self._code
        start = len(self.text[: member.start].rstrip())
        follows_comment = code[start - 1] == " "
        if follows_comment and not _END_OF_LINE.match(self.text, member.end):
            # Keep the comment's line end, or what comes next would become part of the comment.
            start = member.start

        comma_after = _NEXT_COMMA.match(code, member.end)
        if comma_after:
            self._replace(comma_after.end() - 1, comma_after.end(), "")
        self._replace(start, member.end, "")
        code_before = code[: member.start].rstrip()
        if not comma_after and code_before.endswith(","):
            self._replace(len(code_before) - 1, len(code_before), "")

    def _append_member(self, parent: _Span, key: str | int, value: object) -> None:
        last = max(parent.members.values(), default=None)
        parent_margin = self._margin_at(parent.start)
        margin = parent_margin + self._indent
        if last and "\n" in self.text[parent.value_start : last.start]:
            margin = self._margin_at(last.start)

        member = self._format_value(value, margin)
        if isinstance(key, str):
            member = f"{json.dumps(key)}: {member}"
        addition = self._line_end + margin + member
        # After the last member and any comment on it.
        position = len(self.text[: parent.end - 1].rstrip())

        if last is None:
            if "\n" not in self.text[position : parent.end]:
                addition += self._line_end + parent_margin
            self._insert(position, addition)
        elif "," in self._code[last.end : parent.end]:
            # The user writes trailing commas.
            self._insert(position, addition + ",")
        else:
            self._insert(position, addition)
            self._insert(last.end, ",")

    def _format_value(self, value: object, margin: str) -> str:
        text = json.dumps(value, indent=self._indent, ensure_ascii=False)
        return text.replace("\n", self._line_end + margin)

    def _margin_at(self, position: int) -> str:
        """The white space at the start of this position's line."""
        line_start = self.text.rfind("\n", 0, position) + 1
        line = self.text[line_start:position]
        return line.removesuffix(line.lstrip(" \t"))

    def _insert(self, position: int, text: str) -> None:
        self._replace(position, position, text)

    def _replace(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]

    def _find_span(self, path: Keys) -> _Span:
        tokens = _TOKEN.finditer(self._code)
        first_token = next(tokens)
        span = _read_span(first_token.start(), first_token, tokens)
        for key in path:
            span = span.members[key]
        return span


def _blank_comments(text: str) -> str:
    """The text with spaces in place of its comments and its byte order mark."""
    return _STRING_OR_COMMENT.sub(_blank_unless_string, text)


def _blank_unless_string(match: re.Match[str]) -> str:
    if match[1]:
        return match[1]
    return re.sub(r"[^\n]", " ", match[0])


def _nest_value(path: Keys, value: object) -> object:
    """For the path `("a", 0)`, this gives `{"a": [value]}`."""
    for key in reversed(path):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def _read_span(start: int, first_token: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Span:
    """Read the value that begins with `first_token`, and take the rest of it from `tokens`."""
    members: dict[str | int, _Span] = {}
    if first_token[0] not in ("{", "["):
        return _Span(start, first_token.start(), first_token.end(), members)
    token = next(tokens)
    while token[0] not in ("}", "]"):
        if token[0] == ",":
            pass
        elif first_token[0] == "[":
            members[len(members)] = _read_span(token.start(), token, tokens)
        else:
            next(tokens)  # The colon.
            members[json.loads(token[0])] = _read_span(token.start(), next(tokens), tokens)
        token = next(tokens)
    return _Span(start, first_token.start(), token.end(), members)
