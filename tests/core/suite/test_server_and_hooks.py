import json
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from importlib import metadata

import pytest

import ghostpaw_codex
from ghostpaw_core.caller import Caller
from ghostpaw_core.clients import load_client, read_event
from ghostpaw_core.hooks import answers
from ghostpaw_core.hooks.answers import HookSource, answer_together
from ghostpaw_core.hooks.journal import open_journal
from ghostpaw_core.storage import fetch_column, open_database
from ghostpaw_core.suite.app import Suite
from ghostpaw_core.suite.hooks import load_hooks
from ghostpaw_core.suite.installed import find_products
from ghostpaw_core.suite.server import write_instructions
from tests.core.suite.support import use_tool
from tests.support import PRODUCTS, call, mcp_client, run_cli

SUITE = "ghostpaw_core.suite"
NPM = {"session_id": "1", "cwd": "/", "tool_input": {"command": "npm install"}}


def send(program, kind, fields, client="claude-code"):
    """What `ghostpaw` or one product's own hook prints."""
    sources = [
        HookSource(hooks, partial(lambda schema: closing(open_database(schema)), hooks.schema))
        for hooks in load_hooks(kind)
        if program in ("ghostpaw", hooks.command)
    ]
    event = read_event(load_client(client), kind, fields)
    return answer_together(program, sources, event, Caller.COMMAND)


def send_by_both(kind, fields):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda name: send(name, kind, fields), ["ghostpaw", "ghostpaw-codex"]))


def test_the_products_are_those_of_the_entry_points():
    points = metadata.entry_points(group="ghostpaw.products")
    assert list(find_products()) == sorted({(point.name, point.value) for point in points})
    assert tuple(product.name for product in find_products()) == PRODUCTS


def test_the_instructions_fit_claude_code_and_begin_with_when_to_use_the_tools():
    text = write_instructions(Suite().products)
    assert len(text.encode()) <= 2048
    assert text.startswith("Use these tools before you rely on")


@pytest.mark.parametrize("kind", ["command", "failure"])
def test_every_hook_around_a_shell_command_is_listed_as_one(kind):
    expected = [hooks.command for hooks in load_hooks("start") if kind in hooks.handlers]
    assert [hooks.command for hooks in load_hooks(kind)] == expected


@pytest.mark.anyio
async def test_one_server_has_everything_and_a_damaged_file_stops_only_its_product(tmp_path):
    (tmp_path / "souls.db").write_text("This is no database. " * 100)
    async with mcp_client(SUITE) as client:
        assert len((await client.list_tools()).tools) == 26
        prompts = [prompt.name for prompt in (await client.list_prompts()).prompts]
        assert len(prompts) == sum(len(product.workflows) for product in Suite().products)
        assert (await client.get_prompt("codex-searching")).messages
        assert not (await call(client, "search_souls", query="kind"))["ok"]
        reply = await call(
            client, "remember_belief", claim="We use pnpm", source="explicit", before="npm install"
        )
        assert reply["ok"], reply
        event = {"kind": "command", "session_id": "1", "cwd": "/", "command": "npm install"}
        assert '"deny"' in (await client.call_tool("hook", event)).content[0].text

    brief = run_cli(SUITE, "hook", stdin=json.dumps({"session_id": "2", "cwd": str(tmp_path)}))
    assert brief.returncode == 0
    assert "We use pnpm" in brief.stdout and "ghostpaw-souls has no brief" in brief.stdout
    stop = json.dumps(NPM | {"session_id": "3"})
    denial = run_cli(SUITE, "hook", "command", stdin=stop, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert '"deny"' in denial.stdout
    for module in ("typer", "importlib.metadata", "ghostpaw_questlog._hooks"):
        assert module not in denial.stderr
    assert run_cli(SUITE, "hook", "nonsense", "--db", "x").returncode == 0


@pytest.mark.parametrize("client", ["claude-code", "codex-cli"])
def test_full_briefs_share_the_clients_limit(client):
    for number in range(30):
        words = " ".join(f"w{number}x{index}" for index in range(25))
        use_tool("remember_belief", claim=f"Rule {words}", source="explicit")
        use_tool("shape_work", action="create_quest", quest={"title": f"Task {words}"})
    use_tool("manage_soul", action="create", name="Ada", essence="Be exact. " * 800)
    brief = send("ghostpaw", "start", {"session_id": "1"}, client)
    if brief.startswith("{"):
        brief = json.loads(brief)["hookSpecificOutput"]["additionalContext"]
    assert "Rule w" in brief and "Task w" in brief and "Be exact." in brief
    limit = load_client(client).size_limit
    assert limit * 0.8 < load_client(client).measure_text(brief) < limit


def test_beside_a_products_own_hook_each_start_gets_one_brief():
    use_tool("remember_belief", claim="We use pnpm", source="explicit")
    for source in ("startup", "compact", "compact", "resume"):
        replies = send_by_both("start", {"session_id": "1", "source": source})
        assert "".join(replies).count("We use pnpm") == 1
    assert "We use pnpm" in send("ghostpaw-codex", "start", {"session_id": "2"})


def test_beside_a_products_own_hook_a_guard_denies_once_and_counts_once():
    use_tool("remember_belief", claim="We use pnpm", source="explicit", before="npm install")
    assert "".join(send_by_both("command", NPM)).count('"deny"') == 1
    assert send_by_both("command", NPM) == ["", ""]
    with closing(ghostpaw_codex.connect()) as db:
        assert sorted(fetch_column(db, "SELECT action FROM codex_guard_hits")) == ["deny", "pass"]


@pytest.mark.parametrize(("seconds_until_failure", "patience"), [(0.1, 20), (20, 0.1)])
def test_a_hook_takes_over_from_one_that_fails_or_hangs(
    seconds_until_failure, patience, monkeypatch
):
    use_tool("remember_belief", claim="We use pnpm", source="explicit")
    monkeypatch.setattr(answers, "_OTHER_BRIEF_SECONDS", patience)
    has_started, has_ended = threading.Event(), threading.Event()

    def fail(context, max_chars):
        has_started.set()
        has_ended.wait(seconds_until_failure)
        raise OSError

    hooks = load_hooks("start")[0]._replace(brief_for_client=fail)
    source = HookSource(hooks, lambda: closing(ghostpaw_codex.connect()))
    event = read_event(load_client("claude-code"), "start", {"session_id": "1"})
    with ThreadPoolExecutor() as pool:
        pool.submit(answer_together, "ghostpaw", [source], event, Caller.COMMAND)
        assert has_started.wait(20)
        start = time.monotonic()
        brief = send("ghostpaw-codex", "start", {"session_id": "1"})
        has_ended.set()
    assert "We use pnpm" in brief
    assert time.monotonic() - start < 15


def test_hooks_for_different_projects_each_answer(monkeypatch):
    for program, project in (("ghostpaw", "shop"), ("ghostpaw-codex", "bank")):
        monkeypatch.setenv("GHOSTPAW_SCOPE", project)
        use_tool("remember_belief", claim=f"The {project} uses pnpm", source="explicit")
        assert f"The {project} uses" in send(program, "start", {"session_id": "1"})


def test_a_busy_journal_withholds_nothing(tmp_path):
    with (
        open_journal(tmp_path / "codex.db") as journal,
        closing(sqlite3.connect(tmp_path / "codex.db-hooks")) as other,
    ):
        other.execute("BEGIN EXCLUSIVE")
        assert journal.filter_untold("1", ["belief 1"]) == ["belief 1"]
