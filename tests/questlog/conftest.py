import pytest

from ghostpaw_questlog import init_questlog_tables, tools
from tests.questlog.support import NOW
from tests.support import copy_empty_tables


@pytest.fixture
def db(plain_connection):
    copy_empty_tables(init_questlog_tables, plain_connection)
    return plain_connection


@pytest.fixture
def use(db):
    """Call a tool on `db`, by default at NOW, and require the given outcome."""

    def use(tool, expect="success", /, **given):
        handler = tools.get_questlog_tool_by_name(tool).handler
        envelope = handler(db, {"now": NOW.isoformat(), **given})
        assert envelope["outcome"] == expect, envelope
        return envelope

    return use


@pytest.fixture
def add(use):
    """Create a quest through the tool, and give its id."""

    def add(title="A quest", **quest):
        made = use("shape_work", action="create_quest", quest={"title": title, **quest})
        return made["data"]["id"]

    return add


@pytest.fixture
def view(use):
    """The rows of a view."""
    return lambda name, **given: use("review_questlog", view=name, **given)["data"]["items"]
