import json
import time

import pytest

from ghostpaw_codex import write
from ghostpaw_codex._history.file import open_history
from ghostpaw_codex._history.upkeep import keep_up_for_server
from ghostpaw_codex._product import PRODUCT
from ghostpaw_core.caller import Caller
from tests.codex.history.support import Talk
from tests.support import mcp_client, run_cli


def wait_until_stored(db, text):
    """Without a look of its own."""
    deadline = time.monotonic() + 60
    with open_history(db) as history:
        sql = "SELECT 1 FROM history_turns WHERE typed = ?"
        while not history.db.execute(sql, (text,)).fetchall():
            assert time.monotonic() < deadline
            time.sleep(0.02)


def test_the_commands(db, shop):
    def history(*arguments):
        result = run_cli("codex", "--scope", ".", "history", *arguments, cwd=shop)
        assert result.returncode == 0, result.stderr
        return result.stdout

    talk = Talk(shop)
    talk.prompt("Round the [bold]total")
    talk.edit(shop / "basket.py")
    assert run_cli("codex", "history", "on").returncode == 3
    assert "1 conversation with 1 turn" in history("on")
    assert talk.id in history("list")
    assert "You: Round the [bold]total" in history("show", talk.id)
    (turn,) = json.loads(history("file", "basket.py", "--json"))["data"]["items"]
    assert turn["conversation"] == talk.id
    assert json.loads(run_cli("codex", "doctor").stdout)["data"]["history"] == "on, 1 conversation"
    assert "--erase" in history("off")
    assert "Forgot" in history("forget", talk.id)


def test_an_empty_brief_offers_history_once(db, shop):
    def is_offered(max_chars=4_000):
        return "history on" in PRODUCT.brief(db, max_chars, Caller.COMMAND)

    assert [is_offered(max_chars=200), is_offered(), is_offered()] == [False, True, False]


def test_a_brief_with_beliefs_offers_nothing(db):
    write.remember(db, "The basket rounds half up")
    assert "history" not in PRODUCT.brief(db, 4_000, Caller.COMMAND)


def test_a_start_hook_captures_conversations(db, shop):
    write.turn_history_on(db, scope=str(shop))
    Talk(shop).prompt("before the hook")
    run_cli("codex", "hook", stdin=json.dumps({"session_id": "next", "cwd": str(shop)}))
    wait_until_stored(db, "before the hook")


@pytest.mark.anyio
async def test_a_server_keeps_up_unasked(db, shop, tmp_path):
    write.turn_history_on(db, scope=str(shop))
    talk = Talk(shop)
    talk.prompt("before the server")
    async with mcp_client("codex", cold=True):
        wait_until_stored(db, "before the server")
        talk.prompt("at the end")
    wait_until_stored(db, "at the end")
    talk.prompt("at a routine look")
    keep_up_for_server(tmp_path / "codex.db", is_routine=True)
    wait_until_stored(db, "at a routine look")
