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
    description="Hide a pair, or several pairs, from proximity and conflicts.",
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
    named = [(pair["belief_a"], pair["belief_b"]) for pair in pairs or ()]
    if belief_a and belief_b:
        named.append((belief_a, belief_b))
    elif belief_a or belief_b or not named:
        missing = [name for name, key in (("beliefA", belief_a), ("beliefB", belief_b)) if not key]
        raise ClarificationError("Which two beliefs?", missing=missing)
    reply, distinct = WriteReply(db), {frozenset(pair): pair for pair in named}.values()
    with atomic(db):
        dismissals = [
            write.dismiss_proximity_pair(db, *pair, permanent=permanent, now=now)
            for pair in distinct
        ]
    first = min(dismissals, key=lambda each: each.hidden_until)
    span = "for good" if first.permanent else f"for {(first.hidden_until - now).days} days"
    if len(dismissals) > 1:
        who, reply.data = format_count(len(dismissals), "pair"), {"pairs": len(dismissals)}
    else:
        who, reply.data = "Beliefs {} and {}".format(*named[0]), {"count": first.count}
    reply.data |= {"permanent": True} if first.permanent else {"hiddenUntil": first.hidden_until}
    ids = [*dict.fromkeys(key for pair in named for key in pair)][:_IDS_SHOWN]
    return reply.of(f"{who} stay apart {span}.", f"{who} are apart already.", map(belief_ref, ids))
