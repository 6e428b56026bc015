"""How the pages share an observation, and show what a team gets of a soul."""

import sqlite3

from ghostpaw_core.web.sharing.terms import RecordKind, RecordName, SharingTerms, ToolCall
from ghostpaw_core.web.sharing_page import add_sharing_page
from ghostpaw_souls import read
from ghostpaw_souls._database.exchange import SYNC
from ghostpaw_souls._web.site import site


def _make_privacy_call(record: RecordName, action: str) -> ToolCall:
    return ToolCall("observe_soul", {"action": action, "shardIds": [record.id]})


def _make_move_call(record: RecordName, scope: str) -> ToolCall:
    return ToolCall("observe_soul", {"action": "move", "shardIds": [record.id], "scope": scope})


def _list_soul_names(db: sqlite3.Connection, record: RecordName) -> list[str]:
    soul_ids = [record.id]
    if record.kind == "shard":
        soul_ids = list(read.get_shard(db, record.id).soul_ids)
    return [read.get_soul(db, soul_id).name for soul_id in soul_ids]


_TERMS = SharingTerms(
    transfer=SYNC.transfer,
    kinds={
        "shard": RecordKind("observation", "/shards", "content"),
        "soul": RecordKind("soul", "/souls", "name"),
        "trait": RecordKind("trait", "/traits", "principle"),
    },
    make_privacy_call=_make_privacy_call,
    make_move_call=_make_move_call,
    after_leaving="They keep what was synced, and get no later change.",
    coverage="A team's place gets the souls that it names, with their traits and versions, and "
    "its project's observations of them that aren't sealed.",
    list_place_names=_list_soul_names,
    labels={
        "shard_soul": "about",
        "shard_tag": "tag",
        "shard_a": "with",
        "shard_b": "with",
        "head_id": "present version",
        "level_trait": "trait in a level-up",
        "version_trait": "trait in a version",
    },
    number_columns={"version": "number"},
    flag_columns={"sealed", "same", "forced", "inherited", "subagent", "weighed"},
)
add_sharing_page(site, _TERMS)
