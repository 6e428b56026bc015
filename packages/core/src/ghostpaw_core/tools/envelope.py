"""The one shape of every tool's reply."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime, timedelta
from pathlib import PurePath
from typing import Any, TypeVar

from ghostpaw_core import clock
from ghostpaw_core.errors import ClarificationError, GhostPawError
from ghostpaw_core.messages import Message
from ghostpaw_core.projects import scope
from ghostpaw_core.records.paging import Page
from ghostpaw_core.text import camel_case, clip, one_line

Json = dict[str, Any]
Envelope = Json
T = TypeVar("T")

# A list's rows and entities. The rest of the 40 KB is for the summary, warnings and next steps.
_LIST_BYTES = 36_000
_ENTITY_BYTES = len('{"kind":"repeatable_quest","id":1000000},')
SUMMARY_CHARS = 300


def success(
    summary: str,
    data: object = None,
    *,
    entities: Iterable[Json] = (),
    warnings: Iterable[Json] = (),
    next: Iterable[Json] = (),
) -> Envelope:
    """`data` is a dict with camelCase keys or a dataclass, and goes through `to_json`."""
    return _envelope("success", summary, data, entities, warnings, next)


def no_op(
    summary: str,
    data: object = None,
    *,
    entities: Iterable[Json] = (),
    warnings: Iterable[Json] = (),
    next: Iterable[Json] = (),
) -> Envelope:
    """The request already holds, so nothing was changed."""
    return _envelope("no_op", summary, data, entities, warnings, next)


def list_reply(
    summary: str,
    page: Page[T],
    row: Callable[[T], Mapping[str, Any]],
    *,
    extra: Mapping[str, Any] | None = None,
    warnings: Iterable[Json] = (),
    next: Iterable[Json] = (),
) -> Envelope:
    """A page of rows, each with `kind` and `id`. It ends early rather than pass 40 KB."""
    items: list[Json] = []
    room = _LIST_BYTES
    for record in page:
        item = to_json(row(record))
        room -= len(dumps(item).encode()) + _ENTITY_BYTES
        if items and room < 0:
            break
        items.append(item)
    end = page.offset + len(items)
    cursor = None
    if items and end < page.total:
        cursor = str(end)
    entities = (ref(item["kind"], item["id"]) for item in items if "id" in item)
    data = {"items": items, "total": page.total, "nextCursor": cursor, **(extra or {})}
    return success(summary, data, entities=entities, warnings=warnings, next=next)


def failure(error: GhostPawError) -> Envelope:
    """The envelope for an error, or for a question back to the caller."""
    if isinstance(error, ClarificationError):
        clarification = {
            "code": error.reason,
            "question": error.message,
            "missing": error.missing,
            "options": error.options,
        }
        envelope = _envelope("needs_clarification", error.message)
        return envelope | {"clarification": to_json(clarification)}
    description = {
        "kind": error.kind,
        "code": error.code,
        "message": error.message,
        "recovery": error.recovery,
        "details": error.details or None,
    }
    return _envelope("error", error.message) | {"error": to_json(description)}


def ref(kind: str, record_id: int) -> Json:
    return {"kind": kind, "id": record_id}


def warning(code: str, message: str) -> Json:
    return {"code": code, "message": message}


def add_warning(envelope: Envelope, code: str, message: str) -> None:
    envelope.setdefault("warnings", []).append(warning(code, message))


def add_notices(envelope: Envelope, messages_by_code: Mapping[str, str]) -> None:
    """Add the call's notices as warnings, unless the action has already done so."""
    for code, message in messages_by_code.items():
        # Which project a record went to only matters if it was stored.
        if code == scope.STORED_GLOBALLY_CODE and envelope["outcome"] != "success":
            continue
        if warning(code, message) not in envelope.get("warnings", ()):
            add_warning(envelope, code, message)


def suggest(tool: str, message: str, suggested_input: Mapping[str, Any]) -> Json:
    """A next step. `suggested_input` must be complete and valid for the tool."""
    step = {"kind": "use_tool", "message": message, "tool": tool}
    return step | {"suggestedInput": to_json(suggested_input)}


def to_json(value: Any) -> Any:
    """Plain JSON without nulls: records get camelCase keys, times ISO 8601, durations seconds."""
    match value:
        case None | str() | int():
            return value
        case float():
            if value.is_integer():
                return int(value)
            return value
        case datetime():
            return clock.iso(value)
        case date():
            return value.isoformat()
        case PurePath():
            return str(value)
        case timedelta():
            return int(value.total_seconds())
        # `dict` comes first because it is much quicker to test for.
        case dict() | Mapping():
            return {str(key): to_json(item) for key, item in value.items() if item is not None}
        case _ if is_dataclass(value):
            return to_json(
                {camel_case(field.name): getattr(value, field.name) for field in fields(value)}
            )
        case _:
            return [to_json(item) for item in value]


def dumps(value: object) -> str:
    """Compact JSON, with text unescaped: a model pays for every byte."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _shorten_summary(summary: str) -> str:
    line = clip(one_line(summary), SUMMARY_CHARS)
    if isinstance(summary, Message):
        return summary.with_text(line)
    return line


def _envelope(
    outcome: str,
    summary: str,
    data: object = None,
    entities: Iterable[Json] = (),
    warnings: Iterable[Json] = (),
    steps: Iterable[Json] = (),
) -> Envelope:
    envelope = {
        "ok": outcome in ("success", "no_op"),
        "outcome": outcome,
        "summary": _shorten_summary(summary),
        "entities": list(entities),
        "data": to_json(data) or {},
    }
    if warnings := list(warnings):
        envelope["warnings"] = warnings
    if steps := list(steps):
        envelope["next"] = steps
    return envelope
