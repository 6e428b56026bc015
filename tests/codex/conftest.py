from contextlib import closing

import pytest

from ghostpaw_codex import connect, init_codex_tables, tools, write
from tests.support import copy_empty_tables


@pytest.fixture
def db(plain_connection):
    copy_empty_tables(init_codex_tables, plain_connection)
    return plain_connection


@pytest.fixture
def other():
    with closing(connect(":memory:")) as connection:
        yield connection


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


@pytest.fixture
def project(monkeypatch, tmp_path):
    """The folder of the current project."""
    (folder := tmp_path / "shop").mkdir()
    monkeypatch.setenv("GHOSTPAW_SCOPE", str(folder))
    return folder
