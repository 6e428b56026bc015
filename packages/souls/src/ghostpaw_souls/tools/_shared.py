"""The fields, rows and next steps that several tools share."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated

from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.tools import Id, IdOrName, Sentence, suggest, warning
from ghostpaw_core.tools.envelope import Json
from ghostpaw_souls import ether
from ghostpaw_souls._changes.gate.evidence_check import GateCheck
from ghostpaw_souls._entities.souls.soul_record import Soul

SoulId = Annotated[IdOrName, "Id or name"]
Force = Annotated[bool, "Go past a closed gate; marked in the history"]
ShardIds = Annotated[list[Id] | None, "Its evidence"]
Reason = Annotated[Sentence | None, "Why, for the history"]


def excerpt(text: str, limit: int = 160) -> str:
    return clip(one_line(text), limit)


def soul_data(soul: Soul) -> Json:
    return {"id": soul.id, "name": soul.name, "level": soul.level, "version": soul.version}


def suggest_reading_evidence(soul_id: int) -> Json:
    arguments = {"soulId": str(soul_id), "includeEvidence": True}
    return suggest("inspect_souls_item", "The soul is ready: read its evidence.", arguments)


def gate_warnings(check: GateCheck) -> list[Json]:
    return [warning(code, message) for code, message in check.warnings]


@contextmanager
def open_ether(db: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    """The ether of this souls file, if it has any entries. Reading never creates it."""
    path = ether.path_beside(db)
    if path.exists():
        with closing(ether.connect(path)) as catalogue:
            if ether.count_entries(catalogue):
                yield catalogue
                return
    raise NotFoundError(
        "The ether is empty.", recovery="Fill it with the command `ghostpaw-souls ether refresh`."
    )
