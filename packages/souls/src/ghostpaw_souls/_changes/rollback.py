"""Going back to an earlier identity. That is itself a new version, so nothing is lost."""

import sqlite3
from datetime import datetime

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import InvalidStateError
from ghostpaw_souls._entities.levels.level import get_level_history, version_before_level_up
from ghostpaw_souls._entities.souls.soul_fields import soul_text_columns
from ghostpaw_souls._entities.souls.soul_record import (
    Soul,
    check_name_free,
    get_active_soul,
    get_soul,
    short_name,
)
from ghostpaw_souls._entities.traits.trait import check_traits_fit, update_trait_texts
from ghostpaw_souls._entities.versions.version import (
    Identity,
    append_version,
    format_reason,
    load_identity,
)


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
    now_ms = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        soul = get_active_soul(db, soul_id)
        history = get_level_history(db, soul.id)
        if not history:
            raise InvalidStateError(
                f"{short_name(soul)} has no level-up to roll back.",
                recovery="To undo another change, restore a version from its history.",
            )
        number = version_before_level_up(db, history[-1])
        change = format_reason(f"Rolled back level {soul.level} to version {number}", reason)
        _restore_identity(db, soul, load_identity(db, soul, number), change, now_ms)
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
    now_ms = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        soul = get_active_soul(db, soul_id)
        identity = load_identity(db, soul, version)
        if identity != load_identity(db, soul):
            _restore_identity(
                db, soul, identity, format_reason(f"Restored version {version}", reason), now_ms
            )
        return get_soul(db, soul.id)


def _restore_identity(
    db: sqlite3.Connection, soul: Soul, identity: Identity, reason: str, now_ms: int
) -> None:
    """Rewrite the rows of the soul and its traits to match `identity`, as a new version."""
    check_name_free(db, identity.name, soul.id)
    check_traits_fit(soul, len(identity.active_traits))
    columns = soul_text_columns(identity.name, identity.description, identity.essence)
    storage.update(db, "souls_souls", soul.id, **columns, level=identity.level)
    # Revert all traits first. The loop brings back those that the identity has.
    sql = "UPDATE souls_traits SET status = 'reverted', merged_into = NULL WHERE soul_id = ?"
    storage.execute(db, sql, (soul.id,))
    for trait in identity.traits:
        update_trait_texts(
            db,
            trait.id,
            trait.principle,
            trait.provenance,
            generation=trait.generation,
            status=trait.status,
            merged_into=trait.merged_into,
        )
    append_version(db, soul.id, identity, reason, now_ms)
