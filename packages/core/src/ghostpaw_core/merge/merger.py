"""Bringing another copy's entries into this one."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Literal

from ghostpaw_core import clock
from ghostpaw_core.errors import GhostPawError, InvalidInputError, StorageError
from ghostpaw_core.merge import lines, store, writing
from ghostpaw_core.merge.entries import Contest, Entry, Values, merged
from ghostpaw_core.merge.lines import Erased
from ghostpaw_core.merge.rules import LATER_HOLDS, Clash, MergeBatch, MergeRules
from ghostpaw_core.merge.store import Address
from ghostpaw_core.merge.tables import Layout, Layouts
from ghostpaw_core.storage import FullText, atomic, execute, extra_terms, row
from ghostpaw_core.text import camel_case, clip, one_line

Outcome = Literal["added", "changed", "held", "erased", "outside"]
_SHOWN_CHARS = 200


@dataclass
class Boundary:
    """What a project's place may touch: the records `inside`, and new ones, which go to `scope`."""

    inside: dict[str, set[int]]
    scope: str | None


@dataclass
class Merger:
    """Call `news` without the lock. Then, under it, `reserve_ids`, `erase` and `apply`."""

    db: sqlite3.Connection
    layouts: Layouts
    rules: MergeRules
    indexes: Sequence[FullText]
    now: datetime
    boundary: Boundary | None = None
    # What became of each entry, with its id here.
    outcomes: list[tuple[Entry, Outcome, int | None]] = field(default_factory=list)
    erased: Counter[str] = field(default_factory=Counter)
    clashes: list[Clash] = field(default_factory=list)
    _arrived: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    # The kind and id of each new record, from before it is written.
    _new: dict[int, tuple[str, int]] = field(default_factory=dict)
    _doomed: set[int] = field(default_factory=set)
    # The erasures that weren't followed, as their records are outside.
    spared: set[Erased] = field(default_factory=set)

    def news(self, entries: Iterable[Entry], erased: Sequence[Erased]) -> list[Entry]:
        """The entries that would change something, without references that lead nowhere here."""
        self._doomed = {each.uid for each in erased}
        kept = []
        for entry in entries:
            if refusal := self._refusal(entry):
                self.outcomes.append((entry, refusal, None))
                continue
            if entry.uid is not None and self._find(entry.layout.kind, entry.uid) is None:
                self._new[entry.uid] = entry.layout.kind, 0
            kept.append(entry)
        return [entry for entry in kept if self._is_news(entry)]

    def reserve_ids(self, entries: Sequence[Entry]) -> None:
        """Ids go by the order of the lines. An export's own are kept where they are free."""
        last = {kind: writing.last_id(self.db, layout) for kind, layout in self.layouts.items()}
        for entry in entries:
            if entry.uid in self._new:
                kind = entry.layout.kind
                last[kind] = max(entry.id or 0, last[kind] + 1)
                self._new[entry.uid or 0] = kind, last[kind]
        for kind, used in last.items():
            writing.reserve_through(self.db, self.layouts[kind], used)

    def erase(self, erased: Sequence[Erased]) -> None:
        doomed: dict[str, list[int]] = defaultdict(list)
        for kind, uid in erased:
            if (held := self._find(kind, uid)) is not None:
                if self._is_inside(kind, held):
                    doomed[kind].append(held)
                else:
                    self.spared.add(Erased(kind, uid))
            elif not row(self.db, "SELECT 1 FROM ghostpaw_uids WHERE uid = ?", (uid,)):
                writing.note_erasure(self.db, kind, uid, self._project, hearsay=bool(self.boundary))
        for kind, layout in self.layouts.items():
            if doomed[kind] and not self.rules.erase(self.db, kind, doomed[kind]):
                writing.delete(self.db, layout, doomed[kind])
            self.erased[kind] += len(doomed[kind]) * (layout.owner is None)

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """A transaction, which takes what was noted of it along if it fails."""
        outcomes, clashes = len(self.outcomes), len(self.clashes)
        try:
            with atomic(self.db):
                yield
        except BaseException:
            del self.outcomes[outcomes:], self.clashes[clashes:]
            raise

    def apply(self, groups: Iterable[Sequence[Entry]]) -> None:
        """Write and settle, within the caller's transaction."""
        # A record may refer to a later one, as a belief does to its successor.
        execute(self.db, "PRAGMA defer_foreign_keys = ON")
        batch, outcomes = MergeBatch(self.db, self.now, self._arrived), []
        for entry in (entry for group in groups for entry in group):
            try:
                outcomes.append((entry, *self._write(entry, batch)))
            except GhostPawError as error:
                if isinstance(error, StorageError):
                    raise
                raise InvalidInputError(error.message, details={"line": entry.line}) from error
        self.rules.settle(batch)
        for (kind, record_id, name), contest in batch.contests.items():
            if name not in self.layouts[kind].table.quiet:
                sides = {"kept": _shown([contest.kept]), "lost": _shown(contest.lost)}
                batch.report(kind, record_id, camel_case(name), LATER_HOLDS, **sides)
        self.outcomes += outcomes
        self.clashes += batch.clashes

    @property
    def _project(self) -> str | None:
        return self.boundary.scope if self.boundary else None

    def _if_resolved(self, kind: str, uid: int) -> int | None:
        return None if self._resolve(kind, uid) is None else uid

    def _if_held(self, kind: str, uid: int) -> int | None:
        return None if self._id(kind, uid) is None else uid

    def _refusal(self, entry: Entry) -> Outcome | None:
        layout = entry.layout
        if entry.uid is not None:
            if entry.uid in self._doomed or writing.was_erased(self.db, entry, self._project):
                self._doomed.add(entry.uid)
                return "erased"
            held = self._find(layout.kind, entry.uid)
            if held is not None and not self._is_inside(layout.kind, held):
                return "outside"
        if layout.owner is None:
            return None
        if (owner := entry.values[layout.owner]) is None:
            return "outside" if self.boundary else None
        if self._resolve(layout.references[layout.owner], owner) is None:
            return "erased" if owner in self._doomed else "outside"
        return None

    def _is_news(self, entry: Entry) -> bool:
        if not self._confine(entry):
            self._new.pop(entry.uid or -1, None)
            self.outcomes.append((entry, "outside", None))
            return False
        address = self._address(entry)
        ours = store.load(self.db, entry.layout, address) if address[0] else None
        if ours and self._merged(ours, entry)[0] == ours:
            self.outcomes.append((entry, "held", ours.id))
            return False
        return True

    def _confine(self, entry: Entry) -> bool:
        """Clear the references that don't resolve. False if the entry can't do without one."""
        layout = entry.layout
        if self.boundary and "scope" in layout.columns:
            entry.drop_field("scope", self.boundary.scope)
        for name, kind in layout.references.items():
            if entry.values[name] is not None or entry.rivals:
                was_given = entry.values[name] is not None
                entry.translate(name, partial(self._if_resolved, kind))
                is_needed = layout.columns[name].required or name == layout.owner
                if was_given and is_needed and entry.values[name] is None:
                    return False
        return True

    def _merged(self, ours: Entry, theirs: Entry) -> tuple[Entry, list[Contest]]:
        for name, kind in ours.layout.references.items() if ours.rivals else ():
            ours.translate(name, partial(self._if_held, kind))
        if self.boundary and "scope" in ours.layout.columns:
            # Only this copy decides which project its record is in.
            theirs.values["scope"] = ours.values["scope"]
            theirs.rivals["scope"] = ours.candidates("scope")
        return merged(ours, theirs, self.rules.rank)

    def _write(self, theirs: Entry, batch: MergeBatch) -> tuple[Outcome, int | None]:
        layout = theirs.layout
        # Another writer may have erased it, or what it belongs to, since `news`.
        if self._refusal(theirs) or not self._confine(theirs):
            return "erased", None
        address = self._address(theirs)
        ours = None if self._is_unwritten(theirs) else store.load(self.db, layout, address)
        entry, contests = self._merged(ours, theirs) if ours else (theirs, [])
        held = self._as_row(ours) if ours and ours.exists else None
        values = self._as_row(entry)
        if entry.exists:
            self._mend(entry, values, held)
        writing.write(self.db, entry, address, values, held)
        if layout.owner and values[layout.owner]:
            batch.touched[layout.references[layout.owner]].add(values[layout.owner])
        if layout.is_link:
            batch.links[layout.kind] += [values] * (entry.exists and not held)
        else:
            self._note_record(batch, layout, address[0], is_new=not held, contests=contests)
        outcome: Outcome = "held" if values == held or not (held or entry.exists) else "changed"
        return (
            "added" if entry.exists and not held else outcome,
            None if layout.is_link else address[0],
        )

    def _note_record(
        self,
        batch: MergeBatch,
        layout: Layout,
        record_id: int,
        *,
        is_new: bool,
        contests: list[Contest],
    ) -> None:
        batch.touched[layout.kind].add(record_id)
        if is_new:
            self._arrived[layout.kind].add(record_id)
            if self.boundary:
                self.boundary.inside[layout.kind].add(record_id)
        for name, kept, lost in contests:
            sides = [self._with_ids(layout, each) for each in (kept, *lost)]
            batch.contests[layout.kind, record_id, name] = Contest(name, sides[0], sides[1:])

    def _mend(self, entry: Entry, values: Values, held: Values | None) -> None:
        layout, given = entry.layout, dict(values)
        self.rules.mend(self.db, layout.kind, values, held)
        for name, columns in layout.fields.items() if values != given else ():
            if any(values.get(column) != given.get(column) for column in columns):
                # An edit, under a stamp that every copy gives it.
                entry.edits.setdefault(name, {})[max(entry.seen(name)) + 1] = None
                entry.rivals.pop(name, None)
        for index in self.indexes:
            if index.table == layout.name and not (
                held and all(held.get(c) == values.get(c) for c in index.columns)
            ):
                values["terms"] = extra_terms(*map(values.get, index.columns))

    def _as_row(self, entry: Entry) -> Values:
        values = self._with_ids(entry.layout, lines.with_echoes(entry.layout, entry.values))
        if entry.layout.table.is_pair:
            key = entry.layout.key
            values |= zip(key, sorted(values[name] for name in key), strict=True)
        return {name: values[name] for name in entry.layout.columns}

    def _with_ids(self, layout: Layout, values: Values) -> Values:
        references = layout.references.items()
        return values | {
            name: self._id(kind, values[name])
            for name, kind in references
            if values.get(name) is not None
        }

    def _address(self, entry: Entry) -> Address:
        if entry.uid is not None:
            return self._id(entry.layout.kind, entry.uid) or 0, ""
        first, second = map(self._as_row(entry).get, entry.layout.key)
        return first or 0, second

    def _is_unwritten(self, entry: Entry) -> bool:
        return entry.uid in self._new and self._find(entry.layout.kind, entry.uid or 0) is None

    def _resolve(self, kind: str, uid: int) -> int | None:
        """The id that an arriving reference may lead to."""
        found = None if uid in self._doomed else self._id(kind, uid)
        return found if found is None or uid in self._new or self._is_inside(kind, found) else None

    def _id(self, kind: str, uid: int) -> int | None:
        new_kind, reserved = self._new.get(uid, ("", None))
        return self._find(kind, uid) or (reserved if new_kind == kind else None)

    def _find(self, kind: str, uid: int) -> int | None:
        found = row(self.db, "SELECT kind, id FROM ghostpaw_uids WHERE uid = ?", (uid,))
        if found and found[0] != kind and not self.boundary:
            raise InvalidInputError(
                f"The uid {lines.format_uid(uid)} is a {found[0]}'s, not a {kind}'s."
            )
        return found[1] if found and found[0] == kind else None

    def _is_inside(self, kind: str, record_id: int) -> bool:
        return self.boundary is None or record_id in self.boundary.inside[kind]


