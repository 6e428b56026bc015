import shutil

import pytest

from ghostpaw_codex import (
    InvalidInputError,
    NotFoundError,
    list_projects,
    merge_projects,
    read,
    rename_project,
    write,
)
from tests.codex.history.support import Talk, backdate, stored_bytes, typed_in
from tests.core.projects.support import git, repository, set_origin
from tests.support import run_cli
from tests.transcripts import CodexChat


def say(folder, text):
    talk = Talk(folder)
    talk.prompt(text, is_logged=True)
    return talk


def test_nothing_of_another_project_is_stored_until_it_is_on(db, shop, tmp_path):
    clinic = repository(tmp_path / "clinic")
    say(shop, "about the basket")
    stranger = say(clinic, "about the patients")
    write.turn_history_on(db, scope=str(shop))
    for trace in ("patients", "clinic", stranger.id):
        assert trace.encode() not in stored_bytes(db)
    write.turn_history_on(db, scope=str(clinic))
    assert typed_in(db, clinic) == ["about the patients"]
    assert typed_in(db, shop) == ["about the basket"]
    with pytest.raises(NotFoundError):
        read.list_turns(db, stranger.id, scope=str(shop))


def test_all_registers_and_marks_no_folder(db, shop):
    say(shop, "hello")
    write.turn_history_on(db, scope="all")
    assert typed_in(db, shop) == typed_in(db, "shop") == ["hello"]
    assert not list((shop / ".git").glob("ghostpaw*"))
    assert db.execute("SELECT count(*) FROM ghostpaw_projects").fetchone() == (0,)


def test_a_name_without_a_folder_is_refused(db):
    with pytest.raises(InvalidInputError, match="no folder"):
        write.turn_history_on(db, scope="work")


def test_a_conversation_that_moves_carries_no_text_across(db, shop, tmp_path):
    clinic = repository(tmp_path / "clinic")
    talk = say(shop, "compare the two")
    talk.folder = str(clinic)
    talk.command("cat patients.csv")
    talk.reply("The patients are many.")
    talk.prompt("and the doctors?")
    write.turn_history_on(db, scope=str(shop))
    assert b"patients" not in stored_bytes(db)
    assert b"doctors" not in stored_bytes(db)

    write.turn_history_on(db, scope="all")
    (in_shop,) = read.list_turns(db, talk.id, scope=str(shop))
    assert (in_shop.reply, in_shop.commands) == ("", ())
    in_clinic = read.list_turns(db, talk.id, scope=str(clinic))
    assert [(turn.kind, turn.typed) for turn in in_clinic] == [
        ("untyped", ""),
        ("prompt", "and the doctors?"),
    ]


def test_a_cd_below_a_plain_folder_stays_in_its_project(db, tmp_path):
    (tmp_path / "notes/2026").mkdir(parents=True)
    talk = say(tmp_path / "notes", "sort these")
    talk.folder = str(tmp_path / "notes/2026")
    talk.command("ls")
    write.turn_history_on(db, scope=str(tmp_path / "notes"))
    talk.reply("Sorted.")
    assert [turn.reply for turn in read.list_turns(db, talk.id)] == ["Sorted."]


def test_deleted_worktrees_are_placed_where_that_can_be_known(db, shop, tmp_path):
    seen, listed, unknown = (tmp_path / name for name in ("seen", "listed", "unknown"))
    git(shop, "commit", "--allow-empty", "-m", "Start")
    git(shop, "worktree", "add", "-q", seen)
    write.turn_history_on(db, scope=str(shop))
    write.turn_history_on(db, scope="all")
    git(shop, "worktree", "add", "-q", listed)
    git(shop, "worktree", "remove", seen)
    shutil.rmtree(listed)
    for folder in (seen, listed, shop / ".worktrees/inner", unknown):
        say(folder, folder.name).edit(folder / "src/a.py")

    assert typed_in(db, shop) == ["seen", "listed", "inner"]
    assert len(read.list_file_turns(db, shop / "src/a.py", scope=str(shop))) == 3
    assert typed_in(db, unknown) == ["unknown"]
    merge_projects(db, str(unknown), str(shop))
    assert typed_in(db, shop) == ["seen", "listed", "inner", "unknown"]


@pytest.mark.parametrize("origin", [None, "https://example.org/acme/new"])
def test_a_new_repository_at_the_same_path_gets_nothing_of_the_old(db, shop, origin):
    old = say(shop, "the old one")
    write.turn_history_on(db, scope="all")
    old.prompt("not yet read", is_logged=True)
    backdate(old)
    shutil.rmtree(shop)
    repository(shop, origin=origin)
    say(shop, "the new one")
    assert typed_in(db, shop) == ["the new one"]
    assert len(typed_in(db, "all")) == 3


def test_a_repository_that_was_off_is_not_given_to_a_later_one_at_its_path(db, shop, tmp_path):
    other = repository(tmp_path / "other")
    backdate(say(other, "the old one"))
    write.turn_history_on(db, scope=str(shop))
    shutil.rmtree(other)
    repository(other)
    say(other, "the new one")
    write.turn_history_on(db, scope=str(other))
    assert typed_in(db, other) == ["the new one"]


