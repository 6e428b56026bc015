"""What lets one test drive any of the three products."""

import os
from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from typing import NamedTuple

from ghostpaw_core import storage
from tests.support import exported

# The gate runs the short version of each test. A larger scale repeats it with other seeds.
SCALE = int(os.environ.get("GHOSTPAW_TEST_SCALE", "1"))


class Subject(NamedTuple):
    """A product, the input with which `tool` stores a text, and the query that lists those."""

    name: str
    tool: str
    storing: Callable[[str], dict]
    texts: str

    @property
    def product(self):
        return import_module(f"ghostpaw_{self.name}._product").PRODUCT

    def connect(self, path=None):
        return self.product.connect(path)

    def prepare(self, db):
        """Observations need a soul. Of several processes that try, one creates it."""
        if self.name == "souls":
            soul = {"action": "create", "name": "Keeper", "essence": "I keep things."}
            self.product.tool("manage_soul").handler(db, soul)

    def store(self, db, text):
        return self.product.tool(self.tool).handler(db, self.storing(text))

    def create(self, texts=(), path=None):
        with closing(self.connect(path)) as db:
            self.prepare(db)
            for text in texts:
                assert self.store(db, text)["outcome"] == "success"

    def stored(self, path=None):
        """The texts in the file, which must be sound."""
        with closing(self.connect(path)) as db:
            diagnosis = self.product.transfer.doctor(db)
            assert diagnosis.healthy, diagnosis
            return storage.fetch_column(db, self.texts)

    def contents(self, db):
        """Every record, without the export's header."""
        return exported(self.product.transfer.export, db).splitlines()[1:]


SUBJECTS = {
    "codex": Subject(
        "codex",
        "remember_belief",
        lambda text: {"claim": text, "source": "explicit", "category": "fact"},
        "SELECT claim FROM codex_beliefs ORDER BY id",
    ),
    "questlog": Subject(
        "questlog",
        "shape_work",
        lambda text: {"action": "create_quest", "quest": {"title": text}},
        "SELECT title FROM questlog_quests ORDER BY id",
    ),
    "souls": Subject(
        "souls",
        "observe_soul",
        lambda text: {"action": "drop", "content": text, "source": "test", "soulIds": ["Keeper"]},
        "SELECT content FROM souls_shards ORDER BY id",
    ),
}
