"""iCalendar in and out, against the independent reader `recurring-ical-events`."""

import io
from datetime import UTC, date, datetime, timedelta

import icalendar
import pytest
import recurring_ical_events
from hypothesis import given
from hypothesis import strategies as st

from ghostpaw_core import clock
from ghostpaw_questlog import InvalidInputError, connect, export, import_file, read, write
from tests.questlog.formats.support import lines, load, quests, records, sample
from tests.questlog.support import BERLIN, NOW, berlin
from tests.support import exported

SAMPLE = sample("calendar.ics")
FIRST, LAST = berlin("2027-03-15T00:00"), berlin("2027-11-15T23:59:59.999")
OUTLOOK_ZONE = """BEGIN:VTIMEZONE
TZID:Customized Time Zone
BEGIN:STANDARD
DTSTART:16010101T020000
TZOFFSETFROM:-0400
TZOFFSETTO:-0500
RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010101T020000
TZOFFSETFROM:-0500
TZOFFSETTO:-0400
RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3
END:DAYLIGHT
END:VTIMEZONE
"""


def calendar(*entries, kind="VEVENT"):
    parts = (f"BEGIN:{kind}\nSUMMARY:Entry\n{text}\nEND:{kind}\n" for text in entries)
    return f"BEGIN:VCALENDAR\n{''.join(parts)}END:VCALENDAR\n"


def agenda(db):
    def when(work):
        moment = work.scheduled_start_at or work.effective_due_at
        is_day = work.all_day or moment.microsecond == 999_000
        return str(moment.astimezone(BERLIN).date() if is_day else moment)

    return sorted((when(work), work.title) for work in read.list_agenda(db, FIRST, LAST, now=NOW))


def shown(text):
    """What the other reader makes of it: an event's start, and an open to-do's due time."""
    parsed = icalendar.Calendar.from_ical(text)
    query = recurring_ical_events.of(parsed, components=["VEVENT", "VTODO"])
    found = []
    for entry in query.between(FIRST, LAST):
        when = entry.get("DUE" if entry.name == "VTODO" else "DTSTART")
        if when and entry.get("STATUS") not in ("COMPLETED", "CANCELLED"):
            is_time = isinstance(when.dt, datetime)
            if (when.dt <= LAST) if is_time else (when.dt <= LAST.date()):
                found.append(
                    (str(when.dt.astimezone(UTC) if is_time else when.dt), entry["SUMMARY"])
                )
    return sorted(found)


def test_a_calendar_has_the_occurrences_that_another_reader_finds(db):
    report = load(db, SAMPLE)
    assert agenda(db) == shown(SAMPLE)
    assert ("2027-04-05 07:00:00+00:00", "Stand-up") in agenda(db)
    assert report.unmapped == ()
    assert read.list_repeatable_quests(db)[0].reminders == (300,)
    held = quests(db)
    trip, tax = held["Trip to Kraków"], held["File the tax return"]
    assert (trip.tags, trip.scheduled_end_at) == (
        *(("family", "travel"), berlin("2027-03-29T23:59:59.999")),
    )
    assert trip.objective.endswith("train.\nThe tickets are in the blue folder, under the desk.")
    assert (tax.priority, tax.blockers[0].state) == (0, "in_progress")
    assert load(db, SAMPLE).added == ()


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SAMPLE.replace("\n", "\r\n"),
        "My calendar\n\n" + SAMPLE.replace("END:VEVENT", "END:VEVENT\n"),
        SAMPLE.replace("DTSTART", "dtstart")
        .replace("VEVENT", "vevent")
        .replace("Europe/B", "europe/b"),
        SAMPLE.replace("Europe/Berlin", "W. Europe Standard Time"),
        SAMPLE.replace("Europe/Berlin", "/mozilla.org/20050126_1/Europe/Berlin"),
        SAMPLE.replace(";TZID=Europe/Berlin", "").replace(";VALUE=DATE", ""),
        SAMPLE.replace("20270315T090000", "2027-03-15T09:00:00"),
        SAMPLE.replace("America/New_York", "Customized Time Zone").replace(
            "END:VCALENDAR", OUTLOOK_ZONE + "END:VCALENDAR"
        ),
    ],
    ids=range(8),
)
def test_another_spelling_gives_the_same_agenda(db, saved):
    load(db, saved)
    assert agenda(db) == shown(SAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("America/New_York", "Mars/Olympus", "line 31: The time zone 'Mars/Olympus'"),
        ("America/New_York", "America", "line 31: The time zone"),
        ("COUNT=5", "CUONT=5", "line 33: rrule"),
        ("20270531", "31/05/2027", "line 56: DUE"),
        ("PT1H", "an hour", "line 27: DURATION"),
        ("END:VCALENDAR\n", "", "line 1: This VCALENDAR has no END"),
        ("PRIORITY:1\nEND:VTODO", "PRIORITY:1", "line 52: This VTODO has no END"),
        ("\n  the desk", "\nthe, desk", "line 40"),
    ],
)
def test_a_fault_names_its_line_and_nothing_is_imported(db, old, new, said):
    with pytest.raises(InvalidInputError, match=said):
        load(db, SAMPLE.replace(old, new))
    assert records(db) == []


