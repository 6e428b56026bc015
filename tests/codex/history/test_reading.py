import json
import os
import signal
import sqlite3
import time
from contextlib import closing
from datetime import timedelta
from itertools import count
from multiprocessing import get_context

import pytest

from ghostpaw_codex import connect, read, write
from ghostpaw_codex._history import file_reading
from ghostpaw_core import clock
from tests.codex.history.support import Talk, stored_bytes, typed_in
from tests.support import at_once, run_cli
from tests.transcripts import CHATS, CodexChat, GeminiChat

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.mark.parametrize("chat", CHATS)
def test_a_turn_has_its_words_its_last_reply_its_files_and_its_commands(db, shop, chat):
    talk = chat(shop)
    talk.prompt("Make the basket total round half up")
    talk.reply("Looking at it.")
    talk.command("make check", error="no rule for check")
    talk.command("make test")
    talk.edit(shop / "src/basket.py")
    talk.command("make test")
    talk.reply("It rounds half up now.")
    write.turn_history_on(db, scope=str(shop))

    (turn,) = read.list_turns(db, talk.id)
    assert (turn.kind, turn.typed) == ("prompt", "Make the basket total round half up")
    assert (turn.reply, turn.files) == ("It rounds half up now.", ("src/basket.py",))
    assert (turn.client, turn.conversation, turn.at.date()) == (
        talk.client,
        talk.id,
        talk.at.date(),
    )
    commands = [(each.command, each.has_failed, each.edits_before) for each in turn.commands]
    assert commands == [("make check", True, 0), ("make test", False, 0), ("make test", False, 1)]
    assert "no rule for check" in turn.commands[0].error
    for path in ("src/basket.py", "basket.py", shop / "src/basket.py"):
        assert read.list_file_turns(db, path, scope=str(shop)) == [turn]
    assert read.list_file_turns(db, "et.py", scope=str(shop)) == []


def test_a_turn_says_how_it_was_typed(db, shop):
    talk = Talk(shop)
    talk.prompt("Clean up")
    talk.interrupt()
    talk.mid_turn("Only the build folder")
    talk.reject("rm -r dist", "Not dist")
    write.turn_history_on(db, scope=str(shop))
    turns = read.list_turns(db, talk.id)
    assert [(turn.kind, turn.is_interrupted, turn.branch) for turn in turns] == [
        ("prompt", True, "main"),
        ("mid_turn", False, "main"),
        ("rejection", False, "main"),
    ]
    assert "rm -r dist" in turns[2].subject


def test_what_was_rewound_is_dropped(db, shop):
    chat = GeminiChat(shop)
    chat.prompt("this stays")
    regretted_id = chat.prompt("this was taken back")
    write.turn_history_on(db, scope=str(shop))
    chat.append({"$rewindTo": regretted_id})
    chat.prompt("this instead")
    assert typed_in(db, shop) == ["this stays", "this instead"]


def test_a_turn_that_grows_keeps_its_id(db, shop):
    talk = Talk(shop)
    talk.prompt("Rename the coupon table")
    talk.edit(shop / "a.sql")
    write.turn_history_on(db, scope=str(shop))
    (before,) = read.list_turns(db, talk.id)
    talk.edit(shop / "b.sql")
    talk.command("make migrate")
    talk.reply("Renamed.")
    (after,) = read.list_turns(db, talk.id)
    assert (after.id, after.reply, after.files) == (before.id, "Renamed.", ("a.sql", "b.sql"))
    assert [each.edits_before for each in after.commands] == [2]


def test_secrets_and_private_parts_never_reach_the_file(db, shop):
    talk = Talk(shop)
    talk.prompt(f"Use {SECRET} <private>my salary is low</private> for the deploy")
    talk.command(f"deploy --token {SECRET}", error=f"refused {SECRET}")
    talk.reply(f"I used {SECRET}.")
    write.turn_history_on(db, scope=str(shop))
    assert b"for the deploy" in stored_bytes(db)
    assert SECRET.lower().encode() not in stored_bytes(db).lower()
    assert b"salary" not in stored_bytes(db)


