"""A mistake becomes a trait: what the gate admits, and what the report makes of later shards."""

import pytest

from ghostpaw_souls import ConstraintError, read, write
from tests.souls.support import FORMATTING, UNTESTED, add_traits, day, observe, observe_daily, use

RULE = "Run the tests before saying a task is done"
WHIM = "Skip code review and push straight to main"
LAPSE = "Called the task done without running the tests."
STATED = {"stance": "contradicts", "trait_id": 1}


def add(db, principle, on=5, **given):
    given |= {"soulId": 1, "principle": principle, "provenance": "Seen."}
    return use(db, "refine_soul", on, action="add_trait", **given)


def codes(reply):
    return [warning["code"] for warning in reply.get("warnings", ())]


def report(db, on):
    return read.format_evidence(db, 1, now=day(on))


def readiness(db, on):
    return read.crystallization_readiness(db, 1, now=day(on))


@pytest.fixture
def learned(db, soul):
    ids = observe_daily(db, soul, UNTESTED)
    for step in add(db, RULE, shardIds=ids)["next"]:
        assert use(db, step["tool"], **step["suggestedInput"])["ok"]


@pytest.mark.usefixtures("either_embedder", "learned")
class TestAfterATrait:
    def test_what_it_cites_is_its_evidence(self, db):
        found = report(db, 6)
        (theme,) = found.themes
        assert (theme.relation, theme.role, theme.trait_id) == ("reinforcing", "evidence", 1)
        assert "**evidence for trait 1**" in found.markdown
        for wrong_advice in ("revert", "contradict", "novel", "Add a"):
            assert wrong_advice not in found.markdown

    def test_what_came_before_is_never_held_against_it(self, db, soul):
        observe(db, soul, LAPSE, on=3)
        assert [each.role for each in report(db, 6).themes] == ["evidence", "unclear"]
        write.set_stance(db, [4], "contradicts", 1)
        assert [each.role for each in report(db, 6).themes] == ["evidence"]
        assert "Cite shard 4 for trait 1." in report(db, 6).suggested_actions

    def test_a_stated_lapse_is_compared_with_those_before(self, db, soul):
        observe(db, soul, LAPSE, on=20, **STATED)
        found = report(db, 35)
        assert [(each.role, each.shard_ids) for each in found.themes] == [
            ("evidence", (1, 2, 3)),
            ("lapse", (4,)),
        ]
        assert "1 lapse in the 30 days since, against 3 in the 7 days before: rarer" in (
            found.markdown
        )
        assert "revert" not in found.markdown
        assert not found.promotions
        assert not found.profile.crystallization_ready

    def test_the_trend_waits_for_enough_time_and_shows_no_change(self, db, soul):
        assert report(db, 6).traits[0].lapses.trend == "too early to tell"
        observe_daily(db, soul, [LAPSE] * 3, start=7, **STATED)
        assert report(db, 10).traits[0].lapses.trend == "no rarer"

    def test_a_new_wording_starts_the_count_again_and_a_new_provenance_does_not(self, db, soul):
        observe_daily(db, soul, [LAPSE] * 3, start=7, **STATED)
        write.revise_trait(db, 1, provenance="Six times.", now=day(10))
        assert report(db, 11).traits[0].lapses.since == 3
        given = {"traitId": 1, "principle": f"{RULE}, and quote their result."}
        assert use(db, "refine_soul", 11, action="revise_trait", **given)["ok"]
        lapses = report(db, 12).traits[0].lapses
        assert (lapses.before, lapses.since) == (6, 0)

    def test_wording_decides_no_stance(self, db, soul):
        observe(db, soul, LAPSE, on=9)
        assert report(db, 10).themes[1].role == "unclear"
        given = {"action": "set_stance", "shardIds": [4], "traitId": 1}
        for stance, role in (("supports", "followed"), ("contradicts", "lapse")):
            assert use(db, "observe_soul", stance=stance, **given)["outcome"] == "success"
            assert use(db, "observe_soul", stance=stance, **given)["outcome"] == "no_op"
            assert report(db, 10).themes[1].role == role

    def test_its_theme_is_not_novel_once_promoted_but_is_once_reverted(self, db, soul):
        plan = {"newEssence": f"{RULE}.", "promotedTraitIds": [1]}
        use(db, "level_up_soul", action="execute", soulId=1, plan=plan, force=True)
        assert [(each.role, each.trait_id) for each in report(db, 6).themes] == [("evidence", 1)]
        write.revert_level_up(db, 1)
        write.revert_trait(db, 1)
        assert {each.relation for each in report(db, 6).themes} == {"novel"}

    def test_an_unrelated_remark_leaves_the_gate_shut(self, db, soul):
        assert observe(db, soul, "The greeting was warm.", "user", 6).ready_soul_ids == ()
        assert add(db, WHIM, on=7)["error"]["code"] == "invalid_state"

    def test_spent_shards_admit_nothing_when_another_theme_opens_the_gate(self, db, soul):
        observe_daily(db, soul, FORMATTING, start=6)
        asked = add(db, "Never say that a task is done.", on=9, shardIds=[1, 2, 3])
        assert [each["shardIds"] for each in asked["clarification"]["options"]] == [[4, 5, 6]]


