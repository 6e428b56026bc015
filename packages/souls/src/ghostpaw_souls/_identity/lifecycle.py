"""A soul's life: founding, editing, attuning, retiring and awakening it."""

import re
import sqlite3
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple, TypedDict

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.text.words import fold
from ghostpaw_souls._identity.roster import (
    DEFAULT_TRAIT_LIMIT,
    Soul,
    changeable_soul,
    check_name_free,
    fold_label,
    get_soul,
)
from ghostpaw_souls._identity.traits import (
    check_room,
    checked_wording,
    count_active_traits,
    insert_trait,
    principle_key,
)
from ghostpaw_souls._identity.versions import record_change, version_reason

MAX_TRAIT_LIMIT = 50
# A subagent's description may hold pages of examples.
DESCRIPTION_CHARS = 20_000


class FoundingTrait(TypedDict):
    """A trait that a soul starts with."""

    principle: str
    provenance: str


class NewSoul(NamedTuple):
    """A soul's checked texts as columns, and each trait's principle and provenance."""

    columns: dict[str, str]
    wordings: list[tuple[str, str]]

    def numbered(self, name: str) -> "NewSoul":
        """A number adds no search terms."""
        return self._replace(columns=self.columns | {"name": name, "name_key": fold_label(name)})


def create_soul(
    db: sqlite3.Connection,
    *,
    name: str,
    essence: str,
    description: str = "",
    slug: str | None = None,
    traits: Iterable[FoundingTrait] = (),
    trait_limit: int = DEFAULT_TRAIT_LIMIT,
    reason: str | None = None,
    now: datetime | None = None,
) -> Soul:
    """Found a soul at level 1.

    `essence` is who it is, as a narrative. `slug` names its MCP prompt, and is made from the name
    unless given. `trait_limit` is 1 to 50. `reason` goes into the history.

    Raises:
        ConflictError: An active soul has the name, in any letter case.
        ConstraintError: There are more `traits` than `trait_limit`.
    """
    at = clock.to_ms(clock.now(now))
    new = check_new_soul(name, description, essence, traits)
    with storage.atomic(db):
        return insert_soul(db, new, slug=slug, trait_limit=trait_limit, reason=reason, at=at)


def check_new_soul(
    name: str, description: str, essence: str, traits: Iterable[FoundingTrait]
) -> NewSoul:
    """The slow part of founding a soul, which needs no lock."""
    columns = text_columns(_name(name), _description(description), _essence(essence))
    return NewSoul(columns, _distinct_wordings(traits))


def insert_soul(
    db: sqlite3.Connection,
    new: NewSoul,
    *,
    slug: str | None,
    trait_limit: int,
    reason: str | None,
    at: int,
) -> Soul:
    name = new.columns["name"]
    check_name_free(db, name)
    soul_id = storage.insert(
        db,
        "souls_souls",
        **new.columns,
        slug=_slug(name if slug is None else slug),
        trait_limit=_checked_limit(trait_limit),
        subagent=False,
        created_at=at,
        updated_at=at,
    )
    check_room(get_soul(db, soul_id), len(new.wordings))
    for principle, provenance in new.wordings:
        insert_trait(db, soul_id, principle, provenance, 1, at)
    record_change(db, soul_id, version_reason("Created", reason), at)
    return get_soul(db, soul_id)


def update_soul(
    db: sqlite3.Connection,
    soul_id: int | str,
    *,
    name: str | None = None,
    essence: str | None = None,
    description: str | None = None,
    slug: str | None = None,
    trait_limit: int | None = None,
    reason: str | None = None,
    now: datetime | None = None,
) -> Soul:
    """Change the fields that are given. An empty description clears it.

    A new name, description or essence makes a version. `reason` goes into the history.

    Raises:
        NotFoundError: `soul_id` names no soul.
        ConflictError: Another active soul has the name.
        ConstraintError: `trait_limit` is below the number of active traits.
        InvalidStateError: The soul is dormant.
    """
    at = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        soul = changeable_soul(db, soul_id)
        columns = text_columns(
            soul.name if name is None else _name(name),
            soul.description if description is None else _description(description),
            soul.essence if essence is None else _essence(essence),
        )
        check_name_free(db, columns["name"], soul.id)
        settings = {
            "slug": soul.slug if slug is None else _slug(slug),
            "trait_limit": soul.trait_limit if trait_limit is None else _checked_limit(trait_limit),
        }
        fields = ("name", "description", "essence")
        changed = [field for field in fields if columns[field] != getattr(soul, field)]
        if changed or any(value != getattr(soul, field) for field, value in settings.items()):
            storage.update(db, "souls_souls", soul.id, **columns, **settings)
            check_room(get_soul(db, soul.id), count_active_traits(db, soul.id))
        if changed:
            record_change(db, soul.id, version_reason(f"Changed {', '.join(changed)}", reason), at)
        return get_soul(db, soul.id)


