"""Projects as a person meets them."""

import json
import re

import pytest

from tests.core.projects.support import repository, set_origin
from tests.support import run_cli

ADD = {"codex": "remember", "questlog": "add"}
pytestmark = pytest.mark.parametrize("product", ADD)


@pytest.fixture
def say(product, tmp_path):
    def say(*arguments, within=""):
        return json.loads(run_cli(product, "--json", *arguments, cwd=tmp_path / within).stdout)

    for name in ("shop", "blog"):
        repository(tmp_path / name, origin=f"git@example.org:acme/{name}.git")
    say("--scope", "./shop", ADD[product], "Deploy on Tuesdays")
    return say


def codes(reply):
    assert reply["ok"], reply
    return [warning["code"] for warning in reply.get("warnings", ())]


def test_projects_are_listed_renamed_and_merged(product, say):
    say("--scope", "./blog", ADD[product], "Deploy at night")
    shop = say("projects", within="shop")["data"]["items"][1]
    assert (shop["name"], shop["origin"], shop["here"]) == ("shop", "example.org/acme/shop", True)
    assert sum(shop["records"].values()) == 1
    assert say("projects", "rename", "blog", "shop")["error"]["code"] == "conflict"
    assert say("projects", "rename", "shop", "Web shop")["outcome"] == "success"
    assert say("projects", "rename", "blog", "Web shop")["error"]["code"] == "conflict"
    assert say("projects", "merge", "bolg", "Web shop")["error"]["code"] == "not_found"
    assert codes(say("projects", "merge", "blog", "Web shop")) == ["origins_joined"]
    assert [project["name"] for project in say("projects")["data"]["items"]] == ["Web shop"]
    for name in ("Web shop", "./blog", "./shop", shop["scope"], "shop"):
        assert say("--scope", name, "search", "deploy")["data"]["total"] == 2


def test_an_empty_project_says_that_others_are_not(product, say, tmp_path):
    assert codes(say("--scope", "./blog", "search", "deploy")) == ["project_empty"]
    blog = run_cli(product, "--scope", tmp_path / "blog", "brief", check=True).stdout
    shop = run_cli(product, "--scope", tmp_path / "shop", "brief", check=True).stdout
    assert "is empty" in blog and "shop (1)" in blog
    assert "is empty" not in shop


def test_a_name_is_never_silently_another_place_than_its_folder(product, say):
    assert say("--scope", "shop", "search", "deploy")["data"]["total"] == 1
    assert codes(say("--scope", "blog", ADD[product], "Write daily")) == ["scope_is_not_the_folder"]


def test_a_write_without_a_scope_in_a_known_project_says_where_it_went(product, say):
    assert codes(say(ADD[product], "Water the plants", within="shop")) == ["stored_globally"]
    assert not codes(say(ADD[product], "Feed the cat"))
    assert not codes(say("--scope", "global", ADD[product], "Buy milk", within="shop"))


def test_the_flag_exports_one_project_whole_and_all_everything(product, say, tmp_path):
    say("--scope", "./blog", ADD[product], "Another client's secret plan")
    say(ADD[product], "A private matter")
    shop = str(tmp_path / "shop")
    assert "client" in run_cli(product, "export", "--all", env={"GHOSTPAW_SCOPE": shop}).stdout
    alone = run_cli(product, "--scope", shop, "export").stdout
    assert not [word for word in ("client", "private matter", "blog") if word in alone]
    other = ("--db", tmp_path / "other.db")
    run_cli(product, *other, "import", "-", stdin=alone)
    clone = repository(tmp_path / "clone", origin="https://example.org/acme/shop")
    assert say(*other, "--scope", clone, "search", "deploy")["data"]["total"] == 1


def test_the_brief_gives_the_command_that_brings_an_earlier_project_along(product, say, tmp_path):
    shop = set_origin(tmp_path / "shop", "store")
    assert codes(say("--scope", shop, "search", "deploy")) == ["earlier_project"]
    brief = run_cli(product, "--scope", shop, "brief", check=True).stdout
    assert "merge" not in brief
    assert codes(say(*hinted_command(product, shop), within="shop")) == []
    assert count_found(say, shop) == 1
    assert "before" not in run_cli(product, "--scope", shop, "brief", check=True).stdout
    next_clone = repository(tmp_path / "next", origin="git@example.org:acme/shop.git")
    assert count_found(say, next_clone) == 0


def test_with_a_team_the_brief_gives_a_command_that_works(product, say, tmp_path):
    say("sync", "add", "team", tmp_path / "place", "--scope", tmp_path / "shop")
    shop = set_origin(tmp_path / "shop", "store")
    assert "place_stopped" in codes(say(*hinted_command(product, shop), within="shop"))
    assert count_found(say, shop) == 1
    assert say("sync", "team", "--confirm")["outcome"] == "success"


def hinted_command(product, folder):
    brief = run_cli(product, "--scope", folder, "brief", check=True).stdout
    [command] = re.findall(f"`ghostpaw-{product} (projects .*?)`", brief)
    return command.split()


def count_found(say, folder):
    return say("--scope", folder, "search", "deploy")["data"]["total"]


@pytest.mark.parametrize("other_origin", ["shop", "other-client"])
def test_records_that_may_be_another_clones_move_only_if_confirmed(
    product, say, tmp_path, other_origin
):
    other = repository(tmp_path / "other", origin="git@example.org:acme/shop.git")
    say("--scope", other, ADD[product], "Deploy the other client's site")
    count_found(say, set_origin(other, other_origin))
    shop = set_origin(tmp_path / "shop", "store")
    command = hinted_command(product, shop)
    question = say(*command, within="shop")
    assert question["outcome"] == "needs_clarification" and str(other) in question["summary"]
    assert count_found(say, shop) == 0
    assert say(*command, "--confirm", within="shop")["outcome"] == "success"
    assert count_found(say, shop) == 2


def test_a_team_neither_loses_nor_gets_records_unasked(product, say, tmp_path):
    for name in ("shop", "blog"):
        place = tmp_path / f"{name}-place"
        assert say("sync", "add", name, place, "--scope", tmp_path / name)["ok"]
    command = ("projects", "move", "shop", "blog", "--confirm")
    assert "projects merge" in say(*command)["error"]["recovery"]
    say("sync", "remove", "shop")
    assert codes(say(*command)) == ["place_stopped"]
    assert say("sync")["outcome"] == "needs_clarification"
    assert not list((tmp_path / "blog-place").rglob("*.jsonl"))
    assert say("sync", "blog", "--confirm")["outcome"] == "success"
