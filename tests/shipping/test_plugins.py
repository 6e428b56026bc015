"""The plugins' exact commands, run from a copy such as Claude Code keeps in its cache."""

import json
import os
import shutil
import sys
from string import Template

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests.shipping.support import (
    STORED,
    UV,
    WRITES,
    outside_environment,
    read_json,
    run,
    store_over_mcp,
)
from tests.support import PRODUCTS, ROOT, call, command, mcp_client, run_cli

MARKETPLACE = read_json(ROOT / ".claude-plugin/marketplace.json")
ENTRIES = {entry["name"]: entry for entry in MARKETPLACE["plugins"]}


def launch(declared, root, project, **env):
    """The command and the options with which Claude Code starts a server or a hook."""
    given = {
        "CLAUDE_PLUGIN_ROOT": str(root),
        "CLAUDE_PLUGIN_DATA": str(project.parent / "data"),
        "CLAUDE_PROJECT_DIR": str(project),
    }
    words = [declared["command"], *declared.get("args", ())]
    words = [Template(word).substitute(given) for word in words]
    own = {name: Template(text).substitute(given) for name, text in declared.get("env", {}).items()}
    project.mkdir(exist_ok=True)
    shell = [] if "args" in declared else ["/bin/sh", "-c"]
    return [*shell, *words], {"cwd": project, "env": given | own | env}


def start_session(plugin, root, project, **env):
    (start,) = plugin["hooks"]["SessionStart"]
    assert start["matcher"] == "startup|resume|clear|compact|fork"
    words, options = launch(start["hooks"][0], root, project, **env)
    event = json.dumps({"cwd": str(project / "subfolder"), "source": "compact"})
    return run(*words, stdin=event, **options).stdout


def uv_that_syncs_with(tmp_path, script):
    """Variables under which the launcher's `uv sync` first runs the shell script."""
    (tmp_path / "bin").mkdir()
    uv = tmp_path / "bin/uv"
    uv.write_text(
        f'#!/bin/sh\nif [ "$1" = sync ]; then {script}; exec "{UV}" "$@"; fi\n'
        f'while [ "$1" != python ]; do shift; done; shift; UV="$0" exec "{sys.executable}" "$@"\n'
    )
    uv.chmod(0o755)
    return {"PATH": f"{uv.parent}{os.pathsep}{os.environ['PATH']}"}


def client_of(words, options, **more):
    env = outside_environment() | options["env"]
    return Client(StdioServerParameters(command=words[0], args=words[1:], env=env), **more)


@pytest.mark.parametrize("product", PRODUCTS)
def test_a_session_starts_with_what_the_server_stored(product, repository, tmp_path, asked):
    plugin = ENTRIES[f"ghostpaw-{product}"]
    root = shutil.copytree(repository / plugin["source"], tmp_path / "in the cache")
    shipped, project = set(root.rglob("*")), tmp_path / "app"
    project.mkdir()
    # The user's own project and settings must play no part in starting ours.
    (project / "pyproject.toml").write_text("not TOML")
    (project / "json.py").write_text("raise SystemExit(1)")
    users = {"UV_PROJECT_ENVIRONMENT": str(tmp_path / "theirs"), "UV_FROZEN": "1", "UV_LOCKED": "1"}
    assert (root / plugin["skills"][0] / "SKILL.md").is_file()

    words, options = launch(plugin["mcpServers"][product], root, project, **users)
    store_over_mcp(product, *words, **options)
    assert "typer" in asked
    asked.clear()

    assert STORED in start_session(plugin, root, project, **users)
    # A soul that is the only one is every project's.
    assert (STORED in start_session(plugin, root, tmp_path / "other")) == (product == "souls")

    folder = repository / "packages" / product
    assert STORED in start_session(read_json(folder / "hooks/hooks.json"), folder, project)
    assert not asked, "only the first start may need the network"
    assert {file.name for file in project.iterdir()} == {"pyproject.toml", "json.py"}
    assert set(root.rglob("*")) == shipped
    assert not (tmp_path / "theirs").exists()


@pytest.mark.anyio
async def test_a_slow_first_start_ends_in_a_working_server(tmp_path):
    plugin, root, go = ENTRIES["ghostpaw-questlog"], ROOT / "packages", tmp_path / "go"
    slow = uv_that_syncs_with(tmp_path, f'for _ in $(seq 900); do [ -e "{go}" ] || sleep 0.1; done')
    changed = anyio.Event()

    async def hear(message):
        if "tools/list_changed" in repr(message):
            changed.set()

    server = launch(plugin["mcpServers"]["questlog"], root, tmp_path / "app", **slow)
    async with client_of(*server, message_handler=hear) as client:
        assert "still installing" in client.instructions
        assert not (await client.list_tools()).tools
        assert (await client.call_tool("hook", {"kind": "prompt"})).content[0].text == ""
        go.touch()
        with anyio.fail_after(300):
            await changed.wait()
        tool, given = WRITES["questlog"]
        assert (await call(client, tool, **given))["outcome"] == "success"
        assert tool in [each.name for each in (await client.list_tools()).tools]


