"""A small product with private records, hiding and text limits, to test a team's boundary."""

import io
from contextlib import closing

from ghostpaw_core import storage
from ghostpaw_core.merge.moves import keep_present_wording
from ghostpaw_core.merge.triggers import tracking_triggers
from ghostpaw_core.projects import registry
from ghostpaw_core.storage.connection import open_database
from ghostpaw_core.sync.service import Sync
from ghostpaw_core.sync.settings import create_sync_tables
from ghostpaw_core.transfer import TableSpec, Transfer

MAX_TITLE = 100
INDEX = storage.FullText("board_cards", ("title",))
TABLES = [
    TableSpec(
        "card",
        "board_cards",
        ("title",),
        field_groups=(("state", "outcome"),),
        keep_lost_text=("title",),
        hidden_column="hidden_at",
        max_lengths={"title": MAX_TITLE},
    ),
    TableSpec("remark", "board_remarks", ("text",), owner="card_id"),
    TableSpec("label", "board_labels"),
]
MIGRATION = f"""
CREATE TABLE board_cards (
    id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL, state TEXT, outcome TEXT,
    scope TEXT, private INTEGER NOT NULL DEFAULT 0, hidden_at INTEGER,
    after_id INTEGER REFERENCES board_cards (id) ON DELETE SET NULL,
    created_at INTEGER NOT NULL DEFAULT 0, terms TEXT NOT NULL DEFAULT '');
CREATE TABLE board_remarks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, card_id INTEGER NOT NULL REFERENCES board_cards (id),
    text TEXT NOT NULL, created_at INTEGER NOT NULL DEFAULT 0);
CREATE TABLE board_labels (
    card_id INTEGER REFERENCES board_cards (id), name TEXT, PRIMARY KEY (card_id, name));
CREATE TRIGGER board_card_erased BEFORE DELETE ON board_cards BEGIN
    DELETE FROM board_remarks WHERE card_id = old.id;
    DELETE FROM board_labels WHERE card_id = old.id;
END;
{INDEX.ddl}"""
SCHEMA = storage.Schema(
    "board",
    [MIGRATION],
    indexes=[INDEX],
    post_migration_steps=[
        registry.scope_triggers("board_cards"),
        tracking_triggers(TABLES),
        create_sync_tables,
    ],
)
TRANSFER = Transfer(schema=SCHEMA, tables=TABLES)
SYNC = Sync(TRANSFER)


class Board:
    """One machine's file. A place is named after its project, or `mine` if it holds everything."""

    def __init__(self, folder, name, places):
        self.db = open_database(SCHEMA, folder / f"{name}.db")
        self.places = places
        for place in places:
            holds = {"all": True} if place == "mine" else {"scope": place}
            SYNC.add_place(self.db, place, str(folder / "places" / place), author=name, **holds)

    def add(self, title, scope="shop", **values):
        return self._insert("board_cards", title=title, scope=scope, **values)

    def remark(self, card_id, text):
        self._insert("board_remarks", card_id=card_id, text=text)

    def label(self, card_id, name):
        self._insert("board_labels", card_id=card_id, name=name)

    def edit(self, card_id, **values):
        with storage.atomic(self.db):
            storage.update(self.db, "board_cards", card_id, **values)
            if "scope" in values or "private" in values:
                keep_present_wording(self.db, TABLES, "card", [card_id])

    def erase(self, card_id):
        with storage.atomic(self.db):
            storage.execute(self.db, "DELETE FROM board_cards WHERE id = ?", (card_id,))

    def column(self, name, table="board_cards"):
        return storage.fetch_column(self.db, f"SELECT {name} FROM {table}")

    def visible(self):
        """The project of each card that isn't hidden, by title."""
        sql = "SELECT title, scope FROM board_cards WHERE hidden_at IS NULL"
        return dict(map(tuple, storage.fetch_rows(self.db, sql)))

    def sync(self, place=None):
        [report] = SYNC.sync(self.db, place or self.places[0])
        assert (report.problem, report.skipped) == (None, {})
        return report

    def export(self):
        with closing(io.StringIO()) as out:
            TRANSFER.export(self.db, out)
            return out.getvalue()

    def import_text(self, text):
        return TRANSFER.import_file(self.db, io.BytesIO(text.encode()))

    def _insert(self, table, **values):
        with storage.atomic(self.db):
            return storage.insert(self.db, table, **values)


def settle_boards(*boards):
    """Sync every place of each until nothing moves. Returns the clashes that were reported."""
    clashes = []
    for _ in range(6):
        reports = [board.sync(place) for board in boards for place in board.places]
        clashes.extend(clash for report in reports for clash in report.clashes)
        if not any(r.added or r.changed or r.erased or r.sent for r in reports):
            return clashes
    raise AssertionError(f"The copies don't come to rest: {reports}")