def test_events_that_are_over_are_no_work(db):
    report = load(db, calendar("DTSTART:20200101T090000Z", "DTSTART:20270315T060000Z"))
    assert [warning.code for warning in report.warnings] == ["past_events"]
    assert [quest.id for quest in read.list_available_quests(db, now=NOW)] == [2]


def test_cancelled_and_outdated_versions_leave_the_agenda(db):
    series = "UID:a\nDTSTART:20270320T090000Z\nRRULE:FREQ=DAILY;COUNT=3"
    cancelled = "UID:a\nRECURRENCE-ID:20270321T090000Z\nDTSTART:20270321T090000Z\nSTATUS:CANCELLED"
    versions = (f"UID:b\nSEQUENCE:{n}\nDTSTART:2027040{n}T090000Z" for n in (2, 1))
    assert len(load(db, calendar(cancelled, series, *versions)).skipped) == 1
    assert [when[5:10] for when, _ in agenda(db)] == ["03-20", "03-22", "04-02"]


@pytest.mark.parametrize("until", ["20270322", "20270322T000000Z", "20270321T230000Z"])
def test_an_all_day_rule_includes_its_last_day(db, until):
    load(db, calendar(f"DTSTART;VALUE=DATE:20270321\nRRULE:FREQ=DAILY;UNTIL={until}"))
    assert [when for when, _ in agenda(db)] == ["2027-03-21", "2027-03-22"]


def test_a_first_time_off_the_rule_counts_too(db):
    text = calendar("DTSTART:20270316T090000Z\nRRULE:FREQ=WEEKLY;BYDAY=FR;UNTIL=20270327T000000Z")
    load(db, text)
    assert agenda(db) == shown(text)


def test_what_cannot_recur_here_is_added_once_and_reported(db):
    report = load(db, calendar("DTSTART:20270316T090000Z\nRRULE:FREQ=MINUTELY"))
    assert (len(agenda(db)), lines(report.unmapped)) == (1, [2])


def test_a_recurring_to_do_is_a_duty(db):
    text = "DTSTART;VALUE=DATE:20270301\nDUE;VALUE=DATE:20270303\nRRULE:FREQ=WEEKLY"
    load(db, calendar(text, kind="VTODO"))
    [quest] = write.spawn_due_repeatable_quests(db, NOW)
    assert (quest.not_before_at, quest.due_at.date()) == (FIRST, date(2027, 3, 17))


