import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ghostpaw_core.suite.app import Suite
from ghostpaw_core.suite.offers import list_offers
from ghostpaw_core.surfaces import plugin
from tests.support import run_cli

THEIRS = {
    ".claude.json": '{"key":"sk-secret","mcpServers":{},"numStartups":3}',
    ".claude/settings.json": "{}",
    ".codex/config.toml": '\ufeff# Mine\nmodel = "x"',
    ".gemini/settings.json": '// Mine\r\n{\r\n\t"hooks": {"SessionStart": []},\r\n}\r\n',
    ".cursor/mcp.json": "",
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GHOSTPAW_SCOPE", "")
    for name in ("CODEX_HOME", "GEMINI_CLI_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    for name, text in THEIRS.items():
        write(folder / name, text)
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    return folder


@pytest.fixture
def ghostpaw(home, monkeypatch, capsys):
    def run(*args, has_offers=False):
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(sys, "argv", ["ghostpaw", *args, "--json"])
            if not has_offers:
                # Each accepted offer starts a process.
                patch.setattr("ghostpaw_core.suite.commands.init.list_offers", lambda _: [])
            Suite().main()
        return json.loads(capsys.readouterr().out)

    return run


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def servers(home):
    return list(json.loads((home / ".claude.json").read_text())["mcpServers"])


def test_uninstall_gives_back_every_byte(home, ghostpaw):
    before = tree(home)
    assert ghostpaw("init")["outcome"] == "needs_clarification"
    assert tree(home) == before
    assert len(ghostpaw("init", "--yes")["data"]["clients"]) == 4
    connected = tree(home)
    assert servers(home) == ["ghostpaw"]
    assert (home / ".ghostpaw").stat().st_mode & 0o777 == 0o700
    assert "sk-secret" not in (home / ".ghostpaw/init.json").read_text()
    assert ghostpaw("init", "--yes")["outcome"] == "no_op"
    assert ghostpaw("uninstall")["outcome"] == "needs_clarification"
    assert tree(home) == connected
    ghostpaw("uninstall", "--yes")
    assert tree(home) == before


def test_uninstall_reaches_other_projects_and_keeps_later_edits(home, ghostpaw, monkeypatch):
    project = Path.cwd()
    ghostpaw("init", "--yes", "--project", "--client", "claude-code")
    assert (project / ".mcp.json").exists()
    monkeypatch.chdir(home)
    ghostpaw("init", "--yes", "--client", "claude-code")
    state = home / ".claude.json"
    state.write_text(state.read_text().replace('"numStartups":3', '"numStartups":4'))
    ghostpaw("uninstall", "--yes")
    assert json.loads(state.read_text()) == {"key": "sk-secret", "numStartups": 4}
    assert tree(project) == {}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["ghostpaw"]),
        (["--db", "/data/own.db"], ["ghostpaw-codex", "ghostpaw-questlog", "ghostpaw-souls"]),
    ],
)
def test_a_products_own_entry_is_not_doubled(home, ghostpaw, options, expected):
    entry = {"command": "ghostpaw-codex", "args": ["mcp", *options]}
    write(home / ".claude.json", json.dumps({"mcpServers": {"ghostpaw-codex": entry}}))
    ghostpaw("init", "--yes", "--client", "claude-code")
    assert servers(home) == expected


def test_a_plugin_is_not_doubled_and_goes_with_its_environment(home, ghostpaw):
    plugins = {"ghostpaw-codex@ghostpaw": True, "other@theirs": True}
    write(home / ".claude/settings.json", json.dumps({"enabledPlugins": plugins}))
    write(home / ".claude/plugins/data/ghostpaw-codex-ghostpaw/codex/install.log", "")
    write(home / ".claude/plugins/data/other-theirs/notes", "")
    ghostpaw("init", "--yes", "--client", "claude-code")
    assert servers(home) == ["ghostpaw-questlog", "ghostpaw-souls"]
    ghostpaw("uninstall", "--yes")
    settings = json.loads((home / ".claude/settings.json").read_text())
    assert settings == {"enabledPlugins": {"other@theirs": True}}
    assert [path.name for path in (home / ".claude/plugins/data").iterdir()] == ["other-theirs"]


def test_yes_takes_only_the_local_offers_and_only_once(ghostpaw):
    Path("CLAUDE.md").write_text("- Invoices are numbered without gaps\n")
    data = ghostpaw("init", "--yes", "--client", "cursor", has_offers=True)["data"]
    assert [line.split()[0] for line in data["lines"][1:3]] == ["Import", "Create"]
    assert [action.split()[0] for action in data["left"]] == ["Read"]
    assert ghostpaw("init", "--yes", "--client", "cursor", has_offers=True)["outcome"] == "no_op"


def test_a_teams_place_at_origin_is_offered_and_never_taken_by_yes(home, tmp_path):
    origin = tmp_path / "origin.git"
    git = ["git", "-c", "user.name=Ann", "-c", "user.email=ann@example.org"]
    for words in (
        f"init --bare {origin}",
        "init",
        f"remote add origin {origin}",
        "commit --allow-empty -m Begin",
        "push origin HEAD:refs/ghostpaw/questlog/copy",
    ):
        subprocess.run([*git, *words.split()], check=True, capture_output=True)
    os.environ["GHOSTPAW_SCOPE"] = "."

    def list_team_offers():
        offers = list_offers(Suite().products)
        return [item for item in offers if item.offer.commands[0][0] == "sync"]

    [item] = list_team_offers()
    assert (item.product.name, item.offer.is_local) == ("questlog", False)
    run_cli("questlog", *item.offer.commands[0], "--scope", ".", check=True)
    assert list_team_offers() == []


