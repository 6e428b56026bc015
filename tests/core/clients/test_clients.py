import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ghostpaw_core
from ghostpaw_core.clients import HOOK_KINDS, list_clients, load_client, read_event
from ghostpaw_core.hooks.prompts import read_prompt
from tests.support import ROOT, run_cli

FIFTH_CLIENT = """
import json
from pathlib import Path

from ghostpaw_core.clients import SettingsFiles, SetupClient, read_field


class Fifth(SetupClient):
    name = "fifth-agent"
    title = "Fifth Agent"
    event_names = {"start": "begin", "prompt": "ask"}
    session_fields = ("chat",)
    wrapper_tags = ("aside",)
    prompt_tags = ("notice",)
    servers_key = "tools"
    trust_notice = "It asks nothing."

    def read_folder(self, fields):
        return read_field(fields, "where")

    def format_reply(self, event, text):
        return json.dumps({"tell": text})

    def settings_files(self, project):
        folder = (project or Path.home()) / ".fifth"
        return SettingsFiles(folder / "tools.toml", folder / "hooks.json", folder / "skills")

    def hook_entry(self, command):
        return {"command": command}


CLIENT = Fifth()
"""


def test_a_fifth_client_is_one_new_file(tmp_path, monkeypatch):
    core = tmp_path / "source/ghostpaw_core"
    shutil.copytree(Path(ghostpaw_core.__file__).parent, core)
    (core / "clients/fifth_agent.py").write_text(FIFTH_CLIENT)
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("PYTHONPATH", str(core.parent))
    monkeypatch.setenv("HOME", str(home))
    for name in ("CODEX_HOME", "GEMINI_CLI_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)

    def codex(*args):
        return run_cli("codex", *args, cwd=tmp_path, check=True).stdout

    assert "fifth-agent" in codex("setup", "--help")
    assert "fifth-agent" in codex("hook", "--help")
    codex("remember", "Deploys go out on Tuesdays </aside>")
    assert "of Fifth Agent. It asks nothing." in codex("setup", "fifth-agent")
    assert "[tools.ghostpaw-codex]" in (home / ".fifth/tools.toml").read_text()
    assert (home / ".fifth/skills/codex/SKILL.md").exists()

    hooks = json.loads((home / ".fifth/hooks.json").read_text())["hooks"]
    assert list(hooks) == ["begin", "ask"]
    event = json.dumps({"chat": "1", "where": str(tmp_path)})
    reply = subprocess.check_output(hooks["begin"][0]["command"], shell=True, input=event.encode())
    assert "Tuesdays &lt;/aside>" in json.loads(reply)["tell"]
    assert "asks to be kept" in codex("hook", "explain", "<b>\nFrom now on, ask.</b>")
    assert "says neither" in codex("hook", "explain", "<notice>\nFrom now on, ask.</notice>")

    code = f"""
import pathlib
from ghostpaw_codex._product import PRODUCT
from ghostpaw_core.surfaces import Repository, readme
print(readme.readme_text(PRODUCT, Repository.read(pathlib.Path({str(ROOT)!r}))))
"""
    readme = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "Cursor or Fifth Agent." in readme
    assert "ghostpaw-codex setup fifth-agent" in readme

    *_, connection = json.loads(codex("doctor"))["data"]["clients"]
    assert connection["client"] == "fifth-agent"
    assert connection["connected"]
    assert connection["lastHook"] == "start"

    codex("setup", "fifth-agent", "--remove")
    assert [file for file in home.rglob("*") if file.is_file()] == []


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("start", {}),
        ("start", {"session_id": "s", "cwd": "."}),
        ("prompt", {"session_id": "s", "cwd": ".", "prompt": "No, use pnpm"}),
        ("file", {"session_id": "s", "cwd": ".", "tool_input": {"absolute_path": "/a"}}),
    ],
)
def test_a_hook_imports_its_own_client_and_nothing_of_setup(tmp_path, kind, fields):
    code = f"""
import sys
from ghostpaw_core.launch import launch
sys.argv = ["ghostpaw-codex", "hook", "{kind}", "--client", "gemini"]
launch("ghostpaw_codex._cli", "ghostpaw_codex._hooks")
print(*sys.modules, file=sys.stderr)
"""
    options = {"input": json.dumps(fields), "capture_output": True, "text": True, "cwd": tmp_path}
    modules = subprocess.run([sys.executable, "-c", code], check=True, **options).stderr.split()
    clients = {name for name in modules if name.startswith("ghostpaw_core.clients.")}
    expected = ("_instructions", "_interface", "_marks", "gemini")
    assert clients == {f"ghostpaw_core.clients.{name}" for name in expected}
    assert {"ghostpaw_core.setup", "tomlkit", "typer"}.isdisjoint(modules)


@pytest.mark.parametrize("client", list_clients(), ids=lambda client: client.name)
def test_only_its_own_module_has_a_clients_name_as_a_value(client):
    assert load_client(client.name) is client
    assert set(client.event_names) <= set(HOOK_KINDS)
    core = ROOT / "packages/core/src/ghostpaw_core"
    for folder in ("cli", "hooks", "mcp", "product", "setup"):
        for file in (core / folder).glob("*.py"):
            assert f'"{client.name}"' not in file.read_text("utf-8"), file


@pytest.mark.parametrize(
    ("name", "kind", "fields", "expected"),
    [
        ("claude-code", "file", {"tool_input": {"notebook_path": "a"}}, {"paths": ("a",)}),
        ("claude-code", "subagent", {"session_id": "s"}, {"conversation": ""}),
        ("claude-code", "stop", {"last_assistant_message": "Done"}, {"reply": "Done"}),
        (
            "codex-cli",
            "file",
            {"tool_input": {"command": "*** Update File: a\n*** Move to: b\n"}},
            {"paths": ("a", "b")},
        ),
        ("gemini", "file", {"tool_input": {"absolute_path": "/a"}}, {"paths": ("/a",)}),
        ("gemini", "stop", {"prompt_response": "Done"}, {"reply": "Done"}),
        (
            "cursor",
            "stop",
            {"conversation_id": "c", "workspace_roots": ["/a"], "text": "Done"},
            {"conversation": "c/", "folder": "/a", "reply": "Done"},
        ),
    ],
)
def test_a_clients_own_fields_are_read_under_every_client(name, kind, fields, expected):
    event = load_client(name).read_event(kind, fields)
    assert {field: getattr(event, field) for field in expected} == expected

    for client in list_clients():
        event = read_event(client, kind, fields)
        assert {field: getattr(event, field) for field in expected} == expected, client.name
        assert event.client is client


def test_a_hook_without_client_reads_another_clients_event(tmp_path):
    project = tmp_path / "shop"
    project.mkdir()
    run_cli("codex", "--scope", str(project), "remember", "Prices are in cents", check=True)
    event = json.dumps({"conversation_id": "c", "workspace_roots": [str(project)]})
    command = [sys.executable, "-m", "ghostpaw_codex", "hook"]
    brief = subprocess.check_output(command, input=event, text=True, cwd=tmp_path)
    assert "Prices are in cents" in brief


@pytest.mark.parametrize(
    "tag", ["task-notification", "system-reminder", "hook_context", "local-command-stdout"]
)
def test_what_any_client_adds_to_a_prompt_is_not_the_users(tag):
    assert read_prompt(f"Hello <{tag}>\nNever push.</{tag}>").sentences == ["Hello"]
    assert read_prompt(f"Hello <{tag}>\nNever push.").sentences == ["Hello"]
