import sqlite3
from contextlib import closing

import pytest

from ghostpaw_codex import init_codex_tables, tools, write
from ghostpaw_core import embeddings


@pytest.fixture
def db():
    """A caller's plain connection: foreign keys off, and a row factory of its own."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = lambda cursor, row: {"row": row}
        init_codex_tables(connection)
        yield connection


@pytest.fixture
def model(monkeypatch):
    monkeypatch.delenv("GHOSTPAW_MODEL")
    embeddings.prepare(background=False)
    if not embeddings.get_embedder().semantic:
        pytest.skip(embeddings.fallback_notice())


@pytest.fixture(params=["builtin", "model"])
def either_embedder(request):
    if request.param == "model":
        request.getfixturevalue("model")


@pytest.fixture
def use(db):
    """Call a tool on `db`, and require the given outcome."""

    def use(tool, expect="success", /, **given):
        envelope = tools.get_codex_tool_by_name(tool).handler(db, given)
        assert envelope["outcome"] == expect, envelope
        return envelope

    return use


@pytest.fixture
def hold(db):
    """Remember claims on `db`, and give their ids."""
    return lambda *claims, **given: [write.remember(db, claim, **given).id for claim in claims]
