"""What every page shows around its records: the projects, who made a record, and sync."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_core.merge import triggers
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.projects import scope
from ghostpaw_core.storage import uids
from ghostpaw_core.sync import settings


class SyncState(NamedTuple):
    place: str
    synced_at: datetime | None
    has_unsent_changes: bool
    problem: str | None


@dataclass(frozen=True)
class Surroundings:
    product: Product
    db: sqlite3.Connection

    @cached_property
    def projects(self) -> dict[str, str]:
        """The label of each project by its stored name, with "global" first."""
        if not self.product.scoped:
            return {}
        known = storage.column(self.db, "SELECT scope FROM ghostpaw_projects")
        labels = {each: scope.label(self.db, each) for each in filter(None, [*known, self.project])}
        labels.pop(scope.GLOBAL, None)
        return {scope.GLOBAL: scope.GLOBAL} | dict(sorted(labels.items(), key=lambda it: it[1]))

    @property
    def project(self) -> str | None:
        """The one that the pages are turned to. None for all."""
        return scope.current(self.db) if self.product.scoped else None

    def label(self, stored: str | None) -> str:
        return self.projects.get(stored or scope.GLOBAL, stored or scope.GLOBAL)

    def author(self, kind: str, record_id: int) -> str | None:
        return uids.authors_of(self.db, kind, [record_id]).get(record_id)

    def key(self, kind: str, record_id: int) -> str | None:
        """Only worth showing where there are other copies."""
        return uids.key_of(self.db, kind, record_id) if self.sync else None

    def lost_texts(self, kind: str, record_id: int) -> list[tuple[str, str]]:
        return uids.lost_texts(self.db, kind, record_id)

    @cached_property
    def model_notice(self) -> str | None:
        """Without it, a page would show poorer matches as if they were all there is."""
        if not self.product.embeds:
            return None
        from ghostpaw_core.embeddings import fallback_notice

        return fallback_notice()

    @cached_property
    def sync(self) -> list[SyncState]:
        return [
            SyncState(
                each.name,
                clock.from_ms(each.synced_at),
                each.serial != triggers.change_serial(self.db),
                each.problem,
            )
            for each in (
                settings.places_of(self.db, self.product.name) if self.product.sync else ()
            )
        ]
