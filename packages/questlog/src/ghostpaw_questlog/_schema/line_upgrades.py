"""What the migrations do to a file, done to the lines of an earlier export or sync file.

The lines aren't checked yet. A malformed value is left as it is, for the reader to refuse.
"""

from collections import defaultdict
from collections.abc import Sequence

from ghostpaw_core.text import camel_case
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog._schema import version_3


def upgrade_lines(lines: Sequence[Json], version: int) -> list[Json]:
    """Change lines of format `version` in place, and return the further lines that they need."""
    if version >= 3:
        return []
    for line in lines:
        if line.get("type") in ("quest", "questline"):
            _add_offsets(line)
            _add_offsets_to_rivals(line)
    return _move_effort_into_rows(lines)


def _add_offsets(line: Json) -> None:
    for name in version_3.MS_TO_MIDNIGHT:
        offset_key = camel_case(f"{name}_zone")
        offset = version_3.guess_offset(name, line.get(camel_case(f"{name}_at")))
        if offset is not None and line.get(offset_key) is None:
            line[offset_key] = offset


def _add_offsets_to_rivals(line: Json) -> None:
    rivals_by_field = line.get("rivals")
    if not isinstance(rivals_by_field, dict):
        return
    for field, rivals in rivals_by_field.items():
        if not isinstance(rivals, list):
            continue
        for rival in rivals:
            if isinstance(rival, list):
                version_3.add_offsets_to_rival(field, rival)


def _move_effort_into_rows(lines: Sequence[Json]) -> list[Json]:
    """Drop each quest's sum, and return new rows for the effort that no row holds."""
    rows_by_quest: dict[int, list[Json]] = defaultdict(list)
    last_id = 0
    for line in lines:
        if line.get("type") == "effort" and _has_integers(line, "id", "questId", "seconds"):
            rows_by_quest[line["questId"]].append(line)
            last_id = max(last_id, line["id"])

    new_rows: list[Json] = []
    for quest in lines:
        if quest.get("type") != "quest" or not _has_integers(quest, "effortSeconds"):
            continue
        total = quest.pop("effortSeconds")
        # A line of a sync file has no id. The other copy sends the quest's rows itself.
        if not _has_integers(quest, "id"):
            continue
        rows = rows_by_quest[quest["id"]]
        unlogged = total - sum(row["seconds"] for row in rows)
        if unlogged <= 0:
            continue
        if rows:
            first_row = min(rows, key=lambda row: row["id"])
            first_row["seconds"] += unlogged
        else:
            last_id += 1
            new_rows.append(
                {
                    "type": "effort",
                    "id": last_id,
                    "questId": quest["id"],
                    "createdAt": quest.get("createdAt"),
                    "seconds": unlogged,
                }
            )
    return new_rows


def _has_integers(line: Json, *keys: str) -> bool:
    return all(isinstance(line.get(key), int) for key in keys)
