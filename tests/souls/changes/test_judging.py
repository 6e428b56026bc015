"""Stances and verdicts: only what was stated counts, and it lasts."""

import json
from contextlib import closing

import pytest

import ghostpaw_souls
from ghostpaw_souls import read, write
from tests.souls.support import FORMATTING, UNTESTED, add_traits, day, observe, observe_daily, use
from tests.support import exported

UNLIKE = ["Forgot the changelog.", "No release notes.", "Users weren't told what is new."]


def themes(db):
    return sorted(theme.shard_ids for theme in read.format_evidence(db, 1, now=day(5)).themes)


def is_ready(db):
    return read.crystallization_readiness(db, 1, now=day(5)).ready


def lapses(db, on=9):
    return {each.trait.id: each.lapses for each in read.format_evidence(db, 1, now=day(on)).traits}


def test_citing_moves_no_lapse_and_old_ones_still_count(db, soul):
    first, second, third = add_traits(db, soul, "Run the tests.", "Be brief.", "Be kind.")
    shard = observe(db, soul, UNTESTED[0], on=2, stance="contradicts", trait_id=first).shard
    before = lapses(db)
    for trait_id in (second, third):
        write.cite_shard(db, shard.id, trait_id)
        assert lapses(db) == before
    assert (before[first].since, before[second], lapses(db, 300)[first].since) == (1, None, 1)


def test_one_lapse_before_is_no_rate_that_could_fall(db, soul):
    (trait_id,) = add_traits(db, soul, "Run the tests.")
    for on in (-1, 20):
        observe(db, soul, UNTESTED[0], on=on, stance="contradicts", trait_id=trait_id)
    assert lapses(db, 30)[trait_id].trend == "too early to tell"


def test_a_stance_changes_for_one_observation(db, soul):
    first, second = add_traits(db, soul, "Run the tests.", "Be brief.")
    observe_daily(db, soul, UNTESTED, start=1, stance="contradicts", trait_id=first)
    use(db, "observe_soul", action="set_stance", shardIds=[2], stance="supports", traitId=second)
    use(db, "observe_soul", action="clear_stance", shardIds=[3])
    assert (lapses(db)[first].since, lapses(db)[second].followed) == (1, 1)


def test_likeness_only_suggests_until_somebody_names_the_shards(db, soul):
    observe_daily(db, soul, UNTESTED, same=False)
    assert (themes(db), is_ready(db)) == ([(1, 2, 3)], False)
    trait = {"action": "add_trait", "soulId": 1, "principle": "Test.", "provenance": "Seen."}
    options = use(db, "refine_soul", **trait)["clarification"]["options"]
    assert [option["example"] for option in options] == UNTESTED
    for option in options:
        assert not use(db, "refine_soul", shardIds=option["shardIds"], **trait)["ok"]
    assert use(db, "refine_soul", shardIds=[1, 2, 3], **trait)["data"]["citations"] == 3


def test_another_projects_shards_are_not_offered_to_be_confirmed(db, soul):
    observe_daily(db, soul, UNTESTED, same=False, scope="acme")
    trait = {"action": "add_trait", "soulId": 1, "principle": "Test.", "provenance": "Seen."}
    assert use(db, "refine_soul", **trait)["outcome"] == "error"


def test_a_broad_tag_leaves_the_gate_closed_if_the_replies_are_answered(db, soul):
    mistakes = ["Deployed with no backup.", "Deployed with no notes.", "Deployed on a Friday."]
    for number, content in enumerate(mistakes):
        given = {"content": content, "source": f"channel {number}", "tags": ["deploy"]}
        for step in use(db, "observe_soul", on=number, **given).get("next", ()):
            if step["suggestedInput"].get("action") == "part":
                use(db, "observe_soul", **step["suggestedInput"])
    assert (themes(db), is_ready(db)) == ([(1,), (2,), (3,)], False)


def test_a_stance_or_same_as_outranks_a_tag(db, soul):
    first, second = add_traits(db, soul, "Run the tests.", "Be brief.")
    observe_daily(db, soul, [*UNTESTED, FORMATTING[0]], same=False, tags=["work"])
    assert "only a tag" in read.format_evidence(db, 1, now=day(5)).suggested_actions[-1]
    write.set_stance(db, [1], "contradicts", first)
    write.set_stance(db, [2], "contradicts", second)
    observe(db, soul, "Said done, untested.", "channel 2", on=2, same_as=3)
    assert not is_ready(db)


