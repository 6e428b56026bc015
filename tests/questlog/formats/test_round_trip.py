import shutil
from contextlib import closing, suppress
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostpaw_questlog import InvalidStateError, QuestlogError, connect, doctor, export, read, write
from tests.questlog.formats.support import FIXTURES, load, quests, records
from tests.questlog.support import NOW, berlin, ids
from tests.support import exported

REWARD = {"kind": "xp", "name": "Practice", "quantity": 0.1}
# Each takes the file, two small numbers, a text and the time.
STEPS = [
    lambda db, a, b, text, now: write.create_quest(db, text, tags=[text], due_at=now, now=now),
    lambda db, a, b, text, now: write.create_quest(
        db, "Same", rewards=[REWARD], scope="x", now=now
    ),
    lambda db, a, b, text, now: write.capture_rumor(db, text, details=text, now=now),
    lambda db, a, b, text, now: write.settle_rumor(
        db, a, questline={"title": text}, quests=[{"title": text, "blocked_by": [b]}], now=now
    ),
    lambda db, a, b, text, now: write.create_repeatable_quest(
        db, text, rrule="FREQ=DAILY", tags=[text], rewards=[REWARD, REWARD], now=now
    ),
    lambda db, a, b, text, now: write.skip_occurrence(db, a, now=now),
    lambda db, a, b, text, now: write.claim_next_quest(db, assignee=text, now=now),
    lambda db, a, b, text, now: write.add_unlock(db, a, b, now=now),
    lambda db, a, b, text, now: write.add_quest_note(db, a, text, now=now),
    lambda db, a, b, text, now: write.finish_quest(db, a, text, now=now),
    lambda db, a, b, text, now: write.abandon_quest_and_spawn_followups(
        db, a, text, [{"title": text}], now=now
    ),
    lambda db, a, b, text, now: write.reopen_quest(db, a, now=now),
    lambda db, a, b, text, now: write.claim_quest_reward(db, a, now=now),
    lambda db, a, b, text, now: write.soft_delete_quest(db, a, now=now),
]
small = st.integers(1, 3)
texts = st.sampled_from(["Same", "咖啡 getUserById", "a\n\u2028b"]) | st.text(min_size=1)


@given(
    st.lists(st.tuples(st.sampled_from(STEPS), small, small, texts, small), min_size=8, max_size=40)
)
def test_any_history_comes_back_whole(history):
    db, other, now = connect(":memory:"), connect(":memory:"), NOW
    for step, *given_, days in history:
        now += timedelta(days - 1)
        with suppress(QuestlogError):
            step(db, *given_, now)
    load(other, text := exported(export, db))
    assert records(other) == records(db)
    assert quests(other) == quests(db)
    assert read.list_agenda(other, now=now) == read.list_agenda(db, now=now)
    assert read.search_questlog(other, "咖啡", now=now) == read.search_questlog(db, "咖啡", now=now)
    assert load(other, text).added == ()


def test_a_file_of_the_first_format_opens_whole(tmp_path):
    with closing(connect(shutil.copy(FIXTURES / "questlog-v1.db", tmp_path / "v1.db"))) as db:
        assert doctor(db).healthy
        assert doctor(db).records == {
            "effort": 1,
            "lost_claim": 0,
            "rumor": 5,
            "questline": 2,
            "repeatable_quest": 3,
            "quest": 15,
            "skip": 1,
            "unlock": 6,
            "note": 2,
            "reward": 2,
            "repeatable_reward": 1,
            "quest_tag": 9,
            "repeatable_tag": 2,
        }
        build = read.get_quest_detail(db, 3, now=NOW)
        assert (build.title, build.state) == ("Build the new payment form", "in_progress")
        assert (build.effort_seconds, build.tags, len(build.notes)) == (27_000, ("frontend",), 2)
        assert ids(read.list_blocked_quests(db, now=NOW)) == [5, 8]
        assert ids(read.search_questlog(db, "sandbox")) == [3]
        weekly = read.get_repeatable_quest_detail(db, 2, now=NOW)
        assert weekly.next_occurrences[:2] == (
            *(berlin("2027-03-17T09:30"), berlin("2027-03-31T09:30")),
        )


def test_a_rule_ends_with_the_years_that_an_export_can_hold(db, other):
    anchor = berlin("8999-11-15T09:00")
    duty = write.create_repeatable_quest(db, "Far off", rrule="FREQ=MONTHLY", anchor_at=anchor)
    assert duty.next_occurrences == (anchor, berlin("8999-12-15T09:00"))
    write.skip_occurrence(db, duty.id), write.skip_occurrence(db, duty.id)
    with pytest.raises(InvalidStateError):
        write.skip_occurrence(db, duty.id)
    load(other, exported(export, db))
    assert records(other) == records(db)
