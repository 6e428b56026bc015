"""Writing the beliefs as a Markdown file.

Each line ends in a comment with the rest of its belief, which renderers hide.
"""

import json
import sqlite3
from collections.abc import Iterator
from datetime import datetime

from ghostpaw_codex._entities.beliefs.belief import Belief, Category
from ghostpaw_codex._entities.beliefs.cues import cues_of
from ghostpaw_codex._entities.beliefs.queries import list_beliefs
from ghostpaw_core.text import one_line

_HEADINGS: dict[Category, str] = {
    "preference": "Preferences",
    "procedure": "Procedures",
    "fact": "Facts",
    "capability": "Capabilities",
    "custom": "Custom",
}


def write_markdown(db: sqlite3.Connection, scope: str | None, now: datetime) -> Iterator[str]:
    """The active beliefs in scope, by category and oldest first."""
    from ghostpaw_core.transfer.markdown import escape_markdown

    yield "# Memory\n"
    for category, heading in _HEADINGS.items():
        if held := list_beliefs(db, category=category, scope=scope, now=now):
            yield f"\n## {heading}\n\n"
            yield from (
                f"- {escape_markdown(each.claim)} {_comment(db, each)}\n" for each in reversed(held)
            )


def _comment(db: sqlite3.Connection, belief: Belief) -> str:
    times = {
        "created": belief.created_at,
        "verified": belief.verified_at if belief.verified_at != belief.created_at else None,
        "deferred": belief.deferred_until,
    }
    record = {
        "source": belief.source,
        "certainty": belief.certainty,
        "evidence": belief.evidence if belief.evidence > 1 else None,
        **{name: time and _stamp(time) for name, time in times.items()},
        "pinned": belief.pinned or None,
        "cues": cues_of(db, [belief.id]) or None,
        "scope": belief.scope,
        "provenance": belief.provenance,
        "claim": belief.claim if belief.claim != one_line(belief.claim) else None,
    }
    given = {name: value for name, value in record.items() if value is not None}
    spelled = json.dumps(given, ensure_ascii=False, separators=(",", ":"))
    # Nothing in a value may end the comment or the line.
    safe = "".join(c if c.isprintable() and c not in "<>" else _escape(c) for c in spelled)
    return f"<!-- codex {safe.replace('--', '-' + _escape('-'))} -->"


def _escape(character: str) -> str:
    return f"\\u{ord(character):04x}" if character.isascii() else json.dumps(character)[1:-1]


def _stamp(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
