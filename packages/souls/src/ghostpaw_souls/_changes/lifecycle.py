"""A soul's life: founding, editing, retiring and awakening it."""

import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple, TypedDict

from ghostpaw_core import clock, limits, storage
from ghostpaw_souls._entities.labels import fold_label
from ghostpaw_souls._entities.souls.soul_fields import (
    check_description,
    check_essence,
    check_name,
    check_slug,
    check_trait_limit,
    soul_text_columns,
)
from ghostpaw_souls._entities.souls.soul_record import (
    DEFAULT_TRAIT_LIMIT,
    Soul,
    check_name_free,
    get_active_soul,
    get_soul,
)
from ghostpaw_souls._entities.traits.trait import (
    check_trait_texts,
    check_traits_fit,
    count_active_traits,
    insert_trait,
    principle_key,
)
from ghostpaw_souls._entities.versions.version import format_reason, record_version

_VERSIONED_FIELDS = ("name", "description", "essence")


class FoundingTrait(TypedDict):
    """A trait that a soul starts with."""

    principle: str
    provenance: str


class NewSoul(NamedTuple):
    """A soul's checked texts as columns, and each trait's principle and provenance."""

    columns: dict[str, str]
    trait_texts: list[tuple[str, str]]

    def with_name(self, name: str) -> "NewSoul":
        """For numbering a name, as in "Poet (2)". The search terms stay: a number adds none."""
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
    now_ms = clock.to_ms(clock.now(now))
    new_soul = check_new_soul(name, description, essence, traits)
    with storage.atomic(db):
        return insert_soul(
            db, new_soul, slug=slug, trait_limit=trait_limit, reason=reason, now_ms=now_ms
        )


def check_new_soul(
    name: str, description: str, essence: str, traits: Iterable[FoundingTrait]
) -> NewSoul:
    """The slow part of founding a soul, which needs no lock."""
    columns = soul_text_columns(
        check_name(name), check_description(description), check_essence(essence)
    )
    return NewSoul(columns, _check_founding_traits(traits))


def insert_soul(
    db: sqlite3.Connection,
    new_soul: NewSoul,
    *,
    slug: str | None,
    trait_limit: int,
    reason: str | None,
    now_ms: int,
) -> Soul:
    name = new_soul.columns["name"]
    check_name_free(db, name)
    if slug is None:
        slug = name
    soul_id = storage.insert(
        db,
        "souls_souls",
        **new_soul.columns,
        slug=check_slug(slug),
        trait_limit=check_trait_limit(trait_limit),
        subagent=False,
        created_at=now_ms,
        updated_at=now_ms,
    )
    check_traits_fit(get_soul(db, soul_id), len(new_soul.trait_texts))
    for principle, provenance in new_soul.trait_texts:
        insert_trait(db, soul_id, principle, provenance, generation=1, now_ms=now_ms)
    record_version(db, soul_id, format_reason("Created", reason), now_ms)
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
    now_ms = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        soul = get_active_soul(db, soul_id)
        updated = soul
        if name is not None:
            updated = replace(updated, name=check_name(name))
        if description is not None:
            updated = replace(updated, description=check_description(description))
        if essence is not None:
            updated = replace(updated, essence=check_essence(essence))
        check_name_free(db, updated.name, soul.id)
        if slug is not None:
            updated = replace(updated, slug=check_slug(slug))
        if trait_limit is not None:
            updated = replace(updated, trait_limit=check_trait_limit(trait_limit))
        if updated == soul:
            return soul

        storage.update(
            db,
            "souls_souls",
            soul.id,
            **soul_text_columns(updated.name, updated.description, updated.essence),
            slug=updated.slug,
            trait_limit=updated.trait_limit,
        )
        check_traits_fit(updated, count_active_traits(db, soul.id))
        changed_fields = [
            field for field in _VERSIONED_FIELDS if getattr(updated, field) != getattr(soul, field)
        ]
        if changed_fields:
            change = format_reason(f"Changed {', '.join(changed_fields)}", reason)
            record_version(db, soul.id, change, now_ms)
        return get_soul(db, soul.id)


def retire_soul(db: sqlite3.Connection, soul_id: int | str, *, now: datetime | None = None) -> Soul:
    """Make a soul dormant: it keeps everything, frees its name, and can't be changed.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    now_ms = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        soul = get_soul(db, soul_id)
        if not soul.dormant:
            storage.update(db, "souls_souls", soul.id, retired_at=now_ms, updated_at=now_ms)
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
    now_ms = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        soul = get_soul(db, soul_id)
        if not soul.dormant:
            return soul
        new_name = soul.name
        if name is not None:
            new_name = check_name(name)
        check_name_free(db, new_name)
        columns = soul_text_columns(new_name, soul.description, soul.essence)
        storage.update(db, "souls_souls", soul.id, **columns, retired_at=None, updated_at=now_ms)
        if new_name != soul.name:
            record_version(db, soul.id, "Awakened under a new name", now_ms)
        return get_soul(db, soul.id)


def _check_founding_traits(traits: Iterable[FoundingTrait]) -> list[tuple[str, str]]:
    """Each trait's principle and provenance. A repeated principle is dropped."""
    texts_by_key: dict[str, tuple[str, str]] = {}
    for trait in limits.batch(traits, "traits"):
        if not isinstance(trait, Mapping):
            raise limits.invalid_field("traits", "must each have a principle and a provenance")
        principle, provenance = check_trait_texts(trait.get("principle"), trait.get("provenance"))
        texts_by_key.setdefault(principle_key(principle), (principle, provenance))
    return list(texts_by_key.values())
