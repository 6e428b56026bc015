"""manage_soul"""

import sqlite3
from contextlib import nullcontext
from datetime import datetime
from typing import Annotated, TypedDict

from ghostpaw_core import storage
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.keep import KEEP, Keep
from ghostpaw_core.text import counted
from ghostpaw_core.tools import (
    UNLISTED,
    Between,
    Envelope,
    Id,
    LongText,
    Sentence,
    Title,
    Tool,
    no_op,
    ref,
    success,
    warning,
)
from ghostpaw_souls import ether, read, write
from ghostpaw_souls._brief import BRIEF_CHARS
from ghostpaw_souls._evidence.gate import gate
from ghostpaw_souls._identity.lifecycle import MAX_TRAIT_LIMIT
from ghostpaw_souls._identity.roster import DEFAULT_TRAIT_LIMIT, Soul, called
from ghostpaw_souls.tools._shared import (
    Force,
    Reason,
    SoulId,
    ether_beside,
    gate_warnings,
    soul_data,
)

TraitLimit = Annotated[int, Between(1, MAX_TRAIT_LIMIT)]
Slug = Annotated[Title | None, UNLISTED]


class TraitInput(TypedDict):
    principle: Sentence
    provenance: Sentence


manage_soul = Tool(
    "manage_soul",
    description=(
        "Create a soul, or manifest one from an ether entry; rename or edit it; retire it "
        "(it keeps everything) or awaken it. A new essence needs a ready or new soul."
    ),
    when_to_use="Use it for a soul's own record.",
    when_not_to_use="For traits use refine_soul.",
    side_effects="writes",
    selector="action",
    embeds=True,
)


@manage_soul.action("create")
def create(
    db: sqlite3.Connection,
    now: datetime,
    *,
    name: Title,
    essence: Annotated[LongText, "A narrative of who it is and how it thinks"],
    description: Annotated[Sentence | None, "One line"] = None,
    traits: list[TraitInput] | None = None,
    trait_limit: TraitLimit = DEFAULT_TRAIT_LIMIT,
    slug: Slug = None,
    reason: Reason = None,
) -> Envelope:
    soul = write.create_soul(
        db,
        name=name,
        essence=essence,
        description=description or "",
        slug=slug,
        traits=traits or (),
        trait_limit=trait_limit,
        reason=reason,
        now=now,
    )
    founded = [ref("trait", trait.id) for trait in read.list_traits(db, soul.id)]
    summary = f"Created {called(soul)} with {counted(len(founded), 'trait')}."
    return success(summary, soul_data(soul), entities=[ref("soul", soul.id), *founded])


@manage_soul.action("update")
def update(
    db: sqlite3.Connection,
    now: datetime,
    *,
    soul_id: SoulId,
    name: Title | None = None,
    essence: LongText | None = None,
    description: Sentence | Keep | None = KEEP,
    trait_limit: TraitLimit | None = None,
    slug: Slug = None,
    reason: Reason = None,
    force: Force = False,
) -> Envelope:
    before = read.get_soul(db, soul_id)
    if description is KEEP and not (name or essence or trait_limit or slug):
        fields = ["name", "essence", "description", "traitLimit"]
        raise ClarificationError("What should change?", missing=fields)
    new_essence = None if essence == before.essence else essence
    with gate(db, before.id, force=force, now=now) if new_essence else nullcontext() as passage:
        soul = write.update_soul(
            db,
            before.id,
            name=name,
            essence=new_essence,
            description=None if description is KEEP else description or "",
            slug=slug,
            trait_limit=trait_limit,
            reason=reason,
            now=now,
        )
    if soul == before:
        return _unchanged(f"{called(soul)} is already so.", soul)
    return success(
        f"Updated {called(soul)}.",
        soul_data(soul),
        entities=[ref("soul", soul.id)],
        warnings=gate_warnings(passage) if passage else [],
    )


@manage_soul.action("retire")
def retire(db: sqlite3.Connection, now: datetime, *, soul_id: SoulId) -> Envelope:
    with storage.atomic(db):
        before = read.get_soul(db, soul_id)
        soul = write.retire_soul(db, before.id, now=now)
    if before.dormant:
        return _unchanged(f"{called(soul)} is already dormant.", soul)
    summary = f"{called(soul)} is dormant. It keeps everything, and can be awakened."
    return success(summary, soul_data(soul), entities=[ref("soul", soul.id)])


@manage_soul.action("awaken")
def awaken(
    db: sqlite3.Connection, now: datetime, *, soul_id: SoulId, name: Title | None = None
) -> Envelope:
    with storage.atomic(db):
        before = read.get_soul(db, soul_id)
        soul = write.awaken_soul(db, before.id, name=name, now=now)
    if not before.dormant:
        return _unchanged(f"{called(soul)} is already active. To rename it, use update.", soul)
    return success(f"{called(soul)} is awake.", soul_data(soul), entities=[ref("soul", soul.id)])


@manage_soul.action("manifest")
def manifest(
    db: sqlite3.Connection,
    now: datetime,
    *,
    entry_id: Annotated[Id, "From search_souls in the ether"],
    name: Title | None = None,
    description: Sentence | None = None,
) -> Envelope:
    with ether_beside(db) as catalogue:
        entry = ether.get_entry(catalogue, entry_id)
    with storage.atomic(db):
        souls_before = read.list_souls(db, limit=0).total
        soul = ether.manifest(db, entry, name=name, description=description, now=now)
        if read.list_souls(db, limit=0).total == souls_before:
            return _unchanged(f"{called(soul)} was already manifested from this prompt.", soul)
    size = f"Its essence has {len(soul.essence):,} characters, more than a brief shows."
    return success(
        f"Manifested {called(soul)}. A stranger wrote its essence: read it before you use it.",
        soul_data(soul),
        entities=[ref("soul", soul.id)],
        warnings=[warning("long_essence", size)] if len(soul.essence) > BRIEF_CHARS else [],
    )


def _unchanged(summary: str, soul: Soul) -> Envelope:
    return no_op(summary, soul_data(soul), entities=[ref("soul", soul.id)])
