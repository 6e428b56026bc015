"""The tie's record, and its table."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ghostpaw_codex._entities.ties.project_files import (
    stored_path,
)
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import execute_many, fetch_column, fetch_rows, in_json_list, json_list
from ghostpaw_core.storage.moved_rows import link_went_along_sql

TIE_WENT_ALONG = link_went_along_sql("tie", "belief", ("belief_id", "path"))


class Tie(NamedTuple):
    """A belief's link to a file. `marks` lists what the file must still contain, one a line.

    They are the checksums of the belief's lines if it was imported from `line`, and else the
    identifiers that the claim names. A tie whose `marks` is None isn't checked.
    """

    path: str
    line: int | None
    marks: str | None


def add_ties(
    db: sqlite3.Connection, ties: Iterable[tuple[int, Tie]], *, renew: bool = False
) -> None:
    """Give each belief its tie. One that it has to that path stays as it is, unless `renew`."""
    on_conflict = "NOTHING"
    if renew:
        on_conflict = """UPDATE SET line = excluded.line, marks = excluded.marks
            WHERE line IS NOT excluded.line OR marks IS NOT excluded.marks"""
    sql = f"""INSERT INTO codex_ties (belief_id, path, line, marks) VALUES (?, ?, ?, ?)
        ON CONFLICT (belief_id, path) DO {on_conflict}"""
    execute_many(db, sql, ((belief_id, *tie) for belief_id, tie in ties))


def remove_ties(db: sqlite3.Connection, belief_id: int, paths: Iterable[str]) -> None:
    sql = "DELETE FROM codex_ties WHERE belief_id = ? AND path = ?"
    execute_many(db, sql, ((belief_id, path) for path in paths))


def ties_of(db: sqlite3.Connection, ids: Iterable[int]) -> list[Tie]:
    sql = f"SELECT path, line, marks FROM codex_ties WHERE belief_id {in_json_list()} ORDER BY path"
    return [Tie(*row) for row in fetch_rows(db, sql, (json_list(ids),))]


def list_inheritable_paths(db: sqlite3.Connection, ids: Iterable[int]) -> list[str]:
    """Those of the beliefs' ties, less any that were written for a project that they left."""
    sql = f"""SELECT path FROM codex_ties
        WHERE belief_id {in_json_list()} AND {TIE_WENT_ALONG} ORDER BY path"""
    return fetch_column(db, sql, (json_list(ids),))


def imported_lines(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, tuple[str, int]]:
    """The path and the line of those beliefs that were imported."""
    sql = f"""SELECT belief_id, path, line FROM codex_ties
        WHERE belief_id {in_json_list()} AND line IS NOT NULL ORDER BY path DESC"""
    return {
        belief_id: (path, line) for belief_id, path, line in fetch_rows(db, sql, (json_list(ids),))
    }


def covering_paths(db: sqlite3.Connection, file: Path, scope: str | None) -> Iterator[str]:
    """The stored paths that cover the file: its own, and those of the folders that it is in."""
    project = scopes.working_folder(db, scope)
    full_path = (project or Path.cwd()) / file
    # A project's belief stores the path from the project's folder, and a global one doesn't.
    for path in dict.fromkeys([stored_path(full_path, project), stored_path(full_path, None)]):
        yield path
        for folder in PurePosixPath(path).parents:
            yield str(folder)
