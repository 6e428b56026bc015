"""Editing a table `[group.name]` of a TOML file, so that the rest stays as its user wrote it.

tomlkit keeps comments, but two of its habits would move them:

- It counts the comments above a table as the end of the table before. So a new table goes at the
  end of the file, and a table's last comments are set aside while it is changed.
- It gathers an array of tables that the user spread over the file. So only the group is written
  anew, and never the whole file.
"""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.items import AoT, InlineTable, Item, Key, Table, Whitespace

# What tomlkit parsed a table into, in the file's order. Comments and blank lines have no key.
_Body = list[tuple[Key | None, Item]]

# Every `nan` becomes the same object, or a table that holds one would not equal itself.
_parse_float = cache(float)


class TomlDocument:
    """Raises ValueError if the text isn't TOML. A path begins with a group and a name."""

    def __init__(self, text: str) -> None:
        self._byte_order_mark = "\ufeff" if text.startswith("\ufeff") else ""
        text = text.removeprefix("\ufeff")
        self._values = tomllib.loads(text, parse_float=_parse_float)
        # tomlkit ends new lines with LF, so a file with CRLF throughout is edited as one with LF.
        self._has_crlf = "\r\n" in text and text.count("\r\n") == text.count("\n")
        self._text = text.replace("\r\n", "\n") if self._has_crlf else text

    @property
    def text(self) -> str:
        if self._has_crlf:
            return self._byte_order_mark + self._text.replace("\n", "\r\n")
        return self._byte_order_mark + self._text

    def get(self, path: tuple[str, ...]) -> Any:
        """The value at `path`, or None where there is none."""
        value: Any = self._values
        for key in path:
            value = value.get(key)
            if value is None:
                break
        return value

    def put(self, path: tuple[str, ...], value: object) -> None:
        """Set a value, with the tables that lead to it."""
        if self.get(path) == value:
            return
        group, name, *keys = path
        _put_value(self._values, list(path), value)
        with self._edit_group(group) as group_parts:
            is_done = _put_in_place(group_parts, name, keys, value)
        if not is_done:
            # The table is new, or has no header under which a line could be added.
            self._remove_lines(group, name)
            self._append(tomlkit.dumps({group: {name: self._values[group][name]}}))
        self._check_meaning(group)

    def remove(self, path: tuple[str, str]) -> None:
        """Remove a table, with one of the blank lines around it."""
        group, name = path
        del self._values[group][name]
        self._remove_lines(group, name)
        self._check_meaning(group)

    @contextmanager
    def _edit_group(self, group: str) -> Iterator[list[Item]]:
        """Give the parts of the group, one for each place where it is written, to be changed."""
        parts = []
        for key, item in tomlkit.parse(self._text).body:
            if key and key.key == group:
                parts.append((key, item, _format_item(key, item)))
        yield [item for _, item, _ in parts]
        for key, item, text_before in parts:
            self._text = self._text.replace(text_before, _format_item(key, item), 1)

    def _remove_lines(self, group: str, name: str) -> None:
        text_before = self._text
        with self._edit_group(group) as group_parts:
            for part in group_parts:
                _remove_from_group(part, name)
        was_last = self._text != text_before and text_before.startswith(self._text)
        if was_last and self._text.endswith("\n\n"):
            self._text = self._text.removesuffix("\n")

    def _append(self, table_text: str) -> None:
        if self._text:
            self._text = self._text.removesuffix("\n") + "\n\n"
        self._text += table_text

    def _check_meaning(self, group: str) -> None:
        """TOML has many spellings, so make sure that the edited text means what it should."""
        values = tomllib.loads(self._text, parse_float=_parse_float)
        # A group disappears with its last table.
        values.setdefault(group, {})
        if values != self._values:
            raise ValueError(f"`{group}` is written in a way that can't be edited safely")


def _format_item(key: Key, item: Item) -> str:
    container = Container(parsed=True)
    container.body.append((key, item))
    return container.as_string()


def _put_in_place(group_parts: list[Item], name: str, keys: list[str], value: object) -> bool:
    """Set a value in an inline group, or under the header `[group.name]`. False without either."""
    for part in group_parts:
        if isinstance(part, InlineTable):
            _put_value(part, [name, *keys], value)
            return True
        for key, table in _body_of(part):
            if key and key.key == name and isinstance(table, Table) and not table.is_super_table():
                comments = _pop_trailing_comments(table)
                _put_value(table, keys, value)
                _last_body(table).append((None, Whitespace(comments)))
                return True
    return False


def _remove_from_group(part: Item, name: str) -> None:
    if isinstance(part, InlineTable):
        del part[name]
        return
    body = _body_of(part)
    for index, (key, table) in enumerate(body):
        if key and key.key == name:
            comments = _pop_trailing_comments(table)
            body[index] = (None, Whitespace(comments.removeprefix("\n")))


def _body_of(item: Item) -> _Body:
    if isinstance(item, Table):
        return item.value.body
    return []


def _last_body(table: Item) -> _Body:
    """The body that holds the table's last line: its own, or that of its last subtable."""
    body = _body_of(table)
    if body:
        key, item = body[-1]
        if isinstance(item, AoT):
            return _last_body(item.body[-1])
        if isinstance(item, Table) and key and not key.is_dotted():
            return _last_body(item)
    return body


def _pop_trailing_comments(table: Item) -> str:
    """Take the comments and blank lines off the table's end, and return their text."""
    body = _last_body(table)
    text = ""
    while body and body[-1][0] is None:
        _, item = body.pop()
        text = item.as_string() + text
    return text


def _put_value(table: Any, keys: list[str], value: object) -> None:
    first_key, *other_keys = keys
    if not other_keys:
        table[first_key] = value
    elif first_key in table:
        _put_value(table[first_key], other_keys, value)
    else:
        subtable: dict[str, Any] = {}
        _put_value(subtable, other_keys, value)
        table[first_key] = subtable
