"""What the `sync` commands say about a sync or a place."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from ghostpaw_core import clock
from ghostpaw_core.errors import ClarificationError, GhostPawError, StorageError
from ghostpaw_core.projects import scope
from ghostpaw_core.sync.reports import ChangedRecord, LeavingRecord, Place, SyncReport
from ghostpaw_core.sync.settings import CONFIRMATION_REQUIRED, describe_missing_project
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.tools import Envelope, failure, no_op, success, to_json, warning
from ghostpaw_core.tools.envelope import Json, dumps

_MOST_IN_WARNING = 10
# For the lists in all places' reports together. The rest of 40 KB is for counts and warnings.
_LIST_BYTES = 30_000
_MOST_LINES = 200
_MAX_TEXT_CHARS = 1000
_MAX_RECORD_CHARS = 2500
_COUNT_NOUNS = {"erased": "erasure", "left": "departure"}
_CHANGE_WORDS = {
    "changed": "changed",
    "erased": "erased",
    "left": "taken out of the project",
    "moved": "moved to another project",
}


def sync_envelope(reports: Sequence[SyncReport]) -> Envelope:
    data = {"places": [_report_data(report, _LIST_BYTES // len(reports)) for report in reports]}
    warnings = []
    for report in reports:
        warnings.extend(_report_warnings(report))

    if error := _combine_problems(reports):
        envelope = failure(error)
        envelope["data"] = data
        if warnings:
            envelope["warnings"] = warnings
        return envelope

    summary = " ".join(_summarize_report(report) for report in reports)
    if any(_has_news(report) for report in reports):
        return success(summary, data, warnings=warnings)
    return no_op(summary or "No place syncs by itself.", data, warnings=warnings)


def question_envelope(question: str, leaving: Sequence[LeavingRecord]) -> Envelope:
    """The question of `sync add`, with what a yes would let out."""
    envelope = failure(_confirmation_error(f"{question} Then repeat this with --confirm."))
    texts = [_leaving_data(item) for item in leaving]
    envelope["data"] = _fit_lists({"leaving": texts}, _LIST_BYTES)
    return envelope


def place_data(place: Place) -> Json:
    data: Json = to_json(place)
    del data["leavingTexts"]
    texts = [_leaving_data(item) for item in place.leaving_texts]
    return data | _fit_lists({"leavingTexts": texts}, _LIST_BYTES)


def report_lines(report: SyncReport) -> list[str]:
    lines = [_summarize_report(report)]
    lines.extend(_first_lines([_describe_change(record) for record in report.changed_records]))
    lines.extend(f"- {clash}" for clash in report.clashes)
    lines.extend(leaving_lines(report.leaving))
    return lines


def leaving_lines(leaving: Sequence[LeavingRecord]) -> list[str]:
    if not leaving:
        return []
    lines = [_describe_leaving(item) for item in leaving]
    return ["These texts would leave:", *_first_lines(lines)]


def status_lines(db: sqlite3.Connection, place: Place) -> list[str]:
    facts = [describe_contents(db, place)]
    if place.synced_at:
        facts.append(f"last synced {clock.iso(place.synced_at, 'minutes')}")
    else:
        facts.append("never synced")
    if place.auto:
        facts.append("automatic")
    if place.has_unsent_changes:
        facts.append("changes to send")

    lines = [f"{place.name} at {place.address}: {', '.join(facts)}."]
    if place.problem:
        lines.append(f"- The last try failed: {place.problem}")
    if place.question:
        lines.append(f"- {place.question}")
    lines.append(f"- {place.copy}: this copy, as {place.author}")
    for copy in place.copies:
        if copy.problem:
            lines.append(f"- {copy.name}: {copy.problem}")
        elif copy.published_at:
            lines.append(f"- {copy.name}: {copy.author}, {clock.iso(copy.published_at, 'minutes')}")
        else:
            lines.append(f"- {copy.name}")
    for name in place.conflict_copies:
        lines.append(f"- {name}: a file service's conflict copy, which `sync drop` deletes")
    return lines


def describe_contents(db: sqlite3.Connection, place: Place) -> str:
    """What is sent to the place."""
    names = ", ".join(place.names)
    if place.scope:
        project = f"the project {scope.display_name(db, place.scope)}"
        if names:
            return f"{names} with the observations of {project}"
        return project
    if names:
        return f"{names} without observations"
    return "everything"


def format_counts(counts: Mapping[str, int]) -> str:
    """As in "2 beliefs, 1 erasure"."""
    parts = []
    for kind, count in counts.items():
        noun = _COUNT_NOUNS.get(kind, kind.replace("_", " "))
        parts.append(format_count(count, noun))
    return ", ".join(parts)


def _combine_problems(reports: Sequence[SyncReport]) -> GhostPawError | None:
    """A question if that is all that stopped any place."""
    stopped = [report for report in reports if report.problem]
    if not stopped:
        return None
    message = " ".join(f"{report.place}: {report.problem}" for report in stopped)
    if all(report.needs_confirmation for report in stopped):
        return _confirmation_error(message)
    return StorageError(message, recovery="Nothing was lost. Sync again when that is mended.")


def _confirmation_error(question: str) -> ClarificationError:
    return ClarificationError(question, reason=CONFIRMATION_REQUIRED, missing=["confirm"])


def _first_lines(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_LINES:
        return lines
    return [*lines[:_MOST_LINES], f"- and {len(lines) - _MOST_LINES:,} more"]


def _describe_change(record: ChangedRecord) -> str:
    change = _CHANGE_WORDS[record.change]
    line = f"- {_format_kind(record.kind)} {record.id} was {change}, from {record.author}'s copy"
    if record.title:
        line += f": {record.title}"
    return line


def _describe_leaving(item: LeavingRecord) -> str:
    return f"- {_format_kind(item.kind)} {item.id}: {_join_texts(item)}"


def _leaving_data(item: LeavingRecord) -> Json:
    return {"kind": item.kind, "id": item.id, "text": _join_texts(item)}


def _join_texts(item: LeavingRecord) -> str:
    texts = [clip(text, _MAX_TEXT_CHARS) for text in item.texts]
    return clip(" | ".join(texts), _MAX_RECORD_CHARS)


def _format_kind(kind: str) -> str:
    return kind.replace("_", " ").capitalize()


def _report_data(report: SyncReport, max_bytes: int) -> Json:
    """The report as JSON, with its long lists cut and without its empty fields."""
    lists = {
        "clashes": to_json(report.clashes),
        "changedRecords": to_json(report.changed_records),
        "heldBack": to_json(report.held_back),
        "conflictCopies": report.conflict_copies,
        "leaving": [_leaving_data(item) for item in report.leaving],
    }
    data = to_json(report) | _fit_lists(lists, max_bytes)
    return {name: value for name, value in data.items() if value}


def _fit_lists(lists: Mapping[str, list[Any]], max_bytes: int) -> Json:
    """The start of each list that isn't empty, and its length as in `clashesTotal`."""
    filled = {name: items for name, items in lists.items() if items}
    data: Json = {}
    for name, items in filled.items():
        room = max_bytes // len(filled)
        data[name] = []
        for item in items:
            room -= len(dumps(item).encode()) + 1
            if room < 0:
                break
            data[name].append(item)
        data[f"{name}Total"] = len(items)
    return data


