"""Near beliefs and open conflicts, from the write that finds them to what settles them."""

from datetime import UTC, datetime, timedelta

import pytest

from ghostpaw_codex import read, write

START = datetime(2030, 1, 1, tzinfo=UTC)


def remember(use, claim, expect="success", **given):
    return use("remember_belief", expect, claim=claim, source="explicit", **given)


@pytest.mark.parametrize(
    ("claim", "relation", "differs"),
    [
        ("The limit is 500 requests", "possible_conflict", "[-100-] {+500+}"),
        ("Our limit is 100 requests", "duplicate", "[-The-] {+Our+}"),
    ],
)
def test_a_near_belief_comes_with_the_call_that_settles_it(db, use, claim, relation, differs):
    remember(use, "The limit is 100 requests")
    assert [each.relation for each in read.list_claim_proximity(db, claim)] == [relation]
    [near] = remember(use, claim)["data"]["proximity"]
    assert (near["id"], near["relation"], near["differs"]) == (1, relation, differs)
    assert read.get_status(db).active == 2
    use("revise_belief", **near["suggestedInput"])
    assert (read.get_status(db).active, read.list_conflicts(db)) == (1, [])


def test_only_the_same_claim_again_is_a_no_op(db, use):
    remember(use, "The limit is 1.5 GB")
    again = remember(use, " the LIMIT  is 1.5 gb! ", "no_op")
    assert again["entities"] == [{"kind": "belief", "id": 1}]
    assert again["data"]["belief"]["evidence"] == 1
    remember(use, "The limit is 15 GB")
    write.forget_belief(db, 1)
    remember(use, "The limit is 1.5 GB")


def test_an_open_conflict_is_marked_wherever_its_beliefs_show(db, hold, use):
    hold("We use REST", "REST was retired", "The user likes tea")
    marks = {
        i["id"]: i["conflictsWith"] for i in use("search_codex", query="REST")["data"]["items"]
    }
    assert marks == {1: [2], 2: [1]}
    confirmed = use("revise_belief", action="confirm", beliefId=1)
    assert confirmed["data"]["belief"]["conflictsWith"] == [2]
    [pair] = use("review_codex", view="conflicts")["data"]["items"]
    assert (pair["id"], pair["other"]["id"]) == (2, 1)
    write.forget_belief(db, 1)
    assert read.list_conflicts(db) == []
    restored = use("revise_belief", action="restore", beliefId=1)
    assert restored["data"]["proximity"][0]["relation"] == "possible_conflict"
    assert len(read.list_conflicts(db)) == 1


def test_a_correction_meets_other_beliefs_but_not_its_predecessor(hold, use):
    hold("The limit is 100", "The limit is 300")
    reply = use("revise_belief", action="correct", beliefId=1, claim="The limit is 500")
    assert [near["id"] for near in reply["data"]["proximity"]] == [2]


def test_a_dismissal_doubles_up_to_ninety_days_in_either_order(db, hold):
    pair, now = hold("The limit is 100", "The limit is 500", now=START), START
    for days in (7, 14, 28, 56, 90, 90):
        pair.reverse()
        until = write.dismiss_proximity_pair(db, *pair, now=now).hidden_until
        assert until - now == timedelta(days=days)
        for now, shown in ((until - timedelta(seconds=1), 0), (until, 1)):
            assert len(read.list_belief_proximity(db, pair[0], now=now)) == shown
            assert len(read.list_conflicts(db, now=now)) == shown
            assert len(read.recall(db, "limit", now=now)[0].conflicts_with) == shown


@pytest.mark.parametrize("filler", [0, 200])
def test_a_batch_meets_held_beliefs_and_its_own(hold, use, either_embedder, filler):
    hold("Deploys go out on Tuesdays", "The public API for partners is built on REST")
    claims = ["Deploys go out on Fridays", "REST was retired", "Tabs over spaces"]
    claims += ["Spaces over tabs", "tabs over spaces.", *(f"word{n}" * 3 for n in range(filler))]
    reply = use("remember_belief", source="observed", beliefs=[{"claim": c} for c in claims])
    assert [entity["id"] for entity in reply["entities"][:5]] == [3, 4, 5, 6, 5]
    assert reply["data"]["alreadyHeld"] == [5]
    pairs = [(row["beliefId"], row["id"], row["relation"]) for row in reply["data"]["proximity"]]
    assert pairs[:3] == [(new, old, "possible_conflict") for new, old in ((3, 1), (4, 2), (6, 5))]
