"""What the `import` command says about an import."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ghostpaw_core.text import clip, format_count
from ghostpaw_core.tools import Envelope, no_op, ref, success, warning
from ghostpaw_core.tools.envelope import Json, dumps, to_json
from ghostpaw_core.transfer import ImportReport, Remark

# These keep a reply under 40 KB. The library's report is whole.
_MOST_ENTITIES = 100
_MOST_LINES = 30
_MOST_PLACES = 5
_FILE_LIST_BYTES = 2_000
_LIST_BYTES = 8_000
_MESSAGE_CHARS = 400
_RECORD_CHARS = 200
_GROUP_LABELS = {"skipped": "Skipped", "unmapped": "Not mapped", "passedOver": "Passed over"}


def import_envelope(report: ImportReport) -> Envelope:
    added_counts = Counter(record.kind for record in report.added)
    data = {
        "format": report.format,
        "dryRun": report.dry_run or None,
        "added": added_counts,
        "skipped": _group_remarks(report, lambda part: part.skipped) or None,
        "unmapped": _group_remarks(report, lambda part: part.unmapped) or None,
        "left": _list_left_records(report) or None,
        "updated": report.updated or None,
        "files": _count_by_file(report) or None,
        "passedOver": _group_passed_over(report) or None,
    }
    warnings = _cut_to_size(_list_warnings(report), code="left_out")
    first_added = report.added[:_MOST_ENTITIES]
    entities = [ref(record.kind, record.id) for record in first_added if record.id]
    summary = _summarize_import(report, added_counts)
    if added_counts or report.updated:
        return success(summary, data, entities=entities, warnings=warnings)
    return no_op(summary, data, entities=entities, warnings=warnings)


def print_import(summary: str, data: Mapping[str, Any]) -> None:
    """Show the envelope's summary and data on a terminal."""
    from ghostpaw_core.cli.terminal import console, plain_text

    console().print(plain_text(summary, "bold green"))
    for file in data.get("files", ()):
        console().print(plain_text(file.get("message") or _format_file_counts(file)))
    for left in data.get("left", ()):
        # The last item may be the message on how many more there are.
        record = left.get("message") or f"#{left['id']} {left['text']}"
        file_name = left.get("file", "the file")
        new_line = ""
        if "replacedByLine" in left:
            new_line = f"Now line {left['replacedByLine']}"
        console().print(plain_text(f"Left {file_name}: {record}"), plain_text(new_line, "dim"))
    for key, label in _GROUP_LABELS.items():
        for group in data.get(key, ()):
            message = plain_text(f"{label}: {group['message']}")
            console().print(message, plain_text(_format_places(group), "dim"))


def _summarize_import(report: ImportReport, added_counts: Counter[str]) -> str:
    verb = "Would add" if report.dry_run else "Added"
    summary = f"{verb} {format_count(added_counts.total(), 'record')}"
    if added_counts:
        kinds = ", ".join(f"{kind} {count:,}" for kind, count in added_counts.items())
        summary += f" ({kinds})"
    origin = report.format
    if report.by_file:
        origin = f"{format_count(len(report.by_file), 'file')} ({origin})"
    summary += f" from {origin}; "
    summary += f"{len(report.skipped):,} skipped, {len(report.unmapped):,} not mapped."
    if report.passed_over:
        summary += f" {format_count(len(report.passed_over), 'path')} passed over."
    if report.updated:
        label = "Would be" if report.dry_run else "Of those held"
        changes = ", ".join(f"{count:,} {change}" for change, count in report.updated.items())
        summary += f" {label}: {changes}."
    elif report.left:
        summary += f" {len(report.left):,} left the file but are held; --update settles them."
    return summary


def _count_by_file(report: ImportReport) -> list[Json]:
    """The files that changed something."""
    files = []
    for name, part in report.by_file.items():
        if not (part.added or part.updated):
            continue
        counts = {"added": len(part.added) or None, "updated": part.updated or None}
        files.append(to_json({"file": name, "format": part.format, **counts}))
    return _cut_to_size(files, most_bytes=_FILE_LIST_BYTES)


def _list_left_records(report: ImportReport) -> list[Json]:
    records = []
    for name, part in _reports_by_file(report):
        for left in part.left:
            text = clip(left.text, _RECORD_CHARS)
            details = {"text": text, "file": name, "replacedByLine": left.replaced_by_line}
            records.append(ref(left.kind, left.id) | to_json(details))
    return _cut_to_size(records)


def _list_warnings(report: ImportReport) -> list[Json]:
    warnings = []
    for name, part in _reports_by_file(report):
        place = f"{name}, line" if name else "Line"
        for remark in part.warnings:
            message = clip(f"{place} {remark.line}: {remark.message}", _MESSAGE_CHARS)
            warnings.append(warning(remark.code, message))
    return warnings


def _reports_by_file(report: ImportReport) -> Iterable[tuple[str | None, ImportReport]]:
    """A file that was imported alone needs no name."""
    return report.by_file.items() or [(None, report)]


def _group_remarks(
    report: ImportReport, remarks_of: Callable[[ImportReport], Iterable[Remark]]
) -> list[Json]:
    if not report.by_file:
        lines = [(remark.message, remark.line) for remark in remarks_of(report)]
        return _group_by_message(lines, "lines", _MOST_LINES)
    places = [
        (remark.message, f"{name}:{remark.line}")
        for name, part in report.by_file.items()
        for remark in remarks_of(part)
    ]
    return _group_by_message(places, "places", _MOST_PLACES)


def _group_passed_over(report: ImportReport) -> list[Json]:
    places = [(entry.reason, entry.path) for entry in report.passed_over]
    return _group_by_message(places, "places", _MOST_PLACES)


def _group_by_message(pairs: Iterable[tuple[str, object]], key: str, most: int) -> list[Json]:
    """Each pair is a message and where it applies. A group lists the first of those as `key`."""
    by_message: dict[str, list[object]] = {}
    for message, place in pairs:
        by_message.setdefault(clip(message, _MESSAGE_CHARS), []).append(place)
    groups: list[Json] = [
        {"message": message, "count": len(places), key: places[:most]}
        for message, places in by_message.items()
    ]
    return _cut_to_size(groups)


def _cut_to_size(
    items: list[Json], code: str | None = None, most_bytes: int = _LIST_BYTES
) -> list[Json]:
    """The first items that fit, and then one with this `code` that counts the others."""
    size = 0
    for index, item in enumerate(items):
        size += len(dumps(item).encode(errors="replace"))
        if size > most_bytes:
            message = f"{len(items) - index:,} more are not shown."
            return [*items[:index], to_json({"code": code, "message": message})]
    return items


def _format_file_counts(file: Mapping[str, Any]) -> str:
    counts = {"added": file.get("added"), **file.get("updated", {})}
    changes = [f"{count:,} {change}" for change, count in counts.items() if count]
    return f"{file['file']}: {', '.join(changes)}"


def _format_places(group: Mapping[str, Any]) -> str:
    places = group.get("lines") or group.get("places")
    if not places:
        return ""
    text = ", ".join(str(place) for place in places)
    if "lines" in group:
        text = f"Line {text}"
    if group["count"] > len(places):
        text += f" and {group['count'] - len(places):,} more"
    return text