def write_servers(home, entries):
    write(home / ".claude.json", json.dumps({"mcpServers": entries}))


def read_server(home, key):
    return json.loads((home / ".claude.json").read_text())["mcpServers"][key]


@pytest.mark.parametrize("key", ["ghostpaw", "ghostpaw-codex"])
@pytest.mark.parametrize(
    "entry",
    [
        {"command": "docker", "args": ["run", "-i", "-v", "mine:/data", "ghostpaw-codex"]},
        {"command": "/bin/my-wrapper", "args": ["mcp"]},
        {"type": "http", "url": "http://localhost:8000/mcp"},
    ],
)
def test_a_command_line_of_the_users_stays(home, ghostpaw, key, entry):
    write_servers(home, {key: entry})
    ghostpaw("init", "--yes", "--client", "claude-code")
    assert read_server(home, key) == entry


@pytest.mark.parametrize("name", ["ghostpaw", "ghostpaw-codex"])
def test_a_plugin_does_not_cost_the_one_server_its_settings(home, ghostpaw, name):
    write_servers(home, {"ghostpaw": {"command": "ghostpaw", "args": ["mcp"], "env": {"A": "b"}}})
    settings = {"enabledPlugins": {f"{name}@ghostpaw": True}}
    write(home / ".claude/settings.json", json.dumps(settings))
    ghostpaw("init", "--yes", "--client", "claude-code")
    assert read_server(home, "ghostpaw")["env"] == {"A": "b"}


def test_ones_own_plugin_leaves_the_teams_files(home, ghostpaw):
    ghostpaw("init", "--yes", "--project", "--client", "claude-code")
    before = tree(Path.cwd())
    write(home / ".claude/settings.json", '{"enabledPlugins": {"ghostpaw@ghostpaw": true}}')
    ghostpaw("init", "--yes", "--project", "--client", "claude-code")
    assert tree(Path.cwd()) == before


def test_a_projects_link_is_not_followed_out_of_it(home, ghostpaw):
    write(home / ".bashrc", "Mine")
    link = Path(".cursor/skills/codex/.checksums")
    link.parent.mkdir(parents=True)
    link.symlink_to(home / ".bashrc")
    before = tree(home)
    assert "leads out" in ghostpaw("init", "--yes", "--project", "--client", "cursor")["summary"]
    assert "leads out" in run_cli("codex", "--json", "setup", "cursor", "--project").stdout
    assert tree(home) == before


def test_a_read_only_file_is_named_and_nothing_changes(home, ghostpaw):
    (home / ".claude/settings.json").chmod(0o444)
    before = tree(home)
    assert "read-only" in ghostpaw("init", "--yes", "--client", "claude-code")["summary"]
    assert tree(home) == before


def test_uninstall_brings_no_server_back_and_names_a_renamed_one(home, ghostpaw):
    entries = {
        "ghostpaw-codex": {"command": "/old/ghostpaw-codex", "args": ["mcp", "--scope", "."]},
    }
    write_servers(home, entries)
    ghostpaw("init", "--yes", "--client", "claude-code")
    renamed = {"tasks": {"command": "ghostpaw-questlog", "args": ["mcp"]}}
    write(home / ".cursor/mcp.json", json.dumps({"mcpServers": renamed}))
    assert "Kept your own server tasks" in ghostpaw("uninstall", "--yes")["summary"]
    assert not (home / ".claude.json").exists()


def test_a_memory_file_is_never_read_as_an_option(ghostpaw):
    Path("CLAUDE.md").write_text("@./-notes.md\n")
    Path("-notes.md").write_text("- Invoices are numbered without gaps\n")
    os.environ["GHOSTPAW_SCOPE"] = "."
    commands = [item.offer.commands[0] for item in list_offers(Suite().products)]
    assert any("./-notes.md" in words for words in commands)


def test_the_written_hook_uses_the_entrys_scope(home, ghostpaw):
    run_cli("codex", "--scope", "billing", "remember", "Deploys go out on Tuesdays", check=True)
    write_servers(home, {"ghostpaw": {"command": "ghostpaw", "args": ["mcp", "--scope=billing"]}})
    ghostpaw("init", "--yes", "--client", "claude-code")
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    line = hooks["SessionStart"][0]["hooks"][0]["command"]
    event = json.dumps({"cwd": str(Path.cwd()), "source": "startup"})
    variables = os.environ | {"GHOSTPAW_SCOPE": ""}
    assert b"Tuesdays" in subprocess.check_output(
        line, shell=True, input=event.encode(), env=variables
    )


@pytest.mark.parametrize("status", [0, 2])
def test_the_plugins_start_hook_always_ends_well(tmp_path, status):
    write(tmp_path / "uv", f"#!/bin/sh\nexit {status}\n")
    (tmp_path / "uv").chmod(0o755)
    hooks = plugin.hooks(plugin.suite_plugin([]), plugin.INSTALLED)["hooks"]
    line = hooks["SessionStart"][0]["hooks"][0]["command"]
    assert "||" not in line
    output = subprocess.check_output(line, shell=True, env={"PATH": str(tmp_path)})
    assert (b"has no brief" in output) == bool(status)
