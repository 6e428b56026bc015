"""Times and rhythms as people type them."""

from contextlib import suppress
from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghostpaw_core import clock
from ghostpaw_questlog import ClarificationError, InvalidInputError
from ghostpaw_questlog._entities.repeatables import spoken_rhythms
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.shared import spoken_times
from ghostpaw_questlog._entities.shared.typed_titles import split_title
from tests.questlog.support import NOW, berlin

RHYTHMS = {
    "2 weeks": "FREQ=WEEKLY;INTERVAL=2",
    "2w": "FREQ=WEEKLY;INTERVAL=2",
    "other week": "FREQ=WEEKLY;INTERVAL=2",
    "Every second day": "FREQ=DAILY;INTERVAL=2",
    "every three months": "FREQ=MONTHLY;INTERVAL=3",
    "quarter": "FREQ=MONTHLY;INTERVAL=3",
    "daily": "FREQ=DAILY",
    "mon,thu": "FREQ=WEEKLY;BYDAY=MO,TH",
    "tues and thurs": "FREQ=WEEKLY;BYDAY=TU,TH",
    "mon-fri": "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR",
    "weekday": "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR",
    "other monday": "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO",
    "every 3 weeks on Friday": "FREQ=WEEKLY;INTERVAL=3;BYDAY=FR",
    "monday 9:00": "FREQ=WEEKLY;BYDAY=MO;BYHOUR=9;BYMINUTE=0",
    "every friday at 9": "FREQ=WEEKLY;BYDAY=FR;BYHOUR=9;BYMINUTE=0",
    "day @17, 5 times": "FREQ=DAILY;BYHOUR=17;BYMINUTE=0;COUNT=5",
    "5 march at 06": "FREQ=YEARLY;BYMONTH=3;BYMONTHDAY=5;BYHOUR=6;BYMINUTE=0",
    "last friday": "FREQ=MONTHLY;BYDAY=-1FR",
    "2nd wednesday": "FREQ=MONTHLY;BYDAY=2WE",
    "2nd and 4th wed of the month": "FREQ=MONTHLY;BYDAY=2WE,4WE",
    "every month on the 2nd last Friday": "FREQ=MONTHLY;BYDAY=-2FR",
    "second to last day of the month": "FREQ=MONTHLY;BYMONTHDAY=-2",
    "2nd and last friday": "FREQ=MONTHLY;BYDAY=2FR,-1FR",
    "last weekday": "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1",
    "first working day of the month": "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1",
    "15th": "FREQ=MONTHLY;BYMONTHDAY=15",
    "2nd day of the month": "FREQ=MONTHLY;BYMONTHDAY=2",
    "every month on the 1st and 15th": "FREQ=MONTHLY;BYMONTHDAY=1,15",
    "every month on the last": "FREQ=MONTHLY;BYMONTHDAY=-1",
    "eom": "FREQ=MONTHLY;BYMONTHDAY=-1",
    "30th or last day": "FREQ=MONTHLY;BYMONTHDAY=28,29,30;BYSETPOS=-1",
    "every January on the 15th": "FREQ=YEARLY;BYMONTH=1;BYMONTHDAY=15",
    "5 march": "FREQ=YEARLY;BYMONTH=3;BYMONTHDAY=5",
    "last monday of may": "FREQ=YEARLY;BYDAY=-1MO;BYMONTH=5",
    "every 2 weeks until January 5, 2031": "FREQ=WEEKLY;INTERVAL=2;UNTIL=20310105",
    "week, 6 times": "FREQ=WEEKLY;COUNT=6",
    "day until 2027-04-01": "FREQ=DAILY;UNTIL=20270401",
}


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("friday", date(2027, 3, 19)),
        ("Mon", date(2027, 3, 15)),
        ("next monday", date(2027, 3, 22)),
        ("monday 9:00", berlin("2027-03-22T09:00")),
        ("tomorrow 2pm", berlin("2027-03-16T14:00")),
        ("on friday at 2.30 p.m.", berlin("2027-03-19T14:30")),
        ("tomorrow at 9", berlin("2027-03-16T09:00")),
        ("at 12 on sat", berlin("2027-03-20T12:00")),
        ("friday at 3 pm", berlin("2027-03-19T15:00")),
        ("+2w", date(2027, 3, 29)),
        ("3 days ago", date(2027, 3, 12)),
        ("2 weeks from now", date(2027, 3, 29)),
        ("friday next week", date(2027, 3, 26)),
        ("next week on friday", date(2027, 3, 26)),
        ("last friday", date(2027, 3, 12)),
        ("the day after tomorrow by 9 o'clock", berlin("2027-03-17T09:00")),
        ("in a week", date(2027, 3, 22)),
        ("eom", date(2027, 3, 31)),
        ("end of the month", date(2027, 3, 31)),
        ("jan 5", date(2028, 1, 5)),
        ("the 5th of April", date(2027, 4, 5)),
        ("Fri, Mar. 19", date(2027, 3, 19)),
        ("25.12.", date(2027, 12, 25)),
        ("12/25/2027 9:00", berlin("2027-12-25T09:00")),
        ("2027-04-01T08:00Z", berlin("2027-04-01T10:00")),
        ("2027-04-01T08:00-05:00", berlin("2027-04-01T15:00")),
    ],
)
def test_spoken_times(text, meant):
    assert spoken_times.parse_when(text, "--due", NOW) == meant