@pytest.mark.parametrize("has_beliefs", [False, True])
def test_history_follows_a_move_and_a_first_origin_but_no_second(db, shop, tmp_path, has_beliefs):
    say(shop, "before")
    write.turn_history_on(db, scope=str(shop))
    if has_beliefs:
        write.remember(db, "The basket rounds half up", scope=str(shop))
    store = set_origin(shop.rename(tmp_path / "store"), "shop")
    say(store, "after")
    assert typed_in(db, store) == ["before", "after"]
    clone = set_origin(repository(tmp_path / "clone"), "shop")
    assert typed_in(db, clone) == ["before", "after"]
    assert typed_in(db, set_origin(store, "other")) == []


def test_conversations_go_back_after_a_wrong_first_origin(db, shop, tmp_path):
    clinic = set_origin(repository(tmp_path / "clinic"), "clinic")
    say(shop, "of the shop")
    say(clinic, "of the clinic")
    write.turn_history_on(db, scope="all")
    assert len(typed_in(db, set_origin(shop, "clinic"))) == 2
    assert typed_in(db, set_origin(shop, "shop")) == ["of the shop"]
    assert typed_in(db, clinic) == ["of the clinic"]


def test_a_merge_and_a_rename_take_history_along(db, shop, tmp_path):
    old = set_origin(repository(tmp_path / "old"), "old")
    say(old, "from the old one")
    write.turn_history_on(db, scope=str(shop))
    merge_projects(db, str(old), str(shop))
    rename_project(db, str(shop), "store")
    assert typed_in(db, "store") == ["from the old one"]
    assert [project.name for project in list_projects(db)] == ["store"]


def test_a_project_that_only_history_knows_can_be_merged_by_name(db, shop):
    say(set_origin(shop, "before"), "under the first address")
    write.turn_history_on(db, scope="all")
    (conversation,) = read.list_conversations(db)
    assert typed_in(db, set_origin(shop, "after")) == []
    merge_projects(db, conversation.scope, str(shop))
    assert typed_in(db, shop) == ["under the first address"]


def test_a_move_takes_no_other_clones_conversations_unconfirmed(db, shop, tmp_path):
    clinic = set_origin(repository(tmp_path / "clinic"), "template")
    say(set_origin(shop, "template"), "of the shop")
    say(clinic, "of the clinic")
    write.turn_history_on(db, scope=str(shop))
    template = read.list_conversations(db)[0].scope
    result = run_cli("codex", "projects", "move", template, set_origin(shop, "shop"))
    assert "1 conversation moved too" in " ".join(result.stdout.split())
    assert "leaves 1 conversation" in " ".join(result.stderr.split())
    say(clinic, "still on")
    assert typed_in(db, shop) == ["of the shop"]
    assert typed_in(db, clinic) == ["of the clinic", "still on"]


def test_one_project_can_be_off_and_erased_under_all(db, shop, tmp_path):
    clinic = repository(tmp_path / "clinic")
    say(shop, "about the basket")
    talk = say(clinic, "about the patients")
    write.turn_history_on(db, scope="all")
    assert write.turn_history_off(db, scope=str(clinic), erase=True).turns == 1
    talk.prompt("more patients")
    assert typed_in(db, "all") == ["about the basket"]
    assert b"patients" not in stored_bytes(db)
    write.turn_history_on(db, scope=str(clinic))
    assert len(typed_in(db, clinic)) == 2


def say_with_origin(folder, origin, text):
    chat = CodexChat(folder)
    chat.path.unlink()
    chat.record("session_meta", id=chat.id, cwd=str(folder), git={"repository_url": origin})
    chat.prompt(text)


def test_the_origin_that_a_transcript_records_decides_its_project(db, tmp_path):
    shop = repository(tmp_path / "shop", origin="https://example.org/acme/shop")
    bank = repository(tmp_path / "bank", origin="https://example.org/acme/bank")
    say_with_origin(shop, "git@work-alias:acme/shop.git", "the shop")
    say_with_origin(shop, "https://ana:hunter2@example.org/acme/bank", "at the shop's path")
    say_with_origin(tmp_path / "gone", "git@example.org:acme/bank.git", "in a deleted worktree")
    write.turn_history_on(db, scope=str(shop))
    assert typed_in(db, "all") == ["the shop"]
    write.turn_history_on(db, scope=str(bank))
    assert sorted(typed_in(db, bank)) == ["at the shop's path", "in a deleted worktree"]
    assert b"hunter2" not in stored_bytes(db)


def test_projects_are_listed_with_their_conversations(db, shop, tmp_path):
    say(shop, "only history knows it")
    bank = repository(tmp_path / "bank")
    say(bank, "it has a belief too")
    write.remember(db, "Amounts are in cents", scope=str(bank))
    write.turn_history_on(db, scope="all")
    assert [(project.folder, project.records) for project in list_projects(db)] == [
        (str(bank), {"belief": 1, "conversation": 1}),
        (str(shop), {"conversation": 1}),
    ]
