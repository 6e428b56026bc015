"""The beliefs that an agent has already, because its client loads their lines by itself."""

import os
import re
import sqlite3
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ghostpaw_codex._entities.beliefs.belief import claim_key
from ghostpaw_codex._entities.ties.live_lines import read_visible_lines
from ghostpaw_codex._entities.ties.project_files import VERSION_SIGN, FileContents, locate_file
from ghostpaw_codex._schema.claim_context import split_claim
from ghostpaw_core.clients import Event, Instructions, Workplace
from ghostpaw_core.projects import scope
from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list

# The start of "- A rule" or of "1. A rule".
_BULLET = r"^\s*(?:[-+*•]|\d+[.)])\s+"


class _ImportedLine(NamedTuple):
    belief_id: int
    path: str
    context: tuple[str, ...]
    marks: list[str]


def find_loaded_beliefs(db: sqlite3.Connection, event: Event) -> dict[int, str]:
    """By the belief's id, where the client reads it, as in "CLAUDE.md:12".

    The files are read as they are in this worktree. It doesn't matter which file a belief came
    from, as `AGENTS.md` is often a copy of `CLAUDE.md`.
    """
    folder = next(scope.caller_folders(), None)
    if folder is None:
        return {}
    imported_lines = _list_imported_lines(db)
    workplace = _describe_workplace(folder, {line.path for line in imported_lines}, event)
    instructions = event.client.read_instructions(workplace)
    places = _find_by_claim(db, instructions, workplace.top)
    if imported_lines:
        places.update(_find_by_marks(imported_lines, instructions, workplace.top))
    return places


def _describe_workplace(folder: Path, imported_paths: Iterable[str], event: Event) -> Workplace:
    """Nested files are looked for around the imported files, and around the event's own."""
    top = folder
    main_top = folder
    if checkout := checkout_of(folder):
        top = checkout.top
        main_top = checkout.home
    files = [top / path for path in imported_paths]
    files += [Path(os.path.realpath(folder / path)) for path in event.paths]
    parents = {parent for file in files for parent in file.parents}
    subfolders = tuple(sorted(parent for parent in parents if folder in parent.parents))
    return Workplace(folder, top, main_top, subfolders, event.agent_type)


def _find_by_claim(db: sqlite3.Connection, instructions: Instructions, top: Path) -> dict[int, str]:
    """The beliefs that say what a line says, however they were stored."""
    places_by_key = {}
    for file, text in instructions.items():
        name = _name_file(file, top)
        for number, line in enumerate(text.splitlines(), 1):
            places_by_key[claim_key(re.sub(_BULLET, "", line))] = f"{name}:{number}"
    sql = f"""SELECT id, claim_key FROM codex_beliefs INDEXED BY codex_beliefs_by_key
        WHERE claim_key {in_json_list(":keys")} AND ended_at IS NULL AND {scope.visible_sql()}"""
    params = {"keys": json_list(places_by_key), "scope": scope.resolve_for_reading(db, None)}
    rows = fetch_rows(db, sql, params)
    places = {belief_id: places_by_key[key] for belief_id, key in rows}

    # A line that came through a pipe, or in format 1, has no tie.
    sql = f"""SELECT id, claim, provenance FROM codex_beliefs b
        WHERE instr(provenance, ' > ') AND ended_at IS NULL AND {scope.visible_sql()}
            AND NOT EXISTS (SELECT 1 FROM codex_ties WHERE belief_id = b.id AND line NOT NULL)"""
    for belief_id, claim, provenance in fetch_rows(db, sql, params):
        context, own_line = split_claim(claim, provenance)
        key = claim_key(own_line)
        if key in places_by_key and any(
            _has_context(text, context) for text in instructions.values()
        ):
            places[belief_id] = places_by_key[key]
    return places


def _find_by_marks(
    imported_lines: list[_ImportedLine], instructions: Instructions, top: Path
) -> dict[int, str]:
    """The imported beliefs whose lines are all in one loaded file."""
    places = {}
    for file, text in instructions.items():
        line_numbers = FileContents(text).line_numbers
        for belief_id, path, context, marks in imported_lines:
            if not all(mark in line_numbers for mark in marks):
                continue
            # Under another file's other heading, the same words may be another rule.
            if _has_context(text, context) or _is_same_file(path, file, top):
                places[belief_id] = f"{_name_file(file, top)}:{line_numbers[marks[0]]}"
    return places


def _list_imported_lines(db: sqlite3.Connection) -> list[_ImportedLine]:
    """The lines that would be given, as they read now."""
    sql = f"""SELECT id, claim, provenance, path, marks
        FROM codex_ties CROSS JOIN codex_beliefs ON id = belief_id
        WHERE line IS NOT NULL AND marks != '' AND ended_at IS NULL AND {scope.visible_sql()}"""
    rows = fetch_rows(db, sql, {"scope": scope.resolve_for_reading(db, None)})
    if not rows:
        return []
    live = read_visible_lines(db)
    lines = []
    for belief_id, claim, provenance, path, stored_marks in rows:
        context = split_claim(claim, provenance).context
        marks = stored_marks.partition(VERSION_SIGN)[0].splitlines()
        live_line = live.line_of(belief_id)
        if live_line and live_line.statement:
            context = live_line.statement.context
            marks = list(live_line.marks)
        if marks:
            lines.append(_ImportedLine(belief_id, path, context, marks))
    return lines


def _has_context(text: str, context: tuple[str, ...]) -> bool:
    """Whether the text has a line's headings. A copy of a file may have another title."""
    letters = _letters_of_file(text)
    for part in context[1:] or context:
        start, _, _ = part.partition(" … ")
        if _keep_letters(start) not in letters:
            return False
    return True


def _keep_letters(text: str) -> str:
    """A claim lacks the markup and the line breaks of its file."""
    return re.sub(r"[\W_]+", "", text)


_letters_of_file = lru_cache(maxsize=32)(_keep_letters)


def _is_same_file(stored_path: str, file: Path, top: Path) -> bool:
    tied_file = locate_file(stored_path, top)
    return tied_file is not None and Path(os.path.realpath(tied_file)) == file


def _name_file(file: Path, top: Path) -> str:
    if file.is_relative_to(top):
        return file.relative_to(top).as_posix()
    return str(file)
