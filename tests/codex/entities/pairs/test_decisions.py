"""What is proposed for a pair, and how long a decision about it lasts."""

from datetime import UTC, datetime

import pytest

from ghostpaw_codex import doctor, read, write

FAR = datetime(2900, 1, 1, tzinfo=UTC)
FRIDAYS, THURSDAYS = "Deploys go out on Fridays", "Deploys go out on Thursdays"


def open_pairs(db, **given):
    return [(each.older.id, each.newer.id) for each in read.list_conflicts(db, **given)]


def test_a_related_belief_shows_its_words_and_proposes_nothing(hold, use):
    hold("Never commit secrets")
    reply = use("remember_belief", claim="Never commit binaries", source="explicit")
    [near] = reply["data"]["proximity"]
    assert (near["relation"], near["differs"]) == ("related", "[-secrets-] {+binaries+}")
    assert "suggestedInput" not in near
    longer = "Never commit on Friday evenings without a review from Ann"
    assert not {"next", "warnings"} & {*use("remember_belief", claim=longer, source="explicit")}


@pytest.mark.parametrize(
    ("held", "new", "scope", "proposed"),
    [
        ("explicit", "observed", "global", (1, 2)),
        ("inferred", "distilled", "global", (1, 2)),
        ("explicit", "inferred", "global", (2, 1)),
        ("explicit", "distilled", "shop", (2, 1)),
        ("inferred", "explicit", "shop", (None, None)),
    ],
)
def test_a_guess_is_never_proposed_over_what_was_said(hold, use, held, new, scope, proposed):
    hold(FRIDAYS, source=held)
    reply = use("remember_belief", claim=THURSDAYS, source=new, scope=scope)
    step = reply["data"]["proximity"][0].get("suggestedInput", {})
    assert (step.get("beliefId"), step.get("successorId")) == proposed


def test_a_dispute_outlasts_a_rebuild_a_restore_and_a_change_of_details(db, hold, use):
    hold("The user eats meat", "Lunch orders must be vegan")
    use("revise_belief", action="dispute", beliefIds=[2, 1])
    use("revise_belief", "no_op", action="dispute", beliefIds=[1, 2])
    doctor(db, rebuild=True)
    write.forget_belief(db, 1)
    assert open_pairs(db) == []
    write.restore_belief(db, 1)
    assert open_pairs(db) == [(1, 2)]
    assert read.list_belief_proximity(db, 1)[0].relation == "possible_conflict"
    write.correct_and_compare(db, 1, "The user eats meat", category="preference")
    assert open_pairs(db) == [(1, 2)]
    use("revise_belief", "error", action="dispute", beliefIds=[2, 2])


def test_several_pairs_are_dismissed_for_good_until_one_is_disputed(db, hold, use):
    hold("The limit is 1", "The limit is 2", "The limit is 3")
    pairs = [{"beliefA": 1, "beliefB": 2}, {"beliefA": 3, "beliefB": 1}]
    use("dismiss_proximity", "error", pairs=[*pairs, {"beliefA": 1, "beliefB": 9}])
    assert len(open_pairs(db)) == 3
    assert use("dismiss_proximity", pairs=pairs, permanent=True)["data"]["permanent"]
    use("dismiss_proximity", "no_op", beliefA=2, beliefB=1)
    assert open_pairs(db, now=FAR) == [(2, 3)]
    write.dispute_beliefs(db, 1, 2)
    assert open_pairs(db) == [(2, 3), (1, 2)]


@pytest.mark.parametrize(
    ("into", "evidence", "provenance"),
    [
        ({"successor_id": 2}, 1, "A guess"),
        ({"claim": THURSDAYS + "."}, 1, "A guess"),
        ({"claim": FRIDAYS}, 2, "The wiki"),
        ({"claim": "Deploys go out late in the week"}, 1, None),
    ],
)
def test_a_merge_leaves_out_the_opposing_evidence(db, hold, into, evidence, provenance):
    write.confirm_belief(db, *hold(FRIDAYS, provenance="The wiki"))
    hold(THURSDAYS, source="inferred", provenance="A guess")
    merged = write.merge_beliefs(db, [1, 2], **into)
    assert (merged.evidence, merged.provenance) == (evidence, provenance)
    assert merged.source == ("inferred" if provenance == "A guess" else "explicit")


def test_a_correction_that_changes_nothing_is_a_no_op(db, hold, use):
    write.confirm_belief(db, *hold(FRIDAYS, source="inferred", provenance="Logs", cues=["ship"]))
    same = {"action": "correct", "beliefId": 1, "claim": FRIDAYS, "source": "inferred"}
    use("revise_belief", "no_op", **same, category="fact", provenance="Logs", cues=["ship"])
    belief = use("revise_belief", **same, category="procedure")["data"]["belief"]
    assert (belief["evidence"], belief["provenance"], belief["certainty"]) == (2, "Logs", 0.65)


def test_the_loser_of_a_conflict_can_be_spared_when_the_winner_is_erased(db, hold, use):
    write.correct_belief(db, *hold("Deploys go out on Mondays"), FRIDAYS)
    write.correct_belief(db, *hold("Deploys go out daily"), THURSDAYS)
    write.forget_belief(db, 2, successor_id=4)
    assert use("retire_belief", beliefId=4, dryRun=True)["data"]["forgottenIds"] == [2]
    assert use("retire_belief", beliefId=4, spareForgotten=True)["data"] == {"count": 2}
    assert write.restore_belief(db, 2).claim == FRIDAYS
    assert doctor(db).healthy
