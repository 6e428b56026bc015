"""What teams get of a record, and what a change would send to them or take from them."""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_core.caller import Caller
from ghostpaw_core.merge.tables import PRIVATE, read_layouts
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.projects import registry
from ghostpaw_core.storage.team_records import list_team_scopes
from ghostpaw_core.sync.settings import StoredPlace, default_author
from ghostpaw_core.sync.team_view import view_as_team
from ghostpaw_core.tools.envelope import Envelope
from ghostpaw_core.web.sharing.audience import Audiences
from ghostpaw_core.web.sharing.published_records import Describer, PublishedRecord
from ghostpaw_core.web.sharing.terms import Holding, RecordName, SharingTerms, ToolCall

# By record that isn't private, its project.
_Scopes = Mapping[RecordName, str | None]


class Delivery(NamedTuple):
    """What some places get, each the same."""

    # Empty for the place that a team would have, if there were one.
    places: list[str]
    records: list[PublishedRecord]
    referring: list[PublishedRecord]


class Departure(NamedTuple):
    """A record that becomes private, or leaves its project."""

    record: RecordName
    is_with_team: bool


@dataclass
class ChangePreview:
    call: ToolCall
    reply: Envelope
    # Those whom it interrupts. If there are any, the call needs `force`.
    holders: list[Holding] = field(default_factory=list)
    # The record's project afterwards.
    scope: str | None = None
    deliveries: list[Delivery] = field(default_factory=list)
    departures: list[Departure] = field(default_factory=list)

    @property
    def guard(self) -> str:
        """All that the preview says. If it says something else later, the change is refused."""
        return repr((self.holders, self.scope, self.deliveries, self.departures))


@dataclass(frozen=True)
class Previewer:
    """Of one record."""

    product: Product
    terms: SharingTerms
    db: sqlite3.Connection
    record: RecordName

    def list_deliveries(self) -> list[Delivery]:
        """What teams get of the record as it is."""
        with storage.snapshot(self.db):
            return self._list_deliveries([self.record], range(0))

    def preview_change(self, call: ToolCall) -> ChangePreview:
        """Make the call, look at what a sync would then send, and undo it."""
        with storage.rolled_back(self.db):
            before = self._load_scopes()
            started_at = clock.to_ms(clock.now())
            preview = self._make_call(call)
            if not preview.reply["ok"]:
                return preview
            dry_run_times = range(started_at, clock.to_ms(clock.now()) + 1)

            after = self._load_scopes()
            arriving = [record for record, _ in after.items() - before.items()]
            preview.scope = self._load_scope()
            if arriving:
                preview.deliveries = self._list_deliveries(arriving, dry_run_times)
            for record, scope in sorted(before.items() - after.items()):
                is_with_team = scope in list_teams_with_copy(self.db, record)
                preview.departures.append(Departure(record, is_with_team))
            return preview

    def _make_call(self, call: ToolCall) -> ChangePreview:
        tool = self.product.tool(call.tool)
        reply = tool.handler(self.db, call.input, caller=Caller.PERSON)
        if reply["ok"]:
            return ChangePreview(call, reply)
        holders = self.terms.describe_holders(self.db, self.record)
        if holders:
            reply = tool.handler(self.db, call.input | {"force": True}, caller=Caller.PERSON)
        return ChangePreview(call, reply, holders)

    def _list_deliveries(self, records: list[RecordName], dry_run_times: range) -> list[Delivery]:
        ids_by_kind = defaultdict(set)
        for kind, record_id in records:
            ids_by_kind[kind].add(record_id)

        def deliver_to(place: StoredPlace) -> Delivery:
            view = view_as_team(self.db, self.terms.transfer, place, ids_by_kind)
            describer = Describer(self.terms, view, dry_run_times)
            described = describer.describe_records()
            described.sort(key=lambda each: each.name != self.record)
            return Delivery([], described, describer.describe_referring_records())

        scope = self._load_scope()
        deliveries: list[Delivery] = []
        for place in Audiences(self.terms, self.db).team_places:
            if scope and place.scope != scope:
                continue
            delivery = deliver_to(place)
            if delivery.records:
                _add_place(deliveries, delivery, place.name)
        if deliveries:
            return deliveries

        names = self.terms.list_place_names(self.db, self.record)
        if not scope and not names:
            return []
        product = self.product.name
        delivery = deliver_to(
            StoredPlace(product, "", "", "", default_author(), 0, scope=scope, names=names)
        )
        return [delivery] if delivery.records else []

    def _load_scope(self) -> str | None:
        audience = Audiences(self.terms, self.db).find(*self.record)
        return audience.scope if audience else None

    def _load_scopes(self) -> _Scopes:
        scopes = {}
        for kind, layout in read_layouts(self.db, self.terms.transfer.tables).items():
            if PRIVATE in layout.columns:
                sql = f"SELECT id, scope FROM {layout.name} WHERE NOT {PRIVATE}"
                for record_id, scope in storage.fetch_rows(self.db, sql):
                    scopes[RecordName(kind, record_id)] = scope
        return scopes


def list_teams_with_copy(db: sqlite3.Connection, record: RecordName) -> list[str]:
    """The projects whose teams this file has sent the record to, or got it from."""
    return sorted({registry.current_name(db, name) for name in list_team_scopes(db, *record)})


def _add_place(deliveries: list[Delivery], delivery: Delivery, place_name: str) -> None:
    for other in deliveries:
        if (other.records, other.referring) == (delivery.records, delivery.referring):
            other.places.append(place_name)
            return
    delivery.places.append(place_name)
    deliveries.append(delivery)
