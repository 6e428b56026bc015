"""Moving all of a project's records to another, while the two stay apart."""

import json
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from ghostpaw_core.errors import ClarificationError, InvalidStateError
from ghostpaw_core.merge.moves import keep_present_wording
from ghostpaw_core.merge.selection import IdsByKind, records_in_project
from ghostpaw_core.merge.tables import TableSpec, read_layouts
from ghostpaw_core.projects import registry
from ghostpaw_core.projects.recognition import match_project
from ghostpaw_core.storage import execute
from ghostpaw_core.storage.uids import authors_of

_MOST_USERS_NAMED = 3


def move_all_records(
    db: sqlite3.Connection, tables: Sequence[TableSpec], source: str, target: str, *, confirm: bool
) -> None:
    """Call this in a transaction. The places of `target` then stop until their user confirms.

    Raises:
        InvalidStateError: `source` has a team's place.
        ClarificationError: Other folders or copies use it, and `confirm` isn't given.
    """
    records = records_in_project(db, read_layouts(db, tables), source)
    if source == target or not any(records.values()):
        return
    other_ways = (
        "`move ID .` takes a single record. If it is the same project, as after renaming its "
        "repository, `projects merge` makes the two one, in every clone and for good."
    )
    if registry.has_team_place(db, source):
        message = f"{source} has a team, which would lose these records."
        raise InvalidStateError(message, recovery=other_ways)
    users = _list_other_users(db, source, target, records)
    if users and not confirm:
        raise ClarificationError(
            f"The records of {source} may also be those of {', '.join(users[:_MOST_USERS_NAMED])}. "
            f"If the user wants to take them all from there, repeat this with --confirm. "
            f"{other_ways}",
            reason="confirmation_required",
            missing=["confirm"],
        )

    for table in registry.scoped_tables(db):
        execute(db, f"UPDATE {table} SET scope = ? WHERE scope = ?", (target, source))
    for kind, ids in records.items():
        keep_present_wording(db, tables, kind, ids)
    registry.save_project(db, target, [("merge", registry.random_key())])


def _list_other_users(
    db: sqlite3.Connection, source: str, target: str, records: IdsByKind
) -> list[str]:
    """The other folders that are or were in the project, and the other copies that wrote in it."""
    users = []
    for folder in registry.marks_of(db, source, "folder"):
        path = Path(folder)
        if path.name == ".git" or not path.is_dir():
            continue
        if match_project(db, path).scope != target:
            users.append(folder)
    for mark, project in registry.list_marks(db, "earlier").items():
        folder, earlier_project = json.loads(mark)
        if project != target and registry.current_name(db, earlier_project) == source:
            users.append(folder)
    for kind, ids in records.items():
        users.extend(authors_of(db, kind, ids).values())
    return sorted(set(users))
