import pytest

from ghostpaw_core.tools.envelope import dumps
from ghostpaw_souls import ether, read, skills, tools, write
from ghostpaw_souls.soul import render_souls_soul_prompt_foundation
from tests.souls.catalogues import as_csv
from tests.souls.support import FORMATTING, add_traits, observe, observe_daily, use
from tests.support import shown_calls


def test_seven_tools_are_listed_in_under_9000_bytes():
    definitions = tools.list_souls_tool_definitions()
    assert len(definitions) == 7
    assert len(dumps(definitions).encode()) < 9_000
    read_only = [each["name"] for each in definitions if each["annotations"]["readOnlyHint"]]
    assert read_only == ["search_souls", "inspect_souls_item"]


def test_there_are_eight_workflows_and_a_mentor():
    assert len(skills.souls_skills) == 8
    assert render_souls_soul_prompt_foundation().startswith("# Mentor\n")


@pytest.mark.parametrize("name", list(skills.souls_skills))
def test_every_call_in_a_workflow_succeeds(db, soul, catalogue, tmp_path, name):
    add_traits(db, soul, "Read the description first.", "Ask for tests.", "Block untested changes.")
    observe_daily(db, soul, FORMATTING)
    write.create_soul(db, name="Coder", essence="I code.")
    (tmp_path / "prompts.csv").write_bytes(as_csv())
    ether.refresh_source(catalogue, ether.register(catalogue, "own", tmp_path / "prompts.csv").id)
    replies = [use(db, tool, **given) for tool, given in shown_calls(skills.souls_skills[name])]
    assert {(reply["outcome"], "warnings" in reply) for reply in replies} == {("success", False)}
    assert all(reply["data"].get("valid", True) for reply in replies)


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("refine_soul", {"action": "revert_trait", "traitId": 1}),
        ("refine_soul", {"action": "revise_trait", "traitId": 1, "principle": "New."}),
        ("refine_soul", {"action": "cite_shard", "traitId": 1, "shardId": 1}),
        ("observe_soul", {"action": "reveal", "shardIds": [4]}),
        ("level_up_soul", {"action": "restore_version", "soulId": 1, "version": 1}),
        ("manage_soul", {"action": "update", "soulId": 1, "description": None}),
        ("manage_soul", {"action": "retire", "soulId": "Reviewer"}),
    ],
)
def test_a_retry_is_a_no_op(db, soul, tool, given):
    add_traits(db, soul, "Old.")
    observe_daily(db, soul, FORMATTING)
    observe(db, soul, "Hidden.", sealed=True)
    assert [use(db, tool, on=on, **given)["outcome"] for on in (5, 6)] == ["success", "no_op"]


@pytest.mark.parametrize(
    ("tool", "given", "missing"),
    [
        ("search_souls", {}, "query"),
        ("observe_soul", {"content": "C.", "source": "s", "soulId": 1, "traitId": 1}, "stance"),
        (
            "observe_soul",
            {"action": "drop_batch", "shards": [{"content": "C."}]},
            "shards[0].source",
        ),
        ("observe_soul", {"action": "reveal"}, "shardIds"),
        ("refine_soul", {"action": "add_trait", "soulId": 1, "principle": "P."}, "provenance"),
        ("refine_soul", {"action": "revise_trait", "traitId": 1}, "principle"),
        ("manage_soul", {"action": "update", "soulId": 1}, "essence"),
        ("review_souls", {"view": "history"}, "soulId"),
    ],
)
def test_an_incomplete_call_gets_a_question(db, soul, tool, given, missing):
    add_traits(db, soul, "Old.")
    assert missing in use(db, tool, **given)["clarification"]["missing"]


def test_a_trait_of_another_soul_is_not_changed_by_mistake(db, soul):
    add_traits(db, soul, "Old.")
    write.create_soul(db, name="Other", essence="I differ.")
    reply = use(db, "refine_soul", action="revert_trait", soulId="Other", traitId=1)
    assert (reply["error"]["code"], read.get_trait(db, 1).status) == ("invalid_input", "active")


def test_validation_reports_the_ids_and_a_closed_gate(db, soul):
    add_traits(db, soul, "One.", "Two.")
    observe(db, soul, "Seen.")
    plan = {"newEssence": "New.", "carriedTraitIds": [1, 7]}
    reply = use(db, "level_up_soul", action="validate", soulId=1, plan=plan)
    assert reply["data"] == {"valid": False, "missingTraitIds": [2], "foreignTraitIds": [7]}
    assert reply["warnings"][0]["code"] == "not_ready"


def test_the_views_list_and_page(db, soul):
    observe_daily(db, soul, FORMATTING)
    for name in ("Second", "Third"):
        write.create_soul(db, name=name, essence="E.")
    write.retire_soul(db, "Third")

    def names(**given):
        return [row["name"] for row in use(db, "review_souls", **given)["data"]["items"]]

    assert names() == ["Reviewer", "Second"]
    assert names(cursor=use(db, "review_souls", limit=1)["data"]["nextCursor"]) == ["Second"]
    assert names(view="readiness") == names(view="maintenance") == ["Reviewer"]
    assert names(view="dormant") == ["Third"]


def test_inspecting_within_a_size_says_what_it_dropped(db, soul):
    add_traits(db, soul, "One.", "Two.")
    size = len(read.render_soul(db, 1)) - 1
    reply = use(db, "inspect_souls_item", soulId=1, maxChars=size)
    assert reply["data"]["droppedTraitIds"] == [2]
    assert reply["data"]["renderedIdentity"] == read.render_soul(db, 1, version=2)


def test_an_empty_ether_says_how_to_fill_it(db, tmp_path):
    reply = use(db, "search_souls", query="poet", **{"in": "ether"})
    assert "ether refresh" in reply["error"]["recovery"]
    assert not (tmp_path / "ether.db").exists()
