"""Who gets a record, for the mark that every row and record page has."""

import sqlite3
from dataclasses import dataclass, replace
from functools import cached_property

from ghostpaw_core.merge.selection import IdsByKind
from ghostpaw_core.merge.tables import PRIVATE, LayoutsByKind, read_layouts
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import fetch_row
from ghostpaw_core.sync.boundary import records_inside
from ghostpaw_core.sync.settings import StoredPlace, load_places
from ghostpaw_core.web.sharing_terms import RecordName, SharingTerms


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

    @property
    def words(self) -> str:
        if self.sources:
            return "private through " + " and ".join(self.sources)
        if self.is_private:
            return "private"
        if self.places:
            return "shared with " + ", ".join(self.places)
        if not self.has_privacy:
            return "not shared"
        if self.scope is None:
            return "shared, but global: no team"
        return "shared, no team yet"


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
        audience = Audience(has_privacy, bool(is_private), scope)
        if is_private:
            sources = terms.find_privacy_sources(self._db, record)
            names = tuple(f"{terms.noun(source.kind)} #{source.id}" for source in sources)
            return replace(audience, sources=names)
        places = [place for place in self.team_places if self._covers(place, record, scope)]
        return replace(audience, places=tuple(place.name for place in places))

    @cached_property
    def team_places(self) -> list[StoredPlace]:
        places = load_places(self._db, self._terms.transfer.schema.product)
        for place in places:
            if place.scope:
                place.scope = registry.current_name(self._db, place.scope)
        return [place for place in places if place.is_for_team]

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
