"""tag_work."""

from collections.abc import Callable
from datetime import datetime
from sqlite3 import Connection
from typing import Literal

from ghostpaw_core.tools import Envelope, Title, ref
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog import write
from ghostpaw_questlog.tools._inputs import Target, unsupported_target_error
from ghostpaw_questlog.tools._replies import RecordReply
from ghostpaw_questlog.tools._rows import fit_rows
from ghostpaw_questlog.tools._tool import Tool

_WRITES: dict[str, dict[str, Callable[..., tuple[str, ...]]]] = {
    "quest": {
        "add": write.tag_quest,
        "remove": write.untag_quest,
        "replace": write.replace_quest_tags,
    },
    "repeatable_quest": {
        "add": write.tag_repeatable_quest,
        "remove": write.untag_repeatable_quest,
        "replace": write.replace_repeatable_quest_tags,
    },
}

tool = Tool(
    "tag_work",
    description="Tag a quest or repeatable_quest. Case is ignored.",
    when_to_use="Use it for facets to filter by.",
    when_not_to_use="Not for state, priority or owner.",
    side_effects="destroys",
    selector="action",
)


@tool.action("add", "remove", "replace")
def tag(
    db: Connection,
    now: datetime,
    *,
    action: Literal["add", "remove", "replace"],
    target: Target,
    tag_names: list[Title],
) -> Envelope:
    reply = RecordReply(db)
    kind = target["kind"]
    record_id = target["id"]
    if kind not in _WRITES:
        raise unsupported_target_error(target, "tag", *_WRITES)
    tags = _WRITES[kind][action](db, record_id, tag_names, now=now)
    summary = f"The tags of {kind} {record_id}: {', '.join(tags) or 'none'}."
    # An empty list is shown too, which `fit_rows` would leave out.
    data: Json = {"tags": []}
    if tags:
        data = fit_rows("tags", tags, len(tags))
    return reply.build_envelope(summary, f"No change. {summary}", [ref(kind, record_id)], data)
