"""Souls as records, and how one is found."""

import re
import sqlite3
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_core import limits, storage
from ghostpaw_core.errors import ConflictError, InvalidStateError, NotFoundError
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import uids
from ghostpaw_core.text import clip, one_line
from ghostpaw_souls._entities.labels import fold_label
from ghostpaw_souls._entities.rows import record_from_row

DEFAULT_TRAIT_LIMIT = 10

_COLUMNS = "*, (SELECT max(number) FROM souls_versions WHERE soul_id = souls_souls.id) AS version"
_MAX_ID_DIGITS = 15
_SHORT_NAME_CHARS = 60
# The ` (2)` of `Poet (2)`.
_NUMBER_SUFFIX = re.compile(r" \(\d+\)$")


@dataclass(frozen=True, slots=True)
class Soul:
    """An identity. `version` is the number of its current version."""

    id: int
    name: str
    slug: str
    description: str
    essence: str
    level: int
    version: int
    trait_limit: int
    created_at: datetime
    updated_at: datetime
    last_attuned_at: datetime | None
    retired_at: datetime | None

    @property
    def dormant(self) -> bool:
        return self.retired_at is not None


def get_soul(db: sqlite3.Connection, soul_id: int | str) -> Soul:
    """The soul with this id, or else this name, active or dormant.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    if isinstance(soul_id, str):
        return _find_soul_by_key_or_id(db, soul_id.strip()) or get_soul_by_name(db, soul_id)
    soul = _find_soul(db, "id = ?", limits.integer(soul_id, "soul_id", -limits.MAX_INTEGER))
    if soul is None:
        raise _soul_not_found(f"id {soul_id}")
    return soul


def get_soul_by_name(db: sqlite3.Connection, name: str) -> Soul:
    """The active soul of this name in any letter case, else the last one retired under it.

    A slug that only one soul has works too.

    Raises:
        NotFoundError: No soul has that name.
    """
    name = limits.text(name, "name", limits.TITLE)
    active_soul = find_active_soul(db, name)
    if active_soul:
        return active_soul
    dormant_soul = _find_soul(
        db, "name_key = ? ORDER BY retired_at DESC, id DESC", fold_label(name)
    )
    if dormant_soul:
        return dormant_soul
    souls_with_slug = _select_souls(db, "slug = ?", name)
    if len(souls_with_slug) != 1:
        raise _soul_not_found(f"name {clip(name, _SHORT_NAME_CHARS)!r}")
    return souls_with_slug[0]


def list_souls(db: sqlite3.Connection, *, limit: int | None = None, offset: int = 0) -> Page[Soul]:
    """The active souls, oldest first."""
    return _page_of_souls(db, "retired_at IS NULL", limit, offset)


def list_dormant_souls(
    db: sqlite3.Connection, *, limit: int | None = None, offset: int = 0
) -> Page[Soul]:
    """The retired souls, oldest first."""
    return _page_of_souls(db, "retired_at IS NOT NULL", limit, offset)


def get_trait_limit(db: sqlite3.Connection | None = None, soul_id: int | str | None = None) -> int:
    """How many active traits a soul may have; without a soul, the limit that new ones get.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    if db is None or soul_id is None:
        return DEFAULT_TRAIT_LIMIT
    return get_soul(db, soul_id).trait_limit


def get_active_soul(db: sqlite3.Connection, soul_id: int | str) -> Soul:
    soul = get_soul(db, soul_id)
    if soul.dormant:
        raise InvalidStateError(
            f"{short_name(soul)} is dormant, and can't be changed.", recovery="Awaken it first."
        )
    return soul


def find_active_soul(db: sqlite3.Connection, name: str) -> Soul | None:
    return _find_soul(db, "name_key = ? AND retired_at IS NULL", fold_label(name))


def check_name_free(db: sqlite3.Connection, name: str, soul_id: int | None = None) -> None:
    holder = find_active_soul(db, name)
    if holder and holder.id != soul_id:
        raise ConflictError(
            f"The active soul {holder.id} is already named {short_name(holder)}.",
            recovery="Choose another name, or rename or retire that soul.",
            details={"soulId": holder.id},
        )


def next_free_name(
    db: sqlite3.Connection,
    name: str,
    *,
    reuse_for_essence: str | None = None,
    first_number: int = 1,
) -> str:
    """`name`, numbered as in "Poet (2)" if it is taken. A soul with that essence may hold it.

    The numbers before `first_number` are known to be taken.
    """
    number = first_number
    while True:
        candidate = _numbered_name(name, number)
        holder = find_active_soul(db, candidate)
        if holder is None or holder.essence == reuse_for_essence:
            return candidate
        number += 1


def without_number_suffix(name: str) -> str:
    """`Poet` for `Poet (2)`, which is how a soul is named when its name is taken."""
    return _NUMBER_SUFFIX.sub("", name)


def short_name(soul: Soul) -> str:
    """The soul's name, as it fits into a message."""
    return clip(one_line(soul.name), _SHORT_NAME_CHARS)


def _numbered_name(name: str, number: int) -> str:
    if number == 1:
        return name
    suffix = f" ({number})"
    return clip(name, limits.TITLE - len(suffix)) + suffix


def _find_soul_by_key_or_id(db: sqlite3.Connection, text: str) -> Soul | None:
    if uids.is_key(text):
        record = uids.find_by_key(db, text)
        if record:
            kind, record_id = record
            if kind == "soul":
                return get_soul(db, record_id)
    if text.isdecimal() and len(text) <= _MAX_ID_DIGITS:
        return _find_soul(db, "id = ?", int(text))
    return None


def _find_soul(db: sqlite3.Connection, where: str, value: int | str) -> Soul | None:
    souls = _select_souls(db, where, value)
    if not souls:
        return None
    return souls[0]


def _soul_not_found(identifier: str) -> NotFoundError:
    return NotFoundError(f"No soul has the {identifier}.", recovery="List the souls to find it.")


def _select_souls(db: sqlite3.Connection, where: str, value: int | str) -> list[Soul]:
    sql = f"SELECT {_COLUMNS} FROM souls_souls WHERE {where}"
    return [_soul_from_row(row) for row in storage.fetch_rows(db, sql, (value,))]


def _page_of_souls(
    db: sqlite3.Connection, where: str, limit: int | None, offset: int
) -> Page[Soul]:
    source = f"souls_souls WHERE {where}"
    page = storage.fetch_page(db, _COLUMNS, source, {}, order_by="id", limit=limit, offset=offset)
    return page.map(_soul_from_row)


def _soul_from_row(row: sqlite3.Row) -> Soul:
    return record_from_row(Soul, row)
