"""The beliefs about a file."""

import os
import sqlite3
from datetime import datetime
from pathlib import Path

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import ACTIVE_SQL, STRONGEST_FIRST, page_of_beliefs
from ghostpaw_codex._entities.ties.tie import covering_paths
from ghostpaw_core import limits
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import in_json_list, json_list


def list_file_beliefs(
    db: sqlite3.Connection,
    path: str | os.PathLike[str],
    *,
    include_imported: bool = False,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[Belief]:
    """The active beliefs tied to a file or to a folder that it is in, pinned and strongest first.

    A relative path starts at the project's folder. The lines that were imported from the file
    itself are left out, unless `include_imported`. This needs no model.
    """
    file = Path(limits.text(os.fspath(path), "path", limits.SENTENCE))
    reader_scope = scopes.resolve_for_reading(db, scope)
    paths = json_list(covering_paths(db, file, reader_scope or scopes.current_scope(db)))
    tied = f"""{ACTIVE_SQL} AND id IN (SELECT belief_id FROM codex_ties
        WHERE path {in_json_list(":paths")} AND (:imported OR line IS NULL))"""
    params = {"scope": reader_scope, "paths": paths, "imported": bool(include_imported)}
    order = f"pinned_at IS NULL, {STRONGEST_FIRST}"
    return page_of_beliefs(db, tied, params, order, limit, offset, now)
