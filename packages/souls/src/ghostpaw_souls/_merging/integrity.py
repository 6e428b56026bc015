"""What an import or an edit by hand can break, and the tables alone can't prevent."""

import sqlite3
from collections.abc import Iterator

from ghostpaw_core import storage
from ghostpaw_souls._entities.labels import fold_label
from ghostpaw_souls._entities.souls.soul_record import check_name_free

_SOULS_WITH_LATEST_VERSION = """souls_souls AS s JOIN souls_versions AS v ON v.soul_id = s.id
    AND v.number = (SELECT max(number) FROM souls_versions WHERE soul_id = s.id)"""
_TRAIT_COLUMNS = "principle, provenance, status"

# Each query finds the souls that break a rule.
_VIOLATION_QUERIES = {
    # Versions are numbered from 1, so without gaps their count is their highest number.
    "lacks some of its versions": """SELECT s.id FROM souls_souls AS s
        LEFT JOIN souls_versions ON soul_id = s.id
        GROUP BY s.id HAVING count(number) IS NOT max(number)""",
    "has a blank name or essence": "SELECT id FROM souls_souls WHERE '' IN (name, essence)",
    "has more active traits than its limit": """SELECT id FROM souls_souls AS s WHERE trait_limit <
        (SELECT count(*) FROM souls_traits WHERE soul_id = s.id AND status = 'active')""",
    "differs from its latest version, which is its prompt": f"""SELECT s.id
        FROM {_SOULS_WITH_LATEST_VERSION}
        WHERE (s.name, s.description, s.essence, s.level)
            != (v.name, v.description, v.essence, v.level)""",
    "has traits that differ from those in its latest version": f"""WITH
        in_rows AS (SELECT soul_id, id, {_TRAIT_COLUMNS} FROM souls_traits
                    WHERE status != 'reverted'),
        in_version AS (SELECT s.id, trait_id, {_TRAIT_COLUMNS} FROM {_SOULS_WITH_LATEST_VERSION}
                       JOIN souls_version_traits ON version_id = v.id)
        SELECT soul_id FROM (SELECT * FROM in_rows EXCEPT SELECT * FROM in_version)
        UNION SELECT id FROM (SELECT * FROM in_version EXCEPT SELECT * FROM in_rows)""",
    "has a version with a trait or level-up of another soul": """SELECT v.soul_id
        FROM souls_versions AS v LEFT JOIN souls_levels AS l ON l.id = v.level_id
        LEFT JOIN souls_version_traits ON version_id = v.id
        LEFT JOIN souls_traits AS t ON t.id = trait_id
        WHERE l.soul_id != v.soul_id OR t.soul_id != v.soul_id""",
    # It builds on another soul's or on a later one, or it has no version, or it made the first.
    "has a level-up that is out of place in its history": """SELECT l.soul_id
        FROM souls_levels AS l LEFT JOIN souls_levels AS p ON p.id = l.previous_id
        WHERE p.soul_id != l.soul_id OR p.id >= l.id OR coalesce((SELECT min(number)
            FROM souls_versions WHERE soul_id = l.soul_id AND level_id = l.id), 1) = 1""",
}


def find_violations(db: sqlite3.Connection) -> Iterator[str]:
    for problem, sql in _VIOLATION_QUERIES.items():
        for soul_id in storage.fetch_column(db, f"{sql} LIMIT 1"):
            yield f"Soul {soul_id} {problem}."


def derive_name_keys(db: sqlite3.Connection) -> None:
    """Make each soul's `name_key` match its name.

    Raises:
        ConflictError: Two active souls turn out to have one name.
    """
    sql = "SELECT id, name, name_key, retired_at FROM souls_souls"
    for soul_id, name, key, retired_at in storage.fetch_rows(db, sql):
        if key != fold_label(name):
            if retired_at is None:
                check_name_free(db, name, soul_id)
            storage.update(db, "souls_souls", soul_id, name_key=fold_label(name))
