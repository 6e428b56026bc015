"""Whether the records of a repository's id follow it to its first origin.

They do unless another checkout has the id too. These marks, all local, keep track of that:

    original    an id, and the `.git` where its project began
    copy        an id, and another `.git` where it was seen without an origin
    own holder  the `holder` token that stands for this machine
    settled     an id, alone or with a `.git` or an origin, for which the question is decided
    joined      the rows that followed into a project that was there already
"""

import json
import sqlite3
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core.projects import registry
from ghostpaw_core.projects.checkout import Checkout, path_text
from ghostpaw_core.projects.checkout_ids import read_repository_id
from ghostpaw_core.projects.registry import find_project_by_mark
from ghostpaw_core.storage.queries import execute, fetch_column, in_json_list, json_list


class FirstOrigin(NamedTuple):
    """A checkout that has got an origin, while its id still leads to the project `source`."""

    db: sqlite3.Connection
    source: str
    store: Path
    repository_id: str
    origin: str

    def may_follow(self, into: str | None) -> bool:
        """`into` is the origin's project, if it has one yet."""
        db = self.db
        if registry.origins_of(db, self.source):
            return False
        # Its team would see all of the records leave, and for an origin that may be a mistake.
        if into and any(scope == self.source for scope, _ in registry.team_places(db)):
            return False
        holders = set(registry.marks_of(db, self.source, "holder"))
        if holders - set(registry.marks_of(db, self.source, "own holder")):
            return False
        return not self._has_rival_checkout()

    def leave_records(self) -> None:
        """Decide for good: they mustn't follow later, when the other checkout is out of sight."""
        self._settle()
        if self._is_original():
            registry.save_project(self.db, self.source, [("settled", self.repository_id)])

    def hand_over_project(self) -> None:
        """The project becomes the origin's, with its name and its places."""
        give_up_ids(self.db, self.source)
        self._settle()

    def move_records(self, target: str) -> None:
        """Move the records to the origin's project, in a way that `take_back_records` can undo."""
        db = self.db
        rows = {}
        for table in registry.scoped_tables(db):
            sql = f"SELECT {_row_key_sql(db, table)} FROM {table} WHERE scope = ?"
            if row_keys := fetch_column(db, sql, (self.source,)):
                rows[table] = row_keys
                _move_rows(db, table, row_keys, self.source, target)
        self._settle()
        registry.delete_marks(db, self.source, "original", "copy")
        if rows:
            merge_id = registry.random_key()
            move = [self.repository_id, merge_id, rows]
            registry.save_project(db, target, [("merge", merge_id), ("joined", json.dumps(move))])

    def _settle(self) -> None:
        marks = [("settled", _pair(self.repository_id, key)) for key in (self.store, self.origin)]
        registry.save_project(self.db, self.source, marks)

    def _is_original(self) -> bool:
        mark = _pair(self.repository_id, self.store)
        return find_project_by_mark(self.db, "original", mark) is not None

    def _has_rival_checkout(self) -> bool:
        for kind in ("original", "copy"):
            for store in _stores_that_keep_their_id(self.db, self.source, kind):
                origin = Checkout(store, store, store).origin
                if store == self.store or origin == self.origin:
                    continue
                # A copy that went to an origin of its own has left the records to the original.
                if origin and kind == "copy" and self._is_original():
                    continue
                return True
        return False


def find_first_origin(
    db: sqlite3.Connection, store: Path, repository_id: str | None, origin: str
) -> FirstOrigin | None:
    """None unless the id has a project, and it is still undecided whether its records follow."""
    if repository_id is None:
        return None
    source = find_project_by_mark(db, "id", repository_id)
    if source is None:
        return None
    for mark in (_pair(repository_id, store), _pair(repository_id, origin), repository_id):
        if find_project_by_mark(db, "settled", mark):
            return None
    return FirstOrigin(db, source, store, repository_id, origin)


def is_checkout_known(db: sqlite3.Connection, store: Path, repository_id: str) -> bool:
    mark = _pair(repository_id, store)
    return any(find_project_by_mark(db, kind, mark) for kind in ("original", "copy"))


def record_checkout(db: sqlite3.Connection, scope: str, store: Path, repository_id: str) -> None:
    """Note that this `.git` has the id and no origin. If the original is gone, this is it."""
    if _stores_that_keep_their_id(db, scope, "original"):
        kind = "copy"
    else:
        kind = "original"
        registry.delete_marks(db, scope, "original")
    registry.save_project(db, scope, [(kind, _pair(repository_id, store))])
    if not registry.marks_of(db, scope, "own holder"):
        token = registry.random_key()
        registry.save_project(db, scope, [("holder", token), ("own holder", token)])
        registry.count_change(db)


def tokens_of(db: sqlite3.Connection, scope: str) -> set[str]:
    """What a project without an origin has to hand over, if it is to become an origin's."""
    return {*registry.marks_of(db, scope, "holder"), *registry.marks_of(db, scope, "key")}


def give_up_ids(db: sqlite3.Connection, scope: str) -> None:
    """From now on, a checkout that has one of the ids and no origin is another project."""
    registry.save_project(db, scope, [("handed", token) for token in tokens_of(db, scope)])
    registry.delete_marks(
        db, scope, "id", "no id", "key", "holder", "own holder", "original", "copy"
    )


def take_back_records(db: sqlite3.Connection, project: str, repository_id: str) -> str | None:
    """The repository has left `project`. If its records had followed it there, undo that.

    They stay once its user has let a team have them. Returns the project that they went back to.
    """
    source = find_project_by_mark(db, "id", repository_id)
    for mark in registry.marks_of(db, project, "joined"):
        moved_id, merge_id, rows = json.loads(mark)
        if moved_id != repository_id:
            continue
        registry.delete_mark(db, "joined", mark)
        if source is None or source == project or registry.is_merge_accepted(db, merge_id):
            continue
        for table, row_keys in rows.items():
            _move_rows(db, table, row_keys, project, source)
        registry.delete_mark(db, "merge", merge_id)
        return source
    return None


def _move_rows(
    db: sqlite3.Connection, table: str, row_keys: list[str], source: str, target: str
) -> None:
    is_listed = f"{_row_key_sql(db, table)} {in_json_list()}"
    sql = f"UPDATE {table} SET scope = ? WHERE scope = ? AND {is_listed}"
    execute(db, sql, (target, source, json_list(row_keys)))


def _row_key_sql(db: sqlite3.Connection, table: str) -> str:
    """A row's primary key as one text. Not every table has a rowid."""
    columns = fetch_column(db, "SELECT name FROM pragma_table_info(?) WHERE pk", (table,))
    return f"json_array({', '.join(columns)})"


def _stores_that_keep_their_id(db: sqlite3.Connection, scope: str, kind: str) -> list[Path]:
    stores = []
    for mark in registry.marks_of(db, scope, kind):
        repository_id, _, store = mark.partition(" ")
        if read_repository_id(Path(store)) == repository_id:
            stores.append(Path(store))
    return stores


def _pair(repository_id: str, place: Path | str) -> str:
    return f"{repository_id} {path_text(place)}"
