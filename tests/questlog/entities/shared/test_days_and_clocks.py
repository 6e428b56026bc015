"""A day is a day in any zone, and neither a wrong clock nor a long backlog bends a list."""

import io
import re
from datetime import date, timedelta
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghostpaw_core import clock
from ghostpaw_questlog import connect, export, import_file, init_questlog_tables, read, write
from ghostpaw_questlog._brief import render_brief
from ghostpaw_questlog._database import SCHEMA
from ghostpaw_questlog._views import placed_occurrences
from tests.questlog.support import NOW, berlin, ids
from tests.support import exported

DAY = date(2027, 4, 5)
ZONES = ("Europe/Berlin", "America/New_York", "Pacific/Kiritimati", "Pacific/Pago_Pago")
YEAR = 365 * 86_400


@pytest.fixture
def travel(monkeypatch):
    return lambda zone: monkeypatch.setenv("GHOSTPAW_TZ", zone)


def fill(db):
    write.create_quest(db, "Holiday", scheduled_start_at=DAY)
    write.create_quest(db, "Tax", not_before_at=DAY, due_at=DAY)
    write.create_questline(db, "Aim", starts_at=DAY, due_at=DAY, quests=[{"title": "Step"}])
    write.create_repeatable_quest(db, "Rent", rrule="FREQ=MONTHLY", anchor_at=DAY, now=NOW)


def days_shown(db):
    days = (DAY + timedelta(shift) for shift in (-1, 0, 1))
    return [sorted(work.title for work in read.list_agenda(db, day, day, now=NOW)) for day in days]


@pytest.mark.parametrize(("home", "away"), [*permutations(ZONES, 2)])
def test_a_day_stays_that_day(db, travel, home, away):
    travel(home)
    fill(db)
    travel(away)
    first, last = clock.start_of(DAY), clock.end_of(DAY)
    assert days_shown(db) == [[], ["Holiday", "Rent", "Step", "Tax"], []]
    assert read.list_overdue_quests(db, now=last).total == 0
    assert read.list_overdue_quests(db, now=last + timedelta(seconds=1)).total == 3
    assert ids(read.list_deferred_quests(db, now=first - timedelta(seconds=1))) == [2]
    assert not read.list_deferred_quests(db, now=first)
    assert read.list_questlines(db)[0].starts_at == first
    assert read.list_repeatable_quests(db, now=NOW)[0].next_occurrences[0] == first
    calendar = exported(export, db, format="ical", now=NOW)
    assert calendar.count("DTSTART;VALUE=DATE:20270405\r\nDTEND;VALUE=DATE:20270406") == 2
    assert calendar.count("DUE;VALUE=DATE:20270405") == 2

    assert not write.spawn_due_repeatable_quests(db, first - timedelta(seconds=1))
    [rent] = write.spawn_due_repeatable_quests(db, first)
    assert (rent.due_at, rent.spawned_for_at) == (last, first)
    write.plan_quest_time(db, 2, due_at=DAY)
    write.skip_occurrence(db, 1, date(2027, 5, 5), now=first)
    travel(home)
    assert days_shown(db) == [[], ["Holiday", "Rent", "Step", "Tax"], []]
    assert ids(read.list_scheduled_for_day(db, DAY, now=NOW)) == [1, rent.id]
    assert not write.spawn_due_repeatable_quests(db, clock.start_of(date(2027, 5, 6)))


@pytest.mark.parametrize(("version", "home"), [*((1, zone) for zone in ZONES), (2, ZONES[0])])
def test_a_day_that_was_exported_without_its_zone_is_still_known(db, travel, version, home):
    travel(home)
    fill(db)
    old = re.sub(r',"\w+Zone":-?\d+', "", exported(export, db))
    old = old.replace(f'"version":{SCHEMA.version}', f'"version":{version}')
    other = connect(":memory:")
    import_file(other, io.BytesIO(old.encode()))
    for away in ("America/New_York", "Asia/Tokyo"):
        travel(away)
        assert days_shown(other) == [[], ["Holiday", "Rent", "Step", "Tax"], []]


