import stat

import pytest

from ghostpaw_codex import InvalidStateError, StorageError, backup, export, read, write
from ghostpaw_codex._history.file import find_history_file, open_history
from tests.codex.history.support import Talk, backdate, stored_bytes, typed_in
from tests.support import exported


def hold_talk(shop):
    talk = Talk(shop)
    talk.prompt("the walrus plan", is_logged=True)
    talk.command("feed walrus", error="walrus is full")
    talk.edit(shop / "walrus.py")
    talk.reply("The walrus is fed.")
    return talk


def test_nothing_is_made_until_it_is_on(db, shop, tmp_path):
    hold_talk(shop)
    assert not read.get_history_status(db).is_on
    write.turn_history_off(db, erase=True)
    with pytest.raises(InvalidStateError, match="off"):
        read.list_conversations(db)
    assert not list(tmp_path.glob("*-history*"))


def test_the_file_is_private_and_in_no_export_or_backup(db, shop, tmp_path):
    hold_talk(shop)
    write.turn_history_on(db, scope=str(shop))
    with open_history(db):
        modes = {
            file.name: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.glob("*-history*")
        }
    assert "codex.db-history-wal" in modes
    assert set(modes.values()) == {0o600}
    assert "walrus" not in exported(export, db)
    assert b"walrus" not in backup(None, tmp_path / "copy.db").read_bytes()


def test_forget_erases_the_bytes_while_another_connection_is_open(db, shop):
    Talk(shop).prompt("this one stays")
    talk = hold_talk(shop)
    transcript = talk.path.read_bytes()
    write.turn_history_on(db, scope=str(shop))
    with open_history(db):
        assert write.forget_conversation(db, talk.id[:-1]).turns == 1
        assert b"walru" not in stored_bytes(db)
        assert talk.id.encode() not in stored_bytes(db)
    assert typed_in(db, shop) == ["this one stays"]
    assert talk.path.read_bytes() == transcript


def test_a_forgotten_conversation_does_not_come_back(db, shop):
    talk = hold_talk(shop)
    write.turn_history_on(db, scope=str(shop))
    (forgotten,) = read.list_turns(db, talk.id)
    write.forget_conversation(db, talk.id)
    talk.reply("The walrus sleeps.")
    talk.prompt("wake the walrus", is_logged=True)
    fork = talk.fork()
    fork.prompt("something new")
    backdate(fork)
    assert typed_in(db, shop) == ["something new"]

    talk.path.unlink()
    write.turn_history_off(db, erase=True)
    assert b"something" not in stored_bytes(db)
    write.turn_history_on(db, scope="all")
    (turn,) = read.list_turns(db, fork.id)
    assert turn.id > forgotten.id
    assert b"walru" not in stored_bytes(db)


def test_forget_also_erases_what_a_fork_was_credited_with(db, shop):
    talk = hold_talk(shop)
    fork = talk.fork()
    fork.prompt("something new")
    backdate(fork)
    write.turn_history_on(db, scope=str(shop))
    assert write.forget_conversation(db, talk.id).shared_turns == 1
    assert b"walru" not in stored_bytes(db)


def test_off_keeps_what_was_read_and_reads_no_more(db, shop):
    talk = hold_talk(shop)
    write.turn_history_on(db, scope=str(shop))
    write.turn_history_off(db)
    talk.prompt("while it is off")
    assert typed_in(db, shop) == ["the walrus plan"]


def test_a_damaged_file_is_named_and_can_be_erased(db, shop):
    hold_talk(shop)
    write.turn_history_on(db, scope=str(shop))
    find_history_file(db).write_bytes(b"walrus" * 1000)
    with pytest.raises(StorageError, match="damaged"):
        read.list_conversations(db)
    write.turn_history_off(db, erase=True)
    assert find_history_file(db) is None
