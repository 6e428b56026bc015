import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ghostpaw_core.suite.app import Suite
from ghostpaw_core.suite.offers import list_offers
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
