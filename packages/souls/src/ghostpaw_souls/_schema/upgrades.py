"""Bringing the lines of an export or a sync file up from an earlier format, as a migration would.

The lines haven't been checked yet. A malformed one is left as it is, for the merge to refuse.
"""

from collections.abc import Sequence
from typing import Any

from ghostpaw_souls._schema.version_3 import tag_without_hash, was_imported_as_subagent

_Line = dict[str, Any]


def upgrade_lines(lines: Sequence[_Line], version: int) -> None:
    """Change lines of the format `version` in place."""
    if version < 2:
        _set_heads(lines)
    if version < 3:
        _remove_hashes_from_tags(lines)
        _mark_subagents(lines)


def _set_heads(lines: Sequence[_Line]) -> None:
    """A soul's head is its version with the highest number."""
    heads = {}
    for version in sorted(_lines_of_type(lines, "version"), key=_version_number):
        heads[ascii(version.get("soulId"))] = version.get("id")
    for soul in _lines_of_type(lines, "soul"):
        soul.setdefault("headId", heads.get(_reference_to(soul)))


def _remove_hashes_from_tags(lines: Sequence[_Line]) -> None:
    for line in _lines_of_type(lines, "shard_tag"):
        if isinstance(line.get("tag"), str):
            line["tag"] = tag_without_hash(line["tag"])


def _mark_subagents(lines: Sequence[_Line]) -> None:
    subagents = set()
    for version in _lines_of_type(lines, "version"):
        name = str(version.get("name", ""))
        description = str(version.get("description", ""))
        reason = str(version.get("reason", ""))
        if _version_number(version) == 1 and was_imported_as_subagent(name, description, reason):
            subagents.add(ascii(version.get("soulId")))
    for soul in _lines_of_type(lines, "soul"):
        if soul.get("subagent") is None and _reference_to(soul) in subagents:
            soul["subagent"] = 1


def _lines_of_type(lines: Sequence[_Line], kind: str) -> list[_Line]:
    return [line for line in lines if line.get("type") == kind]


def _version_number(version: _Line) -> int:
    number = version.get("number")
    if isinstance(number, int):
        return number
    return 0


def _reference_to(soul: _Line) -> str:
    """An export refers to a soul by id, and a sync file by uid. `ascii` makes any value a key."""
    return ascii(soul.get("id", soul.get("uid")))
