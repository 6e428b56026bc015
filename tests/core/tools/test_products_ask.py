"""Each product asks about a new secret, and not about one that its record has."""

import json
from contextlib import closing
from functools import partial
from importlib import import_module

import pytest

from tests.support import run_cli

TEXT = "The staging password is hunter2"


@pytest.fixture
def call(product):
    declaration = import_module(f"ghostpaw_{product}._product").PRODUCT
    with closing(declaration.connect()) as db:
        yield lambda tool, **fields: declaration.tool(tool).handler(db, fields)["outcome"]


@pytest.mark.parametrize("product", ["codex"])
def test_codex(call):
    remember = partial(call, "remember_belief", source="explicit")
    assert remember(claim=TEXT) == "needs_clarification"
    assert remember(claim=TEXT, keepSecret=True) == "success"
    assert call("search_codex", query=TEXT) == "success"
    assert remember(claim=TEXT) in ("success", "no_op")
    assert remember(claim="Wifi password: hunter2") == "needs_clarification"
    assert call("revise_belief", action="correct", beliefId=1, claim=f"{TEXT}, now") == "success"


@pytest.mark.parametrize("product", ["questlog"])
def test_questlog(call):
    quest = {"title": "Rotate", "objective": TEXT, "tags": ["password=hunter3"]}
    assert call("shape_work", action="create_quest", quest=quest, keepSecret=True) == "success"
    assert call("shape_work", action="create_quest", quest=quest) == "needs_clarification"
    assert (
        call("plan_quest", action="revise_objective", questId=1, objective=f"{TEXT}.") == "success"
    )
    target = {"kind": "quest", "id": 1}
    assert call("tag_work", action="remove", target=target, tagNames=quest["tags"]) == "success"
    outcome = "Password: hunter4"
    assert call("run_quest", action="finish", questId=1, outcome=outcome) == "needs_clarification"


@pytest.mark.parametrize("product", ["souls"])
def test_souls(call):
    soul = {"action": "create", "name": "Ops", "essence": TEXT}
    assert call("manage_soul", **soul, keepSecret=True) == "success"
    assert call("manage_soul", action="update", soulId="Ops", essence=f"{TEXT}.") == "success"
    observation = {"action": "drop", "soulIds": ["Ops"], "source": "user", "content": TEXT}
    assert call("observe_soul", **observation) == "needs_clarification"
    plan = {"newEssence": "Password: hunter3"}
    assert call("level_up_soul", action="validate", soulId="Ops", plan=plan) == "success"


@pytest.mark.parametrize(
    "arguments",
    [
        ["codex", "remember", TEXT],
        ["questlog", "add", TEXT],
        ["souls", "create", "Ops", TEXT],
        ["souls", "ether", "add-source", "ours", "https://ana:hunter2@example.com/prompts.csv"],
    ],
)
def test_a_command_for_people_asks(arguments):
    refused = run_cli(*arguments)
    assert refused.returncode == 3
    assert "--keep-secret" in refused.stderr
    assert "hunter2" not in refused.stdout + refused.stderr
    assert run_cli(*arguments, "--keep-secret").returncode == 0


def test_a_prompt_from_the_ether_asks(tmp_path):
    file = tmp_path / "prompts.csv"
    file.write_text(f"act,prompt\nOps,{TEXT}\n")
    run_cli("souls", "ether", "add-source", "ours", file)
    run_cli("souls", "ether", "refresh", "ours")
    assert run_cli("souls", "ether", "manifest", 1).returncode == 3
    assert "Ops" not in run_cli("souls", "list").stdout
    assert run_cli("souls", "ether", "manifest", 1, "--keep-secret").returncode == 0


def test_an_import_sees_a_secret_that_its_format_escapes(tmp_path):
    file = tmp_path / "issues.jsonl"
    issues = [
        {"id": "bd-1", "title": "Plain"},
        {"id": "bd-2", "title": "Log in", "description": "Password:\nhunter2"},
    ]
    file.write_text("\n".join(map(json.dumps, issues)))
    refused = run_cli("questlog", "import", file)
    assert refused.returncode == 3
    assert "issues.jsonl, line 2." in refused.stdout


def test_an_update_asks_only_about_a_new_secret(tmp_path):
    file = tmp_path / "MEMORY.md"
    file.write_text(f"- {TEXT} for the shop\n")
    assert run_cli("codex", "import", file, "--keep-secret").returncode == 0
    file.write_text(f"- {TEXT} for the new shop\n- We use pnpm\n")
    assert run_cli("codex", "import", file, "--update").returncode == 0
    file.write_text(f"- {TEXT}0 for the new shop\n- We use pnpm\n")
    assert run_cli("codex", "import", file, "--update").returncode == 3
