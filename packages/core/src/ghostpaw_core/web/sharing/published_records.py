"""The entries that a team gets, with labels and values that a person can read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ghostpaw_core import clock
from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.tables import PRESENCE, is_time_column
from ghostpaw_core.sync.team_view import OutgoingRecord, TeamView
from ghostpaw_core.text import clip
from ghostpaw_core.web import filters
from ghostpaw_core.web.sharing.terms import RecordName, SharingTerms

_TITLE_CHARS = 80


class Value(NamedTuple):
    label: str
    text: str


class PublishedPart(NamedTuple):
    """A record's own fields, or those of one of its parts or links."""

    noun: str
    # What someone wrote.
    texts: list[Value]
    # States, numbers, times and references.
    facts: list[Value]


class PublishedRecord(NamedTuple):
    name: RecordName
    title: str
    own: PublishedPart
    parts: list[PublishedPart]
    has_secret: bool


@dataclass(frozen=True)
class Describer:
    terms: SharingTerms
    view: TeamView
    # The milliseconds in which a dry run wrote. The real change will have another time.
    dry_run_times: range = range(0)

    def describe_records(self) -> list[PublishedRecord]:
        return [
            self._describe_record(record, record.entry.layout.columns)
            for record in self.view.records
        ]

    def describe_referring_records(self) -> list[PublishedRecord]:
        """Of their own fields, these have only the references to the view's records."""
        uids: set[int] = set()
        for record in self.view.records:
            uids.update(entry.uid for entry in (record.entry, *record.parts) if entry.uid)
        described = []
        for record in self.view.referring:
            entry = record.entry
            columns = [name for name in entry.layout.references if entry.values[name] in uids]
            described.append(self._describe_record(record, columns))
        return described

    def _describe_record(self, record: OutgoingRecord, columns: Iterable[str]) -> PublishedRecord:
        entry = record.entry
        parts = []
        for part in record.parts:
            # A part stands under its record, so it needn't name it.
            other_columns = [
                name
                for name in part.layout.columns
                if name not in part.layout.references or part.values[name] != entry.uid
            ]
            parts.append(self._describe_entry(part, other_columns))
        return PublishedRecord(
            RecordName(entry.layout.kind, entry.id or 0),
            self._title_of(entry),
            self._describe_entry(entry, list(columns)),
            parts,
            record.has_secret,
        )

    def _describe_entry(self, entry: Entry, columns: list[str]) -> PublishedPart:
        noun = self.terms.noun(entry.layout.kind)
        if not entry.exists:
            noun = f"removed {noun}"
        part = PublishedPart(noun, [], [])
        shown = set()
        for column, value, remark in _list_values(entry):
            if column in self.terms.bookkeeping_columns:
                continue
            if column not in columns or value in (None, "") or (column, value) in shown:
                continue
            shown.add((column, value))
            # A tag, for one, has its text both as its key and as its name.
            if entry.layout.is_link and any(text == value for _, text in part.texts):
                continue
            label = self.terms.label(column) + remark
            if column in entry.layout.written_columns:
                part.texts.append(Value(label, value))
            else:
                part.facts.append(Value(label, self._format_value(entry, column, value)))
        if entry.author:
            part.facts.append(Value("made by", entry.author))
        return part

    def _format_value(self, entry: Entry, column: str, value: Any) -> str:
        if column in entry.layout.references:
            target = self.view.entries_by_uid[value]
            noun = self.terms.noun(target.layout.kind)
            if number_column := self.terms.number_columns.get(target.layout.kind):
                return f"{noun} {target.values[number_column]}"
            name = f"{noun} #{target.id}"
            if title := self._title_of(target):
                return f"{name} “{title}”"
            return name
        if column in self.terms.flag_columns:
            return "yes" if value else "no"
        if is_time_column(column):
            if value in self.dry_run_times:
                return "the time of this change"
            moment = clock.from_ms(value)
            return f"{filters.day(moment)}, {filters.time_of_day(moment)}"
        if isinstance(value, float):
            return f"{value:g}"
        return str(value)

    def _title_of(self, entry: Entry) -> str:
        kind = self.terms.kinds.get(entry.layout.kind)
        if kind is None:
            return ""
        return clip(entry.values[kind.title_column], _TITLE_CHARS)


def _list_values(entry: Entry) -> Iterator[tuple[str, Any, str]]:
    """Each value that the entry's line holds, with its column and a remark for its label."""
    for column in entry.layout.columns:
        yield column, entry.values[column], ""
    for name, rivals in entry.rivals.items():
        for rival in rivals:
            for column, value in zip(entry.layout.fields[name], rival.values, strict=True):
                if column != PRESENCE:
                    yield column, value, ", on another copy"
    for column, text in sorted(entry.lost):
        yield column, text, ", replaced in a sync"
