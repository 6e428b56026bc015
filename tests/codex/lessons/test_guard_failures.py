from contextlib import closing
from datetime import timedelta

import pytest

from ghostpaw_codex import connect, read, write
from ghostpaw_codex._web.demo_history import DemoCommand, DemoTurn, add_conversation
from ghostpaw_core import clock
from ghostpaw_core.projects.scope import use_scope


@pytest.fixture
def db():
    """Without a history, so that it takes an example's conversations."""
    with closing(connect()) as connection:
        yield connection


def run_days_ago(db, project, days, line="cd web && npm install x", error="no"):
    with use_scope(project):
        turn = DemoTurn(f"Work on {project}", "Done", [DemoCommand(line, error)])
        add_conversation(db, clock.now() - timedelta(days=days), [turn])


def guard_days_ago(db, days, scope):
    then = clock.now() - timedelta(days=days)
    return write.remember(db, "Use pnpm", before="npm install", scope=scope, now=then)


def counts(periods):
    return [period.failures for period in periods]


def test_only_the_projects_matching_failures_count_also_for_a_global_guard(db):
    guard_days_ago(db, 2.5, "global")
    for days in (5, 5.1, 3, 1):
        run_days_ago(db, "store", days)
    run_days_ago(db, "store", 1.1, error="")
    run_days_ago(db, "store", 1.2, "echo npm install")
    run_days_ago(db, "blog", 9)
    (failures,) = read.list_guard_failures(db, scope="store")
    assert counts(failures.before) == [None] * 11 + [2, 0, 1]
    assert counts(failures.since) == [0, 1, 0]
    assert (failures.failed_before, failures.failed_since) == (3, 1)
    assert read.list_guards(db, scope="store")[0].ran_before == 3


def test_what_history_does_not_know_is_not_zero(db):
    belief = guard_days_ago(db, 30, "store")
    (empty,) = read.list_guard_failures(db, scope="store")
    assert (empty.failed_before, empty.failed_since) == (None, None)

    run_days_ago(db, "store", 10)
    run_days_ago(db, "blog", 40)
    (late,) = read.list_guard_failures(db, scope="all")
    assert (late.failed_before, late.period_days) == (None, 7)
    assert counts(late.since) == [None, None, 1, 0, 0]
    assert read.list_guard_failures(db, scope="blog") == []

    write.turn_history_off(db, scope="all")
    (off,) = read.list_guard_failures(db, belief_id=belief.id)
    assert set(counts(off.before + off.since)) == {None}
    write.forget_belief(db, belief.id)
    assert read.list_guard_failures(db, belief_id=belief.id) == []
