"""Who gets a record, for the mark that every row and record page has."""

import sqlite3
from dataclasses import dataclass, replace
from functools import cached_property

from ghostpaw_core.merge.selection import IdsByKind
from ghostpaw_core.merge.tables import PRIVATE, LayoutsByKind, read_layouts
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import fetch_row
from ghostpaw_core.sync.boundary import records_inside
from ghostpaw_core.sync.settings import StoredPlace, load_places, pending_question
from ghostpaw_core.web.sharing.terms import RecordName, SharingTerms


@dataclass(frozen=True)
class Audience:
    # False for a record that has no privacy of its own, and is shared by a place that names it.
    has_privacy: bool
    is_private: bool = False
    scope: str | None = None
    # The records from which it has its privacy, as in "questline #3".
    sources: tuple[str, ...] = ()
    # The names of the teams' places that get it.
    places: tuple[str, ...] = ()
    # Those of them that get nothing until the user has answered their question.
    stopped_places: tuple[str, ...] = ()
    # Whether the user's other machines get it. This one doesn't know their teams' places.
    has_other_machines: bool = False

    @property
    def words(self) -> str:
        if self.sources:
            return "private through " + " and ".join(self.sources)
        if self.is_private:
            return "private"
        if self.places:
            return "shared with " + ", ".join(map(self._label_place, self.places))
        if not self.has_privacy:
            return "not shared from here" if self.has_other_machines else "not shared"
        if self.scope is None:
            return "shared, but global: no team"
        return "shared, no team here" if self.has_other_machines else "shared, no team yet"

    def _label_place(self, name: str) -> str:
        return f"{name} (stopped)" if name in self.stopped_places else name


class Audiences:
    """For one request. It reads the places once, and then one row by its key for each record."""

    def __init__(self, terms: SharingTerms, db: sqlite3.Connection) -> None:
        self._terms = terms
        self._db = db

    def find(self, kind: str, record_id: int) -> Audience | None:
        """None if there is no such record."""
        terms = self._terms
        if kind not in terms.kinds:
            return None
        layout = self._layouts[kind]
        has_privacy = PRIVATE in layout.columns
        columns = f"scope, {PRIVATE}" if has_privacy else "NULL, 0"
        row = fetch_row(self._db, f"SELECT {columns} FROM {layout.name} WHERE id = ?", (record_id,))
        if row is None:
            return None
        scope, is_private = row
        record = RecordName(kind, record_id)
        has_other_machines = any(not place.is_for_team for place in self._places)
        audience = Audience(
            has_privacy, bool(is_private), scope, has_other_machines=has_other_machines
        )
        if is_private:
            sources = terms.find_privacy_sources(self._db, record)
            names = tuple(f"{terms.noun(source.kind)} #{source.id}" for source in sources)
            return replace(audience, sources=names)
        names = tuple(
            place.name for place in self.team_places if self._covers(place, record, scope)
        )
        stopped_names = tuple(name for name in names if name in self.stopped_place_names)
        return replace(audience, places=names, stopped_places=stopped_names)

    @property
    def team_places(self) -> list[StoredPlace]:
        return [place for place in self._places if place.is_for_team]

    @cached_property
    def stopped_place_names(self) -> set[str]:
        return {place.name for place in self.team_places if pending_question(self._db, place)}

    @cached_property
    def _places(self) -> list[StoredPlace]:
        places = load_places(self._db, self._terms.transfer.schema.product)
        for place in places:
            if place.scope:
                place.scope = registry.current_name(self._db, place.scope)
        return places

    def _covers(self, place: StoredPlace, record: RecordName, scope: str | None) -> bool:
        """For a record that isn't private."""
        if place.names:
            return record.id in self._inside_named_places[place.name][record.kind]
        return scope == place.scope

    @cached_property
    def _inside_named_places(self) -> dict[str, IdsByKind]:
        transfer = self._terms.transfer
        return {
            place.name: records_inside(self._db, transfer, self._layouts, place) or {}
            for place in self.team_places
            if place.names
        }

    @cached_property
    def _layouts(self) -> LayoutsByKind:
        return read_layouts(self._db, self._terms.transfer.tables)
