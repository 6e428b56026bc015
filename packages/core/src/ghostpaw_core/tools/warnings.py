"""The warnings that the tools of every product may give."""

import sqlite3
from collections.abc import Iterator, Mapping

from ghostpaw_core import notices
from ghostpaw_core.storage import erasure, erasure_pending, find_npm_copy
from ghostpaw_core.storage.copies import copies_before_restore
from ghostpaw_core.text import camel_case, secrets
from ghostpaw_core.tools.envelope import Envelope, Json, add_warning, warning

_MAX_COPIES_NAMED = 3
_MAX_FIELDS_NAMED = 5


def erasure_warnings(db: sqlite3.Connection) -> list[Json]:
    """Where erased text may still be found. Call after the erasure's transaction."""
    warnings = []
    if erasure_pending(db):
        message = notices.message_of(erasure.DELAY_CODE) or erasure.DELAY_MESSAGE
        warnings.append(warning(erasure.DELAY_CODE, message))
    if copy := find_npm_copy(db):
        message = (
            f"The copy of the npm package's database at {copy} may still hold it; delete that."
        )
        warnings.append(warning("backup_copy_exists", message))
    for copy in copies_before_restore(db)[-_MAX_COPIES_NAMED:]:
        message = f"What a restore replaced, at {copy}, may still hold it; delete that."
        warnings.append(warning("backup_copy_exists", message))
    return warnings


def warn_of_missing_model(envelope: Envelope) -> None:
    from ghostpaw_core.embeddings import fallback_notice

    if notice := fallback_notice():
        add_warning(envelope, "model_unavailable", notice)


def warn_of_secrets(envelope: Envelope, tool_input: object) -> None:
    """Name the fields that seem to hold a secret, without repeating it."""
    paths = [path for path, text in _texts_by_path(tool_input, "") if secrets.looks_secret(text)]
    if not paths:
        return
    names = ", ".join(paths[:_MAX_FIELDS_NAMED])
    if len(paths) > _MAX_FIELDS_NAMED:
        names += f" and {len(paths) - _MAX_FIELDS_NAMED:,} more"
    message = f"A key, token or password seems to be in {names}. {secrets.ADVICE}"
    add_warning(envelope, secrets.WARNING_CODE, message)


def _texts_by_path(value: object, path: str) -> Iterator[tuple[str, str]]:
    """Each string within the value, after its path, such as `beliefs[2].claim`."""
    if isinstance(value, str):
        yield path.removeprefix(".") or "the input", value
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from _texts_by_path(item, f"{path}.{camel_case(str(name))}")
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from _texts_by_path(item, f"{path}[{index}]")
