import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import typer

from ghostpaw_core.suite import app
from ghostpaw_core.suite.installed import find_products
from tests.core.suite.support import use_tool


@pytest.fixture
def ghostpaw(monkeypatch, capsys):
    """Run the command in this process. Returns its status, and its JSON or else its text."""

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["ghostpaw", *map(str, args)])
        with pytest.raises(SystemExit) as ending:
            app.Suite().main()
        os.environ.pop("GHOSTPAW_SCOPE", None)
        output = capsys.readouterr()
        if output.out.startswith("{"):
            return ending.value.code, json.loads(output.out)
        return ending.value.code, output.out + output.err

    return run


@pytest.fixture(autouse=True)
def shop(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    folder = make_project(tmp_path / "shop")
    monkeypatch.chdir(folder)
    use_tool("remember_belief", claim="We use pnpm", source="explicit", scope=".")
    use_tool("shape_work", action="create_quest", quest={"title": "Ship it"}, scope=".")
    return folder


def make_project(folder):
    subprocess.run(["git", "init", "-q", folder], check=True)
    origin = f"https://example.org/acme/{folder.name}"
    subprocess.run(["git", "-C", folder, "remote", "add", "origin", origin], check=True)
    return folder


def outcomes(envelope):
    return {name: each["outcome"] for name, each in envelope["data"]["products"].items()}


def data_of(envelope, product):
    return envelope["data"]["products"][product]["data"]


def test_status_follows_the_folder(ghostpaw, monkeypatch, tmp_path):
    assert data_of(ghostpaw("status")[1], "codex")["records"] == {"belief": 1}
    monkeypatch.chdir(make_project(tmp_path / "blog"))
    assert data_of(ghostpaw("status")[1], "codex")["records"] == {}
    assert data_of(ghostpaw("status", "--all")[1], "questlog")["records"] == {"quest": 1}
    assert data_of(ghostpaw("--scope", "shop", "status")[1], "codex")["records"] == {"belief": 1}


def test_it_works_with_one_product(ghostpaw, monkeypatch):
    monkeypatch.setattr(app, "find_products", lambda: find_products()[1:2])
    assert outcomes(ghostpaw("doctor")[1]) == {"questlog": "success"}


@pytest.mark.parametrize("args", ["status", "doctor", "projects", "backup b", "sync status"])
def test_a_damaged_file_fails_without_hiding_the_others(ghostpaw, tmp_path, args):
    (tmp_path / "souls.db").write_text("This is no database. " * 100)
    status, envelope = ghostpaw(*args.split())
    assert status == 1 and envelope["summary"].startswith("souls: ")
    assert outcomes(envelope) == {"codex": "success", "questlog": "success", "souls": "error"}


def test_a_backup_has_a_file_for_each_product_and_replaces_none_unasked(ghostpaw, tmp_path):
    assert ghostpaw("backup", tmp_path / "copies")[0] == 0
    with closing(sqlite3.connect(tmp_path / "copies/codex.db")) as db:
        assert db.execute("SELECT claim FROM codex_beliefs").fetchall() == [("We use pnpm",)]
    assert ghostpaw("backup", tmp_path / "copies")[0] == 1
    assert ghostpaw("backup", tmp_path / "copies", "--overwrite")[0] == 0


def test_a_teams_place_takes_this_project_and_only_named_souls(ghostpaw, tmp_path):
    _, added = ghostpaw("sync", "add", "team", tmp_path / "place")
    assert outcomes(added) == {"codex": "success", "questlog": "success", "souls": "no_op"}
    assert data_of(added, "codex")["place"]["scope"].startswith("shop")
    assert outcomes(ghostpaw("sync")[1]) == {"codex": "success", "questlog": "success"}
    assert ghostpaw("sync", "remove", "team")[0] == 0
    assert ghostpaw("sync", "team")[1]["error"]["code"] == "not_found"

    use_tool("manage_soul", action="create", name="Ada", essence="Be exact.")
    _, added = ghostpaw("sync", "add", "team", tmp_path / "second", "--soul", "Ada")
    assert set(outcomes(added).values()) == {"success"}
    assert ghostpaw("sync", "add", "own", tmp_path / "own", "--all", "--soul", "Ada")[0] == 1


def test_another_projects_place_is_one_question_and_a_no_adds_nothing(
    ghostpaw, monkeypatch, tmp_path
):
    place = tmp_path / "place"
    ghostpaw("sync", "add", "team", place)
    ghostpaw("sync")
    ghostpaw("sync", "remove", "team")
    monkeypatch.chdir(make_project(tmp_path / "blog"))
    assert ghostpaw("sync", "add", "team", place)[0] == 3

    answers = [False, True]
    monkeypatch.setattr(app.Suite, "may_ask", True)
    monkeypatch.setattr(typer, "confirm", lambda question: answers.pop(0))
    ghostpaw("sync", "add", "team", place)
    assert data_of(ghostpaw("sync", "status")[1], "codex")["places"] == []
    assert ghostpaw("sync", "add", "team", place)[0] == 0
    assert data_of(ghostpaw("sync", "status")[1], "questlog")["places"]


def test_a_project_is_changed_also_in_products_that_have_not_seen_it(ghostpaw, tmp_path):
    blog = str(make_project(tmp_path / "blog"))
    use_tool("remember_belief", claim="Posts are Markdown", source="explicit", scope=blog)
    assert set(outcomes(ghostpaw("projects", "rename", "blog", "news")[1]).values()) == {"success"}
    use_tool("remember_belief", claim="Be brief", source="explicit", scope="notes")
    assert ghostpaw("projects", "move", "shop", "notes", "--confirm")[0] == 0
    assert ghostpaw("projects", "merge", "notes", "news")[0] == 0
    [item] = ghostpaw("projects")[1]["data"]["items"]
    assert (item["name"], item["records"]) == ("news", {"belief": 3, "quest": 1})
    assert ghostpaw("projects", "rename", "nowhere", "x")[0] == 1


def test_a_name_that_means_two_projects_changes_nothing(ghostpaw, tmp_path):
    first = str(make_project(tmp_path / "a/blog"))
    (tmp_path / "b/blog").mkdir(parents=True)
    use_tool("remember_belief", claim="Posts are Markdown", source="explicit", scope=first)
    second = str(tmp_path / "b/blog")
    use_tool("shape_work", action="create_quest", quest={"title": "Post"}, scope=second)
    assert ghostpaw("projects", "merge", "blog", "shop")[0] == 3
    assert len(ghostpaw("projects")[1]["data"]["items"]) == 3


def test_the_plugin_for_all_connects_every_product(ghostpaw, tmp_path):
    file = tmp_path / "claude_config_dir/settings.json"
    file.parent.mkdir()
    for plugin, expected in [("ghostpaw-codex@ghostpaw", False), ("ghostpaw@ghostpaw", True)]:
        file.write_text(json.dumps({"enabledPlugins": {plugin: True}}))
        assert data_of(ghostpaw("status")[1], "souls")["clients"][0]["connected"] == expected