def test_our_export_shows_our_agenda_and_is_known_again(db, other):
    load(db, SAMPLE)
    plan = [{"title": "A; b, c\\n\nEND:VTODO"}, {"title": "Next", "blocked_by": [1]}]
    write.create_questline(db, "Aim", due_at=date(2027, 4, 2), quests=plan)
    write.create_quest(
        db, "Timed", not_before_at=date(2027, 4, 1), due_at=berlin("2027-04-03T10:00")
    )
    write.finish_quest(db, write.spawn_occurrence(db, 1, date(2027, 3, 22), now=NOW).id, "Early")
    write.skip_occurrence(db, 3, date(2027, 4, 30), now=NOW)
    text = exported(export, db, format="ical", now=NOW)
    assert shown(text) == agenda(db)
    assert all(len(line.encode()) <= 75 for line in text.split("\r\n"))
    assert load(db, text).added == ()
    assert load(other, text).unmapped == ()
    assert agenda(other) == agenda(db)
    assert quests(other)["Stand-up"].outcome == "Early"


hours = st.sampled_from([0, 3600, -7200, 86_400, 3 * 86_400 + 1800])


@given(
    rrule=st.sampled_from(
        [
            "FREQ=DAILY;INTERVAL=5",
            "FREQ=DAILY;COUNT=40",
            "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,SU",
            "FREQ=WEEKLY;UNTIL=20271101",
            "FREQ=MONTHLY;BYMONTHDAY=-1",
            "FREQ=MONTHLY;BYDAY=FR;BYSETPOS=-1",
        ]
    ),
    anchor=st.sampled_from(
        [date(2027, 3, 16), berlin("2027-03-02T09:00"), berlin("2027-03-21T23:30")]
    ),
    timezone=st.sampled_from(["Europe/Berlin", "America/New_York", "UTC"]),
    catch_up=st.sampled_from(["latest", "all", "none"]),
    offset=st.sampled_from([None, "due_offset_seconds", "scheduled_start_offset_seconds"]),
    seconds=hours,
    spawn_after=st.none() | st.integers(0, 20),
)
def test_any_repeatable_is_exported_as_the_agenda_has_it(offset, seconds, spawn_after, **fields):
    db, anchor = connect(":memory:"), fields.pop("anchor")
    if not isinstance(anchor, datetime):
        fields["timezone"], seconds = "Europe/Berlin", seconds // 86_400 * 86_400
    offsets = {offset: seconds} if offset else {}
    write.create_repeatable_quest(db, "Duty", anchor_at=anchor, now=NOW, **fields, **offsets)
    if spawn_after is not None:
        write.spawn_due_repeatable_quests(db, NOW + timedelta(spawn_after))
    assert shown(exported(export, db, format="ical", now=NOW)) == agenda(db)


def alarm(trigger, more=""):
    return f"BEGIN:VALARM\nACTION:DISPLAY\nTRIGGER{trigger}\n{more}END:VALARM"


@pytest.mark.parametrize(
    ("kind", "times", "given", "rings"),
    [
        ("VEVENT", "DTSTART:20270405T090000", alarm(":-PT15M"), ["05T08:45"]),
        ("VEVENT", "DTSTART;VALUE=DATE:20270405", alarm(":-P1DT15H"), ["03T09:00"]),
        (
            "VEVENT",
            "DTSTART:20270405T090000\nDURATION:PT1H",
            alarm(";RELATED=END:PT5M"),
            ["05T10:05"],
        ),
        (
            "VEVENT",
            "DTSTART:20270405T090000",
            alarm(":-PT1H", "REPEAT:1\nDURATION:PT30M\n"),
            ["05T08:00", "05T08:30"],
        ),
        ("VTODO", "DTSTART:20270404T090000\nDUE:20270405T090000", alarm(":PT0S"), ["04T09:00"]),
        ("VTODO", "DUE:20270405T090000", alarm(";RELATED=END:-PT2H"), ["05T07:00"]),
        ("VTODO", "STATUS:NEEDS-ACTION", alarm(";VALUE=DATE-TIME:20270405T070000Z"), ["05T09:00"]),
    ],
)
def test_an_alarm_rings_at_the_same_time_after_a_round_trip(db, kind, times, given, rings):
    assert load(db, calendar(f"{times}\n{given}", kind=kind)).unmapped == ()
    [entry] = icalendar.Calendar.from_ical(exported(export, db, format="ical", now=NOW)).walk(kind)
    rung = []
    for trigger in (one["TRIGGER"] for one in entry.walk("VALARM")):
        base = entry.get("DUE" if trigger.params.get("RELATED") == "END" else "DTSTART")
        rung.append(clock.start_of(base.dt) + trigger.dt if base else trigger.dt)
    assert rung == [berlin(f"2027-04-{at}") for at in rings]


