"""Reading the fields of a JSON record in an imported file."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob

_LONGEST_SUBJECT = 400


def read_time(record: Mapping[str, Any], field: str) -> datetime | None:
    value = record.get(field)
    if is_blank(value):
        return None
    return clock.start_of(clock.parse(value, field))


def check_record(value: object) -> Mapping[str, Any]:
    if not isinstance(value, dict):
        raise InvalidInputError("A record must be a JSON object.")
    return value


def read_text(record: Mapping[str, Any], field: str, limit: int = limits.TITLE) -> str:
    if record.get(field) is None:
        raise limits.invalid_field(field, "is missing")
    return limits.text(record[field], field, limit)


def is_blank(value: object) -> bool:
    return value is None or not str(value).strip()


def report_other_fields(
    job: ImportJob, line: int, record: Mapping[str, Any], known: Collection[str]
) -> None:
    for name, value in record.items():
        if name not in known and value not in (None, "", [], {}, False):
            job.cannot_map(line, f"The field {clip(name, 60)!r}.")


def join_subject(subject: str, text: str) -> str:
    """The text after the name of whom it is about, as in "Ann — Likes tea"."""
    if not subject:
        return text
    return clip(subject, _LONGEST_SUBJECT).rstrip(".:： ") + " — " + text
