"""What a rule deep inside a call wants its caller told. Tools and commands show it as warnings."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collected: ContextVar[dict[str, str]] = ContextVar("notices")


def add(code: str, message: str) -> None:
    """Note it once. In the library, where nobody collects, this does nothing."""
    _collected.get({}).setdefault(code, message)


def message_of(code: str) -> str | None:
    return _collected.get({}).get(code)


def are_collected() -> bool:
    return _collected.get(None) is not None


@contextmanager
def collect_notices() -> Iterator[dict[str, str]]:
    """The messages that are added meanwhile, by their code."""
    found: dict[str, str] = {}
    token = _collected.set(found)
    try:
        yield found
    finally:
        _collected.reset(token)
