"""What the brief says of imported files that have changed."""

import sqlite3
from collections.abc import Collection

from ghostpaw_codex._entities.ties.live_lines import read_visible_lines
from ghostpaw_core.storage import fetch_column, in_json_list, json_list
from ghostpaw_core.text import clip, format_count, one_line
from ghostpaw_core.text.secrets import mask_secrets

_MOST_FILES = 3
_MOST_NUMBERS = 5
_PATH_CHARS = 80


def describe_changed_files(db: sqlite3.Connection, loaded_ids: Collection[int]) -> list[str]:
    """A new line is only pointed to: it may as well be one that somebody has erased."""
    live = read_visible_lines(db)
    notes = []
    sql = (
        f"SELECT id FROM codex_beliefs WHERE id {in_json_list()} AND pinned_at NOT NULL ORDER BY 1"
    )
    if pinned_ids := fetch_column(db, sql, (json_list(live.ids_in("left")),)):
        notes.append(f"Pinned, but no longer in its file here: belief {_list_numbers(pinned_ids)}.")
    loaded_paths = {line.path for belief_id in loaded_ids for line in live.by_id.get(belief_id, ())}
    for path in sorted(live.unimported.keys() - loaded_paths)[:_MOST_FILES]:
        name = clip(one_line(mask_secrets(path)), _PATH_CHARS)
        lines = live.unimported[path]
        count = format_count(len(lines), "line")
        notes.append(f"{name} has {count} not imported, so read it: {_list_numbers(lines)}.")
    return notes


def _list_numbers(numbers: list[int]) -> str:
    text = ", ".join(map(str, numbers[:_MOST_NUMBERS]))
    if len(numbers) > _MOST_NUMBERS:
        return f"{text} and more"
    return text
