from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given, settings
from hypothesis import strategies as st

from ghostpaw_core.clock import from_ms, to_ms
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.repeatables.schedule import Schedule

BERLIN = ZoneInfo("Europe/Berlin")
NEW_YORK = ZoneInfo("America/New_York")
ZONES = ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "America/Nuuk", "Asia/Tokyo"]
quick = settings(max_examples=120, derandomize=True, deadline=None, database=None)


def at(text, zone=BERLIN):
    return to_ms(datetime.fromisoformat(text).replace(tzinfo=zone))


def schedule(rule, anchor, zone=BERLIN):
    return Schedule(parse_rule(rule), at(anchor, zone), zone)


def wall(instants, zone=BERLIN):
    return [f"{from_ms(one).astimezone(zone):%Y-%m-%d %H:%M}" for one in instants]


def first(rule, anchor, count, zone=BERLIN):
    made = schedule(rule, anchor, zone)
    return wall(islice(made.between(made.anchor), count), zone)


# Examples from RFC 5545, section 3.8.5.3. A list that ends in "." is the whole series.
@pytest.mark.parametrize(
    ("rule", "anchor", "days"),
    [
        ("FREQ=DAILY;INTERVAL=10;COUNT=5", "19970902", "970902 970912 970922 971002 971012 ."),
        (
            "FREQ=WEEKLY;INTERVAL=2;COUNT=8;WKST=SU;BYDAY=TU,TH",
            "19970902",
            "970902 970904 970916 970918 970930 971002 971014 971016 .",
        ),
        (
            "FREQ=MONTHLY;UNTIL=19971224T000000Z;BYDAY=1FR",
            "19970905",
            "970905 971003 971107 971205 .",
        ),
        ("FREQ=MONTHLY;INTERVAL=2;BYDAY=1SU,-1SU", "19970907", "970907 970928 971102 971130"),
        ("FREQ=MONTHLY;BYMONTHDAY=-3", "19970928", "970928 971029 971128 971229 980129 980226"),
        ("FREQ=YEARLY;INTERVAL=2;BYMONTH=1,2,3", "19970310", "970310 990110 990210 990310"),
        ("FREQ=YEARLY;INTERVAL=3;BYYEARDAY=1,100,200", "19970101", "970101 970410 970719 000101"),
        ("FREQ=YEARLY;BYDAY=20MO", "19970519", "970519 980518 990517"),
        ("FREQ=YEARLY;BYWEEKNO=20;BYDAY=MO", "19970512", "970512 980511 990517"),
        ("FREQ=YEARLY;BYWEEKNO=20", "19970512", "970512 980511 990517"),
        ("FREQ=MONTHLY;BYDAY=FR;BYMONTHDAY=13", "19970902", "980213 980313 981113 990813"),
        (
            "FREQ=YEARLY;INTERVAL=4;BYMONTH=11;BYDAY=TU;BYMONTHDAY=2,3,4,5,6,7,8",
            "19961105",
            "961105 001107 041102",
        ),
        ("FREQ=MONTHLY;COUNT=3;BYDAY=TU,WE,TH;BYSETPOS=3", "19970904", "970904 971007 971106 ."),
        ("FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-2", "19970929", "970929 971030 971127"),
        (
            "FREQ=WEEKLY;INTERVAL=2;COUNT=4;BYDAY=TU,SU;WKST=MO",
            "19970805",
            "970805 970810 970819 970824 .",
        ),
        (
            "FREQ=WEEKLY;INTERVAL=2;COUNT=4;BYDAY=TU,SU;WKST=SU",
            "19970805",
            "970805 970817 970819 970831 .",
        ),
        (
            "FREQ=MONTHLY;BYMONTHDAY=15,30;COUNT=5",
            "20070115",
            "070115 070130 070215 070315 070330 .",
        ),
    ],
)
def test_the_rfcs_own_rules(rule, anchor, days):
    found = first(rule, f"{anchor}T0900", len(days.split()), NEW_YORK)
    assert [one[2:10].replace("-", "") for one in found] == days.removesuffix(" .").split()
    assert {one[11:] for one in found} == {"09:00"}


def test_plain_and_numbered_weekdays_add_up():
    found = first("FREQ=MONTHLY;BYDAY=MO,-1FR", "2027-03-20T09:00", 3)
    assert [one[:10] for one in found] == ["2027-03-22", "2027-03-26", "2027-03-29"]


