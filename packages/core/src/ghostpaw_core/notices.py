"""What a rule deep inside a call wants its caller told. Tools and commands show it as warnings."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collected: ContextVar[dict[str, str]] = ContextVar("notices")


def add(code: str, message: str) -> None:
    """Keep the first message of each code. Outside `collect_notices`, this does nothing."""
    if are_collected():
        _collected.get().setdefault(code, message)


def message_of(code: str) -> str | None:
    return _collected.get({}).get(code)


def are_collected() -> bool:
    return _collected.get(None) is not None


@contextmanager
def collect_notices() -> Iterator[dict[str, str]]:
    """The messages that are added meanwhile, by their code."""
    messages: dict[str, str] = {}
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)
