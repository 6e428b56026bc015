"""The memories of mem0, as its `get_all` returns them."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from ghostpaw_codex._entities.beliefs.belief import CATEGORIES, Category, claim_key
from ghostpaw_codex._formats.intake import ImportedClaim, check_claim, file_provenance, store_claims
from ghostpaw_codex._formats.json_fields import (
    check_record,
    is_blank,
    join_subject,
    read_text,
    read_time,
    report_other_fields,
)
from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.transfer import ImportJob, Source

_ORIGIN = ("id", "user_id", "agent_id", "app_id", "run_id", "actor_id", "role")
_LABELS = ("categories", "metadata")
# mem0 works these out from the text and the times.
_DERIVED = ("hash", "score", "structured_attributes")
_FIELDS = ("memory", "created_at", "updated_at", "expiration_date", *_ORIGIN, *_LABELS, *_DERIVED)
_PAGE_FIELDS = ("results", "count", "next", "previous")


def recognizes(source: Source) -> bool:
    first = source.first_record
    results = first.get("results")
    if isinstance(results, list):
        return not results or any(
            isinstance(entry, dict) and "memory" in entry for entry in results
        )
    return "memory" in first or source.text.strip() == "[]"


def load(job: ImportJob) -> None:
    page = job.source.first_record
    if "results" in page:
        report_other_fields(job, 1, page, _PAGE_FIELDS)
        if page.get("next"):
            job.warn(1, "one_page", "This is one page of a longer list. Import the others too.")
    memories = []
    for line, value in job.source.records("results"):
        with job.at_line(line):
            memories.append((line, check_record(value)))
    users = {claim_key(str(memory["user_id"])) for _, memory in memories if memory.get("user_id")}
    claims = []
    for line, memory in memories:
        if "memory" in memory and is_blank(memory["memory"]):
            job.skip(line, "An empty memory.")
            continue
        with job.at_line(line):
            claims.append(_read_claim(job, line, memory, has_several_users=len(users) > 1))
    store_claims(job, claims)


def _read_claim(
    job: ImportJob, line: int, memory: Mapping[str, Any], has_several_users: bool
) -> ImportedClaim:

    text = read_text(memory, "memory", limits.SENTENCE)
    report_other_fields(job, line, memory, _FIELDS)
    expires_at = _read_expiry(job, line, memory)
    if expires_at:
        text += f" (until {expires_at - timedelta(days=1):%Y-%m-%d})"
    if has_several_users:
        # "Is vegetarian" must say who is.
        text = join_subject(str(memory.get("user_id") or ""), text)
    claim = check_claim(
        job,
        line,
        text,
        source="distilled",
        category=_read_category(memory),
        provenance=_read_provenance(job, line, memory),
    )
    draft = claim.draft._replace(
        created_at=read_time(memory, "created_at"),
        verified_at=read_time(memory, "updated_at"),
    )
    if not expires_at or expires_at > job.now:
        return claim._replace(draft=draft)
    job.warn(line, "expired", "This has expired, so it is stored as forgotten.")
    created_at = draft.created_at or draft.verified_at or expires_at
    draft = draft._replace(created_at=created_at)
    return claim._replace(draft=draft, expired_at=max(expires_at, created_at))


def _read_expiry(job: ImportJob, line: int, memory: Mapping[str, Any]) -> datetime | None:
    """mem0 shows a memory through its last day in UTC, and for ever if it can't read that."""
    value = memory.get("expiration_date")
    if is_blank(value):
        return None
    try:
        when = clock.parse(value, "expiration_date", UTC)
    except InvalidInputError:
        job.cannot_map(line, "An expiration_date that is no day. The memory doesn't expire.")
        return None
    day = when.astimezone(UTC).date() if isinstance(when, datetime) else when
    return clock.start_of(day + timedelta(days=1), UTC)


def _read_category(memory: Mapping[str, Any]) -> Category:
    metadata = memory.get("metadata")
    labels = [memory.get("categories")]
    if isinstance(metadata, dict):
        labels.append(metadata.get("category"))
    for category in CATEGORIES:
        if _mentions_category(labels, category):
            return category
    return "fact"


def _mentions_category(labels: object, category: str) -> bool:
    """Whether a label such as `user_preferences` names the category."""
    return bool(re.search(rf"(?<![a-z]){category}s?(?![a-z])", str(labels).lower()))


def _read_provenance(job: ImportJob, line: int, memory: Mapping[str, Any]) -> str:
    details = []
    for name in (*_ORIGIN, *_LABELS):
        value = memory.get(name)
        if value in (None, "", [], {}):
            continue
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if len(text) > limits.TITLE:
            job.cannot_map(line, f"The field {name!r}, of more than {limits.TITLE} characters.")
        else:
            details.append(f"{name} {text}")
    return file_provenance(job, ", ".join(["mem0", *details]))
