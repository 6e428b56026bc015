"""What a reply says of the beliefs near a written one, and of the write itself."""

from collections.abc import Iterable, Sequence

from ghostpaw_codex import read
from ghostpaw_codex._changes.write_result import Written
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.relative_time import find_relative_time
from ghostpaw_codex._entities.pairs.proximity import NearBelief
from ghostpaw_codex._entities.pairs.relations import Neighbour, Relation
from ghostpaw_codex.tools._rows import belief_ref, format_differences, full_row, mention_row
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.text.differences import word_diff
from ghostpaw_core.tools import Envelope, WriteReply, suggest, warning
from ghostpaw_core.tools.envelope import Json

NEIGHBOURS_SHOWN = 5
_NAMED = 5


def neighbour_row(subject: Belief, near: NearBelief | Neighbour) -> Json:
    return mention_row(near) | {
        "relation": near.relation,
        "differs": format_differences(word_diff(near.claim, subject.claim)),
        "suggestedInput": settlement_input(near.relation, subject, near)
        if subject.is_active
        else None,
    }


def settlement_input(relation: Relation, first: Belief, second: Belief | Neighbour) -> Json | None:
    """The proposed settlement, as an input of `revise_belief`."""
    if not (proposed := read.propose_settlement(relation, first, second)):
        return None
    if proposed.action == "merge":
        ids = sorted((first.id, second.id))
        return {"action": "merge", "beliefIds": ids, "successorId": proposed.kept_id}
    return {"action": "forget", "beliefId": proposed.ended_id, "successorId": proposed.kept_id}


def settlement_steps(relation: Relation, first: Belief, second: Belief | Neighbour) -> list[Json]:
    if relation == "related":
        return []
    pair = {"beliefA": first.id, "beliefB": second.id, "permanent": True}
    steps = [suggest("dismiss_proximity", "If both hold.", pair)]
    if settle := settlement_input(relation, first, second):
        true_one = f"If {settle['successorId']} is the true one."
        when = "If they say the same." if relation == "duplicate" else true_one
        steps.insert(0, suggest("revise_belief", when, settle))
    return steps


def write_warnings(written: Sequence[Written], relations: Iterable[Relation]) -> list[Json]:
    """Of duplicates and conflicts, of words that age, and of files that aren't there."""
    found = list(relations)
    nouns = {"possible_conflict": "possible conflict", "duplicate": "duplicate"}
    warnings = [
        warning(
            relation, f"{format_count(count, noun)} among the beliefs held; nothing was dropped."
        )
        for relation, noun in nouns.items()
        if (count := sum(each == relation for each in found))
    ]
    new = (each.belief for each in written if each.new)
    if ageing := [
        f"“{w}” in belief {each.id}" for each in new if (w := find_relative_time(each.claim))
    ]:
        message = f"{_first_few(ageing)} will mislead on a later day. Correct it to the date."
        warnings.append(warning("relative_time", message))
    if missing := [*dict.fromkeys(clip(p, 100) for each in written for p in each.missing_files)]:
        message = f"There is no {_first_few(missing)} here, so no change to it can be noticed."
        warnings.append(warning("file_not_found", message))
    return warnings


def belief_write_reply(
    reply: WriteReply,
    written: Written,
    summary: str,
    unchanged: str = "",
    ended: Iterable[int] = (),
) -> Envelope:
    """The reply to a write that may have put a claim into recall."""
    belief, near = written.belief, written.near[:NEIGHBOURS_SHOWN]
    reply.warnings += write_warnings([written], (each.relation for each in written.near))
    reply.next += settlement_steps(near[0].relation, belief, near[0]) if near else ()
    rows = [neighbour_row(belief, each) for each in near] if written.new else None
    entities = map(belief_ref, dict.fromkeys([belief.id, *ended]))
    return reply.of(summary, unchanged, entities, {"belief": full_row(belief), "proximity": rows})


def _first_few(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if names[_NAMED:] else ""
    return ", ".join(names[:_NAMED]) + more
