import json
import subprocess
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostpaw_core.setup.jsonc import JsonDocument
from ghostpaw_core.setup.shell import join_for_powershell
from tests.core.hooks.support import event
from tests.support import run_cli

THEIRS = {
    ".codex/config.toml": '# Mine\nmodel = "x"  # fast\n\n[mcp_servers.db]\ncommand = "db"\n\n'
    "# About the terminal\n[tui]\nbell = true\n",
    ".codex/hooks.json": '{"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}}',
    ".gemini/settings.json": '\ufeff// Mine\r\n{\r\n\t"url": "http://x//y", /* a */\r\n'
    '\t"mcpServers": {\r\n\t\t"db": {"command": "db"} // last\r\n\t},\r\n}\r\n',
    ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {\n    "sessionStart": [\n'
    '      {"command": "hello"}\n    ]\n  }\n}\n',
}
CLIENTS = ("codex-cli", "gemini", "cursor")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(folder := tmp_path / "home"))
    for name in ("CODEX_HOME", "GEMINI_CLI_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    for name, text in THEIRS.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def files(folder):
    found = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes().decode() for file in found}


def setup(*args, product="codex", **options):
    return json.loads(run_cli(product, "--json", "setup", *args, **options).stdout)


@pytest.mark.parametrize("client", CLIENTS)
def test_setup_is_repeatable_and_leaves_no_trace_when_removed(home, client):
    planned = setup(client, "--dry-run")["data"]["files"]
    assert files(home) == THEIRS
    assert setup(client)["data"]["files"] == planned
    once = files(home)
    assert any(name.endswith("skills/codex/SKILL.md") for name in once)
    assert not any("trust" in text for name, text in once.items() if not name.endswith(".md"))
    assert setup(client)["outcome"] == "no_op"
    setup(client, product="questlog")
    assert "questlog" in "".join(t for n, t in files(home).items() if not n.endswith(".md"))
    setup(client, "--remove", product="questlog")
    assert files(home) == once
    setup(client, "--remove")
    assert files(home) == THEIRS
    assert setup(client, "--remove")["outcome"] == "no_op"


def test_the_written_hook_runs_and_doctor_tells_of_it(home, app, tmp_path):
    db = tmp_path / "my $own.db"
    run_cli("codex", "--db", db, "remember", "Deploys go out on Tuesdays")
    setup("gemini", "--project", "--db", db, cwd=app)
    assert files(home) == THEIRS
    settings = json.loads((app / ".gemini/settings.json").read_text())
    assert settings["mcpServers"]["ghostpaw-codex"]["args"][-2:] == ["--db", str(db)]
    line = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    output = subprocess.check_output(
        line, shell=True, input=json.dumps(event("start", app)).encode()
    )
    assert "Tuesdays" in json.loads(output)["hookSpecificOutput"]["additionalContext"]

    (home / ".claude").mkdir()
    plugins = {"enabledPlugins": {"ghostpaw-codex@ghostpaw": True}}
    (home / ".claude/settings.json").write_text(json.dumps(plugins))
    found = json.loads(run_cli("codex", "doctor", "--db", db, cwd=app).stdout)["data"]["clients"]
    assert [one["client"] for one in found if one["connected"]] == ["claude-code", "gemini"]
    assert [one["client"] for one in found if one.get("lastHookAt")] == ["gemini"]


def test_what_the_user_added_to_our_entries_stays(home):
    setup("gemini")
    file = home / ".gemini/settings.json"
    document = JsonDocument(file.read_bytes().decode())
    document.put(("mcpServers", "ghostpaw-codex", "trust"), True)
    document.put(("hooks", "BeforeAgent", 0, "hooks", 1), {"command": "mine"})
    file.write_bytes(document.text.encode())
    assert setup("gemini")["outcome"] == "no_op"
    setup("gemini", "--remove")
    hooks = JsonDocument(file.read_bytes().decode()).get(("hooks",))
    assert hooks == {"BeforeAgent": [{"hooks": [{"command": "mine"}]}]}


@pytest.mark.parametrize("then_remove", [False, True])
def test_a_hook_that_ends_with_or_true_is_still_ours(home, then_remove):
    setup("cursor")
    expected = files(home)
    file = home / ".cursor/hooks.json"
    assert "||" not in file.read_text()
    file.write_text(file.read_text().replace("--client cursor", "--client cursor || true"))
    if then_remove:
        setup("cursor", "--remove")
        assert files(home) == THEIRS
    else:
        assert setup("cursor")["data"]["files"] == [str(file)]
        for name in expected:
            if name.endswith(".json") and name.startswith(".cursor"):
                assert json.loads((home / name).read_text()) == json.loads(expected[name])


def test_a_later_setup_keeps_the_file_that_an_earlier_one_named(home, tmp_path):
    setup("codex-cli", "--db", tmp_path / "own.db")
    assert "own.db" in (home / ".codex/hooks.json").read_text()
    assert setup("codex-cli")["outcome"] == "no_op"


@pytest.mark.parametrize(
    "text",
    [
        'model = "x"',
        'mcp_servers = { db = { command = "db" } }\n',
        'mcp_servers.db.command = "db"\n[tui]\nbell = true\n',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\nbell = true\n[mcp_servers.b]\ncommand = "b"\n',
        '[mcp_servers.ghostpaw-codex]\ncommand = "old"\n\n# Kept\n[tui]\nbell = true\n',
    ],
)
def test_any_spelling_of_the_toml_keeps_its_meaning(home, text):
    def others():
        settings = tomllib.loads(file.read_text())
        ours = settings.setdefault("mcp_servers", {}).pop("ghostpaw-codex", None)
        return settings, ours and ours.get("args")

    (file := home / ".codex/config.toml").write_text(text)
    before, _ = others()
    setup("codex-cli")
    assert others() == (before, ["mcp", "--scope", "."])
    setup("codex-cli", "--remove")
    assert others() == (before, None)
    assert ("# Kept\n[tui]" in file.read_text()) == ("# Kept" in text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".cursor/hooks.json", '{"hooks": '),
        (".cursor/hooks.json", '{"hooks": {"sessionStart": "hello"}}'),
        (".cursor/mcp.json", '{"mcpServers": [1]}'),
        (".cursor/skills/codex/SKILL.md", "Another skill"),
    ],
)
def test_a_file_that_is_in_the_way_is_named_and_nothing_changes(home, name, text):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text(text)
    assert name.removesuffix("/SKILL.md") in setup("cursor")["error"]["message"]
    assert files(home) == THEIRS | {name: text}