def _report_warnings(report: SyncReport) -> list[Json]:
    warnings = []
    for copy, cause in report.skipped.items():
        warnings.append(warning("copy_skipped", f"{report.place}: skipped {copy}. {cause}"))
    if "erased" in report.sent:
        message = (
            f"{report.place}: Erased text stays in another copy's file until that copy syncs. "
            "`sync status` lists them, and `sync drop` deletes one that never will."
        )
        warnings.append(warning("erased_text_remains", message))
    if report.conflict_copies and (report.erased or "erased" in report.sent):
        message = (
            f"{report.place}: Erased text may stay in a file service's conflict copies until "
            f"`sync drop` deletes them: {', '.join(report.conflict_copies[:_MOST_IN_WARNING])}."
        )
        warnings.append(warning("erased_text_remains", message))
    if report.lacks_project:
        message = describe_missing_project(report.place)
        warnings.append(warning("place_without_project", message))
    if report.held_back:
        first_records = report.held_back[:_MOST_IN_WARNING]
        records = ", ".join(f"{kind} {record_id}" for kind, record_id in first_records)
        message = (
            f"{report.place}: what seems a key, token or password was held back, in {records}. "
            "The rest of each record is sent."
        )
        warnings.append(warning("possible_secret", message))
    return warnings


def _has_news(report: SyncReport) -> bool:
    counts = (report.added, report.changed, report.erased, report.sent)
    return any(counts) or bool(report.changed_records)


def _summarize_report(report: SyncReport) -> str:
    counts_by_label = {
        "new": report.added,
        "changed": report.changed,
        "erased": report.erased,
        "sent": report.sent,
    }
    parts = []
    for label, counts in counts_by_label.items():
        if counts:
            parts.append(f"{label}: {format_counts(counts)}")
    departures = [record for record in report.changed_records if record.change == "left"]
    if departures:
        parts.append(f"left the project: {len(departures):,}")
    if report.clashes:
        parts.append(format_count(len(report.clashes), "clash", "clashes"))
    if not parts:
        parts.append("stopped" if report.problem else "nothing new")
    place = report.place
    if report.dry_run:
        place += " (dry run)"
    return f"{place}: {'; '.join(parts)}."
