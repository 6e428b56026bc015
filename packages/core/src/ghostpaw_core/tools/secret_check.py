"""A call that would store a key, a token or a password asks first."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from ghostpaw_core import messages, notices
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.messages import FieldName, Message
from ghostpaw_core.storage import atomic
from ghostpaw_core.storage.stored_rows import StoredRow, read_text_rows, texts_of
from ghostpaw_core.text import camel_case, secrets
from ghostpaw_core.tools.envelope import Envelope, add_warning

# The unlisted field that answers the question.
KEEP_SECRET = "keepSecret"
# The code of the sentence that says how to answer, which each adapter words in its own way.
ANSWER_CODE = "keep_secret"
_MAX_FIELDS_NAMED = 3

_is_confirmed = ContextVar("keeps_secrets", default=False)


@contextmanager
def keeping_secrets(is_confirmed: bool) -> Iterator[None]:
    """If the caller has confirmed it, the calls in this block store a secret without asking."""
    token = _is_confirmed.set(is_confirmed or _is_confirmed.get())
    try:
        yield
    finally:
        _is_confirmed.reset(token)


def asks_about_secret(envelope: Envelope) -> bool:
    return bool(envelope.get("clarification", {}).get("code") == secrets.WARNING_CODE)


def secret_question(where: str) -> ClarificationError:
    """`where` is a sentence that says where the secret is, without repeating it."""
    answer = Message(
        ANSWER_CODE,
        "Leave it out, or say where it is kept. If it is no secret, or the user wants it stored, "
        "repeat the call with keepSecret: true.",
    )
    question = messages.join([where, "Nothing was stored.", answer])
    return ClarificationError(question, reason=secrets.WARNING_CODE, missing=[KEEP_SECRET])


def check_copied_text(text: str, source: str) -> None:
    """For an action that is about to store a text from `source`, and not from its own fields."""
    if not secrets.looks_secret(text):
        return
    where = _describe_place(source)
    if not _is_confirmed.get():
        raise secret_question(where)
    notices.add(secrets.WARNING_CODE, f"{where} {secrets.ADVICE}")


def run_checked(
    db: sqlite3.Connection, run: Callable[[], Envelope], arguments: Mapping[str, object]
) -> Envelope:
    """Run an action, unless it would store a secret from its `arguments` that is unconfirmed."""
    secrets_by_path = {}
    for path, text in _texts_by_path(arguments, ""):
        if values := secrets.secrets_in(text):
            secrets_by_path[path] = values
    if not secrets_by_path:
        return run()
    if not _is_confirmed.get():
        return _run_if_no_secret_is_new(db, run, secrets_by_path)

    envelope = run()
    if envelope["outcome"] == "success":
        message = messages.join([_describe_fields(list(secrets_by_path)), secrets.ADVICE])
        add_warning(envelope, secrets.WARNING_CODE, message)
    return envelope


def _run_if_no_secret_is_new(
    db: sqlite3.Connection, run: Callable[[], Envelope], secrets_by_path: Mapping[str, set[str]]
) -> Envelope:
    """An edit may repeat the secret that its record has. Only running it shows which that is."""
    values: set[str] = set().union(*secrets_by_path.values())
    _ask_about(values - _secrets_in_rows(read_text_rows(db)), secrets_by_path)
    with atomic(db):
        before = read_text_rows(db)
        envelope = run()
        after = read_text_rows(db)
        new_values = _secrets_in_rows(after - before) - _secrets_in_rows(before - after)
        _ask_about(new_values, secrets_by_path)
    return envelope


def _secrets_in_rows(rows: Iterable[StoredRow]) -> set[str]:
    return secrets.secrets_in_all(texts_of(rows))


def _ask_about(new_values: set[str], secrets_by_path: Mapping[str, set[str]]) -> None:
    paths = [path for path, values in secrets_by_path.items() if values & new_values]
    if paths:
        raise secret_question(_describe_fields(paths))


def _describe_fields(paths: list[str]) -> str:
    names: list[str] = [FieldName(path) for path in paths[:_MAX_FIELDS_NAMED]]
    if len(paths) > _MAX_FIELDS_NAMED:
        names.append(f"{len(paths) - _MAX_FIELDS_NAMED:,} more")
    return _describe_place(messages.join(names, ", "))


def _describe_place(place: str) -> str:
    return Message(
        secrets.WARNING_CODE, "A key, token or password seems to be in {place}.", place=place
    )


def _texts_by_path(value: object, path: str) -> Iterator[tuple[str, str]]:
    """Each string within the value, after its path, such as `beliefs[2].claim`."""
    if isinstance(value, str):
        yield path.removeprefix("."), value
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from _texts_by_path(item, f"{path}.{camel_case(str(name))}")
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from _texts_by_path(item, f"{path}[{index}]")
