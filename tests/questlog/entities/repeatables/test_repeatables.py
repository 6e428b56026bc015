import time
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostpaw_questlog import InvalidStateError, connect, read, write
from tests.questlog.support import BERLIN, NOW, berlin, codes


@pytest.fixture
def repeat(use):
    def repeat(rrule, anchor, expect="success", now="2027-01-01", **fields):
        fields = {"title": "Duty", "rrule": rrule, "anchorAt": anchor, **fields}
        return use("manage_repeatable", expect, action="create", repeatableQuest=fields, now=now)

    return repeat


@pytest.mark.parametrize(
    ("rrule", "anchor", "days"),
    [
        ("FREQ=MONTHLY;BYMONTHDAY=-1", "2027-01-31", ["01-31", "02-28", "03-31"]),
        ("FREQ=MONTHLY", "2027-01-31", ["01-31", "03-31", "05-31"]),
        ("FREQ=MONTHLY;BYDAY=-1FR", "2027-01-01", ["01-29", "02-26", "03-26"]),
        ("FREQ=MONTHLY;BYDAY=FR;BYSETPOS=-1", "2027-01-01", ["01-29", "02-26", "03-26"]),
        ("FREQ=DAILY;UNTIL=20270110", "2027-01-09T18:00", ["01-09", "01-10"]),
    ],
)
def test_the_next_three_times(repeat, rrule, anchor, days):
    made = repeat(rrule, anchor)
    assert [at[5:10] for at in made["data"]["nextOccurrences"]] == days
    assert codes(made) == ["skips_short_months"] * (rrule == "FREQ=MONTHLY")
    assert all("BYMONTHDAY=-1" in warning["message"] for warning in made.get("warnings", ()))


def test_a_meeting_keeps_its_hour_in_summer(repeat, monkeypatch):
    monkeypatch.setenv("GHOSTPAW_TZ", "UTC")
    made = repeat("FREQ=WEEKLY", "2027-03-22T09:00", timezone="Europe/Berlin")
    assert made["data"]["nextOccurrences"][:2] == [
        *("2027-03-22T08:00:00+00:00", "2027-03-29T07:00:00+00:00")
    ]


@pytest.mark.parametrize(
    "rrule",
    [
        "FREQ=WEEKLY;BYDAYS=MO",
        "FREQ=DAILY;INTERVAL=0",
        "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30",
        "FREQ=HOURLY;BYMONTH=2;BYMONTHDAY=30",
        "FREQ=DAILY;UNTIL=20200101",
    ],
)
def test_a_rule_that_cannot_run_is_refused_without_spinning(db, repeat, rrule):
    started = time.process_time()
    assert repeat(rrule, "2027-01-01T09:00", "error")["error"]["code"] == "invalid_input"
    assert time.process_time() - started < 5
    assert read.list_repeatable_quests(db) == []


def test_three_weeks_away_make_one_quest(db, repeat, view):
    repeat("FREQ=DAILY", "2027-02-22T08:00")
    [projected] = view("quests.overdue")
    assert "id" not in projected
    assert projected["markerId"] == "attention.available.repeatable"
    [quest] = write.spawn_due_repeatable_quests(db, NOW)
    assert (quest.due_at, quest.missed_occurrences) == (berlin("2027-03-15T08:00"), 21)
    assert write.spawn_due_repeatable_quests(db, NOW) == []


def test_catching_up_on_all_takes_a_hundred_a_call(repeat, use):
    repeat("FREQ=DAILY", "2026-10-17T08:00", catchUp="all")
    first = use("manage_repeatable", action="spawn_due")
    assert (first["data"]["total"], first["data"]["remaining"]) == (100, 50)
    assert use("manage_repeatable", action="spawn_due")["data"]["total"] == 50
    use("manage_repeatable", "no_op", action="spawn_due")


@pytest.mark.parametrize("anchor", ["2027-03-01T08:00", "2027-03-10T07:00", "2027-03-10T15:00"])
def test_a_moved_anchor_spawns_nothing_past_again(db, repeat, anchor):
    repeat("FREQ=DAILY", "2027-03-10T08:00", catchUp="all")
    assert len(write.spawn_due_repeatable_quests(db, NOW)) == 6
    write.update_repeatable_quest(db, 1, anchor_at=berlin(anchor), now=NOW)
    assert write.spawn_due_repeatable_quests(db, berlin("2027-03-15T23:00")) == []
    assert len(write.spawn_due_repeatable_quests(db, berlin("2027-03-16T23:00"))) == 1


