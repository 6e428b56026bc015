"""Comparing a file with the beliefs that were imported from another version of it."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ghostpaw_codex._entities.statements.edits import pair_edits, pair_shorter_forms
from ghostpaw_codex._entities.statements.file_patterns import find_inherited_patterns
from ghostpaw_codex._entities.statements.file_reading import read_statements
from ghostpaw_codex._entities.statements.outline import Statement
from ghostpaw_codex._entities.ties.project_files import VERSION_SIGN, FileContents
from ghostpaw_codex._schema.claim_context import BEFORE_LINE, SplitClaim, split_claim
from ghostpaw_codex._schema.claim_keys import claim_key
from ghostpaw_core.storage import fetch_column, fetch_rows, in_json_list, json_list
from ghostpaw_core.text.secrets import MASK, mask_secrets

# The key of the unchanged line above, and the headings.
_Place = tuple[str | None, tuple[str, ...]]

_BELIEFS_OF_FILE = """SELECT id, claim, claim_key, provenance, created_at, line, marks
    FROM codex_ties CROSS JOIN codex_beliefs ON id = belief_id
    WHERE path = ? AND line IS NOT NULL AND marks IS NOT NULL AND ended_at IS NULL AND scope IS ?
    ORDER BY line, id"""
# What somebody has forgotten or corrected is settled. What only left a file may be back.
_SETTLED_KEYS = f"""SELECT claim_key FROM codex_beliefs b
    WHERE claim_key {in_json_list()} AND (scope IS NULL OR scope = ?)
        AND (ended_at IS NULL OR NOT EXISTS (SELECT 1 FROM codex_ties
            WHERE belief_id = b.id AND line IS NOT NULL AND marks IS NULL))"""


class Comparison(NamedTuple):
    """A belief that is neither intact nor has a new wording has left the file.

    An intact one has a new wording if an earlier release gave its claim less context.
    """

    intact_ids: set[int]
    new_wordings: dict[int, Statement]
    unimported: list[int]


def compare_with_beliefs(
    db: sqlite3.Connection, scope: str | None, path: str, contents: FileContents
) -> Comparison:
    beliefs = fetch_rows(db, _BELIEFS_OF_FILE, (path, scope))
    patterns = find_inherited_patterns(beliefs[0]["provenance"]) if beliefs else ()
    statements = read_statements(contents.text or "", path, patterns)
    if any(MASK in belief["claim"] for belief in beliefs):
        statements = _with_masked_keys(statements, {belief["claim_key"] for belief in beliefs})
    settled_keys = set(fetch_column(db, _SETTLED_KEYS, (json_list(statements), scope)))
    unheld = {
        statement.lines[0]: statement
        for key, statement in statements.items()
        if key not in settled_keys
    }
    missing = {belief["id"]: belief for belief in beliefs if belief["claim_key"] not in statements}
    removed = {
        belief_id: split_claim(belief["claim"], belief["provenance"])
        for belief_id, belief in missing.items()
    }

    line_by_id = _pair_shorter_forms(missing, unheld)
    unpaired = [belief for belief in missing.values() if belief["id"] not in line_by_id]
    held_lines = set()
    for belief_id, numbers in _find_older_splits(unpaired, statements, contents).items():
        del removed[belief_id]
        held_lines.update(numbers)
    unheld = {
        line: each
        for line, each in unheld.items()
        if held_lines.isdisjoint(each.lines) or line in line_by_id.values()
    }

    present = {line: SplitClaim(each.context, each.text) for line, each in unheld.items()}
    intact_ids = ({belief["id"] for belief in beliefs} - removed.keys()) | line_by_id.keys()
    line_by_id |= pair_edits(*_without_pairs(removed, present, line_by_id))
    if not _has_erasure_since(db, missing.values()):
        line_by_id |= _pair_by_place(
            beliefs, statements, *_without_pairs(removed, present, line_by_id)
        )
    new_wordings = {belief_id: unheld[line] for belief_id, line in line_by_id.items()}
    return Comparison(intact_ids, new_wordings, sorted(unheld.keys() - line_by_id.values()))


def _with_masked_keys(statements: Mapping[str, Statement], keys: set[str]) -> dict[str, Statement]:
    """A teammate's belief comes without its secret, while the file has that."""
    by_key = {}
    for key, statement in statements.items():
        masked_key = claim_key(mask_secrets(statement.claim))
        if key not in keys and masked_key in keys:
            by_key[masked_key] = statement
        else:
            by_key[key] = statement
    return by_key


