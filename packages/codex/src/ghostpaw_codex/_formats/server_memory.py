"""The knowledge graph of the MCP reference server `server-memory`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ghostpaw_codex._formats.intake import ImportedClaim, check_claim, file_provenance, store_claims
from ghostpaw_codex._formats.json_fields import (
    check_record,
    is_blank,
    join_subject,
    read_text,
    report_other_fields,
)
from ghostpaw_core import limits
from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob, Source

# The server's `read_graph` answers with the same records, as two lists and without their type.
_TYPE_BY_LIST = {"entities": "entity", "relations": "relation"}
_FIELDS = {
    "entity": ("type", "name", "entityType", "observations"),
    "relation": ("type", "from", "to", "relationType"),
}


def recognizes(source: Source) -> bool:
    first = source.first_record
    graph_keys = first.keys() & {"entityType", "observations", "relationType", "entities"}
    return bool(graph_keys) or str(first.get("type")).lower() in _FIELDS


def load(job: ImportJob) -> None:
    claims: list[ImportedClaim] = []
    for line, value, listed_as in _read_records(job.source):
        with job.at_line(line):
            record = check_record(value)
            kind = listed_as or read_text(record, "type").lower()
            if kind not in _FIELDS:
                job.cannot_map(line, f"A record of the type {clip(kind, 60)!r}.")
                continue
            report_other_fields(job, line, record, _FIELDS[kind])
            if kind == "entity":
                claims += _entity_claims(job, line, record)
            else:
                claims += _relation_claims(job, line, record)
    store_claims(job, claims)


def _read_records(source: Source) -> Iterator[tuple[int, Any, str | None]]:
    """Each record with its line, and with its type if the list that it is in implies one."""
    list_names = [name for name in _TYPE_BY_LIST if isinstance(source.first_record.get(name), list)]
    if "type" in source.first_record or not list_names:
        for line, record in source.records():
            yield line, record, None
        return
    for name in list_names:
        for line, record in source.records(name):
            yield line, record, _TYPE_BY_LIST[name]


def _entity_claims(job: ImportJob, line: int, entity: Mapping[str, Any]) -> Iterator[ImportedClaim]:
    name = read_text(entity, "name")
    kind = limits.optional_text(entity.get("entityType") or None, "entityType", limits.TITLE)
    observations = entity.get("observations") or []
    if not isinstance(observations, list):
        raise limits.invalid_field("observations", "must be a list")
    texts = []
    for index, value in enumerate(observations):
        if is_blank(value):
            job.skip(line, "An empty observation.")
        else:
            text = limits.text(value, f"observations[{index}]", limits.SENTENCE)
            if not _opens_with(text, name):
                text = join_subject(name, text)
            texts.append(text)
    if not texts and not kind:
        job.cannot_map(line, "An entity with neither a type nor observations.")
    elif not texts:
        texts = [join_subject(name, f"Type: {kind}")]
    provenance = file_provenance(job, f"{name} ({kind})" if kind else name)
    return (
        check_claim(job, line, text, source="observed", provenance=provenance) for text in texts
    )


def _relation_claims(
    job: ImportJob, line: int, relation: Mapping[str, Any]
) -> Iterator[ImportedClaim]:
    subject, verb, other = (read_text(relation, field) for field in ("from", "relationType", "to"))
    text = f"{subject} {verb.replace('_', ' ')} {other}"
    yield check_claim(job, line, text, source="observed", provenance=file_provenance(job))


def _opens_with(text: str, name: str) -> bool:
    """Whether the observation has its subject. "Ann" isn't that of "Annual review is in May"."""
    opening = text.casefold().replace("_", " ")
    subject = name.casefold().replace("_", " ")
    if not opening.startswith(subject):
        opening = opening.removeprefix("the ")
    return opening.startswith(subject) and bool(re.match(r"[\s:,'’]", opening[len(subject) :]))
