import json
from contextlib import nullcontext

import pytest

from ghostpaw_codex import write
from ghostpaw_codex._history.file import hold_writer_lock, open_history
from ghostpaw_codex._hooks import HOOKS
from ghostpaw_core.brief import DEFAULT_CHARS
from ghostpaw_core.caller import Caller
from ghostpaw_core.clients import load_client
from ghostpaw_core.hooks.answers import answer_event
from tests.codex.history.support import Talk
from tests.transcripts import ClaudeChat, CodexChat, GeminiChat


@pytest.fixture(autouse=True)
def in_shop(shop, monkeypatch):
    monkeypatch.setenv("GHOSTPAW_SCOPE", str(shop))
    # The store stays behind, as it may be when a hook runs.
    monkeypatch.setattr("ghostpaw_codex._hooks.start_update_process", lambda file: None)


def run_hook(db, chat, kind="start", source="compact", **fields):
    fields |= {"session_id": chat.id, "cwd": chat.folder, "source": source}
    event = load_client(chat.client).read_event(kind, fields)
    reply = answer_event(HOOKS, lambda: nullcontext(db), event, Caller.COMMAND)
    if reply.startswith("{"):
        return json.loads(reply)["hookSpecificOutput"]["additionalContext"]
    return reply


@pytest.mark.parametrize("chat_class", [ClaudeChat, CodexChat])
def test_what_was_typed_comes_back_also_while_history_is_locked(db, shop, chat_class):
    chat_class(shop).prompt("Another conversation")
    chat = chat_class(shop)
    chat.prompt("Leave the\n## schema alone")
    chat.reply("A reply")
    write.turn_history_on(db)
    chat.mid_turn("Use tabs <private>and my PIN</private>")
    chat.compact("A summary")
    with open_history(db) as history, hold_writer_lock(history.path):
        history.db.execute("BEGIN IMMEDIATE")
        brief = run_hook(db, chat)
    assert brief.endswith('not new requests.\n- "Leave the ## schema alone"\n- "Use tabs"')
    assert "schema" not in run_hook(db, chat, source="resume")
    assert "schema" not in run_hook(db, chat, "prompt", "", prompt="Go on")
    assert "schema" not in run_hook(db, chat, agent_id="helper")


def test_gemini_gets_it_once_with_the_next_prompt(db, shop):
    write.turn_history_on(db)
    chat = GeminiChat(shop)
    chat.prompt("Leave the schema alone")
    assert run_hook(db, chat, "prompt", "", prompt="Go on") == ""
    chat.compact("A summary")
    assert "Leave the schema alone" in run_hook(db, chat, "prompt", "", prompt="Go on")
    assert run_hook(db, chat, "prompt", "", prompt="Go on") == ""


def test_a_resumed_conversation_has_the_earlier_one_as_far_as_it_took_it(db, shop):
    talk = Talk(shop)
    talk.prompt("Leave the schema alone")
    resumed = talk.fork()
    talk.prompt("Only in the original")
    write.turn_history_on(db)
    assert run_hook(db, resumed).endswith('requests.\n- "Leave the schema alone"')
    write.forget_conversation(db, talk.id)
    assert "schema" not in run_hook(db, resumed)


def test_rejections_and_both_ends_get_the_room(db, shop):
    for number in range(25):
        write.remember(db, f"Warehouse {number} {'is far away and ' * 9}closed")
    talk = Talk(shop)
    for number in range(100):
        talk.prompt(f"Step {number}: {'and so on ' * 10}")
        if number == 50:
            talk.reject("git push --force", "Open a pull request")
    write.turn_history_on(db)
    brief = run_hook(db, talk)
    assert len(brief) <= DEFAULT_CHARS
    for text in ("Warehouse", "Step 0:", "Step 5:", "Open a pull request", "Step 99:", "left out"):
        assert text in brief
    assert "Step 50:" not in brief


def test_nothing_comes_where_it_is_not_wanted(db, shop, monkeypatch):
    talk = Talk(shop)
    talk.prompt("Leave the schema alone")
    assert "schema" not in run_hook(db, talk)
    write.turn_history_on(db)
    write.turn_history_off(db)
    assert "schema" not in run_hook(db, talk)
    write.turn_history_on(db)
    for kind in ("history", "start"):
        monkeypatch.setenv("GHOSTPAW_QUIET", kind)
        assert "schema" not in run_hook(db, talk)
    monkeypatch.delenv("GHOSTPAW_QUIET")
    write.forget_conversation(db, talk.id)
    talk.prompt("More on the schema")
    assert "schema" not in run_hook(db, talk)