def test_a_skipped_time_fires_after_the_jump_and_a_repeated_one_fires_once():
    assert first("FREQ=DAILY", "2027-03-27T02:30", 3) == [
        "2027-03-27 02:30",
        "2027-03-28 03:30",
        "2027-03-29 02:30",
    ]
    autumn = schedule("FREQ=DAILY", "2027-10-30T02:30")
    assert autumn.count(at("2027-10-31T00:00"), at("2027-10-31T23:59")) == 1


def test_an_hourly_rule_anchored_decades_ago_is_found_and_counted():
    hourly = schedule("FREQ=HOURLY;INTERVAL=5", "1990-01-01T00:00", UTC)
    now = at("2027-03-22T00:00", UTC)
    steps = (now - hourly.anchor) // (5 * 3_600_000)
    assert hourly.count(0, now) == steps + 1
    assert next(hourly.latest_first(0, now)) == hourly.anchor + steps * 5 * 3_600_000


@pytest.mark.parametrize(
    "rule",
    [
        "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30",
        "FREQ=HOURLY;BYMONTH=4;BYMONTHDAY=31",
        "FREQ=DAILY;INTERVAL=7;BYDAY=TU",
        "FREQ=HOURLY;INTERVAL=2;BYHOUR=10",
        "FREQ=HOURLY;BYSETPOS=2",
        "FREQ=DAILY;BYSETPOS=2",
        "FREQ=WEEKLY;UNTIL=20200101",
    ],
)
def test_a_rule_that_never_fires_ends(rule):
    assert first(rule, "2027-03-22T09:00", 1) == []


def test_a_very_rare_rule_is_found():
    found = first("FREQ=HOURLY;BYMONTH=2;BYMONTHDAY=29;BYDAY=MO;BYHOUR=9", "2027-01-01T09:00", 3)
    assert [one[:4] for one in found] == ["2044", "2072", "2112"]


def test_spelling_is_forgiven():
    assert parse_rule(" rrule:freq=weekly; byday=mo,fr;").text == "FREQ=WEEKLY;BYDAY=MO,FR"
    assert len(first("FREQ=DAILY;UNTIL=2027-01-10", "2027-01-08T23:00", 9)) == 3


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("FREQ=WEEKLY;BYDYA=MO", "did you mean BYDAY"),
        ("FREQ=WEKLY", "did you mean WEEKLY"),
        ("FREQ=DAILY;INTERVAL=0", "INTERVAL"),
        ("FREQ=DAILY;COUNT=-1", "COUNT"),
        ("FREQ=MINUTELY", "too frequent"),
        ("BYDAY=MO", "FREQ is missing"),
        ("every day", "NAME=VALUE"),
        ("FREQ=DAILY;FREQ=WEEKLY", "twice"),
        ("FREQ=DAILY;UNTIL=20270230", "no real time"),
        ("FREQ=DAILY;UNTIL=soon", "UNTIL takes"),
        ("FREQ=DAILY;COUNT=2;UNTIL=20270110", "not both"),
        ("FREQ=WEEKLY;BYDAY=-1FR", "numbered BYDAY"),
        ("FREQ=MONTHLY;BYDAY=6FR", "five"),
        ("FREQ=MONTHLY;BYDAY=0FR", "BYDAY takes"),
        ("FREQ=MONTHLY;BYMONTHDAY=0", "BYMONTHDAY takes"),
        ("FREQ=DAILY;BYHOUR=24", "BYHOUR takes"),
        ("FREQ=MONTHLY;BYWEEKNO=2", "BYWEEKNO needs"),
        ("DTSTART:20270101T090000\nRRULE:FREQ=DAILY", "anchor"),
        (f"FREQ=HOURLY;BYMINUTE={','.join(map(str, range(60)))}", "times a day"),
    ],
)
def test_a_faulty_rule_is_refused_with_its_cause(rule, cause):
    with pytest.raises(InvalidInputError, match=cause):
        parse_rule(rule)


@pytest.mark.parametrize(
    ("rule", "finished", "expected"),
    [
        ("FREQ=DAILY;INTERVAL=3", "2027-03-26T15:00", "2027-03-29 09:00"),
        ("FREQ=DAILY;INTERVAL=3", "2027-03-26T07:00", "2027-03-29 09:00"),
        ("FREQ=WEEKLY", "2027-03-24T15:00", "2027-03-31 09:00"),
        ("FREQ=WEEKLY;BYDAY=SA", "2027-03-24T15:00", "2027-03-27 09:00"),
        ("FREQ=MONTHLY", "2027-01-31T15:00", "2027-02-28 09:00"),
        ("FREQ=MONTHLY", "2027-03-30T15:00", "2027-04-30 09:00"),
        ("FREQ=YEARLY", "2028-02-29T15:00", "2029-02-28 09:00"),
        ("FREQ=HOURLY;INTERVAL=6", "2027-03-24T15:20", "2027-03-24 21:20"),
    ],
)
def test_starting_afresh_from_a_completion(rule, finished, expected):
    assert wall([schedule(rule, "2027-01-01T09:00").next_after_finish(at(finished))]) == [expected]


