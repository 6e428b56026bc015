"""Importing a Markdown memory file, also one that `writer` made."""

import json
import re
from collections.abc import Sequence, Set
from pathlib import Path

from ghostpaw_codex._entities.statements.file_patterns import INHERITED_PLACE
from ghostpaw_codex._entities.statements.file_reading import find_export_comments
from ghostpaw_codex._entities.statements.non_statements import ONLY_IMPORTS
from ghostpaw_codex._entities.ties.project_files import VERSION_SIGN, FileContents, line_marks
from ghostpaw_codex._formats.intake import (
    ImportedClaim,
    check_claim,
    file_provenance,
    is_personal_source,
    store_claims,
)
from ghostpaw_codex._formats.json_fields import read_time
from ghostpaw_codex._formats.markdown.categories import category_of
from ghostpaw_codex._formats.markdown.included_files import InstructionFile, gather_files
from ghostpaw_codex._schema.missing_headings import add_missing_headings
from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import one_line
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.transfer import ImportJob, Source

_TEXT_SUFFIXES = ("", ".md", ".markdown", ".mdc", ".mdx", ".txt")
_LIST_ITEM = re.compile(r"^ *(?:[-*+]|\d+[.)]) +\S", re.MULTILINE)
_NOTE_NAME = re.compile(r"(?<![\w.-])[\w.-]+\.md\b")
_OTHER_FORMAT = re.compile(r"\s*(?:BEGIN:VCALENDAR|<\?xml|<!doctype|<html|%PDF)", re.IGNORECASE)


def recognizes(source: Source) -> bool:
    if source.looks_like_json or _OTHER_FORMAT.match(source.text):
        return False
    return source.suffix in _TEXT_SUFFIXES or bool(_LIST_ITEM.search(source.text))


def load(job: ImportJob) -> None:
    load_together([job])


def load_together(jobs: Sequence[ImportJob]) -> None:
    files = gather_files(jobs)
    paths = {file.job.source.path.resolve() for file in files if file.job.source.path}
    for file in files:
        claims = _drop_pointers(file, _read_claims(file), paths)
        if file.is_private and not is_personal_source(file.job):
            claims = [claim._replace(draft=claim.draft._replace(private=True)) for claim in claims]
        store_claims(file.job, claims, follows_edits=True)


def _drop_pointers(
    file: InstructionFile, claims: list[ImportedClaim], paths: Set[Path]
) -> list[ImportedClaim]:
    """A line that only points to a file of this import is no claim, and nothing is lost."""
    job = file.job
    index_lines = set()
    if job.source.path and job.source.name.lower() == "memory.md":
        folder = job.source.path.resolve().parent
        notes = {path.name for path in paths if path.parent == folder} - {job.source.name}
        for number, line in enumerate(job.source.text.split("\n"), 1):
            if not notes.isdisjoint(re.findall(_NOTE_NAME, line)):
                index_lines.add(number)
                job.skip(number, "A line of the index, whose note is imported itself.")
    job.unmapped[:] = [
        remark
        for remark in job.unmapped
        if remark.line not in index_lines
        and not (remark.line in file.import_lines and remark.message == ONLY_IMPORTS)
    ]
    return [claim for claim in claims if claim.line not in index_lines]


def _read_claims(file: InstructionFile) -> list[ImportedClaim]:
    from ghostpaw_codex._entities.statements.outline import Outline

    job = file.job
    lines = job.source.text.split("\n")
    comments = find_export_comments(job.source.text)
    version_mark = FileContents(job.source.text).version_mark
    if mask_secrets(job.source.text) != job.source.text:
        # With the other lines, the file's checksum would confirm a guess at the secret.
        version_mark = VERSION_SIGN
    outline = Outline(job.source.text, job.source.name, job.cannot_map, comments, file.patterns)
    claims = []
    for statement in job.with_progress("Reading", list(outline.statements())):
        line = statement.lines[0]
        text = statement.claim
        headings = (outline.memory_type, *statement.headings)
        if file.patterns:
            # Neither a folder named `skills` nor the label tells a category.
            headings = (outline.memory_type, *statement.headings[1:])
        category = category_of(text, headings, is_command=statement.is_command)
        provenance = file_provenance(job, *statement.headings)
        if file.inherits_patterns:
            provenance = file_provenance(job, *statement.headings, INHERITED_PLACE)
        with job.at_line(line):
            if line in comments:
                claims.append(_read_exported_claim(job, line, text, category, comments[line]))
                continue
            marks = line_marks(lines[number - 1] for number in statement.lines)
            claim = check_claim(
                job, line, text, source="observed", category=category, provenance=provenance
            )
            claims.append(claim._replace(marks="\n".join([*marks, version_mark])))
    return claims


def _read_exported_claim(
    job: ImportJob, line: int, text: str, category: str, comment: str
) -> ImportedClaim:
    """The belief that was exported to this line. If its text was edited, the edit counts."""
    try:
        record = json.loads(comment)
    except (ValueError, RecursionError):
        raise InvalidInputError("The comment is not valid JSON; correct or remove it.") from None
    exported_claim = str(record.get("claim"))
    if one_line(exported_claim) == text:
        # The line is unedited, and the comment has the claim with its line breaks.
        text = exported_claim
    if record.get("whole") is not True and isinstance(record.get("provenance"), str):
        # An export of an earlier release may lack the line's headings.
        text = add_missing_headings(
            text, record["provenance"], record.get("source"), record.get("evidence", 1)
        )
    draft = check_claim(
        job,
        line,
        text,
        source=record.get("source", "observed"),
        category=category,
        scope=record.get("scope", job.scope),
        cues=record.get("cues"),
        before=record.get("before"),
        strict=record.get("strict"),
        private=record.get("private"),
    ).draft
    return ImportedClaim(
        line,
        draft._replace(
            certainty=limits.number(record.get("certainty", draft.certainty), "certainty", 0, 1),
            evidence=limits.integer(record.get("evidence", 1), "evidence", 1),
            # A merged belief's provenance can exceed the limit for a caller's.
            provenance=limits.optional_text(
                record.get("provenance"), "provenance", limits.IMPORT_BYTES
            ),
            created_at=read_time(record, "created"),
            verified_at=read_time(record, "verified"),
            deferred_until=read_time(record, "deferred"),
            pinned_at=job.now if record.get("pinned") is True else None,
        ),
    )
