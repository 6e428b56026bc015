"""Storing beliefs, and the numbers that say how far each is trusted."""

import math
import sqlite3
from contextlib import closing
from dataclasses import FrozenInstanceError
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostpaw_codex import CodexError, InvalidInputError, connect, init_codex_tables, read, write
from tests.support import at_once

START = datetime(2030, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("given", "certainty"),
    [
        ({"source": "explicit"}, 0.9),
        ({"source": "observed"}, 0.8),
        ({"source": "distilled"}, 0.6),
        ({"source": "inferred"}, 0.5),
        ({"certainty": 0.75}, 0.75),
        ({"certainty": 0}, 0.1),
        ({"certainty": 1}, 0.99),
    ],
)
def test_certainty_starts_from_the_source_and_stays_within_bounds(db, given, certainty):
    belief = write.remember(db, claim="Deploys go out on Tuesdays", **given)
    assert (belief.certainty, belief.evidence, belief.status) == (certainty, 1, "active")
    with pytest.raises(FrozenInstanceError):
        belief.certainty = 1


def test_confirming_adds_evidence_and_freshness(db):
    key = write.remember(db, "Logs are JSON", source="inferred", provenance="a", now=START).id
    later = START + timedelta(days=200)
    belief = write.confirm_belief(db, key, source="observed", provenance="b", now=later)
    assert belief.certainty == pytest.approx(0.65)
    assert (belief.evidence, belief.verified_at, belief.freshness) == (2, later, 1)
    assert (belief.source, belief.provenance, belief.created_at) == ("observed", "a; b", START)
    for _ in range(15):
        belief = write.confirm_belief(db, key, source="inferred", now=later)
    assert (belief.certainty, belief.source) == (0.99, "observed")


@given(st.floats(0.1, 0.99), st.integers(0, 6), st.integers(0, 900))
def test_a_belief_and_the_counts_in_sql_follow_the_same_formulas(certainty, confirmations, days):
    with closing(connect(":memory:")) as db:
        key = write.remember(db, "Logs are JSON", certainty=certainty, now=START).id
        for _ in range(confirmations):
            write.confirm_belief(db, key, now=START)
            certainty = min(0.99, 0.3 + 0.7 * certainty)
        now, evidence = START + timedelta(days=days), confirmations + 1
        freshness = math.exp(-days / (90 * math.sqrt(evidence)))
        weight = certainty * max(freshness, 1 - math.exp(-evidence / 5))
        strength = "strong" if weight >= 0.7 else "fading" if weight >= 0.4 else "faint"
        belief, status = read.get_belief_detail(db, key, now=now), read.get_status(db, now=now)
    assert (belief.freshness, belief.recall_weight) == pytest.approx((freshness, weight))
    assert (belief.strength, status.by_strength[strength]) == (strength, 1)
    assert status.integrity == (strength == "strong")


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        ({"claim": " \n"}, "claim"),
        ({"claim": "a\0b"}, "claim"),
        ({"claim": "\ud800"}, "claim"),
        ({"claim": "x" * 4001}, "claim"),
        ({"certainty": math.nan}, "certainty"),
        ({"source": "explict"}, "explicit"),
        ({"categry": "fact"}, "category"),
        ({"scope": "all"}, "scope"),
    ],
)
def test_one_bad_entry_refuses_the_whole_batch(db, bad, field):
    with pytest.raises(CodexError, match=field):
        write.remember_many(db, [{"claim": "Fine"}, {"claim": "Also fine"} | bad])
    assert read.list_beliefs(db) == read.list_log(db) == []


def test_a_batch_has_a_limit_and_times_need_a_zone(db):
    with pytest.raises(InvalidInputError, match="1,000"):
        write.remember_many(db, [{"claim": "x"}] * 1001)
    with pytest.raises(InvalidInputError):
        write.remember(db, "x", now=datetime.fromisoformat("2030-01-01"))


def test_the_library_drops_nothing_and_never_reuses_an_id(db, hold):
    assert hold("Logs are JSON", "Logs are JSON") == [1, 2]
    write.delete_belief(db, 2)
    assert hold("Logs are JSON") == [3]


def test_writes_join_the_callers_transaction(tmp_path):
    with closing(sqlite3.connect(tmp_path / "own.db")) as db:
        init_codex_tables(db)
        db.execute("BEGIN")
        write.remember(db, "Deploys go out on Tuesdays")
        assert db.in_transaction
        assert read.recall(db, "deploy")
        db.rollback()
        write.remember(db, "The user likes tea")
        assert read.recall(db, "deploy") == []
        assert not db.in_transaction


def test_of_rival_corrections_one_wins_and_no_confirmation_is_lost():
    with closing(connect()) as db:
        write.remember_many(db, [{"claim": "The limit is 100"}, {"claim": "Logs are JSON"}])

    def race(number):
        with closing(connect()) as own:
            write.confirm_belief(own, 2)
            try:
                return write.correct_belief(own, 1, f"The limit is {number}").id
            except CodexError as error:
                return error.code

    assert sorted(at_once(race, range(4)), key=str) == [3, *["invalid_state"] * 3]
    with closing(connect()) as db:
        assert read.get_belief_detail(db, 2).evidence == 5
