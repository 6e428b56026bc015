"""What teammates changed. The journal has the records' keys, and the texts are read as they are."""

import sqlite3
from collections.abc import Sequence
from datetime import date
from operator import attrgetter

from ghostpaw_core.hooks.usage import TeamChange
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.product.findings import Group, Item, WeekRequest, select_visible
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import fetch_row, uids

_VERBS = {"left": "taken out of the project", "moved": "moved to another project"}


def group_team_changes(
    product: Product, db: sqlite3.Connection, changes: Sequence[TeamChange], request: WeekRequest
) -> list[Group]:
    """A group for each kind of record, with each record once and the latest first."""
    recent = [change for change in changes if change.day >= request.since.isoformat()]
    recent = select_visible(db, recent, attrgetter("project"))
    by_kind: dict[str, dict[str, list[TeamChange]]] = {}
    for change in sorted(recent, key=attrgetter("day"), reverse=True):
        by_kind.setdefault(change.kind, {}).setdefault(change.key, []).append(change)
    groups = []
    for kind, by_key in sorted(by_kind.items()):
        shown = list(by_key.values())[: request.limit]
        items = [_build_item(product, db, changes_of_record) for changes_of_record in shown]
        title = f"{kind.replace('_', ' ').capitalize()}s"
        groups.append(Group(kind=kind, title=title, total=len(by_key), items=items))
    return groups


def _build_item(product: Product, db: sqlite3.Connection, changes: Sequence[TeamChange]) -> Item:
    latest = changes[0]
    record_id, text = _find_record(product, db, latest.key) or (None, latest.key)
    notes = [f"{_VERBS.get(each.change, each.change)} by {each.author}" for each in changes]
    return Item(
        id=record_id,
        text=text,
        notes=list(dict.fromkeys(notes)),
        day=date.fromisoformat(latest.day),
        project=latest.project or None,
    )


def _find_record(product: Product, db: sqlite3.Connection, key: str) -> tuple[int, str] | None:
    """Its id and the first text by which it is searched. None if it is erased, or elsewhere now."""
    from ghostpaw_core.merge.tables import read_layouts

    record = uids.find_by_key(db, key)
    if record is None or product.transfer is None:
        return None
    kind, record_id = record
    layout = read_layouts(db, product.transfer.tables)[kind]
    sql = f"SELECT * FROM {layout.name} WHERE id = :id"
    if "scope" in layout.columns:
        sql += f" AND {scopes.visible_sql()}"
    row = fetch_row(db, sql, {"id": record_id, "scope": scopes.resolve_for_reading(db, None)})
    for index in product.schema.indexes:
        if row and index.table == layout.name:
            return record_id, row[index.columns[0]]
    return None
