"""What a reply says of the beliefs near a written one, and of the write itself."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence

from ghostpaw_codex import read
from ghostpaw_codex._changes import sharing
from ghostpaw_codex._changes.write_result import Written
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.relative_time import find_relative_time
from ghostpaw_codex._entities.pairs.proximity import NearBelief
from ghostpaw_codex._entities.pairs.relations import Neighbour, Relation
from ghostpaw_codex.tools._near_questions import ask_about_near_beliefs, both_hold_step
from ghostpaw_codex.tools._rows import belief_ref, format_differences, full_row, mention_row
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.text.differences import word_diff
from ghostpaw_core.tools import Envelope, WriteReply, suggest, warning
from ghostpaw_core.tools.envelope import Json

NEIGHBOURS_SHOWN = 5
_NAMES_SHOWN = 5
_PATH_CHARS = 100


def neighbour_row(subject: Belief, near: NearBelief | Neighbour) -> Json:
    suggested_input = None
    if subject.is_active:
        suggested_input = settlement_input(near.relation, subject, near)
    return mention_row(near) | {
        "relation": near.relation,
        "differs": format_differences(word_diff(near.claim, subject.claim)),
        "suggestedInput": suggested_input,
    }


def settlement_input(relation: Relation, first: Belief, second: Belief | Neighbour) -> Json | None:
    """The proposed settlement, as an input of `revise_belief`."""
    proposed = read.propose_settlement(relation, first, second)
    if not proposed:
        return None
    if proposed.action == "merge":
        ids = sorted((first.id, second.id))
        return {"action": "merge", "beliefIds": ids, "successorId": proposed.kept_id}
    return {"action": "forget", "beliefId": proposed.ended_id, "successorId": proposed.kept_id}


def settlement_steps(relation: Relation, first: Belief, second: Belief | Neighbour) -> list[Json]:
    if relation == "related":
        return []
    dismissal = both_hold_step(first.id, second.id)
    settlement = settlement_input(relation, first, second)
    if not settlement:
        return [dismissal]
    if relation == "duplicate":
        condition = "If they say the same."
    else:
        condition = f"If {settlement['successorId']} is the true one."
    return [suggest("revise_belief", condition, settlement), dismissal]


def write_warnings(written: Sequence[Written], relations: Iterable[Relation]) -> list[Json]:
    """Warnings of conflicts, duplicates, relative times such as "tomorrow", and missing files."""
    warnings = []
    counts: Counter[str] = Counter(relations)
    for relation, noun in (("possible_conflict", "possible conflict"), ("duplicate", "duplicate")):
        if counts[relation]:
            count = format_count(counts[relation], noun)
            message = f"{count} among the beliefs held; nothing was dropped."
            warnings.append(warning(relation, message))

    relative_times = []
    missing_files: list[str] = []
    for result in written:
        missing_files.extend(clip(path, _PATH_CHARS) for path in result.missing_files)
        if not result.new:
            continue
        if phrase := find_relative_time(result.belief.claim):
            relative_times.append(f"“{phrase}” in belief {result.belief.id}")
    if relative_times:
        phrases = _join_first_few(relative_times)
        message = f"{phrases} will mislead on a later day. Correct it to the date."
        warnings.append(warning("relative_time", message))
    if missing_files:
        paths = _join_first_few(list(dict.fromkeys(missing_files)))
        message = f"There is no {paths} here, so no change to it can be noticed."
        warnings.append(warning("file_not_found", message))
    return warnings


def privacy_warnings(db: sqlite3.Connection, beliefs: Iterable[Belief]) -> list[Json]:
    """Name the private beliefs, if their project has a team."""
    private_beliefs = [belief for belief in beliefs if belief.private]
    if not private_beliefs:
        return []
    scopes_with_team = sharing.scopes_with_team(db)
    ids = [str(belief.id) for belief in private_beliefs if belief.scope in scopes_with_team]
    if not ids:
        return []
    if len(ids) == 1:
        message = f"Belief {ids[0]} is private: it isn't synced with the team until it is shared."
    else:
        message = f"Beliefs {_join_first_few(ids)} are private: the team gets them once shared."
    return [warning("private", message)]


def belief_write_reply(
    reply: WriteReply,
    written: Written,
    summary: str,
    unchanged: str = "",
    ended: Iterable[int] = (),
) -> Envelope:
    """The reply to a write that may have put a claim into recall."""
    belief = written.belief
    neighbours = written.near[:NEIGHBOURS_SHOWN]
    reply.warnings += write_warnings([written], (near.relation for near in written.near))
    if neighbours:
        reply.next += settlement_steps(neighbours[0].relation, belief, neighbours[0])
    ask_about_near_beliefs(reply, [written])
    rows = None
    if written.new:
        rows = [neighbour_row(belief, near) for near in neighbours]
    entities = map(belief_ref, dict.fromkeys([belief.id, *ended]))
    return reply.build_envelope(
        summary, unchanged, entities, {"belief": full_row(belief), "proximity": rows}
    )


def correction_reply(reply: WriteReply, written: Written, old_id: int, summary: str) -> Envelope:
    """`summary` is for a correction that gave the old belief a successor."""
    if written.belief.id == old_id:
        summary = f"Changed the details of belief {old_id}. That doesn't confirm it."
    unchanged = f"Belief {old_id} says that already."
    return belief_write_reply(reply, written, summary, unchanged, [old_id])


def _join_first_few(names: Sequence[str]) -> str:
    text = ", ".join(names[:_NAMES_SHOWN])
    if len(names) > _NAMES_SHOWN:
        text += f" and {len(names) - _NAMES_SHOWN:,} more"
    return text