def groups_of(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    """Each record with its parts and with what they refer to, which must arrive at once."""
    place = {entry.uid: at for at, entry in enumerate(entries) if entry.uid is not None}
    parts = defaultdict(list)
    for at, entry in enumerate(entries):
        if entry.layout.owner and (owner := entry.values[entry.layout.owner]) is not None:
            parts[owner].append(at)
    taken: set[int] = set()
    for start in range(len(entries)):
        group, waiting = [], [start]
        while waiting:
            if (at := waiting.pop()) not in taken:
                taken.add(at)
                group.append(at)
                referred = map(entries[at].values.get, entries[at].layout.references)
                waiting += [place[uid] for uid in referred if uid in place]
                waiting += parts.get(entries[at].uid, ())
        if group:
            yield [entries[at] for at in sorted(group)]


def _shown(sides: Sequence[Values]) -> str:
    def spelled(name: str, value: object) -> str:
        is_time = isinstance(value, int) and name.endswith(("_at", "_until"))
        return clock.iso(clock.from_ms(value)) if is_time and isinstance(value, int) else str(value)

    texts = (
        ", ".join(
            spelled(n, v) for n, v in side.items() if v is not None and not n.endswith("_zone")
        )
        for side in sides
    )
    return clip(one_line("; ".join(text or "nothing" for text in texts)), _SHOWN_CHARS)
