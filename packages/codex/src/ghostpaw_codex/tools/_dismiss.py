"""The tool `dismiss_proximity`."""

import sqlite3
from datetime import datetime
from typing import Annotated, TypedDict

from ghostpaw_codex import write
from ghostpaw_codex.tools._rows import belief_ref
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.storage import atomic
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import Envelope, Id, Tool, WriteReply

_IDS_SHOWN = 100


class Pair(TypedDict):
    belief_a: Id
    belief_b: Id


tool = Tool(
    "dismiss_proximity",
    description="Hide one or several pairs from proximity and conflicts.",
    when_to_use="Use when two beliefs look alike and both hold.",
    when_not_to_use="If one is wrong or redundant, use revise_belief.",
    side_effects="writes",
)


@tool.action()
def dismiss(
    db: sqlite3.Connection,
    now: datetime,
    *,
    belief_a: Id | None = None,
    belief_b: Id | None = None,
    pairs: list[Pair] | None = None,
    permanent: Annotated[bool, "Else for 7 days, doubling each time to 90"] = False,
) -> Envelope:
    id_pairs = _check_pairs(belief_a, belief_b, pairs or [])
    # (1, 2) and (2, 1) are the same pair.
    distinct_pairs = {frozenset(pair): pair for pair in id_pairs}.values()
    reply = WriteReply(db)
    with atomic(db):
        dismissals = [
            write.dismiss_proximity_pair(db, *pair, permanent=permanent, now=now)
            for pair in distinct_pairs
        ]
    shortest = min(dismissals, key=lambda dismissal: dismissal.hidden_until)
    if len(dismissals) > 1:
        subject = format_count(len(dismissals), "pair")
        reply.data = {"pairs": len(dismissals)}
    else:
        subject = "Beliefs {} and {}".format(*id_pairs[0])
        reply.data = {"count": shortest.count}
    if shortest.permanent:
        duration = "for good"
        reply.data["permanent"] = True
    else:
        duration = f"for {(shortest.hidden_until - now).days} days"
        reply.data["hiddenUntil"] = shortest.hidden_until
    ids = list(dict.fromkeys(belief_id for pair in id_pairs for belief_id in pair))
    entities = map(belief_ref, ids[:_IDS_SHOWN])
    return reply.build_envelope(
        f"{subject} stay apart {duration}.", f"{subject} are apart already.", entities
    )


def _check_pairs(
    belief_a: int | None, belief_b: int | None, pairs: list[Pair]
) -> list[tuple[int, int]]:
    """All pairs of the call. There must be one, and no half of one."""
    id_pairs = [(pair["belief_a"], pair["belief_b"]) for pair in pairs]
    if belief_a and belief_b:
        id_pairs.append((belief_a, belief_b))
    elif belief_a or belief_b or not id_pairs:
        fields = {"beliefA": belief_a, "beliefB": belief_b}
        missing = [name for name, belief_id in fields.items() if not belief_id]
        raise ClarificationError("Which two beliefs?", missing=missing)
    return id_pairs