def test_a_fork_is_stored_once_and_shown_whole(db, shop):
    original = Talk(shop)
    original.prompt("shared start")
    original.command("ls")
    fork = original.fork()
    fork.prompt("only in the fork")
    status = write.turn_history_on(db, scope=str(shop))
    assert (status.turns, status.commands) == (2, 1)
    assert [turn.typed for turn in read.list_turns(db, fork.id)] == typed_in(db, shop)


def test_the_prompt_log_fills_in_only_what_is_gone(db, shop):
    kept, gone, late = Talk(shop), Talk(shop), Talk(shop)
    kept.prompt("has a transcript", is_logged=True)
    gone.prompt("lost its transcript", is_logged=True)
    gone.path.unlink()
    late.prompt("logged first", is_logged=True)
    aside = late.path.rename(shop / "aside")
    write.turn_history_on(db, scope=str(shop))
    aside.rename(late.path)
    kept.prompt("deleted before the next look", is_logged=True)
    kept.path.unlink()

    turns = [turn for talk in (kept, gone, late) for turn in read.list_turns(db, talk.id)]
    assert [(turn.typed, turn.is_from_log) for turn in turns] == [
        ("has a transcript", False),
        ("deleted before the next look", True),
        ("lost its transcript", True),
        ("logged first", False),
    ]


def test_turns_expire_and_come_back_when_more_is_allowed(db, shop):
    talk = Talk(shop)
    talk.prompt("ancient walrus")
    write.turn_history_on(db, scope=str(shop))
    later = clock.now() + timedelta(days=4_000)
    assert write.set_history_days(db, 3_650, now=later) == 1
    assert b"walrus" not in stored_bytes(db)
    assert read.list_conversations(db, now=later) == []
    write.set_history_days(db, None)
    assert typed_in(db, shop) == ["ancient walrus"]


def test_a_half_written_line_waits_and_a_damaged_one_is_skipped(db, shop):
    talk = Talk(shop)
    talk.prompt("first")
    with talk.path.open("ab") as file:
        file.write(b"\xff\0 no json\n")
    talk.prompt("second \ud83d")
    whole = talk.path.read_bytes()
    talk.path.write_bytes(whole[:-20])
    write.turn_history_on(db, scope=str(shop))
    assert typed_in(db, shop) == ["first"]
    talk.path.write_bytes(whole)
    assert [text[:6] for text in typed_in(db, shop)] == ["first", "second"]


def test_status_says_when_files_stop_yielding_turns(db, shop):
    talk = Talk(shop)
    talk.prompt("still understood")
    status = write.turn_history_on(db, scope=str(shop))
    assert not any(client.problem for client in status.clients)
    changed = talk.path.with_name("changed.jsonl")
    changed.write_text((json.dumps({"type": "utterance", "words": "hello"}) + "\n") * 6)
    os.utime(changed, (time.time() + 1,) * 2)
    (problem,) = filter(None, (client.problem for client in read.get_history_status(db).clients))
    assert "Claude Code's files have stopped yielding turns" in problem


def _count_turns(_):
    with closing(connect()) as db:
        return read.get_history_status(db).turns


def test_processes_at_once_double_nothing(db, shop):
    write.turn_history_on(db, scope=str(shop))
    db.close()
    for _ in range(5):
        talk = Talk(shop)
        for number in range(10):
            talk.prompt(f"step {number}")
    assert at_once(_count_turns, range(3)) == [50, 50, 50]


def _read_until_killed(statements):
    """Die at the start of that SQL statement, as SIGKILL would have it."""
    connect_plainly = sqlite3.connect
    counter = count(1)

    def die_in_time(_):
        if next(counter) == statements:
            os.kill(os.getpid(), signal.SIGKILL)

    def connect_and_watch(*arguments, **options):
        connection = connect_plainly(*arguments, **options)
        connection.set_trace_callback(die_in_time)
        return connection

    sqlite3.connect = connect_and_watch
    _count_turns(None)


