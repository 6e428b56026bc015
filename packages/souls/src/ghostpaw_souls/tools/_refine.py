"""refine_soul"""

import sqlite3
from datetime import datetime
from typing import Annotated, Literal

from ghostpaw_core import limits, storage
from ghostpaw_core.errors import ClarificationError, InvalidInputError
from ghostpaw_core.messages import Message, for_programs, join, term
from ghostpaw_core.tools import Envelope, Id, Sentence, Tool, WriteReply, ref, success, suggest
from ghostpaw_souls import read, write
from ghostpaw_souls._changes.gate import guarded_writes
from ghostpaw_souls._changes.gate.evidence_check import GateCheck, theme_example
from ghostpaw_souls._entities.souls.soul_record import short_name
from ghostpaw_souls._entities.terms import (
    count_shards,
)
from ghostpaw_souls._entities.traits.trait import Trait
from ghostpaw_souls.tools._shared import Force, Reason, ShardIds, SoulId, excerpt, gate_warnings

refine_soul = Tool(
    "refine_soul",
    description=(
        "Change a soul's traits. add_trait and revise_trait must rest on a theme that makes the "
        "soul ready, unless it is new; citing and undoing are always allowed."
    ),
    when_to_use="Use it after reading the evidence, then stamp_attuned to close the gate.",
    when_not_to_use="Not for one-off remarks: observe those.",
    side_effects="destroys",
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
    reply = WriteReply(db)
    trait, check = guarded_writes.add_trait(
        db,
        soul_id,
        principle=principle,
        provenance=provenance,
        shard_ids=shard_ids or (),
        reason=reason,
        force=force,
        now=now,
    )
    theme_note = _report_gate_check(reply, check)
    added = f"Added trait {trait.id} to {short_name(check.soul_after)}.{theme_note}"
    held = f"Trait {trait.id} already holds that principle."
    if shard_ids:
        held = join([held, Message("use_cite_shard", "Nothing was cited: use cite_shard.")])
    return _trait_reply(db, reply, trait, added, held)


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
    reply, before = WriteReply(db), _trait_of(db, trait_id, soul_id)
    if principle is None and provenance is None:
        raise ClarificationError(
            "What should the principle or its provenance be?", missing=["principle"]
        )
    trait, check = guarded_writes.revise_trait(
        db,
        before,
        principle=principle,
        provenance=provenance,
        shard_ids=shard_ids or (),
        reason=reason,
        force=force,
        now=now,
    )
    revised = f"Revised trait {trait.id}.{_report_gate_check(reply, check)}"
    return _trait_reply(db, reply, trait, revised, f"Trait {trait.id} already reads so.")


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
    reply = WriteReply(db)
    trait = switch(db, _trait_of(db, trait_id, soul_id).id, reason=reason, now=now)
    done, already = (f"Trait {trait.id} is {when} {trait.status}." for when in ("now", "already"))
    return _trait_reply(db, reply, trait, done, already)


@refine_soul.action("cite_shard", "uncite_shard")
def switch_citation(
    db: sqlite3.Connection,
    now: datetime,
    *,
    action: Literal["cite_shard", "uncite_shard"],
    trait_id: Id,
    shard_id: Id | None = None,
    shard_ids: ShardIds = None,
    soul_id: SoulId | None = None,
    force: Force = False,
) -> Envelope:
    ids = list(dict.fromkeys([*([shard_id] if shard_id else []), *(shard_ids or ())]))
    if not ids:
        raise limits.missing(["shardId"])
    switch = write.cite_shard if action == "cite_shard" else write.uncite_shard
    reply = WriteReply(db)
    with storage.atomic(db):
        _trait_of(db, trait_id, soul_id)
        for each in ids:
            switch(db, each, trait_id, now=now)
    verbs = ("now cites", "already cites")
    verbs = verbs if action == "cite_shard" else ("no longer cites", "doesn't cite")
    if len(ids) == 1:
        shards = join([term("shard"), f"{ids[0]}."])
    else:
        shards = Message("these_shards", "these {count}.", count=count_shards(len(ids)))
    done, already = (join([f"Trait {trait_id}", verb, shards]) for verb in verbs)
    return _trait_reply(db, reply, read.get_trait(db, trait_id), done, already)


@refine_soul.action("stamp_attuned")
def stamp_attuned(
    db: sqlite3.Connection, now: datetime, *, soul_id: SoulId, force: Force = False
) -> Envelope:
    soul = write.stamp_attuned(db, soul_id, now=now)
    return success(
        f"{short_name(soul)} is attuned. It won't be ready again until new evidence comes.",
        {"lastAttunedAt": soul.last_attuned_at},
        entities=[ref("soul", soul.id)],
    )


def _trait_of(db: sqlite3.Connection, trait_id: int, soul_id: int | str | None) -> Trait:
    """The trait, which must be the named soul's if one is named."""
    trait = read.get_trait(db, trait_id)
    if soul_id is not None and (soul := read.get_soul(db, soul_id)).id != trait.soul_id:
        raise InvalidInputError(
            f"Trait {trait_id} belongs to soul {trait.soul_id}, not to {short_name(soul)}.",
            recovery=for_programs("Inspect the soul to see its traits' ids."),
        )
    return trait


def _report_gate_check(reply: WriteReply, check: GateCheck) -> str:
    """Put the gate's findings into the reply, and name the theme that it chose."""
    reply.warnings += gate_warnings(check)
    if not (check.has_changed and check.matched_theme):
        return ""
    reply.data["citedShardIds"] = check.shard_ids_to_cite or None
    return f" It rests on the theme of “{excerpt(theme_example(check.matched_theme), 100)}”"


def _trait_reply(
    db: sqlite3.Connection, reply: WriteReply, trait: Trait, summary: str, unchanged: str
) -> Envelope:
    entities = [ref("trait", trait.id)]
    if reply.changed:
        soul = read.get_soul(db, trait.soul_id)
        entities.append(ref("soul", soul.id))
        reply.data |= {
            "status": trait.status,
            "citations": trait.citations,
            "freeSlots": soul.trait_limit - read.count_active_traits(db, soul.id),
            "version": soul.version,
        }
        given = {"action": "stamp_attuned", "soulId": str(soul.id)}
        advice = "When you have finished refining, close the gate."
        reply.next.append(suggest("refine_soul", advice, given))
    return reply.of(summary, unchanged, entities, {"id": trait.id})