def test_a_quest_takes_the_template_as_it_was(db, repeat):
    reward = {"kind": "xp", "name": "Practice"}
    offsets = {"notBeforeOffsetSeconds": -3600, "dueOffsetSeconds": 86_400}
    repeat("FREQ=WEEKLY", "2027-03-27T09:00", tags=["home"], rewards=[reward], **offsets)
    [made] = write.spawn_due_repeatable_quests(db, berlin("2027-03-27T08:00"))
    write.update_repeatable_quest(db, 1, title="Chore", tags=[], rewards=[])
    quest = read.get_quest_detail(db, made.id)
    assert (quest.title, quest.tags, quest.rewards[0].name) == ("Duty", ("home",), "Practice")
    assert quest.due_at == berlin("2027-03-28T09:00")


def test_after_completion_counts_from_the_finish(db, repeat, use):
    repeat("FREQ=DAILY;INTERVAL=3", "2027-03-10T08:00", afterCompletion=True)
    use("run_quest", action="start", repeatableQuestId=1)
    assert write.spawn_due_repeatable_quests(db, NOW + timedelta(days=30)) == []
    use("run_quest", action="finish", repeatableQuestId=1, outcome="Watered")
    upcoming = read.get_repeatable_quest_detail(db, 1, now=NOW).next_occurrences
    assert upcoming[0] == berlin("2027-03-18T08:00")


def test_a_skip_can_be_taken_back(repeat, use, view):
    repeat("FREQ=DAILY", "2027-03-16T08:00")
    which = {"repeatableQuestId": 1, "occurrenceAt": "2027-03-17"}
    use("manage_repeatable", action="skip", **which)
    assert [row["dueAt"][8:10] for row in view("agenda")] == ["16", "18", "19", "20", "21"]
    assert "skips" in use("run_quest", "error", action="start", **which)["summary"]
    use("manage_repeatable", action="resume", **which)
    assert len(view("agenda")) == 6


def test_a_pause_is_not_caught_up_on(db, repeat):
    repeat("FREQ=DAILY", "2027-03-01T08:00", catchUp="all")
    write.archive_repeatable_quest(db, 1, now=berlin("2027-03-01T07:00"))
    assert read.list_agenda(db, now=NOW) == []
    write.resume_repeatable_quest(db, 1, now=NOW)
    assert write.spawn_due_repeatable_quests(db, NOW) == []


def test_finishing_twice_does_not_finish_tomorrows(db, repeat, use):
    repeat("FREQ=DAILY", "2027-03-15T08:00")
    use("run_quest", action="finish", repeatableQuestId=1, outcome="Done")
    with pytest.raises(InvalidStateError, match="already dealt with today"):
        write.spawn_occurrence(db, 1, now=NOW)


def test_a_refused_action_leaves_its_occurrence_unspawned(db, repeat, use):
    repeat("FREQ=DAILY", "2027-03-15T08:00", assignee="ada")
    use("run_quest", "error", action="start", repeatableQuestId=1, assignee="bo")
    assert read.list_active_quests(db) == []


@given(
    hour=st.integers(0, 23),
    start=st.sampled_from(["2027-03-24", "2027-10-27"]),
    steps=st.lists(st.integers(1, 3000), min_size=1, max_size=8),
)
def test_however_often_it_is_spawned_each_day_has_one_quest(hour, start, steps):
    db, anchor = connect(":memory:"), berlin(f"{start}T{hour:02}:30")
    write.create_repeatable_quest(db, "Duty", rrule="FREQ=DAILY", anchor_at=anchor, catch_up="all")
    now = anchor.astimezone(UTC)
    for minutes in steps:
        now += timedelta(minutes=minutes)
        write.spawn_due_repeatable_quests(db, now)
    days = (datetime.combine(anchor + timedelta(n), anchor.time(), BERLIN) for n in range(20))
    expected = [at for day in days if (at := day.astimezone(UTC)) <= now]
    assert sorted(quest.due_at for quest in read.list_open_quests(db)) == expected
