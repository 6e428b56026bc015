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
from ghostpaw_core.storage import erasure, uids
from ghostpaw_core.sync import settings


class SyncState(NamedTuple):
    place: str
    synced_at: datetime | None
    has_unsent_changes: bool
    problem: str | None
    question: str | None


@dataclass(frozen=True)
class Surroundings:
    product: Product
    db: sqlite3.Connection

    @cached_property
    def projects(self) -> dict[str, str]:
        """The label of each project by its stored name, with "global" first."""
        if not self.product.has_projects:
            return {}
        names = storage.fetch_column(self.db, "SELECT scope FROM ghostpaw_projects")
        names.append(self.project)
        labels = {name: scope.display_name(self.db, name) for name in names if name}
        labels.pop(scope.GLOBAL, None)
        sorted_labels = dict(sorted(labels.items(), key=lambda item: item[1]))
        return {scope.GLOBAL: scope.GLOBAL} | sorted_labels

    @property
    def project(self) -> str | None:
        """The project that the pages show. None for all."""
        if not self.product.has_projects:
            return None
        return scope.current_scope(self.db)

    def label(self, stored: str | None) -> str:
        name = stored or scope.GLOBAL
        return self.projects.get(name, name)

    def author(self, kind: str, record_id: int) -> str | None:
        return uids.authors_of(self.db, kind, [record_id]).get(record_id)

    def key(self, kind: str, record_id: int) -> str | None:
        """Only worth showing where there are other copies."""
        if not self.sync:
            return None
        return uids.key_of(self.db, kind, record_id)

    def lost_texts(self, kind: str, record_id: int) -> list[tuple[str, str]]:
        return uids.lost_texts(self.db, kind, record_id)

    @property
    def erasure_count(self) -> int:
        return erasure.count_erasures(self.db)

    @cached_property
    def model_notice(self) -> str | None:
        """The warning that the embedding model is missing, and so matches are poorer."""
        if not self.product.embeds:
            return None
        from ghostpaw_core.embeddings import fallback_notice

        return fallback_notice()

    @cached_property
    def sync(self) -> list[SyncState]:
        if not self.product.sync:
            return []
        return [
            SyncState(
                place=place.name,
                synced_at=clock.from_ms(place.synced_at),
                has_unsent_changes=place.serial != triggers.change_serial(self.db),
                problem=place.problem,
                question=settings.pending_question(self.db, place),
            )
            for place in settings.load_places(self.db, self.product.name)
        ]