def _without_pairs(
    removed: Mapping[int, SplitClaim], present: Mapping[int, SplitClaim], pairs: Mapping[int, int]
) -> tuple[dict[int, SplitClaim], dict[int, SplitClaim]]:
    used_lines = set(pairs.values())
    return (
        {belief_id: claim for belief_id, claim in removed.items() if belief_id not in pairs},
        {line: claim for line, claim in present.items() if line not in used_lines},
    )


def _pair_shorter_forms(
    missing: Mapping[int, sqlite3.Row], unheld: Mapping[int, Statement]
) -> dict[int, int]:
    older_claims = {
        belief_id: belief["claim"]
        for belief_id, belief in missing.items()
        if VERSION_SIGN not in belief["marks"]
    }
    return pair_shorter_forms(older_claims, {line: each.claim for line, each in unheld.items()})


def _find_older_splits(
    beliefs: Sequence[sqlite3.Row], statements: Mapping[str, Statement], contents: FileContents
) -> dict[int, list[int]]:
    """By id, the unchanged lines of beliefs that an earlier release cut in another way."""
    own_keys = {claim_key(each.text.rpartition(BEFORE_LINE)[2]) for each in statements.values()}
    lines_by_id = {}
    for belief in beliefs:
        if VERSION_SIGN in belief["marks"]:
            continue
        marks = belief["marks"].splitlines()
        has_moved = claim_key(belief["claim"].rpartition(BEFORE_LINE)[2]) in own_keys
        if not has_moved and all(mark in contents.line_numbers for mark in marks):
            lines_by_id[belief["id"]] = [contents.line_numbers[mark] for mark in marks]
    return lines_by_id


def _has_erasure_since(db: sqlite3.Connection, beliefs: Iterable[sqlite3.Row]) -> bool:
    """An erased belief's line looks new, and mustn't be taken for the one that was above it."""
    since = min((belief["created_at"] for belief in beliefs), default=None)
    sql = """SELECT 1 FROM codex_events
        WHERE belief_id IS NULL AND action = 'erased' AND happened_at >= ?"""
    return bool(fetch_column(db, sql, (since,)))


def _pair_by_place(
    beliefs: Sequence[sqlite3.Row],
    statements: Mapping[str, Statement],
    removed: Mapping[int, SplitClaim],
    present: Mapping[int, SplitClaim],
) -> dict[int, int]:
    """Pair the lines that were written anew, after the same unchanged line and heading."""
    unchanged_keys = {belief["claim_key"] for belief in beliefs} & statements.keys()
    ids_by_place: dict[_Place, list[int]] = defaultdict(list)
    previous_key: str | None = None
    for belief in beliefs:
        if belief["claim_key"] in unchanged_keys:
            previous_key = belief["claim_key"]
        elif belief["id"] in removed:
            ids_by_place[previous_key, removed[belief["id"]].context].append(belief["id"])

    lines_by_place: dict[_Place, list[int]] = defaultdict(list)
    previous_key = None
    for key, statement in statements.items():
        if key in unchanged_keys:
            previous_key = key
        elif statement.lines[0] in present:
            lines_by_place[previous_key, statement.context].append(statement.lines[0])

    line_by_id: dict[int, int] = {}
    for place, ids in ids_by_place.items():
        line_by_id.update(zip(ids, lines_by_place[place], strict=False))
    return line_by_id