def test_the_last_named_shard_is_the_one_that_leaves_a_tag(db, soul):
    observe_daily(db, soul, UNLIKE, same=False, tags=["release"])
    write.part_shards(db, [2, 1], now=day(5))
    assert themes(db) == [(1,), (2, 3)]


def test_a_reply_quotes_the_project_that_was_named(db, soul, monkeypatch):
    monkeypatch.setenv("GHOSTPAW_SCOPE", "shop")
    observe(db, soul, "Hidden remarks on formatting.", scope="shop", tags=["style"])
    observe(db, soul, FORMATTING[0], scope="acme")
    given = {"content": FORMATTING[1], "source": "ci", "tags": ["style"]}
    reply = use(db, "observe_soul", scope="acme", **given)
    assert reply["next"][0]["suggestedInput"]["sameAs"] == 2
    assert "Hidden" not in json.dumps(reply)


def test_a_verdict_outranks_words_and_tags_and_the_latest_holds(db, soul):
    observe_daily(db, soul, UNTESTED, same=False, tags=["tests"])
    write.part_shards(db, [1, 2])
    write.part_shards(db, [1, 2, 3])
    assert (themes(db), is_ready(db)) == ([(1,), (2,), (3,)], False)
    given = {"action": "join", "shardIds": [3], "sameAs": 1}
    assert [use(db, "observe_soul", **given)["outcome"] for _ in "12"] == ["success", "no_op"]
    assert (themes(db), is_ready(db)) == ([(1, 3), (2,)], True)


@pytest.mark.parametrize("leave", [write.delete_shard, lambda db, n: write.part_shards(db, [2, n])])
def test_a_theme_outlasts_its_first_shard_and_an_export(db, soul, leave, tmp_path):
    observe_daily(db, soul, UNLIKE)
    leave(db, 1)
    (tmp_path / "souls.jsonl").write_text(exported(ghostpaw_souls.export, db))
    with closing(ghostpaw_souls.connect(":memory:")) as other:
        ghostpaw_souls.import_file(other, tmp_path / "souls.jsonl")
        assert (2, 3) in themes(db)
        assert themes(other) == themes(db)


@pytest.mark.parametrize("same_as", [1, 2, 3, 99])
def test_same_as_needs_an_earlier_unsealed_shard_of_the_soul(db, soul, same_as):
    observe(db, soul, "Hidden.", sealed=True)
    observe(db, write.create_soul(db, name="Other", essence="E."), "Another's.")
    reply = use(db, "observe_soul", soulId=1, content="New.", source="ci", sameAs=same_as)
    assert (reply["outcome"], read.list_shards(db, 1, now=day(5)).total) == ("error", 0)


def test_a_reply_offers_no_sealed_or_foreign_shard(db, soul):
    observe(db, soul, "Hidden formatting remarks.", sealed=True)
    observe(db, soul, "Hidden remarks on formatting.", scope="acme")
    observe(db, soul, FORMATTING[0])
    reply = use(db, "observe_soul", content=FORMATTING[1], source="ci")
    assert [step["suggestedInput"]["sameAs"] for step in reply["next"]] == [3]
    assert "Hidden" not in json.dumps(reply)


def test_without_a_soul_it_is_the_projects_or_a_question(db, soul):
    other = write.create_soul(db, name="Other", essence="E.")
    given = {"content": "Seen.", "source": "ci"}
    assert use(db, "observe_soul", **given)["clarification"]["options"] == ["Reviewer", "Other"]
    write.use_soul(db, other.id)
    use(db, "observe_soul", action="drop_batch", shards=[given])
    assert read.get_shard(db, 1).soul_ids == (other.id,)
    (warning,) = use(db, "manage_soul", action="retire", soulId=other.id)["warnings"]
    assert warning["code"] == "soul_in_use"
    assert use(db, "observe_soul", **given)["clarification"]["options"] == ["Reviewer"]
