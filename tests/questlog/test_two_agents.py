"""Real servers and real git: agents of one name share a plan."""

import os
import signal
import subprocess

import pytest

from tests.questlog.support import codes
from tests.support import call, command, mcp_client, run_cli

pytestmark = pytest.mark.anyio

PLAN = [
    {"key": "cache", "title": "Move the cache", "priority": 1},
    {"key": "docs", "title": "Write the docs"},
    {"title": "Release", "blockedBy": ["cache", "docs"]},
]


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, "-C", folder, *arguments], check=True, capture_output=True)


def settings(folder):
    return {"GHOSTPAW_SCOPE": str(folder)}


def agent(folder):
    return mcp_client("questlog", env=settings(folder))


def mortal_agent(folder, pid_file):
    from mcp import Client, StdioServerParameters

    script = ["-c", 'echo $$ > "$0"; exec "$1" mcp', str(pid_file), *command("questlog")]
    env = os.environ | settings(folder)
    return Client(StdioServerParameters(command="sh", args=script, env=env))


async def run(client, action, **given):
    return await call(client, "run_quest", action=action, assignee="claude", **given)


def brief(folder):
    return run_cli("questlog", "brief", env=settings(folder)).stdout


async def test_two_worktrees_one_death_and_a_rename(tmp_path):
    shop, side, renamed = (tmp_path / name for name in ("shop", "side", "store"))
    git(tmp_path, "init", "shop")
    git(shop, "commit", "--allow-empty", "-m", "Begin")
    git(shop, "worktree", "add", str(side))
    run_cli("questlog", "add", "Pay", "the", "rent", "--every", "month", "--due", "today")

    async with agent(shop) as first:
        await call(
            first, "shape_work", action="create_questline", questline={"title": "Ship"}, quests=PLAN
        )
        async with mortal_agent(side, tmp_path / "pid") as second:
            assert (await run(second, "claim_next"))["data"]["title"] == "Move the cache"
            await run(second, "note", questId=1, note="The keys are copied")
            assert (await run(first, "start", questId=1))["error"]["code"] == "conflict"
            assert (await run(first, "claim_next"))["data"]["title"] == "Write the docs"
            os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)

    shop.rename(renamed)
    git(renamed, "worktree", "repair")
    assert "## Your claims\n- quest 2: Write the docs" in brief(renamed)

    async with agent(renamed) as first:
        assert (await run(first, "start", questId=2))["outcome"] == "no_op"
        await run(first, "finish", questId=2, outcome="Written")
        waiting = await run(first, "claim_next", takeOverAfterSeconds=3600)
        assert waiting["data"]["claims"][0]["lastNote"] == "The keys are copied"
        taken = await run(first, "claim_next", takeOverAfterSeconds=0)
        assert taken["data"]["notes"][0]["text"] == "The keys are copied"

        assert 'quest 1 "Move the cache" was taken over' in brief(side)
        async with agent(side) as second:
            late = await run(second, "finish", questId=1, outcome="Moved")
            assert (late["error"]["code"], codes(late)) == ("conflict", ["claim_lost"])
            await run(first, "finish", questId=1, outcome="Moved")
            assert (await run(second, "claim_next"))["data"]["title"] == "Release"
            await run(second, "finish", questId=3, outcome="Released")
        assert (await run(first, "claim_next"))["outcome"] == "no_op"
    assert not list(tmp_path.glob("*-server-*"))


async def test_two_servers_in_one_folder_are_two_agents(tmp_path):
    run_cli("questlog", "add", "Move", "the", "cache")
    async with agent(tmp_path) as second:
        async with agent(tmp_path) as first:
            await run(first, "start", questId=1)
            assert "that still runs\n- quest 1: Move the cache" in brief(tmp_path)
            for action in ("start", "release"):
                assert (await run(second, action, questId=1))["error"]["code"] == "conflict"
            assert (await run(first, "start", questId=1))["outcome"] == "no_op"
            assert not codes(await run(second, "start", questId=1, takeOverAfterSeconds=0))
            assert not codes(await call(second, "review_questlog", view="agenda"))
            assert codes(await call(first, "review_questlog", view="agenda")) == ["claim_lost"]
            assert not (await run(first, "finish", questId=1, outcome="Moved"))["ok"]
        assert run_cli("questlog", "done", 1, "Moved", "--as", "claude").returncode == 0
