"""refine_soul"""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal

from ghostpaw_core import storage
from ghostpaw_core.errors import ClarificationError, InvalidInputError
from ghostpaw_core.tools import Envelope, Id, Sentence, Tool, no_op, ref, success, suggest
from ghostpaw_core.tools.envelope import Json
from ghostpaw_souls import read, write
from ghostpaw_souls._evidence.gate import gate
from ghostpaw_souls._identity.roster import called
from ghostpaw_souls._identity.traits import Trait
from ghostpaw_souls.tools._shared import Force, Reason, SoulId, gate_warnings

ShardIds = Annotated[list[Id] | None, "Shards to cite as evidence"]

refine_soul = Tool(
    "refine_soul",
    description=(
        "Change a soul's traits. add_trait and revise_trait are refused until the evidence makes "
        "the soul ready, unless it is new; undoing is always allowed."
    ),
    when_to_use="Use it after reading the evidence, then stamp_attuned to close the gate.",
    when_not_to_use="Not for one-off remarks: observe those.",
    side_effects="writes",
    selector="action",
    embeds=True,
)


@refine_soul.action("add_trait")
def add_trait(
    db: sqlite3.Connection,
    now: datetime,
    *,
    soul_id: SoulId,
    principle: Annotated[Sentence, "One rule of conduct"],
    provenance: Annotated[Sentence, "The evidence that earned it"],
    shard_ids: ShardIds = None,
    reason: Reason = None,
    force: Force = False,
) -> Envelope:
    with gate(db, soul_id, force=force, now=now) as passage:
        trait = write.add_trait(
            db,
            passage.before.id,
            principle=principle,
            provenance=provenance,
            shard_ids=shard_ids or (),
            reason=reason,
            now=now,
        )
    if passage.changed:
        return _refined(
            db, f"Added trait {trait.id} to {called(passage.after)}.", trait, gate_warnings(passage)
        )
    uncited = " Nothing was cited: use cite_shard." if shard_ids else ""
    return _unchanged(f"Trait {trait.id} already holds that principle.{uncited}", trait)


@refine_soul.action("revise_trait")
def revise_trait(
    db: sqlite3.Connection,
    now: datetime,
    *,
    trait_id: Id,
    principle: Sentence | None = None,
    provenance: Sentence | None = None,
    shard_ids: ShardIds = None,
    soul_id: SoulId | None = None,
    reason: Reason = None,
    force: Force = False,
) -> Envelope:
    before = _trait_of(db, trait_id, soul_id)
    if principle is None and provenance is None:
        raise ClarificationError(
            "What should the principle or its provenance be?", missing=["principle"]
        )
    with gate(db, before.soul_id, force=force, now=now) as passage:
        trait = write.revise_trait(
            db,
            trait_id,
            principle=principle,
            provenance=provenance,
            shard_ids=shard_ids or (),
            reason=reason,
            now=now,
        )
    if passage.changed or trait.citations != before.citations:
        return _refined(db, f"Revised trait {trait.id}.", trait, gate_warnings(passage))
    return _unchanged(f"Trait {trait.id} already reads so.", trait)


# The actions below are never gated, so `force` has nothing to overcome and is simply allowed.


@refine_soul.action("revert_trait", "reactivate_trait")
def switch_trait(
    db: sqlite3.Connection,
    now: datetime,
    *,
    action: Literal["revert_trait", "reactivate_trait"],
    trait_id: Id,
    soul_id: SoulId | None = None,
    reason: Reason = None,
    force: Force = False,
) -> Envelope:
    switch = write.revert_trait if action == "revert_trait" else write.reactivate_trait
    with storage.atomic(db):
        before = _trait_of(db, trait_id, soul_id)
        trait = switch(db, trait_id, reason=reason, now=now)
    if trait.status == before.status:
        return _unchanged(f"Trait {trait.id} is already {trait.status}.", trait)
    return _refined(db, f"Trait {trait.id} is now {trait.status}.", trait)


@refine_soul.action("cite_shard")
def cite_shard(
    db: sqlite3.Connection,
    now: datetime,
    *,
    shard_id: Id,
    trait_id: Id,
    soul_id: SoulId | None = None,
    force: Force = False,
) -> Envelope:
    _trait_of(db, trait_id, soul_id)
    is_new = write.cite_shard(db, shard_id, trait_id, now=now)
    trait = read.get_trait(db, trait_id)
    if not is_new:
        return _unchanged(f"Trait {trait_id} already cites shard {shard_id}.", trait)
    return _refined(db, f"Trait {trait_id} now cites shard {shard_id}.", trait)


@refine_soul.action("stamp_attuned")
def stamp_attuned(
    db: sqlite3.Connection, now: datetime, *, soul_id: SoulId, force: Force = False
) -> Envelope:
    soul = write.stamp_attuned(db, soul_id, now=now)
    return success(
        f"{called(soul)} is attuned. It won't be ready again until new evidence comes.",
        {"lastAttunedAt": soul.last_attuned_at},
        entities=[ref("soul", soul.id)],
    )


def _trait_of(db: sqlite3.Connection, trait_id: int, soul_id: int | str | None) -> Trait:
    """The trait, which must be the named soul's if one is named."""
    trait = read.get_trait(db, trait_id)
    if soul_id is not None and (soul := read.get_soul(db, soul_id)).id != trait.soul_id:
        raise InvalidInputError(
            f"Trait {trait_id} belongs to soul {trait.soul_id}, not to {called(soul)}.",
            recovery="Inspect the soul to see its traits' ids.",
        )
    return trait


def _refined(
    db: sqlite3.Connection, summary: str, trait: Trait, warnings: Iterable[Json] = ()
) -> Envelope:
    soul = read.get_soul(db, trait.soul_id)
    data = {
        "id": trait.id,
        "status": trait.status,
        "citations": trait.citations,
        "freeSlots": soul.trait_limit - read.count_active_traits(db, soul.id),
        "version": soul.version,
    }
    given = {"action": "stamp_attuned", "soulId": str(soul.id)}
    stamp = suggest("refine_soul", "When you have finished refining, close the gate.", given)
    entities = [ref("trait", trait.id), ref("soul", soul.id)]
    return success(summary, data, entities=entities, warnings=warnings, next=[stamp])


def _unchanged(summary: str, trait: Trait) -> Envelope:
    return no_op(summary, {"id": trait.id}, entities=[ref("trait", trait.id)])
