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
    assert say("projects", "merge", "blog", "Web shop")["outcome"] == "success"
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
    [command] = re.findall(f"`ghostpaw-{product} (projects merge .*?)`", brief)
    assert codes(say(*command.split(), within="shop")) == ["origins_joined"]
    assert say("--scope", shop, "search", "deploy")["data"]["total"] == 1