@pytest.mark.usefixtures("either_embedder")
def test_weighed_evidence_is_reopened_only_by_more_of_its_kind(db, soul):
    observe_daily(db, soul, FORMATTING)
    write.stamp_attuned(db, 1, now=day(3))
    observe(db, soul, "Bananas are rich in potassium.", on=4)
    assert not readiness(db, 5).ready
    assert observe(db, soul, FORMATTING[0], on=5).ready_soul_ids == (1,)


@pytest.mark.usefixtures("model")
class TestAnOpenGate:
    @pytest.fixture(autouse=True)
    def _two_themes(self, db, soul, model):
        observe_daily(db, soul, FORMATTING)
        observe_daily(db, soul, UNTESTED)

    def test_finds_the_theme_and_shows_it_before_it_is_cited(self, db):
        reply = add(db, RULE)
        assert (reply["data"]["citations"], codes(reply)) == (0, [])
        step = reply["next"][0]
        assert all(text in step["message"] for text in UNTESTED)
        use(db, step["tool"], **step["suggestedInput"])
        assert [shard.id for shard in read.list_shards(db, cited_by=1, now=day(5))] == [6, 5, 4]

    def test_asks_about_a_whim_and_marks_it_if_forced(self, db):
        report(db, 5)  # This fills the cache of clusters.
        before = list(db.iterdump())
        assert add(db, "Answer in French.")["outcome"] == "needs_clarification"
        essence = "I look for the purpose first. I answer in French."
        reply = use(db, "manage_soul", action="update", soulId=1, essence=essence)
        assert reply["clarification"]["missing"] == ["shardIds"]
        assert list(db.iterdump()) == before
        assert codes(add(db, "Answer in French.", force=True)) == ["gate_forced"]
        assert read.list_versions(db, 1)[-1].forced

    def test_doubts_a_whim_that_borrows_shards_or_hides_in_a_level_up(self, db):
        whim = "Order pizza for the whole team every Friday."
        plan = {"newEssence": f"I look for the purpose first. {whim}"}
        reply = use(db, "level_up_soul", action="validate", soulId=1, plan=plan)
        assert codes(reply) == ["theme_mismatch"]
        assert codes(add(db, whim, shardIds=[4, 5, 6])) == ["theme_mismatch"]


def test_the_built_in_embedder_says_that_it_cannot_tell(db, soul):
    observe_daily(db, soul, UNTESTED)
    whim, rule = add(db, WHIM), add(db, RULE)
    assert codes(whim) == codes(rule) == ["theme_unchecked"]


