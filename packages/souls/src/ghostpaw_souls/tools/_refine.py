"""The tool `refine_soul`: changes to a soul's traits and their citations."""

import sqlite3
from datetime import datetime
from typing import Annotated, Literal

from ghostpaw_core import limits, storage
from ghostpaw_core.errors import ClarificationError, InvalidInputError
from ghostpaw_core.messages import Message, for_programs, join, term
from ghostpaw_core.tools import Envelope, Id, Sentence, Tool, WriteReply, ref, success, suggest
from ghostpaw_souls import read, write
from ghostpaw_souls._changes.gate import guarded_writes
from ghostpaw_souls._changes.gate.evidence_check import GateCheck
from ghostpaw_souls._entities.shards.shard import load_shards
from ghostpaw_souls._entities.souls.soul_record import short_name
from ghostpaw_souls._entities.terms import count_shards
from ghostpaw_souls._entities.themes.quoting import list_quotable_shards
from ghostpaw_souls._entities.traits.trait import Trait
from ghostpaw_souls.tools._questions import suggest_lapse
from ghostpaw_souls.tools._shared import Force, Reason, ShardIds, SoulId, excerpt, gate_warnings

_THEME_EXAMPLE_CHARS = 100
_SHARDS_OFFERED = 5

refine_soul = Tool(
    "refine_soul",
    description=(
        "Change a soul's traits. add_trait and revise_trait need an open theme, unless the soul "
        "is new."
    ),
    when_to_use="Use it after reading the evidence, then stamp_attuned.",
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
    _report_gate_check(db, reply, check, trait, shard_ids or [], now)
    summary = f"Added trait {trait.id} to {short_name(check.soul_after)}."
    if_unchanged = f"Trait {trait.id} already holds that principle."
    if shard_ids:
        if_unchanged = join(
            [if_unchanged, Message("use_cite_shard", "Nothing was cited: use cite_shard.")]
        )
    return _trait_reply(db, reply, trait, summary, if_unchanged)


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
    reply = WriteReply(db)
    before = _get_trait_of_soul(db, trait_id, soul_id)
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
    _report_gate_check(db, reply, check, trait, shard_ids or [], now)
    summary = f"Revised trait {trait.id}."
    return _trait_reply(db, reply, trait, summary, f"Trait {trait.id} already reads so.")


# The actions below are never gated. They accept `force`, and ignore it.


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
    reply = WriteReply(db)
    trait = _get_trait_of_soul(db, trait_id, soul_id)
    if action == "revert_trait":
        trait = write.revert_trait(db, trait.id, reason=reason, now=now)
    else:
        trait = write.reactivate_trait(db, trait.id, reason=reason, now=now)
    summary = f"Trait {trait.id} is now {trait.status}."
    return _trait_reply(db, reply, trait, summary, f"Trait {trait.id} is already {trait.status}.")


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
    all_shard_ids = _distinct_shard_ids(shard_id, shard_ids)
    if not all_shard_ids:
        raise limits.missing_fields(["shardId"])
    if action == "cite_shard":
        change_citation = write.cite_shard
        verb = "now cites"
        verb_if_unchanged = "already cites"
    else:
        change_citation = write.uncite_shard
        verb = "no longer cites"
        verb_if_unchanged = "doesn't cite"
    reply = WriteReply(db)
    with storage.atomic(db):
        _get_trait_of_soul(db, trait_id, soul_id)
        for cited_id in all_shard_ids:
            change_citation(db, cited_id, trait_id, now=now)
    if action == "cite_shard" and reply.has_changed:
        _ask_about_citations(db, reply, trait_id, all_shard_ids, now)
    if len(all_shard_ids) == 1:
        shards = join([term("shard"), f"{all_shard_ids[0]}."])
    else:
        shards = Message("these_shards", "these {count}.", count=count_shards(len(all_shard_ids)))
    summary = join([f"Trait {trait_id}", verb, shards])
    if_unchanged = join([f"Trait {trait_id}", verb_if_unchanged, shards])
    return _trait_reply(db, reply, read.get_trait(db, trait_id), summary, if_unchanged)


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


def _distinct_shard_ids(shard_id: int | None, shard_ids: list[int] | None) -> list[int]:
    all_ids = list(shard_ids or ())
    if shard_id:
        all_ids.insert(0, shard_id)
    return list(dict.fromkeys(all_ids))


def _get_trait_of_soul(db: sqlite3.Connection, trait_id: int, soul_id: int | str | None) -> Trait:
    """The trait, which must be the named soul's if one is named."""
    trait = read.get_trait(db, trait_id)
    if soul_id is None:
        return trait
    soul = read.get_soul(db, soul_id)
    if soul.id != trait.soul_id:
        raise InvalidInputError(
            f"Trait {trait_id} belongs to soul {trait.soul_id}, not to {short_name(soul)}.",
            recovery=for_programs("Inspect the soul to see its traits' ids."),
        )
    return trait


def _report_gate_check(
    db: sqlite3.Connection,
    reply: WriteReply,
    check: GateCheck,
    trait: Trait,
    cited_ids: list[int],
    now: datetime,
) -> None:
    """Put the gate's findings into the reply, and ask what only the caller can say."""
    reply.warnings += gate_warnings(check)
    if not check.has_changed:
        return
    reply.data["citedShardIds"] = cited_ids
    _ask_about_citations(db, reply, trait.id, cited_ids, now)
    uncited = [shard for shard in check.matched_theme if shard.cited_by is None]
    offered = list_quotable_shards(db, uncited)[-_SHARDS_OFFERED:]
    if offered:
        quotes = [
            f"{shard.id} “{excerpt(shard.content, _THEME_EXAMPLE_CHARS)}”" for shard in offered
        ]
        message = f"Nothing was cited. Cite those that it rests on: {'; '.join(quotes)}"
        call = {"action": "cite_shard", "traitId": trait.id}
        shard_ids = [shard.id for shard in offered]
        reply.next.append(suggest("refine_soul", message, call | {"shardIds": shard_ids}))


def _ask_about_citations(
    db: sqlite3.Connection, reply: WriteReply, trait_id: int, cited_ids: list[int], now: datetime
) -> None:
    """A cited shard may be a mistake or a success, so it counts as neither until it is judged."""
    unjudged_ids = [shard.id for shard in load_shards(db, cited_ids, now) if not shard.stance]
    if unjudged_ids:
        message = "If these show the mistake that it is against, count them, to compare with later."
        reply.next.append(suggest_lapse(message, unjudged_ids, trait_id))


def _trait_reply(
    db: sqlite3.Connection, reply: WriteReply, trait: Trait, summary: str, if_unchanged: str
) -> Envelope:
    entities = [ref("trait", trait.id)]
    if reply.has_changed:
        soul = read.get_soul(db, trait.soul_id)
        entities.append(ref("soul", soul.id))
        reply.data |= {
            "status": trait.status,
            "citations": trait.citations,
            "freeSlots": soul.trait_limit - read.count_active_traits(db, soul.id),
            "version": soul.version,
        }
        arguments = {"action": "stamp_attuned", "soulId": str(soul.id)}
        advice = "When you have finished refining, close the gate."
        reply.next.append(suggest("refine_soul", advice, arguments))
    return reply.build_envelope(summary, if_unchanged, entities, {"id": trait.id})
