import pytest

from ghostpaw_souls import LevelUpPlan, read, write
from tests.souls.support import add_traits, observe, use


@pytest.mark.parametrize(
    ("essence", "warns"),
    [
        ("I look for the purpose first.", True),
        ("I look  for the Purpose first!", True),
        ("I look for the purpose first. I am kind.", True),
        ("I look for the purpose first. No change is whole without its test.", False),
    ],
)
def test_promoting_a_trait_that_the_essence_does_not_say_is_warned_of(db, soul, essence, warns):
    add_traits(db, soul, "Ask for tests.", "Look for the purpose.")
    verdict = read.validate_level_up_plan(db, 1, LevelUpPlan(essence, promoted_trait_ids=[1, 2]))
    assert verdict.valid
    assert ["Promoting trait 1 takes" in each for each in verdict.warnings] == [True] * warns
    plan = {"newEssence": essence, "promotedTraitIds": [1, 2]}
    for action in ("validate", "execute"):
        reply = use(db, "level_up_soul", action=action, soulId=1, plan=plan)
        assert [each["code"] for each in reply.get("warnings", ())] == ["promotion_unsaid"] * warns


def test_after_a_restore_only_a_citation_moves_a_trait(db, soul):
    def order():
        return [trait.id for trait in read.list_traits(db, 1)]

    add_traits(db, soul, "One.", "Two.", "Three.")
    shards = [observe(db, soul, f"Seen {n}.").shard.id for n in range(3)]
    write.cite_shard(db, shards[0], 3)
    write.restore_version(db, 1, 4)
    write.update_soul(db, 1, description="Unrelated")
    write.revise_trait(db, 2, principle="Second.")
    add_traits(db, soul, "Four.")
    assert order() == [1, 2, 3, 4]
    write.cite_shard(db, shards[1], 3)
    assert order() == [3, 1, 2, 4]


def test_the_words_that_say_one_promoted_trait_do_not_vouch_for_another(db, soul):
    add_traits(db, soul, "Run the tests before a release.", "Ask the owner to approve a release.")
    plan = LevelUpPlan("I run the tests before a release.", promoted_trait_ids=[1, 2])
    (warned,) = read.validate_level_up_plan(db, 1, plan).warnings
    assert warned.startswith("Promoting trait 2 takes")