@pytest.mark.parametrize(
    "text",
    [
        *("feb 30", "25:00", "31/31", "soon", "+9999999999d", "thu mar 19", "+7000y"),
        *("jan 5 0001", "2027-04-01 14:00-15:00", "friday at 25", "sat 9"),
    ],
)
def test_what_is_no_time_is_refused(text):
    with pytest.raises(InvalidInputError):
        spoken_times.parse_when(text, "--due", NOW)


def test_an_early_bare_hour_is_asked_about():
    with pytest.raises(ClarificationError, match="Write 3am or 3pm"):
        spoken_times.parse_when("friday at 3", "--due", NOW)
    with pytest.raises(ClarificationError, match="Write 5am or 5pm"):
        spoken_rhythms.parse_rhythm("every friday at 5", "--every")


def test_day_and_month_are_never_guessed():
    with pytest.raises(ClarificationError, match="either order"):
        spoken_times.parse_when("03/04/2027 9:00", "--due", NOW)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("tomorrow 14:00-15:00", "03-16T14:00", "03-16T15:00"),
        ("2027-04-01 14:00 – 15:30", "04-01T14:00", "04-01T15:30"),
        ("friday 2-3pm", "03-19T14:00", "03-19T15:00"),
        ("11-1pm friday", "03-19T11:00", "03-19T13:00"),
        ("apr 5 from 9am to noon", "04-05T09:00", "04-05T12:00"),
        ("apr 2 to apr 4 12:00", "04-02T00:00", "04-04T12:00"),
        ("friday 9:00-5:00", "03-19T09:00", "03-19T17:00"),
        ("friday 2pm-3:30", "03-19T14:00", "03-19T15:30"),
        ("friday between 2pm and 3pm", "03-19T14:00", "03-19T15:00"),
        ("friday 14:00 for 1h", "03-19T14:00", "03-19T15:00"),
        ("friday 22:00-1:00", "03-19T22:00", "03-20T01:00"),
        ("friday 18:00 to monday 9:00", "03-19T18:00", "03-22T09:00"),
    ],
)
def test_a_slot_has_its_end(text, start, end):
    assert spoken_times.parse_slot(text, "--at", NOW) == (
        berlin(f"2027-{start}"),
        berlin(f"2027-{end}"),
    )


@pytest.mark.parametrize(
    "text",
    [
        "apr 2 to apr 5",
        "apr 2-5",
        "2027-04-02..2027-04-05",
        "2-5 april",
        "apr 2 through apr 5",
        "apr 2 for 4 days",
    ],
)
def test_a_run_of_days(text):
    assert spoken_times.parse_slot(text, "--at", NOW) == (date(2027, 4, 2), date(2027, 4, 5))


def test_a_year_at_the_end_is_that_of_the_run():
    assert spoken_times.parse_slot("apr 2 to apr 5 2029", "--at", NOW) == (
        date(2029, 4, 2),
        date(2029, 4, 5),
    )
    assert spoken_times.parse_slot("dec 30 to jan 2 2029", "--at", NOW)[0] == date(2028, 12, 30)


