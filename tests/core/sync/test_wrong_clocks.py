"""What reaches a team doesn't depend on any clock."""

from contextlib import contextmanager

import pytest

from ghostpaw_core.storage import atomic, execute
from tests.core.sync import test_edits_around_moves
from tests.core.sync.board import settle_boards

board = test_edits_around_moves.board
published = test_edits_around_moves.published


@contextmanager
def clock_ahead(copy):
    """The stamps of the block's edits are a day later than the time."""
    stamps = "SELECT kind, a, b, field, stamp FROM ghostpaw_edits"
    execute(copy.db, f"CREATE TEMP TABLE earlier AS {stamps}")
    yield
    sql = """UPDATE ghostpaw_edits SET stamp = stamp + 86400000000
        WHERE (kind, a, b, field, stamp) NOT IN earlier"""
    execute(copy.db, sql)
    execute(copy.db, "DROP TABLE earlier")


def unlabel(copy, name):
    with atomic(copy.db):
        execute(copy.db, "DELETE FROM board_labels WHERE name = ?", (name,))


@pytest.mark.parametrize("start", [{"scope": "shop"}, {"scope": "blog", "private": 1}])
def test_a_tag_that_came_and_went_elsewhere_reaches_no_new_team(board, published, start):
    laptop, desktop = board("laptop", "mine", "shop"), board("desktop", "mine", "blog")
    laptop.add("Ship", **start)
    with clock_ahead(laptop):
        laptop.label(1, "globex")
    settle_boards(laptop, desktop)
    unlabel(laptop, "globex")
    settle_boards(laptop, desktop)
    desktop.edit(1, scope="blog", private=0)
    settle_boards(laptop, desktop)
    assert "Ship" in published("blog") and "globex" not in published("blog")


def test_a_team_hears_of_a_removal_by_a_machine_that_never_sent_the_tag(board):
    laptop, desktop = board("laptop", "mine", "blog"), board("desktop", "mine", "blog")
    bob = board("bob", "blog")
    laptop.add("Ship")
    with clock_ahead(laptop):
        laptop.edit(1, scope="blog")
    laptop.label(1, "old")
    settle_boards(laptop, bob)
    desktop.sync("mine")
    unlabel(desktop, "old")
    desktop.sync("blog"), bob.sync()
    assert bob.column("name", "board_labels") == []

    desktop.erase(1)
    settle_boards(laptop, desktop, bob)
    for copy in (laptop, desktop, bob):
        assert copy.column("uid", "ghostpaw_team_links") == []


def test_sharing_counts_as_a_move_after_one_that_is_dated_later(board, published):
    laptop, desktop = board("laptop", "mine", "blog"), board("desktop", "mine", "blog")
    laptop.add("Ship", private=1)
    with clock_ahead(laptop):
        laptop.edit(1, scope="blog")
    settle_boards(laptop, desktop)
    laptop.edit(1, private=0)
    desktop.label(1, "RUDE"), desktop.remark(1, "RUDE")
    settle_boards(laptop, desktop)
    assert "Ship" in published("blog") and "RUDE" not in published("blog")
