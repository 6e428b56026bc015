import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from ghostpaw_questlog import connect, doctor, read, write
from tests.questlog.formats.support import FIXTURES
from tests.questlog.support import ids
from tests.support import at_once

ORIGINAL = FIXTURES / "npm" / "questlog.db"


@pytest.fixture
def path(tmp_path):
    return shutil.copy(ORIGINAL, tmp_path / "questlog.db")


def changed(path, script):
    with closing(sqlite3.connect(path)) as npm:
        npm.executescript(f"PRAGMA ignore_check_constraints = ON; {script}")
    return closing(connect(path))


def test_it_opens_whole_at_the_default_path(path):
    with closing(connect()) as db:
        found = doctor(db)
        assert found.healthy
        assert found.npm_copy.exists()
        every = [read.get_quest_detail(db, key, include_deleted=True) for key in range(1, 10)]
        assert [quest.state for quest in every[:6]] == [
            *("in_progress", "done", "open", "open", "open", "abandoned")
        ]
        assert (every[0].tags, every[1].effort_seconds) == (("Legal",), 3600)
        assert (every[1].marker_id, every[1].rewards[0].quantity) == ("progress.complete", 50)
        assert (ids(every[2].prerequisites), ids(every[2].blockers)) == ([1, 2], [1])
        assert every[4].deleted_at
        assert [rumor.state for rumor in read.list_rumors(db)] == ["open", "dismissed", "settled"]
        assert ids(read.get_rumor_outputs(db, 1).quests) == [1, 2, 3]
        assert ids(read.search_questlog(db, "路线")) == [4]
        assert write.create_quest(db, "New").id == 10


def test_its_repeatable_goes_on_in_utc_and_spawns_nothing_twice(path):
    with closing(connect()) as db:
        assert write.spawn_due_repeatable_quests(db, datetime(2026, 3, 26, tzinfo=UTC)) == []
        spawned = write.spawn_due_repeatable_quests(db, datetime(2026, 4, 4, tzinfo=UTC))
        assert [f"{quest.spawned_for_at:%m-%d %H:%M}" for quest in spawned] == [
            *("03-27 15:00", "04-03 15:00")
        ]
        assert read.get_quest_detail(db, spawned[0].id).rewards[0].name == "Tidy week"


def test_several_processes_may_open_it_at_once(path):
    def count(_):
        with closing(connect()) as db:
            return doctor(db).records["quest"]

    assert at_once(count, range(4)) == [9] * 4


def test_what_it_stored_wrongly_is_repaired_or_kept_as_a_note(path):
    script = """
        ALTER TABLE quests ADD COLUMN later TEXT;
        UPDATE quests SET due_at = '2026-04-01' WHERE id = 1;
        UPDATE quests SET due_at = 1775000000 WHERE id = 3;
        UPDATE quests SET due_at = 'next week' WHERE id = 4;
        INSERT INTO quest_unlocks (from_quest_id, to_quest_id, created_at) VALUES (3, 1, 0);
        UPDATE repeatable_quests SET rrule = 'FREQ=SOMETIMES';"""
    with changed(path, script) as db:
        first, third, fourth = (read.get_quest_detail(db, key) for key in (1, 3, 4))
        assert (first.due_at.year, third.due_at.year, fourth.due_at) == (2026, 2026, None)
        assert "next week" in fourth.notes[0].text
        assert "FREQ=SOMETIMES" in read.get_repeatable_quest_detail(db, 1).objective
        assert doctor(db).healthy
