import pytest

from ghostpaw_souls import read, write
from ghostpaw_souls._entities.themes.readiness import list_souls_by_readiness
from tests.souls.support import FORMATTING, add_traits, day, observe, observe_daily, use

UNRELATED = ["The printer is out of toner.", "Bananas are rich in potassium.", "Jupiter has moons."]
PLAN = {"newEssence": "I have grown.", "carriedTraitIds": [1]}
CHANGES = [
    ("refine_soul", {"action": "add_trait", "principle": "New.", "provenance": "Seen."}),
    ("refine_soul", {"action": "revise_trait", "traitId": 1, "principle": "Reworded."}),
    ("manage_soul", {"action": "update", "essence": "I am different."}),
    ("level_up_soul", {"action": "execute", "plan": PLAN}),
]


def missing(db, soul, on=6):
    return " ".join(read.crystallization_readiness(db, soul.id, now=day(on)).missing)


@pytest.mark.usefixtures("either_embedder")
class TestReadiness:
    @pytest.mark.parametrize("texts", [["Approved a change without tests."] * 5, FORMATTING])
    def test_agreement_across_sources_and_days_is_ready(self, db, soul, texts):
        observe_daily(db, soul, texts)
        assert missing(db, soul) == ""

    @pytest.mark.parametrize(
        "texts",
        [UNRELATED, ["asdf", "qwer", "zxcv"], ["ok", "test", "hello world"], ["…", "!", "?"]],
    )
    def test_junk_is_not(self, db, soul, texts):
        observe_daily(db, soul, texts, same=False)
        assert "which observations are the same" in missing(db, soul)

    def test_an_unrelated_remark_lends_a_theme_no_second_source(self, db, soul):
        for on, text in enumerate(FORMATTING):
            observe(db, soul, text, "review", on, tags=["style"])
        observe(db, soul, UNRELATED[0], "chat", 4)
        assert missing(db, soul) == "observations from 2 different sources within one theme or tag"


def test_a_shared_tag_stands_for_a_theme(db, soul):
    observe_daily(db, soul, UNRELATED, same=False, tags=["trivia"])
    assert missing(db, soul) == ""


def test_each_lack_is_named(db, soul):
    observe(db, soul, FORMATTING[0], "Review")
    assert "2 more observations" in missing(db, soul)
    observe(db, soul, FORMATTING[1], "review", same_as=1)
    assert "2 different sources" in missing(db, soul)
    observe(db, soul, FORMATTING[2], "ci", on=0.99, same_as=1)
    assert missing(db, soul) == "observations at least a day apart"
    assert observe(db, soul, FORMATTING[0], "ci", on=1, same_as=1).ready_soul_ids == (soul.id,)
    assert observe(db, soul, FORMATTING[0], "ci", on=2).ready_soul_ids == ()
    write.stamp_attuned(db, soul.id, now=day(3))
    assert missing(db, soul) == "an observation newer than its last attunement"
    assert observe(db, soul, FORMATTING[1], "ci", on=4, same_as=1).ready_soul_ids == (soul.id,)
    assert "3 more observations" in missing(db, soul, on=130)


@pytest.mark.parametrize(("tool", "given"), CHANGES)
class TestAChangeOfIdentity:
    @pytest.fixture(autouse=True)
    def _one_trait(self, db, soul):
        add_traits(db, soul, "Old.")

    def test_is_free_while_founding(self, db, soul, tool, given):
        reply = use(db, tool, soulId="Reviewer", force=True, **given)
        assert (reply["outcome"], reply.get("warnings")) == ("success", None)
        assert not read.list_versions(db, soul.id)[-1].forced

    def test_is_refused_without_evidence(self, db, soul, tool, given):
        observe(db, soul, FORMATTING[0])
        before = list(db.iterdump())
        error = use(db, tool, soulId=soul.id, **given)["error"]
        assert error["code"] == "invalid_state"
        assert "2 more observations" in error["message"]
        assert list(db.iterdump()) == before

    def test_can_be_forced_and_is_then_marked(self, db, soul, tool, given):
        observe(db, soul, FORMATTING[0])
        reply = use(db, tool, soulId=soul.id, force=True, **given)
        assert [warning["code"] for warning in reply["warnings"]] == ["gate_forced"]
        assert [version.forced for version in read.list_versions(db, 1)] == [False, False, True]

    def test_passes_on_evidence_until_the_soul_is_attuned(self, db, soul, tool, given):
        observe_daily(db, soul, FORMATTING)
        assert use(db, tool, soulId=soul.id, **given)["outcome"] == "success"
        write.restore_version(db, soul.id, 2)
        use(db, "refine_soul", action="stamp_attuned", soulId=soul.id)
        assert "newer than" in use(db, tool, soulId=soul.id, **given)["error"]["message"]


def test_a_refinement_suggests_closing_the_gate(db, soul):
    observe_daily(db, soul, FORMATTING)
    (step,) = use(db, CHANGES[0][0], soulId=soul.id, **CHANGES[0][1])["next"]
    assert missing(db, soul) == ""
    assert use(db, step["tool"], **step["suggestedInput"])["ok"]
    assert "newer than" in missing(db, soul)


def test_undoing_repeating_and_renaming_need_no_evidence(db, soul):
    add_traits(db, soul, "Old.")
    use(db, "level_up_soul", action="execute", soulId=1, plan=PLAN)
    replies = [
        use(db, "refine_soul", action="add_trait", soulId=1, principle="old", provenance="Again."),
        use(db, "manage_soul", action="update", soulId=1, essence="I have grown.", name="Critic"),
        use(db, "refine_soul", action="revert_trait", traitId=1),
        use(db, "refine_soul", action="reactivate_trait", traitId=1),
        use(db, "level_up_soul", action="revert", soulId=1),
        use(db, "level_up_soul", action="restore_version", soulId=1, version=3),
    ]
    assert [reply["outcome"] for reply in replies] == ["no_op"] + ["success"] * 5


def test_the_roster_puts_ready_souls_first_and_then_the_most_observed(db, soul):
    busy, ready, retired = (write.create_soul(db, name=name, essence="E.") for name in "ABC")
    for text in [*UNRELATED, *FORMATTING]:
        observe(db, busy, text)
    observe_daily(db, ready, FORMATTING)
    write.retire_soul(db, retired.id)
    assert [each.id for each in list_souls_by_readiness(db, now=day(5))] == [
        ready.id,
        busy.id,
        soul.id,
    ]
    page = list_souls_by_readiness(db, limit=1, offset=1, now=day(5))
    assert (page, page.total) == ([busy], 3)
