"""The beliefs about a file."""

import os
import sqlite3
from datetime import datetime
from pathlib import Path

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import ACTIVE_SQL, STRONGEST_FIRST, page_of_beliefs
from ghostpaw_codex._entities.statements.file_patterns import LABEL_START, applies_to_file
from ghostpaw_codex._entities.ties.live_lines import read_lines_in_scope
from ghostpaw_codex._entities.ties.project_files import is_outside_project, stored_path
from ghostpaw_codex._entities.ties.tie import covering_paths
from ghostpaw_core import limits
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list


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

    The rules whose patterns match it are among them. A relative path starts at the project's
    folder. The lines that were imported from the file itself are left out, unless
    `include_imported`. This needs no model.
    """
    file = Path(limits.text(os.fspath(path), "path", limits.SENTENCE))
    reader_scope = scopes.resolve_for_reading(db, scope)
    project_scope = reader_scope or scopes.current_scope(db)
    tied = f"""{ACTIVE_SQL} AND id IN (SELECT belief_id FROM codex_ties
        WHERE path {in_json_list(":paths")} AND (:imported OR line IS NULL)
        UNION SELECT value FROM json_each(:rules))"""
    params = {
        "scope": reader_scope,
        "paths": json_list(covering_paths(db, file, project_scope)),
        "imported": bool(include_imported),
        "rules": json_list(_find_matching_rules(db, file, project_scope)),
    }
    order = f"pinned_at IS NULL, {STRONGEST_FIRST}"
    return page_of_beliefs(db, tied, params, order, limit, offset, now)


def _find_matching_rules(db: sqlite3.Connection, file: Path, scope: str | None) -> list[int]:
    """The beliefs whose patterns match the file. An imported rule has those of its file here."""
    sql = f"""SELECT id, claim, provenance FROM codex_beliefs INDEXED BY codex_beliefs_by_key
        WHERE claim_key BETWEEN :start AND :start || char(1114111)
            AND ended_at IS NULL AND {scopes.visible_sql()}"""
    rows = fetch_rows(db, sql, {"start": LABEL_START.casefold(), "scope": scope})
    rules = {belief_id: (claim, provenance) for belief_id, claim, provenance in rows}
    for belief_id, [line, *_] in read_lines_in_scope(db, scope).by_id.items():
        if line.statement:
            rules[belief_id] = (line.statement.claim, " > ".join(line.statement.headings))
    if not rules:
        return []
    top = scopes.working_folder(db, scope) or Path.cwd()
    if checkout := checkout_of(top):
        top = checkout.top
    path = stored_path(top / file, top)
    if is_outside_project(path):
        return []
    return [belief_id for belief_id, rule in rules.items() if applies_to_file(*rule, path)]
