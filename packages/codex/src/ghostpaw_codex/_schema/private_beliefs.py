"""An upgrade step: which beliefs of the formats before 3, which had no such mark, are private.

They are the preferences, the pinned beliefs and those from a personal file, each with its earlier
versions. The file and the lines of an export or a place must come out alike.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from ghostpaw_codex._schema.personal_files import is_personal_file, names_personal_file
from ghostpaw_core.storage import execute, fetch_rows, in_json_list, json_list

# A belief's id in a file or an export, and its uid at a place.
_Key = int | str
# A line, or a row with the same names.
_Record = Mapping[str, Any]

# Format 1 kept only the name of an imported file, and a client's own memory has this one.
_MEMORY_FILE = "MEMORY.md"


def mark_private_rows(db: sqlite3.Connection) -> None:
    beliefs_sql = """SELECT id, category, provenance, pinned_at AS pinnedAt,
        superseded_by AS supersededBy FROM codex_beliefs"""
    beliefs = {row["id"]: dict(row) for row in fetch_rows(db, beliefs_sql)}
    ties = fetch_rows(db, "SELECT belief_id AS beliefId, path FROM codex_ties")
    ids = _find_private_keys(beliefs, map(dict, ties))
    sql = f"UPDATE codex_beliefs SET private = 1 WHERE id {in_json_list()}"
    execute(db, sql, (json_list(ids),))


def mark_private_lines(lines: Sequence[dict[str, Any]]) -> None:
    """The lines aren't checked yet, so a value may be of any type."""
    beliefs = {}
    ties = []
    for line in lines:
        key = line.get("id", line.get("uid"))
        if line.get("type") == "belief" and isinstance(key, _Key):
            beliefs[key] = line
        elif line.get("type") == "tie" and isinstance(line.get("beliefId"), _Key):
            ties.append(line)
    for key in _find_private_keys(beliefs, ties):
        beliefs[key].setdefault("private", 1)


def _find_private_keys(beliefs: Mapping[_Key, _Record], ties: Iterable[_Record]) -> set[_Key]:
    paths_by_belief = defaultdict(list)
    for tie in ties:
        if not tie.get("removed"):
            paths_by_belief[tie["beliefId"]].append(str(tie.get("path")))

    # Many beliefs have the same file.
    is_personal_path = cache(is_personal_file)
    is_personal_provenance = cache(names_personal_file)
    private_keys = set()
    for key, belief in beliefs.items():
        provenance = str(belief.get("provenance") or "")
        paths = paths_by_belief[key]
        file_name, _, _ = provenance.partition(" > ")
        if (
            belief.get("category") == "preference"
            or belief.get("pinnedAt") is not None
            or (file_name == _MEMORY_FILE and not paths)
            or is_personal_provenance(provenance)
            or any(is_personal_path(path) for path in paths)
        ):
            private_keys.add(key)
    return _with_earlier_versions(beliefs, private_keys)


def _with_earlier_versions(beliefs: Mapping[_Key, _Record], keys: set[_Key]) -> set[_Key]:
    predecessors = defaultdict(list)
    for key, belief in beliefs.items():
        successor = belief.get("supersededBy")
        if isinstance(successor, _Key):
            predecessors[successor].append(key)
    all_keys = set(keys)
    unvisited = list(keys)
    while unvisited:
        for key in predecessors[unvisited.pop()]:
            if key not in all_keys:
                all_keys.add(key)
                unvisited.append(key)
    return all_keys