RULES = st.builds(
    "{};INTERVAL={}{}".format,
    st.sampled_from(
        [
            "FREQ=HOURLY",
            "FREQ=HOURLY;BYMINUTE=0,30",
            "FREQ=HOURLY;BYDAY=SA,SU;BYMINUTE=5,25,45;BYSETPOS=-1",
            "FREQ=DAILY",
            "FREQ=DAILY;BYHOUR=0,2,3,23",
            "FREQ=DAILY;BYMONTH=3,10;BYHOUR=2,9;BYSETPOS=1",
            "FREQ=WEEKLY",
            "FREQ=WEEKLY;BYDAY=SU,WE;WKST=SU",
            "FREQ=WEEKLY;BYDAY=MO,TH,SU;BYSETPOS=-1",
            "FREQ=MONTHLY",
            "FREQ=MONTHLY;BYDAY=-1SU",
            "FREQ=MONTHLY;BYDAY=MO,FR;BYHOUR=8,20;BYSETPOS=2,-1",
            "FREQ=YEARLY;BYWEEKNO=1,-1;BYDAY=SU,MO",
            "FREQ=YEARLY;BYMONTH=3,10;BYDAY=SU;BYSETPOS=4,-1",
        ]
    ),
    st.integers(1, 5),
    st.sampled_from(["", ";COUNT=40"]),
)
ANCHORS = st.builds(
    lambda change, hours, minute: (
        datetime.fromisoformat(change) - timedelta(hours=hours, minutes=minute)
    ),
    st.sampled_from(["2027-03-28", "2027-04-04", "2027-09-05", "2027-10-03", "2027-10-31"]),
    st.integers(4, 100),
    st.sampled_from([0, 30]),
)


@quick
@given(RULES, ANCHORS, st.sampled_from(ZONES), st.integers(0, 30))
def test_any_window_agrees_with_walking_the_rule_from_its_start(rule, anchor, name, skip):
    zone = ZoneInfo(name)
    instant = to_ms(anchor.replace(tzinfo=zone))
    walked = rrulestr(rule, dtstart=from_ms(instant).astimezone(zone).replace(tzinfo=None))
    expected = sorted({to_ms(one.replace(tzinfo=zone)) for one in islice(walked, 60)})[skip:34]
    made = Schedule(parse_rule(rule), instant, zone)
    start, end = expected[0], expected[-1]
    assert list(made.between(start, end)) == expected
    assert list(made.latest_first(start, end)) == expected[::-1]
    assert made.count(start, end) == len(expected)


@quick
@given(ANCHORS, st.sampled_from(ZONES), st.integers(5, 22))
def test_a_daily_time_keeps_its_hour_across_clock_changes(anchor, name, hour):
    found = first("FREQ=DAILY", f"{anchor:%Y-%m-%d}T{hour:02}:15", 10, ZoneInfo(name))
    assert found == [f"{anchor + timedelta(days=n):%Y-%m-%d} {hour:02}:15" for n in range(10)]


@pytest.mark.parametrize(
    ("rule", "name", "anchor", "end", "expected"),
    [
        # Nuuk skips 23:00 to 00:00 on 27 March 2027.
        ("FREQ=HOURLY", "America/Nuuk", "2027-03-27T00:00", "2027-03-29T00:00", 48),
        ("FREQ=DAILY;BYHOUR=0,23", "America/Nuuk", "2027-03-20T00:00", "2027-04-04T00:00", 30),
        (
            "FREQ=WEEKLY;BYDAY=SA,SU;BYHOUR=0,23;BYSETPOS=2,3",
            "America/Nuuk",
            "2027-03-20T00:00",
            "2027-04-10T00:00",
            5,
        ),
        # Samoa skipped 30 December 2011.
        ("FREQ=DAILY", "Pacific/Apia", "2011-12-20T09:00", "2012-01-10T09:00", 21),
    ],
)
def test_a_skipped_time_that_lands_on_the_next_days_counts_once(rule, name, anchor, end, expected):
    zone = ZoneInfo(name)
    made = schedule(rule, anchor, zone)
    assert len(list(made.between(made.anchor, at(end, zone)))) == expected
    assert made.count(made.anchor, at(end, zone)) == expected