@pytest.mark.parametrize(
    "text",
    ["2027-04-01 22:00-05:00", "2027-04-05 to 2027-04-02", "9:00-25:00", "friday at 9 to 11"],
)
def test_an_unclear_slot_is_refused(text):
    with pytest.raises(InvalidInputError):
        spoken_times.parse_slot(text, "--at", NOW)


@pytest.mark.parametrize(
    ("typed", "title", "due"),
    [
        ("Call Sam due:tomorrow 9:00", "Call Sam", "tomorrow 9:00"),
        ("due:next monday Call Sam", "Call Sam", "next monday"),
        ("Call due:jan 5 at 5 pm about the roof", "Call about the roof", "jan 5 at 5 pm"),
        ("Buy due:tomorrow 3 apples", "Buy 3 apples", "tomorrow"),
        ("Call due:tomorrow at 9", "Call", "tomorrow at 9"),
        ("Meet due:tomorrow at 9 Elm Street", "Meet at 9 Elm Street", "tomorrow"),
        ("Meet due:tomorrow at 3 Elm Street", "Meet at 3 Elm Street", "tomorrow"),
        ("Meet due:tomorrow at 9 to 10", "Meet", "tomorrow at 9 to 10"),
        ("Meet due:tomorrow at 9 o'clock", "Meet", "tomorrow at 9 o'clock"),
        ("Call due:tomorrow 3pm EST", "Call", "tomorrow 3pm EST"),
        ("Call due:monday week", "Call", "monday week"),
        ("Release due:friday 1.2.3", "Release 1.2.3", "friday"),
        ("Read chapter due:friday 3", "Read chapter 3", "friday"),
        ("due:friday Plan next week", "Plan next week", "friday"),
        ("Call due:tomorrow 25:00", "Call", "tomorrow 25:00"),
    ],
)
def test_a_due_time_in_a_title_takes_all_its_words(typed, title, due):
    assert split_title(typed.split(), [], None) == (title, [], due)


@pytest.mark.parametrize(("text", "rule"), RHYTHMS.items())
def test_a_rhythm_is_read_and_said_again(text, rule):
    assert spoken_rhythms.parse_rhythm(text, "--every") == rule
    said = spoken_rhythms.format_rhythm(rule)
    assert said.startswith("every ")
    assert spoken_rhythms.parse_rhythm(said, "--every") == rule


def test_a_rule_that_words_would_change_stays_a_rule():
    rule = "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-2"
    assert spoken_rhythms.format_rhythm(rule) == rule


@pytest.mark.parametrize(
    "text", ["", "other", "biweekly", "minute", "day on monday", "mon 2nd", "5", "1st mon and fri"]
)
def test_what_is_no_rhythm_is_refused(text):
    with pytest.raises(InvalidInputError):
        spoken_rhythms.parse_rhythm(text, "--every")


WORDS = """monday fri next this last other 2nd 31st 0th jan feb 29 5 0 99 9999 2027 0001 2027-01-05
    9999-12-31 1900-01-01 9:00 23:59 24:00 2pm 12am noon at to - – .. / . : + in a of the day week
    month year until times or eom tomorrow now +3d -1mo 99999y ² ٣ T Z +14:00 3/4 every""".split()  # noqa: SIM905
phrases = st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from([" ", " ", ""])), max_size=6)


@settings(max_examples=600)
@given(phrases.map(lambda parts: "".join(map("".join, parts))))
def test_any_phrase_is_read_or_refused(text):
    with suppress(InvalidInputError):
        start, end = spoken_times.parse_slot(text, "--at", NOW)
        assert 1900 <= start.year < 9000
        assert end is None or clock.start_of(start) <= clock.end_of(end)
    with suppress(InvalidInputError):
        rule = parse_rule(spoken_rhythms.parse_rhythm(text, "--every"))
        again = parse_rule(
            spoken_rhythms.parse_rhythm(spoken_rhythms.format_rhythm(rule.text), "--every")
        )
        assert replace(again, text=rule.text) == rule
    with suppress(InvalidInputError):
        assert spoken_times.parse_length(text, "--for") >= 0
