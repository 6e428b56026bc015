"""One window of a longer list."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from ghostpaw_core import limits

T = TypeVar("T")
U = TypeVar("U")


class Page(list[T]):
    """A list that also knows how many rows match in all, and where among them it starts."""

    def __init__(self, items: Iterable[T] = (), total: int | None = None, offset: int = 0) -> None:
        super().__init__(items)
        if total is None:
            total = offset + len(self)
        self.total = total
        self.offset = offset

    def map(self, convert: Callable[[T], U]) -> "Page[U]":
        return Page(map(convert, self), self.total, self.offset)


def check_window(limit: int | None, offset: int) -> None:
    limits.integer(offset, "offset")
    if limit is not None:
        limits.integer(limit, "limit")


def page_of(items: Sequence[T], limit: int | None, offset: int) -> Page[T]:
    """A window of rows that are in memory. Prefer `storage.fetch_page`, which pages in SQL."""
    check_window(limit, offset)
    if limit is None:
        limit = len(items)
    return Page(items[offset : offset + limit], len(items), offset)