@pytest.mark.parametrize(
    "zones", [ZONES[:2], ("Pacific/Kiritimati",) * 2], ids=["away", "date line"]
)
def test_an_upgrade_notes_which_times_were_days(plain_connection, travel, zones):
    db = plain_connection
    travel(zones[0])
    SCHEMA._replace(migrations=SCHEMA.migrations[:1], post_migration_steps=()).install(db)
    db.execute(
        "INSERT INTO questlog_quests"
        " (title, objective, created_at, updated_at, not_before_at, due_at)"
        " VALUES ('Tax', 'Tax', 0, 0, ?, ?)",
        [clock.to_ms(edge(DAY)) for edge in (clock.start_of, clock.end_of)],
    )
    travel(zones[1])
    init_questlog_tables(db)
    travel("Asia/Tokyo")
    tax = read.get_quest_detail(db, 1)
    assert (tax.not_before_at, tax.due_at) == (clock.start_of(DAY), clock.end_of(DAY))


def test_a_moment_stays_that_moment(db, travel):
    times = {
        "not_before_at": berlin("2027-04-05T00:00"),
        "scheduled_start_at": berlin("2027-04-05T00:00"),
        "due_at": berlin("2027-04-05T17:59:59.999"),
    }
    write.create_quest(db, "Call", **times)
    travel("America/New_York")
    assert {name: getattr(read.get_quest_detail(db, 1), name) for name in times} == times


@pytest.mark.parametrize(
    "kind", [{}, {"after_completion": True}, {"catch_up": "none"}, {"anchor_at": date(2027, 3, 15)}]
)
def test_a_clock_that_ran_ahead_silences_nothing(db, kind):
    fields = {"anchor_at": berlin("2027-03-15T08:00")} | kind
    write.create_repeatable_quest(db, "Stretch", rrule="FREQ=DAILY", now=NOW, **fields)
    for now in (NOW, NOW + timedelta(366), NOW + timedelta(2), NOW + timedelta(3)):
        write.finish_quest(db, write.claim_next_quest(db, now=now).id, "Done", now=now)
        assert write.claim_next_quest(db, now=now) is None


def test_every_overdue_occurrence_is_counted(db, use):
    anchor = NOW - timedelta(days=360, hours=3)
    write.create_repeatable_quest(db, "Log", rrule="FREQ=DAILY", anchor_at=anchor, catch_up="all")
    for view in ("quests.overdue", "repeatables.due_anchors"):
        last = use("review_questlog", view=view, cursor="360")["data"]
        assert (last["total"], last["items"][0]["dueAt"][:10]) == (361, "2027-03-15")
    brief = render_brief(db, 600, now=NOW)
    assert f"{361 - brief.count('- repeatable')} more left out" in brief


@pytest.mark.parametrize(
    "offsets",
    [
        {"not_before": -10, "due": 10},
        {"due": -10},
        {"scheduled_start": -10, "scheduled_end": 10},
        {"scheduled_start": 10, "due": -10},
    ],
)
def test_offsets_of_ten_years_break_no_list(db, view, offsets):
    seconds = {f"{name}_offset_seconds": years * YEAR for name, years in offsets.items()}
    anchor = NOW - timedelta(days=11 * 365)
    write.create_repeatable_quest(
        db, "Tick", rrule="FREQ=HOURLY", anchor_at=anchor, catch_up="all", **seconds
    )
    assert "Tick" in render_brief(db, 600, now=NOW)
    assert len(view("agenda")) == 20


hours = st.none() | st.integers(-90, 90).map(lambda count: count * 3600)


@settings(max_examples=25)
@given(
    due=hours,
    start=hours,
    length=st.integers(0, 90),
    kind=st.sampled_from(["all", "latest", "none"]),
)
def test_counting_agrees_with_walking(due, start, length, kind):
    db = connect(":memory:")
    write.create_repeatable_quest(
        db,
        "Tick",
        rrule="FREQ=HOURLY;INTERVAL=2",
        anchor_at=NOW - timedelta(9),
        catch_up=kind,
        due_offset_seconds=due,
        scheduled_start_offset_seconds=start,
        estimate_seconds=length * 3600,
    )

    def lists():
        overview = read.get_overview(db, limit=3, now=NOW)
        agenda = read.list_agenda(db, offset=30, limit=4, now=NOW)
        pages = (overview.overdue, overview.today, overview.next_up, agenda)
        return [(page, page.total) for page in pages]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(placed_occurrences, "_MAX_TESTED_SINGLY", 10_000)
        walked = lists()
        patch.setattr(placed_occurrences, "_MAX_TESTED_SINGLY", 1)
        assert lists() == walked
