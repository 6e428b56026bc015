"""Markdown memory files, and codex's beliefs as one.

A line that codex writes ends in a comment with the rest of its belief, which renderers hide.
"""

import json
import re
import sqlite3
from collections.abc import Iterator
from datetime import datetime

from ghostpaw_codex._beliefs.cues import cues_of
from ghostpaw_codex._beliefs.project_files import line_marks
from ghostpaw_codex._beliefs.records import Belief, Category, list_beliefs
from ghostpaw_codex._formats import intake
from ghostpaw_codex._formats.categories import category_of
from ghostpaw_codex._formats.intake import Claim
from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import one_line
from ghostpaw_core.transfer import ImportJob, Source

_TEXT_SUFFIXES = ("", ".md", ".markdown", ".mdc", ".mdx", ".txt")
_LIST_ITEM = re.compile(r"^ *(?:[-*+]|\d+[.)]) +\S", re.MULTILINE)
_OTHER_FORMAT = re.compile(r"\s*(?:BEGIN:VCALENDAR|<\?xml|<!doctype|<html|%PDF)", re.IGNORECASE)
_RECORD = re.compile(r"<!-- codex (\{[^<>]*\}) -->\s*$")
_HEADINGS: dict[Category, str] = {
    "preference": "Preferences",
    "procedure": "Procedures",
    "fact": "Facts",
    "capability": "Capabilities",
    "custom": "Custom",
}


def recognizes(source: Source) -> bool:
    if source.looks_like_json or _OTHER_FORMAT.match(source.text):
        return False
    return source.suffix in _TEXT_SUFFIXES or bool(_LIST_ITEM.search(source.text))


def load(job: ImportJob) -> None:
    from ghostpaw_codex._formats.outline import Outline

    lines = job.source.text.split("\n")
    records = {at: found[1] for at, line in enumerate(lines, 1) if (found := _RECORD.search(line))}
    outline = Outline(job, verbatim=records)
    claims = []
    for numbers, text, headings, is_command in outline.statements():
        line = numbers[0]
        given = {
            "source": "observed",
            "category": category_of(text, (outline.memory_type, *headings), is_command=is_command),
            "provenance": intake.provenance(job, *headings),
        }
        with job.at(line):
            if line in records:
                claims.append(_recorded(job, line, text, given["category"], records[line]))
            else:
                marks = "\n".join(line_marks(lines[number - 1] for number in numbers))
                claims.append(intake.claim_at(job, line, text, **given)._replace(marks=marks))
    intake.store(job, claims, follows_edits=True)


def write(db: sqlite3.Connection, scope: str | None, now: datetime) -> Iterator[str]:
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


def _recorded(job: ImportJob, line: int, text: str, category: str, comment: str) -> Claim:
    """The belief that `write` put on this line. If its text was edited, the edit counts."""
    try:
        record = json.loads(comment)
    except (ValueError, RecursionError):
        raise InvalidInputError("The comment is not valid JSON; correct or remove it.") from None
    exact = str(record.get("claim"))
    draft = intake.claim_at(
        job,
        line,
        exact if one_line(exact) == text else text,
        source=record.get("source", "observed"),
        category=category,
        scope=record.get("scope", job.scope),
        cues=record.get("cues"),
    ).draft
    return Claim(
        line,
        draft._replace(
            certainty=limits.number(record.get("certainty", draft.certainty), "certainty", 0, 1),
            evidence=limits.integer(record.get("evidence", 1), "evidence", 1),
            # That of a merged belief can be longer than any that was given.
            provenance=limits.optional_text(
                record.get("provenance"), "provenance", limits.IMPORT_BYTES
            ),
            created_at=intake.time_in(record, "created"),
            verified_at=intake.time_in(record, "verified"),
            deferred_until=intake.time_in(record, "deferred"),
            pinned_at=job.now if record.get("pinned") is True else None,
        ),
    )
