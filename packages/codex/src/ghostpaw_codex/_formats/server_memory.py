"""The knowledge graph of the MCP reference server `server-memory`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ghostpaw_codex._formats import context
from ghostpaw_codex._formats.intake import ImportedClaim, check_claim, file_provenance, store_claims
from ghostpaw_codex._formats.json_fields import (
    check_record,
    is_blank,
    read_text,
    report_other_fields,
)
from ghostpaw_core import limits
from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob, Source

# The server's `read_graph` answers with the same records, as two lists and without their type.
_GRAPH = {"entities": "entity", "relations": "relation"}
_FIELDS = {
    "entity": ("type", "name", "entityType", "observations"),
    "relation": ("type", "from", "to", "relationType"),
}


def recognizes(source: Source) -> bool:
    first = source.first_record
    telling = first.keys() & {"entityType", "observations", "relationType", "entities"}
    return bool(telling) or str(first.get("type")).lower() in _FIELDS


def load(job: ImportJob) -> None:
    claims: list[ImportedClaim] = []
    for line, given, listed_as in _records(job.source):
        with job.at(line):
            record = check_record(given)
            kind = listed_as or read_text(record, "type").lower()
            if kind not in _FIELDS:
                job.cannot_map(line, f"A record of the type {clip(kind, 60)!r}.")
                continue
            report_other_fields(job, line, record, _FIELDS[kind])
            claims += (_of_entity if kind == "entity" else _of_relation)(job, line, record)
    store_claims(job, claims)


def _records(source: Source) -> Iterator[tuple[int, Any, str | None]]:
    lists = [key for key in _GRAPH if isinstance(source.first_record.get(key), list)]
    if "type" in source.first_record or not lists:
        return ((line, given, None) for line, given in source.records())
    return ((line, given, _GRAPH[key]) for key in lists for line, given in source.records(key))


def _of_entity(job: ImportJob, line: int, entity: Mapping[str, Any]) -> Iterator[ImportedClaim]:
    name = read_text(entity, "name")
    kind = limits.optional_text(entity.get("entityType") or None, "entityType", limits.TITLE)
    observations = entity.get("observations") or []
    if not isinstance(observations, list):
        raise limits.invalid("observations", "must be a list")
    texts = []
    for at, given in enumerate(observations):
        if is_blank(given):
            job.skip(line, "An empty observation.")
        else:
            text = limits.text(given, f"observations[{at}]", limits.SENTENCE)
            texts.append(text if _opens_with(text, name) else context.join_context(name, text))
    if not texts and not kind:
        job.cannot_map(line, "An entity with neither a type nor observations.")
    elif not texts:
        texts = [context.join_context(name, f"Type: {kind}")]
    where = file_provenance(job, f"{name} ({kind})" if kind else name)
    return (check_claim(job, line, text, source="observed", provenance=where) for text in texts)


def _of_relation(job: ImportJob, line: int, relation: Mapping[str, Any]) -> Iterator[ImportedClaim]:
    subject, verb, other = (read_text(relation, field) for field in ("from", "relationType", "to"))
    text = f"{subject} {verb.replace('_', ' ')} {other}"
    yield check_claim(job, line, text, source="observed", provenance=file_provenance(job))


def _opens_with(text: str, name: str) -> bool:
    """Whether the observation has its subject. "Ann" isn't that of "Annual review is in May"."""
    opening, subject = (each.casefold().replace("_", " ") for each in (text, name))
    opening = opening if opening.startswith(subject) else opening.removeprefix("the ")
    return opening.startswith(subject) and bool(re.match(r"[\s:,'’]", opening[len(subject) :]))
