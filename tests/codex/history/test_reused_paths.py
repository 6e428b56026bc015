"""A conversation that is older than the checkout at its path isn't that checkout's."""

import shutil
import time
from datetime import UTC, datetime

import pytest

from ghostpaw_codex import InvalidInputError, read, write
from ghostpaw_codex._history.file_birth import read_birth_ns
from tests.codex.history.support import Talk, backdate, stored_bytes, typed_in
from tests.codex.history.test_projects import say, say_with_origin
from tests.core.projects.support import git, repository, set_origin
from tests.support import run_cli
from tests.transcripts import GeminiChat


@pytest.fixture
def work(tmp_path):
    return tmp_path / "work"


@pytest.fixture
def clone(tmp_path, work):
    source = repository(tmp_path / "source")

    def clone(origin, *options):
        shutil.rmtree(work, ignore_errors=True)
        git(tmp_path, "clone", "-q", *options, source, work)
        set_origin(work, origin)

    return clone


def count_earlier(db, scope):
    return read.get_history_status(db, scope=str(scope)).earlier_conversations


def test_an_earlier_clone_s_conversations_wait_for_one_command(db, work, clone):
    resumed = say(work, "patients one")
    say(work / "gone", "patients two").path.unlink()
    GeminiChat(work).prompt("patients three")
    clone("shop")
    resumed.at = datetime.now(UTC)
    resumed.prompt("the basket")
    output = " ".join(run_cli("codex", "--scope", work, "history", "on").stdout.split())
    assert "Kept apart: 3 conversations" in output and "history on --earlier" in output
    assert typed_in(db, work) == ["the basket"]
    assert b"patients" not in stored_bytes(db)

    run_cli("codex", "--scope", work, "history", "on", "--earlier")
    assert (len(typed_in(db, work)), count_earlier(db, work)) == (4, 0)


@pytest.mark.parametrize("option", ["--template=", "--config=core.logAllRefUpdates=false"])
def test_under_all_they_are_a_project_of_their_own(db, work, clone, option):
    say(work, "patients")
    clone("shop", option)
    assert write.turn_history_on(db, scope="all").earlier_conversations == 1
    assert (typed_in(db, work), typed_in(db, "all")) == ([], ["patients"])
    with pytest.raises(InvalidInputError, match="one checkout"):
        write.turn_history_on(db, scope="all", earlier=True)
    write.turn_history_on(db, scope=str(work), earlier=True)
    assert typed_in(db, work) == ["patients"]


def test_a_met_repository_vouches_only_for_its_own_time(db, work, clone):
    say(work, "patients")
    clone("shop")
    write.turn_history_on(db, scope=str(work))
    chat = Talk(work)
    chat.next_time = lambda: datetime.now(UTC).isoformat()
    chat.prompt("the basket")
    clone("shop")
    write.set_history_days(db, 30_000)
    assert (typed_in(db, work), count_earlier(db, work)) == (["the basket"], 1)
    shutil.rmtree(work)
    write.turn_history_on(db, scope="all")
    assert sorted(each.turns for each in read.list_conversations(db)) == [1, 1]
    assert len({each.scope for each in read.list_conversations(db)}) == 2


def test_a_recorded_origin_shows_that_it_is_the_same_repository(db, work, clone):
    say_with_origin(work, "git@alias:acme/shop.git", "the basket")
    say_with_origin(work, "git@example.org:acme/clinic.git", "patients")
    clone("shop")
    assert write.turn_history_on(db, scope=str(work)).earlier_conversations == 0
    assert typed_in(db, work) == ["the basket"]


def test_a_worktree_s_path_may_have_been_another_repository_s(db, tmp_path, work):
    bank = repository(tmp_path / "bank")
    say(tmp_path / "review", "patients")
    say(bank / "inner", "the loans")
    time.sleep(0.02)
    for folder in (tmp_path / "review", bank / "inner"):
        git(bank, "worktree", "add", "-q", folder)
    assert write.turn_history_on(db, scope=str(bank)).earlier_conversations == 1
    assert typed_in(db, bank) == ["the loans"]


def test_git_init_keeps_the_conversations_about_the_files_that_are_there(db, work):
    backdate(say(work, "patients"))
    (work / "src").mkdir(parents=True)
    time.sleep(0.02)
    say(work, "the basket")
    time.sleep(0.02)
    repository(work)
    assert write.turn_history_on(db, scope=str(work)).earlier_conversations == 1
    assert typed_in(db, work) == ["the basket"]


def test_transcripts_that_are_copied_to_a_new_machine_join_its_clone(db, work, clone, tmp_path):
    chat = say(work, "the basket")
    if not read_birth_ns(str(chat.path)):
        pytest.skip("This file system keeps no time of birth.")
    backup = chat.path.rename(tmp_path / "backup")
    clone("shop")
    shutil.copy2(backup, chat.path)
    assert write.turn_history_on(db, scope=str(work)).earlier_conversations == 0
    assert typed_in(db, work) == ["the basket"]