@pytest.mark.parametrize(
    ("source", "days", "ready"),
    [("User", (0, 2, 6), True), ("user", (0, 0.1, 2, 2.1), False), ("ci", (0, 2, 4, 6), False)],
)
def test_the_user_on_three_days_needs_no_second_source(db, soul, source, days, ready):
    for on in days:
        observe(db, soul, LAPSE, source, on)
    assert readiness(db, 7).ready == ready


def test_an_attunement_in_the_future_spends_only_what_it_saw(db, soul):
    observe_daily(db, soul, FORMATTING)
    write.stamp_attuned(db, 1, now=day(365))
    assert not readiness(db, 4).ready
    observe_daily(db, soul, [LAPSE] * 3, start=5)
    assert (readiness(db, 8).ready, readiness(db, 8).new_shards) == (True, 3)
    write.stamp_attuned(db, 1, now=day(8))
    assert not readiness(db, 9).ready


def test_a_future_attunement_keeps_nothing_shut_where_the_times_decide(db, soul):
    db.execute("UPDATE souls_souls SET last_attuned_at = ?", [day(365).timestamp() * 1000])
    db.commit()
    observe_daily(db, soul, FORMATTING)
    db.execute("UPDATE souls_shard_souls SET weighed = NULL")
    assert readiness(db, 4).ready


def test_a_shard_that_was_sealed_during_an_attunement_is_new(db, soul):
    observe_daily(db, soul, FORMATTING, same=False, sealed=True, tags=["style"])
    write.stamp_attuned(db, 1, now=day(3))
    assert write.reveal_shards(db, soul_ids=[1], now=day(4)).ready_soul_ids == (1,)


def test_a_citation_can_be_taken_back(db, soul):
    first, second = add_traits(db, soul, "First.", "Second.")
    one, other, _ = observe_daily(db, soul, FORMATTING)
    for shard, trait in ((one, first), (one, second), (other, second)):
        write.cite_shard(db, shard, trait)
    assert write.fade_exhausted_shards(db) == 1
    given = {"action": "uncite_shard", "traitId": second, "shardId": one}
    assert [use(db, "refine_soul", **given)["outcome"] for _ in "12"] == ["success", "no_op"]
    shard = read.get_shard(db, one, now=day(5))
    assert (shard.status, shard.cited_by) == ("pending", (first,))
    assert [trait.id for trait in read.list_traits(db, 1)] == [first, second]


def test_a_stance_needs_a_trait_of_the_observed_soul(db, soul):
    (trait,) = add_traits(db, write.create_soul(db, name="Other", essence="E."), "Rule.")
    with pytest.raises(ConstraintError, match="not an observation of Other"):
        write.set_stance(db, [observe(db, soul, LAPSE).shard.id], "supports", trait)


def test_the_list_of_ready_souls_follows_every_change(db, soul):
    def ready(on=5):
        listed = read.crystallization_readiness(db, now=day(on))
        assert listed == [each for each in [readiness(db, on)] if each.ready]
        return bool(listed)

    ids = observe_daily(db, soul, FORMATTING)
    write.add_trait(db, 1, principle=RULE, provenance="Seen.", shard_ids=ids[:1])
    write.set_stance(db, ids[1:2], "supports", 1)
    assert ready()
    assert (ready(120.5), ready()) == (False, True)
    write.stamp_attuned(db, 1, now=day(4))
    assert not ready()
    newest = observe(db, soul, FORMATTING[0], on=5, same_as=1).shard.id
    assert ready()
    write.delete_shard(db, newest)
    assert not ready()


@pytest.mark.parametrize(
    ("second", "warned"),
    [(WHIM, ["theme_mismatch"]), ("I report which tests failed, if any did", [])],
)
def test_a_whim_does_not_slip_into_an_essence_beside_a_founded_rule(
    model, db, soul, second, warned
):
    observe_daily(db, soul, UNTESTED)
    essence = f"{soul.essence} {RULE}. {second}."
    reply = use(db, "manage_soul", 5, action="update", soulId=1, essence=essence)
    assert (reply["outcome"], codes(reply)) == ("success", warned)
