import json
import subprocess

import pytest

from tests.core.hooks.support import event, told
from tests.support import call, mcp_client, run_cli

PORT = "The staging database listens on port 5433"
ASKED = "From now on, ask. Which port does the staging database use?"


def switch(folder, *state, product="codex"):
    return json.loads(run_cli(product, "--json", "quiet", *state, cwd=folder, check=True).stdout)


def test_one_command_silences_every_product_in_one_project(app, worktree, tmp_path):
    run_cli("codex", "--scope", "global", "remember", PORT, check=True)
    assert switch(app / "src", "on", product="souls")["data"]["quiet"]

    for product in ("codex", "questlog", "souls"):
        assert told(product, "start", worktree) == ""
        assert told(product, "prompt", app, prompt=ASKED) == ""
    told("questlog", "stop", app, last_assistant_message="The parser is done.")
    assert PORT in told("codex", "start", tmp_path)
    assert PORT in run_cli("codex", "brief", cwd=app).stdout
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=app) == b""

    assert not switch(worktree, "off")["data"]["quiet"]
    assert PORT in told("codex", "start", app)
    assert "parser" not in told("questlog", "start", app)


def test_doctor_and_explain_say_that_a_project_is_quiet(app):
    assert "quiet" not in json.loads(run_cli("codex", "doctor", cwd=app).stdout)["data"]
    switch(app, "on")
    assert switch(app)["data"]["quiet"]
    assert switch(app, "on")["outcome"] == "no_op"
    for command in (["doctor"], ["hook", "explain", ASKED]):
        assert "`ghostpaw-codex quiet off`" in run_cli("codex", *command, cwd=app).stdout


def test_a_folder_outside_git_can_be_quiet(tmp_path):
    notes = tmp_path / "notes"
    notes.mkdir()
    switch(notes, "on")
    assert told("souls", "prompt", notes, prompt=ASKED) == ""
    assert not switch(tmp_path)["data"]["quiet"]


@pytest.mark.parametrize(
    "args",
    [["quiet", "yes"], ["--scope", "work", "quiet", "on"], ["--scope", "./typo", "quiet", "on"]],
)
def test_an_unclear_request_silences_nothing(app, args):
    assert run_cli("codex", *args, cwd=app).returncode == 1
    assert not (app / ".git/ghostpaw-quiet").exists()


def test_a_start_in_an_unusable_folder_is_still_answered(tmp_path):
    loop = tmp_path / "loop"
    loop.symlink_to(loop)
    done = run_cli("codex", "hook", stdin=json.dumps(event("start", loop)))
    assert done.returncode == 0
    # From Python 3.13 on, a loop of links is no error, so there is a brief.
    assert "has no brief" in done.stdout or done.stdout.startswith("# Codex")


@pytest.mark.anyio
async def test_a_running_server_follows_the_switch(app):
    async with mcp_client("codex", "--scope", app) as client:

        async def hook(kind):
            fields = event(kind, app, prompt=ASKED) | {"kind": kind}
            return (await client.call_tool("hook", fields)).content[0].text

        switch(app, "on")
        await call(client, "remember_belief", claim=PORT, source="explicit")
        assert await hook("prompt") == ""
        switch(app, "off")
        assert PORT in await hook("prompt")

        # What a compaction took from the conversation meanwhile is told again.
        switch(app, "on")
        assert told("codex", "start", app, source="compact") == ""
        switch(app, "off")
        assert PORT in await hook("prompt")
