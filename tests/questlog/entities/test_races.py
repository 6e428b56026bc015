"""Eight processes on one file."""

from contextlib import closing

import pytest

from ghostpaw_questlog import ConflictError, ConstraintError, connect, doctor, read, write
from tests.questlog.support import NOW, berlin
from tests.support import at_once

WORKERS = range(8)
QUESTS = range(1, 25)


@pytest.fixture(autouse=True)
def _quests():
    with closing(connect()) as db:
        write.create_questline(db, "Aim", quests=[{"title": "Step"} for _ in QUESTS])


def race(work):
    """What every worker gave, in one list."""

    def run(worker):
        with closing(connect()) as db:
            return list(work(db, worker))

    return sorted(one for given in at_once(run, WORKERS) for one in given)


def test_one_of_all_who_start_a_quest_gets_it():
    def start_all(db, worker):
        for key in QUESTS:
            try:
                yield write.start_quest(db, key, assignee=f"agent {worker}").id
            except ConflictError as error:
                assert read.get_quest_detail(db, key).assignee in error.message

    assert race(start_all) == list(QUESTS)


def test_each_quest_is_claimed_once():
    def claim(db, worker):
        while quest := write.claim_next_quest(db):
            yield quest.id

    assert race(claim) == list(QUESTS)


def test_writers_cannot_close_a_cycle_between_them():
    def link(db, worker):
        for ring in (0, 8, 16):
            try:
                write.add_unlock(db, ring + 1 + worker, ring + 1 + (worker + 1) % 8)
            except ConstraintError:
                yield ring

    assert race(link) == [0, 8, 16]
    with closing(connect()) as db:
        assert doctor(db).healthy


def test_each_occurrence_gets_one_quest():
    with closing(connect()) as db:
        daily = {"rrule": "FREQ=DAILY", "anchor_at": berlin("2026-10-17T08:00")}
        write.create_repeatable_quest(db, "Duty", catch_up="all", **daily)
    times = race(lambda db, _: (q.due_at for q in write.spawn_due_repeatable_quests(db, NOW)))
    assert len(times) == len(set(times)) == 150