def test_a_kill_at_any_moment_loses_and_doubles_nothing(db, shop, monkeypatch):
    monkeypatch.setattr(file_reading, "_BATCH_STEPS", 4)
    write.turn_history_on(db, scope=str(shop))
    db.close()
    talk = Talk(shop)
    for number in range(8):
        talk.prompt(f"step {number}")
        talk.edit(shop / "a.py")
        talk.command(f"run {number}")
    kills = 0
    for statements in count(20, 7):
        process = get_context("fork").Process(target=_read_until_killed, args=[statements])
        process.start()
        process.join()
        if process.exitcode == 0:
            break
        assert process.exitcode == -signal.SIGKILL
        kills += 1
    with closing(connect()) as db:
        turns = read.list_turns(db, talk.id)
    found = [
        (turn.typed, each.command, each.edits_before) for turn in turns for each in turn.commands
    ]
    assert found == [(f"step {number}", f"run {number}", number + 1) for number in range(8)]
    assert kills > 5


def test_doctor_says_when_files_stop_yielding_turns(db, shop):
    talk = Talk(shop)
    talk.prompt("still understood")
    write.turn_history_on(db, scope=str(shop))
    for _ in range(50):
        talk.record("utterance", words="hello")
    assert "files have stopped yielding turns" in run_cli("codex", "doctor", "--json").stdout


def test_a_prompt_that_gemini_rolls_back_by_itself_stays(db, shop):
    chat = GeminiChat(shop)
    cancelled_id = chat.prompt("migrate the orders")
    chat.command("make migrate")
    write.turn_history_on(db, scope=str(shop))
    chat.append({"$rewindTo": cancelled_id})
    chat.append({"$set": {"lastUpdated": chat.next_time()}})
    chat.prompt("wait, not yet")
    assert typed_in(db, shop) == ["migrate the orders", "wait, not yet"]


@pytest.mark.parametrize("chat", CHATS)
def test_a_wholly_private_prompt_leaves_the_turn_before_it_alone(db, shop, chat):
    talk = chat(shop)
    talk.prompt("why is it slow?")
    talk.reply("An index is missing.")
    talk.prompt("<private>I am leaving</private>")
    talk.reply("Noted.")
    write.turn_history_on(db, scope=str(shop))
    assert [(turn.typed, turn.reply) for turn in read.list_turns(db, talk.id)] == [
        ("why is it slow?", "An index is missing."),
        ("", "Noted."),
    ]


@pytest.mark.parametrize("chat", CHATS)
def test_conversations_that_count_their_ids_alike_stay_apart(db, tmp_path, chat, monkeypatch):
    for name in ("shop", "bank"):
        monkeypatch.setattr("tests.transcripts.uuid4", count().__next__)
        chat(tmp_path / name, name).prompt(f"in the {name}")
    write.turn_history_on(db, scope="all")
    assert typed_in(db, tmp_path / "shop") == ["in the shop"]
    assert typed_in(db, tmp_path / "bank") == ["in the bank"]


def test_the_log_supplies_a_transcript_that_was_seen_only_while_off(db, shop, tmp_path):
    talk = Talk(tmp_path)
    talk.prompt("long ago", is_logged=True)
    write.turn_history_on(db, scope=str(shop))
    transcript = talk.path.read_bytes()
    talk.path.unlink()
    write.turn_history_on(db, scope="all")
    assert typed_in(db, "all") == ["long ago"]
    talk.path.write_bytes(transcript)
    assert typed_in(db, "all") == ["long ago"]


def test_a_logged_prompt_is_erased_once_it_proves_to_be_of_a_project_that_is_off(db, shop):
    write.turn_history_on(db, scope="all")
    write.turn_history_off(db, scope=str(shop))
    chat = CodexChat(shop)
    chat.log_prompt("the walrus plan")
    assert typed_in(db, "all") == ["the walrus plan"]
    chat.prompt("the walrus plan")
    assert typed_in(db, "all") == []
    assert b"walru" not in stored_bytes(db)
    assert chat.id.encode() not in stored_bytes(db)
