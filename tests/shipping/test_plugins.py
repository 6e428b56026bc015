"""The plugins' exact commands, run from a copy such as Claude Code keeps in its cache."""

import json
import shutil
from string import Template

import pytest

from tests.shipping.support import STORED, WRITES, read_json, run, store_over_mcp
from tests.support import PRODUCTS, ROOT, command, run_cli

MARKETPLACE = read_json(ROOT / ".claude-plugin/marketplace.json")
ENTRIES = {entry["name"]: entry for entry in MARKETPLACE["plugins"]}


def launch(declared, root, project):
    """The command and the options with which Claude Code starts a server or a hook."""
    given = {"CLAUDE_PLUGIN_ROOT": str(root), "CLAUDE_PROJECT_DIR": str(project)}
    words = [Template(word).substitute(given) for word in (declared["command"], *declared["args"])]
    own = {name: Template(text).substitute(given) for name, text in declared.get("env", {}).items()}
    project.mkdir(exist_ok=True)
    return words, {"cwd": project, "env": given | own}


def start_session(plugin, root, project):
    (start,) = plugin["hooks"]["SessionStart"]
    assert start["matcher"] == "startup|resume|clear|compact"
    words, options = launch(start["hooks"][0], root, project)
    event = json.dumps({"cwd": str(project / "subfolder"), "source": "compact"})
    return run(*words, stdin=event, **options).stdout


@pytest.mark.parametrize("product", PRODUCTS)
def test_a_session_starts_with_what_the_server_stored(product, repository, tmp_path, asked):
    plugin = ENTRIES[f"ghostpaw-{product}"]
    root, project = repository / plugin["source"], tmp_path / "app"
    project.mkdir()
    # The user's own project must play no part in starting ours.
    (project / "pyproject.toml").write_text("not TOML")
    assert (root / plugin["skills"][0] / "SKILL.md").is_file()

    words, options = launch(plugin["mcpServers"][product], root, project)
    store_over_mcp(product, *words, **options)
    assert "typer" in asked
    asked.clear()

    assert STORED in start_session(plugin, root, project)
    assert (STORED in start_session(plugin, root, tmp_path / "other")) == (product == "souls")

    folder = repository / "packages" / product
    assert read_json(folder / ".mcp.json")["mcpServers"] == plugin["mcpServers"]
    assert STORED in start_session(read_json(folder / "hooks/hooks.json"), folder, project)
    assert not asked, "only the first start may need the network"
    assert [file.name for file in project.iterdir()] == ["pyproject.toml"]


def test_a_products_folder_alone_fails_without_asking_an_index_for_core(tmp_path, asked):
    alone = shutil.copytree(ROOT / "packages/questlog", tmp_path / "alone")
    server = read_json(alone / ".mcp.json")["mcpServers"]["questlog"]
    words, options = launch(server, alone, tmp_path / "app")
    assert "ghostpaw-core" in run(*words, status=1, **options).stderr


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
