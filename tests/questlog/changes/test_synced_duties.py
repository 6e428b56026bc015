"""A duty that one copy finishes while another changes its time."""

import pytest

from ghostpaw_questlog import read, write
from tests.questlog.changes.support import sync_all
from tests.questlog.support import NOW, berlin


def finish(db):
    write.finish_quest(db, write.spawn_occurrence(db, 1, now=NOW).id, "Done", now=NOW)


@pytest.fixture
def copies(copy):
    laptop, desktop = copy("laptop", "own"), copy("desktop", "own")
    write.create_repeatable_quest(laptop, "Bins", rrule="FREQ=WEEKLY", now=NOW)
    sync_all(laptop, desktop)
    return laptop, desktop


def assert_finished(*copies):
    sync_all(*copies)
    for db in copies:
        duty = read.get_repeatable_quest_detail(db, 1, now=berlin("2027-03-15T21:00"))
        assert (duty.due, duty.skipped) == ((), ())


def test_it_stays_finished_on_both(copies):
    laptop, desktop = copies
    finish(laptop)
    write.update_repeatable_quest(desktop, 1, anchor_at=berlin("2027-03-15T20:00"), now=NOW)
    assert_finished(*copies)


def test_both_finish_it_and_give_it_the_same_zone(copies):
    laptop, desktop = copies
    finish(laptop)
    for db in copies:
        write.update_repeatable_quest(db, 1, timezone="America/New_York", now=NOW)
    finish(desktop)
    assert_finished(*copies)
    assert [len(read.list_resolved_quests(db)) for db in copies] == [2, 2]
