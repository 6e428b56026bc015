"""Flags, status, trends and the brief."""

import math
from datetime import UTC, datetime, timedelta

import pytest

from ghostpaw_codex import InvalidInputError, read, write

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def ago(days):
    return NOW - timedelta(days=days)


def flags(db, now=NOW):
    return {belief.id: belief.flags for belief in read.list_flags(db, now=now)}


def test_the_queue_holds_what_deserves_a_look_most_urgent_first(db, hold):
    hold("Fresh", now=NOW)
    hold("Fading", now=ago(45))
    hold("Stale guess", source="inferred", now=ago(200))
    hold("Alone", source="inferred", category="capability", now=ago(10))
    hold("New guess", source="inferred", now=ago(2))
    hold("Old summary", source="distilled", now=ago(45))
    hold("Summary", source="distilled", now=ago(21))
    assert list(flags(db).items()) == [
        (3, ("stale", "single_evidence", "low_trust")),
        (6, ("fading", "single_evidence", "low_trust")),
        (4, ("single_evidence", "low_trust", "gap")),
    ]
    expected = [(1 - math.exp(-days / 90)) * 1.5 for days in (200, 45, 10)]
    assert [each.priority for each in read.list_flags(db, now=NOW)] == pytest.approx(expected)
    assert read.get_belief_detail(db, 2, now=NOW).flags == ("fading", "single_evidence")
    for key in flags(db):
        write.confirm_belief(db, key, now=NOW)
        assert read.get_belief_detail(db, key, now=NOW).flags == ()
    assert (flags(db), list(flags(db, ago(-10)))) == ({}, [5])


def test_a_lineage_longer_than_two_is_unstable_until_it_is_confirmed(db, hold):
    write.correct_belief(db, *hold("The limit is 1", now=ago(30)), "The limit is 2", now=ago(20))
    assert flags(db) == {}
    write.correct_belief(db, 2, "The limit is 3", now=ago(10))
    assert (flags(db, ago(9)), "unstable" in flags(db)[3]) == ({}, True)
    write.confirm_belief(db, 3, now=NOW)
    assert flags(db, ago(-30)) == {}


def test_a_deferred_belief_leaves_review_for_a_time_and_stays_in_recall(db, hold):
    hold("Caching will help", now=ago(100))
    write.defer_belief(db, 1, ago(-10), now=NOW)
    assert (flags(db), list(flags(db, ago(-10)))) == ({}, [1])
    assert read.recall(db, "caching", now=NOW)
    with pytest.raises(InvalidInputError, match="after the present"):
        write.defer_belief(db, 1, ago(1), now=NOW)
    write.defer_belief(db, 1, None, now=NOW)
    assert list(flags(db)) == [1]


def test_status_counts_the_active_beliefs(db, hold, use):
    hold("Strong", "Corrected", "Forgotten", now=NOW)
    hold("Guess", source="inferred", category="preference", now=NOW)
    hold("Neglected", now=ago(300))
    write.correct_belief(db, 2, "Successor", now=NOW)
    write.forget_belief(db, 3, now=NOW)
    write.confirm_belief(db, 1, now=NOW)
    assert use("review_codex", view="status", now=NOW.isoformat())["data"] == {
        "active": 4,
        "superseded": 1,
        "forgotten": 1,
        "integrity": 0.5,
        "byStrength": {"strong": 2, "fading": 1, "faint": 1},
        "bySource": {"explicit": 3, "observed": 0, "distilled": 0, "inferred": 1},
        "byCategory": {"preference": 1, "fact": 3, "procedure": 0, "capability": 0, "custom": 0},
        "byEvidence": {"1": 3, "2": 1, "3+": 0},
    }


def test_trends_show_growth_churn_and_calibration(db, hold):
    hold("Old rule", "Older rule", category="procedure", now=ago(40))
    hold("New rule", category="procedure", source="inferred", now=ago(1))
    hold("The limit is 1", now=ago(3))
    write.correct_belief(db, 4, "The limit is 2", source="inferred", now=ago(2))
    write.correct_belief(db, 5, "The limit is 3", source="observed", now=ago(1))
    trends = read.get_trends(db, now=NOW)
    assert [(each.category, each.recent) for each in trends.growing_categories] == [("fact", 1)]
    assert [(each.id, each.revisions) for each in trends.repeated_revisions] == [(6, 2)]
    assert vars(trends.calibration) == {
        "high_certainty": 4,
        "corrected": 1,
        "correction_rate": 0.25,
    }
