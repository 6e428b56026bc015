"""What codex offers in `ghostpaw init`, and what it then has to report."""

import os
import sqlite3
from pathlib import Path

from ghostpaw_codex import read
from ghostpaw_codex._entities.statements.file_reading import read_statements
from ghostpaw_codex._entities.ties.project_files import stored_path
from ghostpaw_codex._history.status import get_history_status
from ghostpaw_core.clients import Workplace, is_user_file, list_clients, read_files
from ghostpaw_core.product.offers import Offer, find_project_top, offer_team_place
from ghostpaw_core.projects import scope
from ghostpaw_core.storage import fetch_value
from ghostpaw_core.text import format_count

# Also a belief that has ended counts: its file was imported, and the user has moved on.
_HAS_IMPORTED = """SELECT 1 FROM codex_ties JOIN codex_beliefs ON id = belief_id
    WHERE line IS NOT NULL AND path = ? AND scope IS ? LIMIT 1"""
_HAS_BELIEVED = "SELECT 1 FROM codex_beliefs WHERE claim_key = ? AND scope IS ? LIMIT 1"


def list_offers(db: sqlite3.Connection) -> list[Offer]:
    top = find_project_top(db)
    if top is None:
        return []
    offers = []
    if not get_history_status(db).is_on:
        action = "Read this project's conversations, past and future, to find lessons in them"
        offers.append(Offer(action, [["history", "on"]]))
    if files := _list_new_memory_files(db, top):
        names = [os.path.relpath(file) if file.is_relative_to(top) else str(file) for file in files]
        # A name that starts with a dash would be read as an option.
        paths = [f"./{name}" if name.startswith("-") else name for name in names]
        offers.append(Offer(f"Import {', '.join(names)}", [["import", *paths]], is_local=True))
    return [*offers, *offer_team_place(db, "codex")]


def list_findings(db: sqlite3.Connection) -> list[str]:
    history = get_history_status(db)
    if not history.is_on:
        return []
    findings = [f"History holds {format_count(history.conversations, 'conversation')}."]
    lessons = read.list_lessons(db, status="open", limit=3)
    if lessons.total:
        waiting = format_count(lessons.total, "lesson")
        findings.append(f"Waiting for you: {waiting}. See `ghostpaw-codex lessons --scope .`.")
        findings += [f"  {lesson.text}" for lesson in lessons]
    return findings


def _list_new_memory_files(db: sqlite3.Connection, top: Path) -> list[Path]:
    """What any client loads for this project. The user's files for all projects are left out."""
    workplace = Workplace(top, top, top)
    files: set[Path] = set()
    for client in list_clients():
        for file in client.read_instructions(workplace):
            if file.is_relative_to(top):
                files.add(file)
            elif file.name == "MEMORY.md" and is_user_file(file):
                # The notes that this index links to are beside it.
                files.update(file.parent.glob("*.md"))
    return [file for file in sorted(files) if _is_new(db, file, top)]


def _is_new(db: sqlite3.Connection, file: Path, top: Path) -> bool:
    """It was never imported, and says something that was never believed."""
    path = stored_path(file, top)
    project = scope.current_scope(db)
    if fetch_value(db, _HAS_IMPORTED, (path, project)):
        return False
    keys = read_statements(read_files([file]).get(file, ""), path)
    return not all(fetch_value(db, _HAS_BELIEVED, (key, project)) for key in keys)
