"""Where a rhythm begins, and what a change of it keeps."""

from datetime import date, timedelta

import pytest

from ghostpaw_core import clock
from ghostpaw_questlog import InvalidInputError, read, write
from tests.questlog.support import NOW, berlin

THURSDAY = berlin("2027-03-18T12:00")
FRIDAYS = "FREQ=WEEKLY;BYDAY=FR;BYHOUR=9;BYMINUTE=0"


def create(db, rrule, now=NOW, **fields):
    return write.create_repeatable_quest(db, "Duty", rrule=rrule, now=now, **fields)


def update(db, now=NOW, **fields):
    write.update_repeatable_quest(db, 1, now=now, **fields)
    return read.get_repeatable_quest_detail(db, 1, now=now)


def finish(db, occurrence_at=None):
    quest = write.spawn_occurrence(db, 1, occurrence_at, now=NOW)
    return write.finish_quest(db, quest.id, "Done", now=NOW)


@pytest.mark.parametrize("rrule", ["FREQ=DAILY", "FREQ=WEEKLY", "FREQ=MONTHLY"])
@pytest.mark.parametrize("anchor", [NOW.date(), berlin("2027-03-15T09:00")])
@pytest.mark.parametrize(
    "changes",
    [
        [{"anchor_at": berlin("2027-03-15T20:00")}, {"anchor_at": berlin("2027-03-15T07:00")}],
        [{"anchor_at": berlin("2027-03-15T23:30")}, {"anchor_at": NOW.date()}, {"all_day": False}],
        [{"timezone": "Pacific/Honolulu"}, {"timezone": "Pacific/Auckland"}],
    ],
)
def test_a_finished_occurrence_stays_finished(db, rrule, anchor, changes):
    create(db, rrule, anchor_at=anchor)
    done = finish(db)
    for change in changes:
        duty = update(db, **change)
        assert (duty.skipped, duty.due) == ((), ())
        assert duty.next_occurrences[0] > NOW + timedelta(hours=8)
        assert write.spawn_occurrence(db, 1, NOW.date(), now=NOW).id == done.id


def test_a_finished_occurrence_cannot_be_brought_back(db, use):
    create(db, "FREQ=WEEKLY")
    finish(db)
    update(db, anchor_at=berlin("2027-03-15T20:00"))
    which = {"repeatableQuestId": 1, "occurrenceAt": "2027-03-15T20:00"}
    use("manage_repeatable", "no_op", action="resume", **which)
    assert "already quest 1" in use("manage_repeatable", "error", action="skip", **which)["summary"]
    assert write.spawn_due_repeatable_quests(db, berlin("2027-03-15T21:00")) == []


def test_the_skip_that_0_2_0_stored_beside_a_finished_occurrence_is_not_listed(db):
    create(db, "FREQ=WEEKLY")
    finish(db)
    moved = berlin("2027-03-15T20:00")
    update(db, anchor_at=moved)
    sql = "INSERT INTO questlog_skips (repeatable_id, occurrence_at, created_at) VALUES (1, ?, ?)"
    db.execute(sql, (clock.to_ms(moved), clock.to_ms(NOW)))
    duty = read.get_repeatable_quest_detail(db, 1, now=moved)
    assert (duty.skipped, duty.due) == ((), ())


def test_of_several_a_day_only_the_finished_one_stays_so(db):
    create(db, "FREQ=DAILY;BYHOUR=13,20", anchor_at=NOW.date())
    finish(db)
    assert update(db, rrule="FREQ=DAILY;BYHOUR=14,21").next_occurrences[0] == berlin(
        "2027-03-15T21:00"
    )
    assert update(db, rrule="FREQ=DAILY;BYHOUR=19,21").next_occurrences[0] == berlin(
        "2027-03-15T19:00"
    )


@pytest.mark.parametrize("evening", [20, 21])
def test_a_finished_morning_does_not_cover_the_evening_that_stays(db, evening):
    create(db, "FREQ=DAILY;BYHOUR=8,20", anchor_at=NOW.date())
    finish(db)
    update(db, rrule=f"FREQ=DAILY;BYHOUR={evening}")
    update(db, rrule=f"FREQ=DAILY;BYHOUR={evening};COUNT=9")
    [overdue] = read.list_overdue_quests(db, now=berlin("2027-03-15T22:00"))
    assert overdue.due_at == berlin(f"2027-03-15T{evening}:00")


def test_a_finished_morning_stays_so_when_the_evening_is_dropped(db):
    create(db, "FREQ=DAILY;BYHOUR=8,20", anchor_at=NOW.date())
    finish(db)
    update(db, rrule="FREQ=DAILY;BYHOUR=9")
    assert read.list_overdue_quests(db, now=berlin("2027-03-15T22:00")) == []


def test_a_skipped_morning_does_not_skip_the_evening_that_stays(db):
    create(db, "FREQ=DAILY;BYHOUR=8,20", anchor_at=NOW.date())
    write.skip_occurrence(db, 1, now=NOW)
    duty = update(db, rrule="FREQ=DAILY;BYHOUR=20")
    assert (duty.skipped, duty.next_occurrences[0]) == ((), berlin("2027-03-15T20:00"))


def test_a_skip_moves_with_its_occurrence_and_can_be_taken_back(db):
    create(db, "FREQ=DAILY", anchor_at=berlin("2027-03-15T09:00"))
    write.skip_occurrence(db, 1, now=NOW)
    moved = berlin("2027-03-15T08:00")
    assert update(db, anchor_at=moved).skipped == (moved,)
    write.unskip_occurrence(db, 1, moved, now=NOW)
    assert [quest.due_at for quest in write.spawn_due_repeatable_quests(db, NOW)] == [moved]