@pytest.mark.anyio
async def test_a_failed_install_says_what_to_do(tmp_path):
    plugin, root = ENTRIES["ghostpaw-questlog"], ROOT / "packages"
    failing = uv_that_syncs_with(tmp_path, "echo No route >&2; exit 2")
    log = tmp_path / "data/questlog/install.log"
    assert str(log) in start_session(plugin, root, tmp_path / "app", **failing)
    server = launch(plugin["mcpServers"]["questlog"], root, tmp_path / "app", **failing)
    async with client_of(*server) as client:
        assert "/mcp" in client.instructions
    assert "No route" in log.read_text()


def test_without_uv_the_session_starts_and_hears_why(tmp_path):
    brief = start_session(ENTRIES["ghostpaw-codex"], ROOT / "packages", tmp_path / "app", PATH="")
    assert "uv is not on the PATH" in brief


def test_a_fix_in_core_alone_fails_the_gate_until_the_plugins_have_new_versions(repository):
    def versions():
        plugins = read_json(repository / ".claude-plugin/marketplace.json")["plugins"]
        return {plugin.get("version") for plugin in plugins} - {None}

    generate, before = (sys.executable, repository / "scripts/generate_surfaces.py"), versions()
    with (repository / "packages/core/src/ghostpaw_core/text.py").open("a") as file:
        file.write("# A fix.\n")
    assert "marketplace.json" in run(*generate, "--check", status=1).stderr
    run(*generate)
    assert len(versions() - before) == len(PRODUCTS) + 1


def test_one_plugin_has_all_three_in_one_server():
    entry = ENTRIES["ghostpaw"]
    assert "dependencies" not in entry
    assert list(entry["mcpServers"]) == ["ghostpaw"]
    assert len(entry["skills"]) == len(PRODUCTS)
    assert entry["hooks"]["Stop"][0]["hooks"][0]["server"] == "plugin:ghostpaw:ghostpaw"
    server = ENTRIES["ghostpaw-questlog"]["mcpServers"]["questlog"]
    assert list(server["env"]) == ["GHOSTPAW_SCOPE"]


@pytest.mark.anyio
async def test_the_plugins_hooks_reach_its_server(tmp_path):
    (hook,) = ENTRIES["ghostpaw-questlog"]["hooks"]["Stop"][0]["hooks"]
    assert (hook["type"], hook["server"]) == ("mcp_tool", "plugin:ghostpaw-questlog:questlog")
    event = {"session_id": "s1", "agent_id": "", "last_assistant_message": "Next, the refunds."}
    given = {name: Template(text).substitute(event) for name, text in hook["input"].items()}
    async with mcp_client("questlog", "--scope", tmp_path) as client:
        assert (await client.call_tool(hook["tool"], given)).content[0].text == ""
    assert "Next, the refunds." in run_cli("questlog", "hook", cwd=tmp_path).stdout


def test_without_claude_code_the_hook_takes_the_events_folder(tmp_path):
    tool, given = WRITES["codex"]
    run_cli("codex", "--scope", tmp_path / "app", "call", tool, json.dumps(given))

    def hook(folder):
        return run(*command("codex"), "hook", stdin=json.dumps({"cwd": str(folder)})).stdout

    assert STORED in hook(tmp_path / "app")
    assert STORED not in hook(tmp_path / "other")


@pytest.mark.parametrize("product", PRODUCTS)
def test_the_hook_names_a_broken_file_and_lets_the_session_start(product, tmp_path):
    (tmp_path / f"{product}.db").write_text("not a database")
    assert "not a SQLite database" in run(*command(product), "hook").stdout


def test_the_hook_survives_an_event_that_is_not_json():
    assert "has no brief" in run(*command("codex"), "hook", stdin="{").stdout


@pytest.mark.parametrize("product", ["codex", "souls"])
def test_the_hook_neither_fetches_nor_loads_a_model(product, tmp_path):
    tool, given = WRITES[product]
    run_cli(product, "call", tool, json.dumps(given))
    no_model = {"GHOSTPAW_MODEL": "", "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = run(*command(product), "hook", env=no_model | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert STORED in done.stdout
    assert "sqlite3" in imported
    assert imported.isdisjoint({"huggingface_hub", "onnxruntime", "mcp", "typer"})


def test_the_hook_fits_claude_codes_limit_which_counts_an_emoji_twice():
    run_cli("souls", "create", "Ada", "🐾" * 8_000)
    brief = run(*command("souls"), "hook").stdout
    assert 8_000 < len(brief.encode("utf-16-le")) / 2 <= 10_000
    assert "left out" in brief