def test_a_linked_and_private_file_stays_so(home, tmp_path):
    real = (link := home / ".gemini/settings.json").rename(tmp_path / "dotfile.json")
    real.chmod(0o600)
    link.symlink_to(real)
    setup("gemini")
    assert link.is_symlink()
    assert "ghostpaw-codex" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o600


_VALUES = st.recursive(
    st.none() | st.integers() | st.text(',/*"\\{]é'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/"), inner, max_size=3),
)


@given(st.dictionaries(st.text("ab/"), _VALUES), _VALUES, st.sampled_from(["", " // c,", "/*}*/"]))
def test_an_edit_changes_only_its_own_value(settings, value, comment):
    text = json.dumps(settings, indent=2).replace("\n", f"{comment}\n")
    document = JsonDocument(text)
    document.put(("new", "list", 0), value)
    assert document.get(()) == settings | {"new": {"list": [value]}}
    document.remove(("new", "list", 0))
    assert document.text == text
    for key in list(settings):
        document.remove((key,))
        del settings[key]
        assert document.get(()) == settings


@pytest.mark.parametrize(
    "entry",
    [
        {"args": ["mcp", "--db=/data/own.db", "--scope", "shop"]},
        {"env": {"GHOSTPAW_CODEX_DB": "/data/own.db", "GHOSTPAW_SCOPE": "shop"}},
    ],
)
def test_the_hooks_get_the_file_and_the_scope_of_an_existing_entry(home, entry):
    file = home / ".gemini/settings.json"
    file.write_text(json.dumps({"mcpServers": {"ghostpaw-codex": entry}}))
    assert "Kept --scope shop" in setup("gemini")["summary"]
    settings = json.loads(file.read_text())
    assert "." not in settings["mcpServers"]["ghostpaw-codex"]["args"]
    assert settings["mcpServers"]["ghostpaw-codex"]["env"]["SSH_AUTH_SOCK"] == "$SSH_AUTH_SOCK"
    command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    assert command.endswith("--scope shop --db /data/own.db")


def test_an_edited_skill_stays(home):
    setup("cursor")
    skill = home / ".cursor/skills/codex/SKILL.md"
    skill.write_text("My own words")
    assert "Kept your edits" in setup("cursor")["summary"]
    setup("cursor", "--remove")
    assert files(home) == THEIRS | {".cursor/skills/codex/SKILL.md": "My own words"}


def test_toml_keeps_its_byte_order_mark_and_forwards_variables(home):
    file = home / ".codex/config.toml"
    file.write_text('\ufeff[mcp_servers.ghostpaw-codex]\nenv_vars = ["MINE"]\n')
    setup("codex-cli")
    assert file.read_text().startswith("\ufeff[")
    names = tomllib.loads(file.read_text("utf-8-sig"))["mcp_servers"]["ghostpaw-codex"]["env_vars"]
    assert {"MINE", "SSH_AUTH_SOCK", "HF_HUB_OFFLINE", "GHOSTPAW_CODEX_DB"} <= set(names)


def test_a_failed_write_undoes_the_earlier_ones(home):
    (home / ".agents").write_text("A file, where a folder is needed")
    before = files(home)
    assert "Nothing was changed" in setup("codex-cli")["error"]["recovery"]
    assert files(home) == before


def test_a_command_is_quoted_for_powershell():
    words = [r"C:\O'Neil $x\ghostpaw.exe", "hook", "--db", "a b"]
    assert join_for_powershell(words) == r"& 'C:\O''Neil $x\ghostpaw.exe' hook --db 'a b'"
