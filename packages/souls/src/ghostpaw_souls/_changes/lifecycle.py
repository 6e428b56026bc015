"""A soul's life: founding, editing, retiring and awakening it."""

import sqlite3
from collections.abc import Iterable, Mapping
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


class FoundingTrait(TypedDict):
    """A trait that a soul starts with."""

    principle: str
    provenance: str


class NewSoul(NamedTuple):
    """A soul's checked texts as columns, and each trait's principle and provenance."""

    columns: dict[str, str]
    trait_texts: list[tuple[str, str]]

    def with_name(self, name: str) -> "NewSoul":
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
    columns = soul_text_columns(
        check_name(name), check_description(description), check_essence(essence)
    )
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
        slug=check_slug(name if slug is None else slug),
        trait_limit=check_trait_limit(trait_limit),
        subagent=False,
        created_at=at,
        updated_at=at,
    )
    check_traits_fit(get_soul(db, soul_id), len(new.trait_texts))
    for principle, provenance in new.trait_texts:
        insert_trait(db, soul_id, principle, provenance, 1, at)
    record_version(db, soul_id, format_reason("Created", reason), at)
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
        soul = get_active_soul(db, soul_id)
        columns = soul_text_columns(
            soul.name if name is None else check_name(name),
            soul.description if description is None else check_description(description),
            soul.essence if essence is None else check_essence(essence),
        )
        check_name_free(db, columns["name"], soul.id)
        settings = {
            "slug": soul.slug if slug is None else check_slug(slug),
            "trait_limit": soul.trait_limit
            if trait_limit is None
            else check_trait_limit(trait_limit),
        }
        fields = ("name", "description", "essence")
        changed = [field for field in fields if columns[field] != getattr(soul, field)]
        if changed or any(value != getattr(soul, field) for field, value in settings.items()):
            storage.update(db, "souls_souls", soul.id, **columns, **settings)
            check_traits_fit(get_soul(db, soul.id), count_active_traits(db, soul.id))
        if changed:
            record_version(db, soul.id, format_reason(f"Changed {', '.join(changed)}", reason), at)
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
            columns = soul_text_columns(
                soul.name if name is None else check_name(name), soul.description, soul.essence
            )
            check_name_free(db, columns["name"])
            storage.update(db, "souls_souls", soul.id, **columns, retired_at=None, updated_at=at)
            if columns["name"] != soul.name:
                record_version(db, soul.id, "Awakened under a new name", at)
        return get_soul(db, soul.id)


def _distinct_wordings(traits: Iterable[FoundingTrait]) -> list[tuple[str, str]]:
    wordings: dict[str, tuple[str, str]] = {}
    for trait in limits.batch(traits, "traits"):
        if not isinstance(trait, Mapping):
            raise limits.invalid("traits", "must each have a principle and a provenance")
        wording = check_trait_texts(trait.get("principle"), trait.get("provenance"))
        wordings.setdefault(principle_key(wording[0]), wording)
    return list(wordings.values())
