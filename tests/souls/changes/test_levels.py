import pytest

from ghostpaw_souls import (
    ConflictError,
    Consolidation,
    InvalidInputError,
    InvalidStateError,
    LevelUpPlan,
    NotFoundError,
    read,
    write,
)
from tests.souls.support import add_traits, carry_all, day, observe

PLAN = LevelUpPlan("I have grown.", [Consolidation([1, 2], "Merged.", "Both agreed.")], [3], [4])


@pytest.fixture(autouse=True)
def _four_traits(db, soul):
    add_traits(db, soul, "One.", "Two.", "Three.", "Four.")


def statuses(db):
    return {trait.id: trait.status for trait in read.list_traits(db, 1, status=None)}


def test_a_level_up_places_every_trait_and_a_merged_one_inherits_citations(db, soul):
    for trait_id in (1, 2):
        write.cite_shard(db, observe(db, soul, "Seen.").shard.id, trait_id)
    level = write.level_up(db, soul.id, PLAN, now=day(1))
    assert (level.level, level.essence_before, level.merged_trait_ids) == (2, soul.essence, (5,))
    assert read.render_soul(db, soul.id).endswith(
        "I have grown.\n\n## Traits\n\n- Merged.\n- Four."
    )
    assert [statuses(db)[n] for n in (1, 2, 3)] == ["consolidated", "consolidated", "promoted"]
    assert (read.get_trait(db, 1).merged_into, read.get_trait(db, 5).citations) == (5, 2)
    assert read.get_soul(db, soul.id).last_attuned_at == day(1)
    assert write.run_maintenance(db, now=day(1)).faded_shards == 0


def test_validation_names_missing_repeated_and_foreign_ids(db, soul):
    (foreign,) = add_traits(db, write.create_soul(db, name="Other", essence="E."), "Theirs.")
    plan = LevelUpPlan("New.", [Consolidation([1], "Two.", "E.")], [1, foreign], [2, 99])
    verdict = read.validate_level_up_plan(db, soul.id, plan)
    assert verdict.missing_trait_ids == (3, 4)
    assert verdict.repeated_trait_ids == (1,)
    assert verdict.foreign_trait_ids == (foreign, 99)
    assert len(verdict.problems) == 5
    before = list(db.iterdump())
    with pytest.raises(InvalidInputError, match="missing from the plan: 3, 4"):
        write.level_up(db, soul.id, plan)
    assert list(db.iterdump()) == before


def test_a_repeated_level_up_has_no_second_effect(db, soul):
    plan = carry_all(db, soul, "I have grown.")
    write.level_up(db, soul.id, plan, now=day(1))
    with pytest.raises(ConflictError):
        write.level_up(db, soul.id, plan, now=day(1))
    observe(db, soul, "Something new.", on=2)
    assert write.level_up(db, soul.id, plan, now=day(3)).level == 3


def test_a_rollback_is_exact_and_what_it_undid_can_be_restored(db, soul):
    before, statuses_before = read.render_soul(db, 1, include_provenance=True), statuses(db)
    write.level_up(db, soul.id, PLAN)
    write.revise_trait(db, 4, principle="A bad edit.")
    write.cite_shard(db, observe(db, soul, "Seen.").shard.id, 4)
    write.update_soul(db, soul.id, name="Critic")
    add_traits(db, soul, *(f"Later {n}." for n in range(8)))
    edited, statuses_edited = read.render_soul(db, soul.id), statuses(db)

    rolled_back = write.revert_level_up(db, soul.id)
    assert read.render_soul(db, 1, include_provenance=True) == before
    assert (rolled_back.level, rolled_back.name, read.get_level_history(db, 1)) == (
        1,
        "Reviewer",
        [],
    )
    assert statuses(db) == statuses_before | dict.fromkeys(range(5, 14), "reverted")
    assert [level.reverted for level in read.get_level_history(db, 1, include_reverted=True)] == [1]

    assert write.restore_version(db, soul.id, rolled_back.version - 1).level == 2
    assert (read.render_soul(db, soul.id), statuses(db)) == (edited, statuses_edited)
    write.revert_level_up(db, soul.id)
    assert read.render_soul(db, 1, include_provenance=True) == before


def test_rollbacks_follow_the_branch_in_force(db, soul):
    write.level_up(db, soul.id, carry_all(db, soul, "Second."))
    write.level_up(db, soul.id, carry_all(db, soul, "Abandoned third."))
    write.revert_level_up(db, soul.id)
    write.level_up(db, soul.id, carry_all(db, soul, "Third."))
    assert [level.essence_after for level in read.get_level_history(db, 1)] == ["Second.", "Third."]
    assert [write.revert_level_up(db, 1).essence for _ in range(2)] == ["Second.", soul.essence]
    with pytest.raises(InvalidStateError, match="no level-up"):
        write.revert_level_up(db, soul.id)


def test_versions_have_reasons_and_can_be_compared(db, soul):
    write.revise_trait(db, 1, principle="First.", reason="Clearer.")
    write.revise_trait(db, 1, provenance="Seen twice.")
    assert read.list_versions(db, soul.id)[5].reason == "Revised trait 1: Clearer."
    assert "\n-- One.\n+- First.\n" in read.diff_versions(db, soul.id, 5, 6)
    assert "+- First. (Evidence: Seen twice.)" in read.diff_versions(db, soul.id, 6, 7)
    assert read.diff_versions(db, soul.id, 2, 2) == ""
    with pytest.raises(NotFoundError, match="1 to 7"):
        read.render_soul(db, soul.id, version=8)
