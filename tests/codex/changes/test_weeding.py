"""What the pages' Forget, Pin, Undo and "Confirm this instead" do."""

import pytest

from ghostpaw_codex import ConflictError, InvalidInputError, InvalidStateError, read, write
from ghostpaw_codex._changes.confirmation import confirm_with_details
from ghostpaw_codex._changes.undo import apply_undo_steps, take_fingerprint
from ghostpaw_codex._changes.weeding import weed_beliefs
from ghostpaw_core import clock


def look(db, **options):
    return {belief.id: take_fingerprint(db, belief) for belief in read.list_beliefs(db, **options)}


@pytest.mark.parametrize(
    "change",
    [
        write.confirm_belief,
        write.forget_belief,
        write.pin_belief,
        write.delete_belief,
        lambda db, belief_id: write.move_belief(db, belief_id, "blog"),
        lambda db, belief_id: write.correct_belief(db, belief_id, "Tea is dear"),
        lambda db, belief_id: write.correct_belief(db, belief_id, before="rm"),
    ],
)
def test_one_changed_belief_stops_the_whole_batch(db, hold, change):
    hold("Tea is free", "Lunch is at noon")
    seen = look(db)
    change(db, 1)
    with pytest.raises(ConflictError, match="Belief #1 has changed"):
        weed_beliefs(db, "forget", seen, clock.now())
    assert read.get_belief_detail(db, 2).is_active


@pytest.mark.parametrize("decision", ["forget", "pin", "unpin"])
def test_undo_puts_back_each_pin_and_who_gets_it(db, hold, decision):
    hold("Shared", "Private", "Pinned", "Pinned for the team")
    write.unshare_belief(db, 2)
    write.pin_belief(db, 3)
    write.pin_belief(db, 4)
    write.share_belief(db, 4)
    write.correct_belief(db, 1, "Shared, and corrected", before="rm", strict=True)
    write.correct_belief(db, 4, "Pinned for the team, and corrected")
    before = look(db, include_history=True)
    steps = weed_beliefs(db, decision, look(db), clock.now())
    assert look(db, include_history=True) != before
    apply_undo_steps(db, steps, clock.now())
    assert look(db, include_history=True) == before


def test_a_batch_that_fails_at_its_last_belief_changes_none(db, hold):
    hold("Tea is free", "Lunch is at noon")
    write.forget_belief(db, 1)
    with pytest.raises(InvalidStateError):
        weed_beliefs(db, "forget", look(db, include_history=True), clock.now())
    assert read.get_belief_detail(db, 2).is_active


def test_undoing_a_pin_shares_nothing_that_was_added_since(db, hold):
    hold("Tea is free")
    steps = weed_beliefs(db, "pin", look(db), clock.now())
    write.confirm_belief(db, 1, provenance="A private note")
    with pytest.raises(ConflictError):
        apply_undo_steps(db, steps, clock.now())
    assert read.get_belief_detail(db, 1).private


def test_a_confirmation_adds_what_was_typed_and_raises_only_a_chosen_source(db, project):
    write.remember(db, "Tea is free", source="inferred", cues=["thirst"], before="make tea")
    typed = {"cues": ["breaks"], "files": ["menu.md"], "before": ["brew"], "private": True}
    confirm_with_details(db, 1, typed | {"category": "custom", "certainty": 0.4}, clock.now())
    belief = read.get_belief_detail(db, 1)
    assert (belief.source, belief.evidence, belief.private) == ("inferred", 2, True)
    assert (belief.category, belief.certainty) == ("custom", 0.4)
    assert (belief.cues, belief.files) == (("thirst", "breaks"), ("menu.md",))
    assert {guard.pattern for guard in belief.guards} == {"make tea", "brew"}

    belief = confirm_with_details(
        db, 1, {"source": "observed", "private": False}, clock.now()
    ).belief
    assert (belief.source, belief.category, belief.private) == ("observed", "custom", True)
    with pytest.raises(InvalidInputError, match="the limit is 8"):
        confirm_with_details(db, 1, {"cues": list("abcdefg")}, clock.now())
    assert read.get_belief_detail(db, 1).evidence == 3
