"""What the `sync` commands say about a sync or a place."""

import sqlite3
from collections.abc import Mapping, Sequence

from ghostpaw_core import clock
from ghostpaw_core.errors import StorageError
from ghostpaw_core.projects import scope
from ghostpaw_core.sync.reports import Place, SyncReport
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import Envelope, failure, no_op, success, to_json, warning
from ghostpaw_core.tools.envelope import Json

_MOST_IN_DATA = 50
_MOST_IN_WARNING = 10


def sync_envelope(reports: Sequence[SyncReport]) -> Envelope:
    data = {"places": [_report_data(report) for report in reports]}
    warnings = []
    for report in reports:
        warnings.extend(_report_warnings(report))

    problems = [f"{report.place}: {report.problem}" for report in reports if report.problem]
    if problems:
        recovery = "Nothing was lost. Sync again when that is mended."
        envelope = failure(StorageError(" ".join(problems), recovery=recovery))
        envelope["data"] = data
        if warnings:
            envelope["warnings"] = warnings
        return envelope

    summary = " ".join(_summarize_report(report) for report in reports)
    if any(report.added or report.changed or report.erased or report.sent for report in reports):
        return success(summary, data, warnings=warnings)
    return no_op(summary or "No place syncs by itself.", data, warnings=warnings)


def report_lines(report: SyncReport) -> list[str]:
    clash_lines = [f"- {clash}" for clash in report.clashes]
    return [_summarize_report(report), *clash_lines]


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
    lines.append(f"- {place.copy}: this copy, as {place.author}")
    for copy in place.copies:
        if copy.problem:
            lines.append(f"- {copy.name}: {copy.problem}")
        elif copy.published_at:
            lines.append(f"- {copy.name}: {copy.author}, {clock.iso(copy.published_at, 'minutes')}")
        else:
            lines.append(f"- {copy.name}")
    return lines


def describe_contents(db: sqlite3.Connection, place: Place) -> str:
    """What is sent to the place."""
    if place.scope:
        return f"the project {scope.display_name(db, place.scope)}"
    if place.names:
        return f"{', '.join(place.names)} with the observations"
    return "everything"


def format_counts(counts: Mapping[str, int]) -> str:
    """As in "2 beliefs, 1 erasure"."""
    parts = []
    for kind, count in counts.items():
        noun = "erasure" if kind == "erased" else kind.replace("_", " ")
        parts.append(format_count(count, noun))
    return ", ".join(parts)


def _report_data(report: SyncReport) -> Json:
    """The report as JSON, with its long lists cut and without its empty fields."""
    data = to_json(report)
    data["clashes"] = to_json(report.clashes[:_MOST_IN_DATA])
    data["heldBack"] = to_json(report.held_back[:_MOST_IN_DATA])
    data["clashesTotal"] = len(report.clashes)
    return {name: value for name, value in data.items() if value}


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
    if report.held_back:
        first_records = report.held_back[:_MOST_IN_WARNING]
        records = ", ".join(f"{kind} {record_id}" for kind, record_id in first_records)
        message = (
            f"{report.place}: what seems a key, token or password was held back, in {records}."
        )
        warnings.append(warning("possible_secret", message))
    return warnings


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
    if report.clashes:
        parts.append(format_count(len(report.clashes), "clash", "clashes"))
    if not parts:
        parts.append("stopped" if report.problem else "nothing new")
    place = report.place
    if report.dry_run:
        place += " (dry run)"
    return f"{place}: {'; '.join(parts)}."
