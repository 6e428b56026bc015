"""An upgrade step: the headings that an import left out of its claims before format 3.

The provenance has them. The file and the lines of an export or a place must come out alike, so
each belief is mended from its own values alone.
"""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from ghostpaw_codex._schema.claim_context import (
    BEFORE_LINE,
    BETWEEN_PARTS,
    clean_part,
    drop_file_title,
    join_claim,
)
from ghostpaw_codex._schema.claim_keys import claim_key
from ghostpaw_codex._schema.tables import PROVENANCE_SEPARATOR, TABLES
from ghostpaw_core import limits
from ghostpaw_core.storage import (
    execute,
    execute_many,
    extra_terms,
    fetch_column,
    fetch_rows,
    in_json_list,
    json_list,
)
from ghostpaw_core.storage.queries import columns_of

# What an import put first in a provenance: a text file's name without its folder, or a pipe's.
_TEXT_FILE = re.compile(r"(?i)[^/\\]*\.(?:md|markdown|mdc|mdx|txt)|\.\w+rules|the input")
_PIPE = "the input"


def add_missing_headings(claim: str, provenance: str | None, source: object, evidence: int) -> str:
    """The claim under its headings. One that has them, or wasn't imported, stays as it is."""
    if not provenance or (source != "observed" and evidence == 1):
        return claim
    file_name, headings = _read_place(provenance, evidence)
    if not headings or not _TEXT_FILE.fullmatch(file_name):
        return claim
    if file_name == _PIPE and _is_of_entity(claim, headings):
        return claim
    context = [part for part in map(clean_part, drop_file_title(headings, file_name)) if part]
    if not context or claim.startswith(tuple(_openings_with(context))):
        return claim
    mended = join_claim(context, _drop_leading_headings(claim, headings))
    if len(mended) > limits.SENTENCE:
        # Every copy would refuse a longer claim. The file has the rest of the line.
        return mended[: limits.SENTENCE - 1] + "…"
    return mended


def mend_rows(db: sqlite3.Connection) -> None:
    sql = """SELECT id, claim, provenance, source, evidence FROM codex_beliefs
        WHERE instr(provenance, ' > ')"""
    claims = {}
    for belief_id, claim, provenance, source, evidence in fetch_rows(db, sql):
        mended = add_missing_headings(claim, provenance, source, evidence)
        if mended != claim:
            claims[belief_id] = mended
    if not claims:
        return
    if not _has_uids(db):
        _derive_missing_uids(db)
    rewrite_claims(db, claims)


def mend_lines(lines: Sequence[dict[str, Any]]) -> None:
    """The lines aren't checked yet, so a value may be of any type."""
    for line in lines:
        claim = line.get("claim")
        provenance = line.get("provenance")
        if line.get("type") == "belief" and isinstance(claim, str) and isinstance(provenance, str):
            evidence = line.get("evidence", 1)
            line["claim"] = add_missing_headings(claim, provenance, line.get("source"), evidence)


def rewrite_claims(db: sqlite3.Connection, claims: Mapping[int, str]) -> None:
    """Give beliefs these claims, by id, and have them compared anew. Marked conflicts stay."""
    if not claims:
        return
    sql = "UPDATE codex_beliefs SET claim = ?, claim_key = ?, terms = ? WHERE id = ?"
    rows = [
        (claim, claim_key(claim), extra_terms(claim), belief_id)
        for belief_id, claim in claims.items()
    ]
    execute_many(db, sql, rows)
    params = {"ids": json_list(claims)}
    among = in_json_list(":ids")
    unmark_sql = f"""DELETE FROM codex_conflicts WHERE (belief_a {among} OR belief_b {among})
        AND (belief_a, belief_b) NOT IN (SELECT belief_a, belief_b FROM codex_disputes)"""
    execute(db, unmark_sql, params)
    queue_sql = f"""INSERT OR IGNORE INTO codex_uncompared
        SELECT id FROM codex_beliefs WHERE id {among} AND ended_at IS NULL"""
    execute(db, queue_sql, params)


def _read_place(provenance: str, evidence: int) -> tuple[str, list[str]]:
    """The file and the headings. A belief that was merged from several places has none."""
    places = [provenance]
    # Only a confirmation or a merge joins provenances. Else a semicolon is a heading's own.
    if evidence != 1:
        places = provenance.split(PROVENANCE_SEPARATOR)
    file_name, *headings = places[0].split(BETWEEN_PARTS)
    for place in places[1:]:
        other_file, *other_headings = place.split(BETWEEN_PARTS)
        if other_file == file_name and other_headings not in ([], headings):
            return file_name, []
    return file_name, headings


def _is_of_entity(claim: str, headings: list[str]) -> bool:
    """Whether it is from server-memory's graph, where the place is an entity: "Ann (person)"."""
    entity = re.fullmatch(r"(.+) \(.+\)", headings[0])
    if len(headings) > 1 or not entity:
        return False
    opening = claim.casefold().replace("_", " ").removeprefix("the ")
    return opening.startswith(entity[1].casefold().replace("_", " ").removeprefix("the "))


def _openings_with(context: list[str]) -> list[str]:
    head = BETWEEN_PARTS.join(context)
    return [head + BEFORE_LINE, head + BETWEEN_PARTS]


def _drop_leading_headings(claim: str, headings: list[str]) -> str:
    """The claim without those headings that it had: "Staging — Port: 1", "Setup: `make`"."""
    for heading in headings:
        name = heading.rstrip(".:： ")
        if claim.startswith(name + BEFORE_LINE):
            claim = claim.removeprefix(name + BEFORE_LINE)
        elif claim.startswith(f"{name}: `") and heading == headings[-1]:
            claim = claim.removeprefix(f"{name}: ")
    return claim


def _has_uids(db: sqlite3.Connection) -> bool:
    if not columns_of(db, "ghostpaw_uids"):
        return False
    return bool(fetch_column(db, "SELECT 1 FROM ghostpaw_uids WHERE kind = 'belief' LIMIT 1"))


def _derive_missing_uids(db: sqlite3.Connection) -> None:
    """Format 1 has no uids. They come from the claims, and other copies took those unmended."""
    from ghostpaw_core.merge.triggers import tracking_triggers
    from ghostpaw_core.storage.migrations import TRACKING_SUFFIX

    tracking_triggers([spec for spec in TABLES if spec.kind == "belief"])(db)
    sql = "SELECT name FROM sqlite_master WHERE type = 'trigger' AND name GLOB ?"
    for name in fetch_column(db, sql, (f"codex_*{TRACKING_SUFFIX}",)):
        execute(db, f"DROP TRIGGER {name}")
