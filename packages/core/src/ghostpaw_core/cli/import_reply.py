"""What the `import` command says about an import."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from ghostpaw_core.text import clip, format_count
from ghostpaw_core.tools import Envelope, no_op, ref, success, warning
from ghostpaw_core.tools.envelope import Json, dumps, to_json
from ghostpaw_core.transfer import ImportReport, Remark

# These keep a reply under 40 KB. The library's report is whole.
_MOST_ENTITIES = 100
_MOST_LINES = 30
_LIST_BYTES = 8_000
_MESSAGE_CHARS = 400
_RECORD_CHARS = 200


def import_envelope(report: ImportReport) -> Envelope:
    added_counts = Counter(record.kind for record in report.added)
    left_records = []
    for left in report.left:
        details = {"text": clip(left.text, _RECORD_CHARS), "replacedByLine": left.replaced_by_line}
        left_records.append(ref(left.kind, left.id) | to_json(details))
    data = {
        "format": report.format,
        "dryRun": report.dry_run or None,
        "added": added_counts,
        "skipped": _group_by_message(report.skipped) or None,
        "unmapped": _group_by_message(report.unmapped) or None,
        "left": _cut_to_size(left_records) or None,
        "updated": report.updated or None,
    }
    all_warnings = [
        warning(remark.code, clip(f"Line {remark.line}: {remark.message}", _MESSAGE_CHARS))
        for remark in report.warnings
    ]
    warnings = _cut_to_size(all_warnings, code="left_out")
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
    for left in data.get("left", ()):
        # The last item may be the message on how many more there are.
        record = left.get("message") or f"#{left['id']} {left['text']}"
        new_line = ""
        if "replacedByLine" in left:
            new_line = f"Now line {left['replacedByLine']}"
        console().print(plain_text(f"Left the file: {record}"), plain_text(new_line, "dim"))
    for key, label in (("skipped", "Skipped"), ("unmapped", "Not mapped")):
        for group in data.get(key, ()):
            message = plain_text(f"{label}: {group['message']}")
            console().print(message, plain_text(_format_line_numbers(group), "dim"))


def _summarize_import(report: ImportReport, added_counts: Counter[str]) -> str:
    verb = "Would add" if report.dry_run else "Added"
    summary = f"{verb} {format_count(added_counts.total(), 'record')}"
    if added_counts:
        kinds = ", ".join(f"{kind} {count:,}" for kind, count in added_counts.items())
        summary += f" ({kinds})"
    summary += f" from {report.format}; "
    summary += f"{len(report.skipped):,} skipped, {len(report.unmapped):,} not mapped."
    if report.updated:
        label = "Would be" if report.dry_run else "Of those held"
        changes = ", ".join(f"{count:,} {change}" for change, count in report.updated.items())
        summary += f" {label}: {changes}."
    elif report.left:
        summary += f" {len(report.left):,} left the file but are held; --update settles them."
    return summary


def _group_by_message(remarks: Iterable[Remark]) -> list[Json]:
    lines_by_message: dict[str, list[int]] = {}
    for remark in remarks:
        lines_by_message.setdefault(clip(remark.message, _MESSAGE_CHARS), []).append(remark.line)
    groups: list[Json] = [
        {"message": message, "count": len(lines), "lines": lines[:_MOST_LINES]}
        for message, lines in lines_by_message.items()
    ]
    return _cut_to_size(groups)


def _cut_to_size(items: list[Json], code: str | None = None) -> list[Json]:
    """The first items that fit, and then one with this `code` that counts the others."""
    size = 0
    for index, item in enumerate(items):
        size += len(dumps(item).encode(errors="replace"))
        if size > _LIST_BYTES:
            message = f"{len(items) - index:,} more are not shown."
            return [*items[:index], to_json({"code": code, "message": message})]
    return items


def _format_line_numbers(group: Mapping[str, Any]) -> str:
    if not group.get("lines"):
        return ""
    text = "Line " + ", ".join(str(line) for line in group["lines"])
    if group["count"] > _MOST_LINES:
        text += ", …"
    return text