def test_a_reminder_goes_to_each_of_a_repeatables_quests(db):
    write.create_repeatable_quest(db, "Bins", rrule="FREQ=DAILY", reminders=[3600], now=NOW)
    assert write.spawn_occurrence(db, 1, now=NOW).reminders == (3600,)
    assert exported(export, db, format="ical", now=NOW).count("BEGIN:VALARM") == 2


def test_an_alarm_without_a_time_is_reported(db):
    given = f"{alarm(':-PT5M')}\n{alarm(':soon')}"
    assert lines(load(db, calendar(given, kind="VTODO")).unmapped) == [4, 8]


def test_a_fold_within_a_character(db):
    data = calendar("DTSTART:20270405").replace("Entry", "Kraków 🎉").encode()
    folded = data.replace(b"\xb3", b"\r\n \xb3").replace(b"\x8e", b"\n\t\x8e")
    import_file(db, io.BytesIO(folded), now=NOW)
    assert [*quests(db)] == ["Kraków 🎉"]


def test_placeholder_years_spoil_no_calendar(db):
    events = calendar(
        "UID:a\nDTSTART;VALUE=DATE:16040405\nDTEND;VALUE=DATE:16040406\nRRULE:FREQ=YEARLY",
        "UID:b\nDTSTART;VALUE=DATE:17890714",
        "UID:c\nDTSTART;VALUE=DATE:20270406\nRRULE:FREQ=YEARLY;UNTIL=99991231T000000Z",
    )
    report = load(db, events + calendar("UID:d\nDUE:99991231", kind="VTODO"))
    assert agenda(db) == [("2027-04-05", "Entry"), ("2027-04-06", "Entry")]
    assert (quests(db)["Entry"].due_at, len(report.unmapped)) == (None, 2)


@pytest.mark.parametrize("anchor", [date(2027, 4, 1), berlin("2027-04-01T09:00")])
@pytest.mark.parametrize(
    "rrule",
    [
        *("FREQ=DAILY", "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,TH", "FREQ=MONTHLY"),
        *("FREQ=MONTHLY;BYMONTHDAY=-1", "FREQ=MONTHLY;BYDAY=1WE", "FREQ=MONTHLY;BYDAY=-1FR"),
    ],
)
def test_a_recurring_to_do_starts_before_it_is_due(db, other, anchor, rrule):
    write.create_repeatable_quest(db, "Rent", rrule=rrule, anchor_at=anchor, due_offset_seconds=0)
    text = exported(export, db, format="ical", now=NOW)
    [todo] = icalendar.Calendar.from_ical(text).todos
    assert todo.decoded("DTSTART") < todo.decoded("DUE")
    assert "RRULE" in todo
    load(other, text)
    assert shown(text) == agenda(db) == agenda(other)


def test_a_windows_zone_stays_known_after_the_host_has_read_one(db):
    zone = OUTLOOK_ZONE.replace("Customized Time Zone", "Pacific Standard Time")
    icalendar.Calendar.from_ical(f"BEGIN:VCALENDAR\n{zone}END:VCALENDAR\n")
    load(db, calendar("DTSTART;TZID=Pacific Standard Time:20270405T090000"))
    assert agenda(db) == [("2027-04-05 16:00:00+00:00", "Entry")]
