"""Importing a Markdown memory file, also one that `writer` made."""

import json
import re

from ghostpaw_codex._entities.ties.project_files import line_marks
from ghostpaw_codex._formats.intake import ImportedClaim, check_claim, file_provenance, store_claims
from ghostpaw_codex._formats.json_fields import read_time
from ghostpaw_codex._formats.markdown.categories import category_of
from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import one_line
from ghostpaw_core.transfer import ImportJob, Source

_TEXT_SUFFIXES = ("", ".md", ".markdown", ".mdc", ".mdx", ".txt")
_LIST_ITEM = re.compile(r"^ *(?:[-*+]|\d+[.)]) +\S", re.MULTILINE)
_OTHER_FORMAT = re.compile(r"\s*(?:BEGIN:VCALENDAR|<\?xml|<!doctype|<html|%PDF)", re.IGNORECASE)
_RECORD = re.compile(r"<!-- codex (\{[^<>]*\}) -->\s*$")


def recognizes(source: Source) -> bool:
    if source.looks_like_json or _OTHER_FORMAT.match(source.text):
        return False
    return source.suffix in _TEXT_SUFFIXES or bool(_LIST_ITEM.search(source.text))


def load(job: ImportJob) -> None:
    from ghostpaw_codex._formats.markdown.outline import Outline

    lines = job.source.text.split("\n")
    records = {at: found[1] for at, line in enumerate(lines, 1) if (found := _RECORD.search(line))}
    outline = Outline(job, verbatim=records)
    claims = []
    for numbers, text, headings, is_command in outline.statements():
        line = numbers[0]
        given = {
            "source": "observed",
            "category": category_of(text, (outline.memory_type, *headings), is_command=is_command),
            "provenance": file_provenance(job, *headings),
        }
        with job.at(line):
            if line in records:
                claims.append(_recorded(job, line, text, given["category"], records[line]))
            else:
                marks = "\n".join(line_marks(lines[number - 1] for number in numbers))
                claims.append(check_claim(job, line, text, **given)._replace(marks=marks))
    store_claims(job, claims, follows_edits=True)


def _recorded(job: ImportJob, line: int, text: str, category: str, comment: str) -> ImportedClaim:
    """The belief that was exported to this line. If its text was edited, the edit counts."""
    try:
        record = json.loads(comment)
    except (ValueError, RecursionError):
        raise InvalidInputError("The comment is not valid JSON; correct or remove it.") from None
    exact = str(record.get("claim"))
    draft = check_claim(
        job,
        line,
        exact if one_line(exact) == text else text,
        source=record.get("source", "observed"),
        category=category,
        scope=record.get("scope", job.scope),
        cues=record.get("cues"),
    ).draft
    return ImportedClaim(
        line,
        draft._replace(
            certainty=limits.number(record.get("certainty", draft.certainty), "certainty", 0, 1),
            evidence=limits.integer(record.get("evidence", 1), "evidence", 1),
            # That of a merged belief can be longer than any that was given.
            provenance=limits.optional_text(
                record.get("provenance"), "provenance", limits.IMPORT_BYTES
            ),
            created_at=read_time(record, "created"),
            verified_at=read_time(record, "verified"),
            deferred_until=read_time(record, "deferred"),
            pinned_at=job.now if record.get("pinned") is True else None,
        ),
    )
