"""Correcting, merging, forgetting and restoring, and the history that they leave."""

from datetime import UTC, datetime, timedelta

import pytest

from ghostpaw_codex import (
    ClarificationError,
    ConstraintError,
    InvalidInputError,
    InvalidStateError,
    NotFoundError,
    read,
    write,
)

START = datetime(2030, 1, 1, tzinfo=UTC)


def found(db, query, **options):
    return [belief.id for belief in read.recall(db, query, **options)]


def test_a_correction_is_a_successor_with_its_own_provenance(db):
    old = write.remember(db, "The limit is 100", category="procedure", provenance="old docs")
    write.confirm_belief(db, old.id)
    new = write.correct_belief(db, old.id, "The limit is 500", source="observed", provenance="test")
    assert (new.category, new.certainty, new.evidence) == ("procedure", 0.8, 1)
    assert new.provenance == "test"
    assert write.correct_belief(db, new.id, "The limit is 900").provenance is None
    for key in (1, 2, 3):
        lineage = read.get_belief_lineage(db, key)
        assert [(each.id, each.superseded_by) for each in lineage] == [(1, 2), (2, 3), (3, None)]
    assert lineage[0].diff == (("same", "The limit is"), ("removed", "100"), ("added", "500"))
    assert found(db, "limit") == [3]


@pytest.mark.parametrize(
    "change",
    [
        lambda db: write.confirm_belief(db, 1),
        lambda db: write.correct_belief(db, 1, "The limit is 7"),
        lambda db: write.merge_beliefs(db, [1, 3], "Both"),
        lambda db: write.forget_belief(db, 3, successor_id=1),
        lambda db: write.defer_belief(db, 1, None),
        lambda db: write.restore_belief(db, 1),
    ],
)
def test_a_superseded_belief_is_refused_with_its_successor(db, hold, change):
    write.correct_belief(db, *hold("The limit is 100"), "The limit is 500")
    hold("Logs are JSON")
    before = read.list_log(db)
    with pytest.raises(InvalidStateError) as refusal:
        change(db)
    assert refusal.value.details == {"successorId": 2}
    assert read.list_log(db) == before


@pytest.mark.parametrize(("into", "key"), [({"claim": "Be brief"}, 3), ({"successor_id": 1}, 1)])
def test_a_merge_keeps_evidence_and_provenance(db, into, key):
    write.remember(db, "Keep answers short", source="inferred", provenance="chat 1")
    write.remember(db, "Answer briefly", source="explicit", provenance="chat 2")
    write.confirm_belief(db, 2)
    merged = write.merge_beliefs(db, [1, 2], **into)
    assert (merged.id, merged.evidence, merged.provenance) == (key, 3, "chat 1; chat 2")
    assert (merged.source, merged.certainty) == ("explicit", pytest.approx(0.93))
    assert [belief.id for belief in read.list_beliefs(db)] == [key]
    assert {each.id for each in read.get_belief_lineage(db, 2)} == {1, 2, key}


@pytest.mark.parametrize(
    ("ids", "into", "error"),
    [
        ([1, 1], {"claim": "x"}, InvalidInputError),
        ([1, 2], {"claim": "x", "successor_id": 1}, InvalidInputError),
        ([1, 2], {}, ClarificationError),
        ([1, 9], {"claim": "x"}, NotFoundError),
    ],
)
def test_a_doubtful_merge_changes_nothing(db, hold, ids, into, error):
    hold("One", "Two")
    with pytest.raises(error):
        write.merge_beliefs(db, ids, **into)
    assert read.get_status(db).active == 2


@pytest.mark.parametrize(("successor", "results"), [(None, []), (2, [2])])
def test_forgetting_can_be_undone(db, hold, successor, results):
    hold("Builds run on Jenkins", "We use GitHub Actions")
    write.forget_belief(db, 1, successor_id=successor)
    assert found(db, "Jenkins") == results
    assert found(db, "Jenkins", include_history=True)[0] == 1
    assert write.restore_belief(db, 1).is_active
    assert found(db, "Jenkins") == [1]
    assert len(read.get_belief_lineage(db, 2)) == 1


def test_no_belief_can_succeed_itself(db, hold):
    hold("One", "Two")
    with pytest.raises(ConstraintError):
        write.forget_belief(db, 1, successor_id=1)
    write.forget_belief(db, 1, successor_id=2)
    with pytest.raises(InvalidStateError):
        write.forget_belief(db, 2, successor_id=1)


def test_the_log_lists_what_happened_in_order_even_within_one_instant(db, hold):
    hold("One", "Two", now=START)
    write.confirm_belief(db, 1, now=START)
    write.defer_belief(db, 1, START + timedelta(days=1), now=START)
    write.forget_belief(db, 2, now=START)
    write.restore_belief(db, 2, now=START)
    write.correct_belief(db, 2, "Three", now=START)
    events = [f"{each.type} {each.belief_id}" for each in reversed(read.list_log(db))]
    assert ", ".join(events) == (
        "created 1, created 2, confirmed 1, deferred 1, forgotten 2, restored 2, created 3, "
        "corrected 2"
    )
    assert [each.type for each in read.list_log(db, belief_id=3)] == ["corrected", "created"]
    with pytest.raises(NotFoundError):
        read.list_log(db, belief_id=9)


def test_a_search_of_the_past_shows_what_was_believed_then(db, hold):
    def day(number):
        return START + timedelta(days=number)

    hold("The limit is 100", source="inferred", now=day(1))
    write.confirm_belief(db, 1, source="explicit", now=day(3))
    write.correct_belief(db, 1, "The limit is 500", now=day(5))
    write.forget_belief(db, 2, now=day(7))
    write.restore_belief(db, 2, now=day(9))
    past = [read.recall(db, "limit", as_of=day(number)) for number in range(0, 11, 2)]
    assert [[(each.id, round(each.certainty, 2)) for each in then] for then in past] == [
        [],
        [(1, 0.5)],
        [(1, 0.65)],
        [(2, 0.9)],
        [],
        [(2, 0.9)],
    ]


def test_a_lineage_longer_than_the_call_stack_is_read_and_erased(db, use):
    write.remember_many(db, [{"claim": f"The build number is {n}"} for n in range(1000)])
    for key in range(1, 1000):
        write.forget_belief(db, key, successor_id=key + 1)
    data = use("inspect_codex_item", beliefId=1)["data"]
    assert (len(data["lineage"]), data["earlierVersions"]) == (10, 990)
    assert found(db, "build number 17") == [1000]
    assert read.get_trends(db).repeated_revisions[0].revisions == 999
    assert use("retire_belief", beliefId=1000)["data"] == {"count": 1000}