def retire_soul(db: sqlite3.Connection, soul_id: int | str, *, now: datetime | None = None) -> Soul:
    """Make a soul dormant: it keeps everything, frees its name, and can't be changed.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    at = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        soul = get_soul(db, soul_id)
        if not soul.dormant:
            storage.update(db, "souls_souls", soul.id, retired_at=at, updated_at=at)
        return get_soul(db, soul.id)


def awaken_soul(
    db: sqlite3.Connection,
    soul_id: int | str,
    *,
    name: str | None = None,
    now: datetime | None = None,
) -> Soul:
    """Make a dormant soul active again, under a new `name` if its own has been taken since.

    Raises:
        NotFoundError: `soul_id` names no soul.
        ConflictError: Another active soul has the name.
    """
    at = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        soul = get_soul(db, soul_id)
        if soul.dormant:
            columns = text_columns(
                soul.name if name is None else _name(name), soul.description, soul.essence
            )
            check_name_free(db, columns["name"])
            storage.update(db, "souls_souls", soul.id, **columns, retired_at=None, updated_at=at)
            if columns["name"] != soul.name:
                record_change(db, soul.id, "Awakened under a new name", at)
        return get_soul(db, soul.id)


def stamp_attuned(
    db: sqlite3.Connection, soul_id: int | str, *, now: datetime | None = None
) -> Soul:
    """Note that the evidence so far has been weighed. The soul isn't ready until more comes.

    The shards that its traits cite are spent from then on.

    Raises:
        NotFoundError: `soul_id` names no soul.
        InvalidStateError: The soul is dormant.
    """
    at = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        soul = changeable_soul(db, soul_id)
        mark_attuned(db, soul.id, at)
        return get_soul(db, soul.id)


def mark_attuned(db: sqlite3.Connection, soul_id: int, at: int) -> None:
    """The shards themselves are marked, so that a wrong clock can't take in later ones."""
    storage.update(db, "souls_souls", soul_id, last_attuned_at=at)
    sql = """UPDATE souls_shard_souls SET weighed = 1 WHERE soul_id = ? AND weighed IS NOT 1
        AND (SELECT NOT sealed AND created_at <= ? FROM souls_shards WHERE id = shard_id)"""
    storage.execute(db, sql, (soul_id, at))


def text_columns(name: str, description: str, essence: str) -> dict[str, str]:
    """A soul's texts, with the columns that are derived from them."""
    return {
        "name": name,
        "name_key": fold_label(name),
        "description": description,
        "essence": essence,
        "terms": storage.extra_terms(name, description, essence),
    }


def slug_of(text: str) -> str:
    return "-".join(re.findall(r"\w+", fold(text))) or "soul"


def _name(name: str) -> str:
    return limits.text(name, "name", limits.TITLE)


def _description(description: str) -> str:
    return "" if description == "" else limits.text(description, "description", DESCRIPTION_CHARS)


def _essence(essence: str) -> str:
    return limits.text(essence, "essence", limits.LONG_TEXT)


def _slug(text: str) -> str:
    return slug_of(limits.text(text, "slug", limits.TITLE))


def _checked_limit(trait_limit: int) -> int:
    return limits.integer(trait_limit, "trait_limit", 1, MAX_TRAIT_LIMIT)


def _distinct_wordings(traits: Iterable[FoundingTrait]) -> list[tuple[str, str]]:
    wordings: dict[str, tuple[str, str]] = {}
    for trait in limits.batch(traits, "traits"):
        if not isinstance(trait, Mapping):
            raise limits.invalid("traits", "must each have a principle and a provenance")
        wording = checked_wording(trait.get("principle"), trait.get("provenance"))
        wordings.setdefault(principle_key(wording[0]), wording)
    return list(wordings.values())
