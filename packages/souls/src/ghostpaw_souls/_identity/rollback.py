"""Going back to an earlier identity. That is itself a new version, so nothing is lost."""

import sqlite3
from datetime import datetime

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import InvalidStateError
from ghostpaw_souls._identity.levels import get_level_history, version_before
from ghostpaw_souls._identity.lifecycle import text_columns
from ghostpaw_souls._identity.roster import (
    Soul,
    changeable_soul,
    check_name_free,
    get_soul,
    short_name,
)
from ghostpaw_souls._identity.traits import check_room, update_wording
from ghostpaw_souls._identity.versions import Identity, append_version, identity_of, version_reason


def revert_level_up(
    db: sqlite3.Connection,
    soul_id: int | str,
    *,
    reason: str | None = None,
    now: datetime | None = None,
) -> Soul:
    """Restore exactly the identity from before the last level-up.

    Edits made since then leave the prompt too. `restore_version` brings all of it back.

    Raises:
        NotFoundError: `soul_id` names no soul.
        ConflictError: Another active soul has taken the old name.
        ConstraintError: The old traits no longer fit the trait limit.
        InvalidStateError: The soul has no level-up, or is dormant.
    """
    at = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        soul = changeable_soul(db, soul_id)
        history = get_level_history(db, soul.id)
        if not history:
            raise InvalidStateError(
                f"{short_name(soul)} has no level-up to roll back.",
                recovery="To undo another change, restore a version from its history.",
            )
        number = version_before(db, history[-1])
        change = version_reason(f"Rolled back level {soul.level} to version {number}", reason)
        _become(db, soul, identity_of(db, soul, number), change, at)
        return get_soul(db, soul.id)


def restore_version(
    db: sqlite3.Connection,
    soul_id: int | str,
    version: int,
    *,
    reason: str | None = None,
    now: datetime | None = None,
) -> Soul:
    """Make any version the current identity again: texts, level, traits and their order.

    That is itself a new version, unless the soul is so already.

    Raises:
        NotFoundError: There is no such soul or version.
        ConflictError: Another active soul has taken the old name.
        ConstraintError: The old traits no longer fit the trait limit.
        InvalidStateError: The soul is dormant.
    """
    at = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        soul = changeable_soul(db, soul_id)
        identity = identity_of(db, soul, version)
        if identity != identity_of(db, soul):
            _become(db, soul, identity, version_reason(f"Restored version {version}", reason), at)
        return get_soul(db, soul.id)


def _become(db: sqlite3.Connection, soul: Soul, identity: Identity, reason: str, at: int) -> None:
    check_name_free(db, identity.name, soul.id)
    check_room(soul, len(identity.active_traits))
    columns = text_columns(identity.name, identity.description, identity.essence)
    storage.update(db, "souls_souls", soul.id, **columns, level=identity.level)
    sql = "UPDATE souls_traits SET status = 'reverted', merged_into = NULL WHERE soul_id = ?"
    storage.execute(db, sql, (soul.id,))
    for trait in identity.traits:
        update_wording(
            db,
            trait.id,
            trait.principle,
            trait.provenance,
            generation=trait.generation,
            status=trait.status,
            merged_into=trait.merged_into,
        )
    append_version(db, soul.id, identity, reason, at)