def test_an_open_occurrence_that_moves_into_the_past_is_due(db):
    create(db, "FREQ=DAILY", anchor_at=berlin("2027-03-14T20:00"))
    finish(db)
    [due] = update(db, anchor_at=berlin("2027-03-14T09:00")).due
    assert due.due_at == berlin("2027-03-15T09:00")


@pytest.mark.parametrize(
    ("change", "first", "all_day"),
    [
        ({"anchor_at": berlin("2027-03-15T10:30")}, "03-19T10:30", False),
        ({"anchor_at": berlin("2027-03-19T08:00"), "rrule": FRIDAYS}, "03-19T08:00", False),
        ({"anchor_at": date(2027, 3, 22)}, "03-26T09:00", False),
        ({"all_day": True}, "03-19", True),
        ({"rrule": "FREQ=WEEKLY;BYDAY=FR"}, "03-19", True),
        ({"rrule": "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO;BYHOUR=18"}, "03-15T18:00", False),
    ],
)
def test_a_rule_with_a_time_moves(db, change, first, all_day):
    create(db, FRIDAYS)
    duty = update(db, **change)
    assert (duty.next_occurrences[0], duty.all_day) == (berlin(f"2027-{first}"), all_day)


def test_an_earlier_time_in_the_rule_keeps_the_first_day(db):
    create(db, FRIDAYS, anchor_at=berlin("2027-03-19T09:00"))
    duty = update(db, rrule="FREQ=WEEKLY;BYDAY=FR;BYHOUR=8")
    assert duty.next_occurrences[0] == berlin("2027-03-19T08:00")


@pytest.mark.parametrize(
    ("rrule", "change", "cause"),
    [
        ("FREQ=DAILY;BYHOUR=8,20", {"anchor_at": berlin("2027-03-16T10:00")}, "at 10:00"),
        (FRIDAYS, {"anchor_at": NOW, "rrule": "FREQ=WEEKLY;BYDAY=FR;BYHOUR=7"}, "at 12:00"),
        (FRIDAYS, {"anchor_at": berlin("2027-03-17T09:00")}, "on Wednesday"),
    ],
)
def test_a_start_that_contradicts_the_rule_is_refused(db, rrule, change, cause):
    create(db, rrule)
    with pytest.raises(InvalidInputError, match=f"doesn't fire {cause}"):
        update(db, **change)


@pytest.mark.parametrize(
    ("rrule", "first", "second"),
    [
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=TU", "03-23", "04-06"),
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=TH", "03-18", "04-01"),
        ("FREQ=WEEKLY;INTERVAL=3;BYDAY=MO,WE;COUNT=2", "03-22", "03-24"),
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,FR", "03-19", "03-29"),
        ("FREQ=MONTHLY;INTERVAL=2;BYMONTHDAY=1", "04-01", "06-01"),
        ("FREQ=MONTHLY;INTERVAL=3;BYDAY=2WE", "04-14", "07-14"),
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=TH;BYHOUR=9", "03-25T09:00", "04-08T09:00"),
        ("FREQ=DAILY;INTERVAL=3;BYHOUR=9", "03-19T09:00", "03-22T09:00"),
        ("FREQ=DAILY;BYHOUR=9,18", "03-18T18:00", "03-19T09:00"),
    ],
)
def test_a_new_rhythm_begins_at_its_next_match(db, rrule, first, second):
    duty = create(db, rrule, THURSDAY)
    assert duty.next_occurrences[:2] == (berlin(f"2027-{first}"), berlin(f"2027-{second}"))
    assert read.list_overdue_quests(db, now=THURSDAY) == []


def test_an_rrule_with_its_own_start_keeps_its_dates_until_its_days_change(db):
    duty = create(db, "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU", THURSDAY, anchor_at=THURSDAY.date())
    assert duty.next_occurrences[0] == berlin("2027-03-30")
    ending = update(db, THURSDAY, rrule=f"{duty.rrule};COUNT=5")
    assert ending.next_occurrences[0] == berlin("2027-03-30")
    wednesdays = update(db, THURSDAY, rrule="FREQ=WEEKLY;INTERVAL=2;BYDAY=WE")
    assert (wednesdays.next_occurrences[0], wednesdays.all_day) == (berlin("2027-03-24"), True)


@pytest.mark.parametrize(("old", "new"), [("TU", "TU,WE"), ("MO,TU", "TU")])
def test_a_day_that_stays_keeps_its_weeks(db, old, new):
    rrule = "FREQ=WEEKLY;INTERVAL=2;BYDAY="
    create(db, rrule + old, anchor_at=date(2027, 3, 1), catch_up="none")
    assert update(db, THURSDAY, rrule=rrule + new).next_occurrences[0] == berlin("2027-03-30")


def test_new_days_keep_a_backlog(db):
    create(db, "FREQ=WEEKLY;BYDAY=TU", anchor_at=date(2027, 2, 2), catch_up="all")
    assert len(update(db, THURSDAY, rrule="FREQ=WEEKLY;INTERVAL=2;BYDAY=WE").due) == 4


def test_new_days_do_not_restart_a_count(db):
    create(db, "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU;COUNT=5", anchor_at=date(2027, 2, 2))
    duty = update(db, THURSDAY, rrule="FREQ=WEEKLY;INTERVAL=2;BYDAY=WE;COUNT=5")
    assert duty.next_occurrences == (berlin("2027-03-31"),)


def test_a_meetings_slot_keeps_its_length(db):
    create(db, "FREQ=DAILY", scheduled_start_offset_seconds=0, scheduled_end_offset_seconds=3600)
    assert update(db, scheduled_start_offset_seconds=-7200).scheduled_end_offset_seconds == -3600
