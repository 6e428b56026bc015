"""The commands for people."""

import json
from datetime import date

import pytest

from ghostpaw_core.errors import ClarificationError
from ghostpaw_questlog import InvalidInputError
from ghostpaw_questlog._intake import spoken
from tests.questlog.support import NOW, berlin
from tests.support import run_cli


def said(*arguments, status=0):
    result = run_cli("questlog", *arguments, env={"COLUMNS": "120"})
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result.stdout + result.stderr


def test_a_day_at_the_command_line():
    assert "+home  due tomorrow" in said("add", "Buy", "milk", "+home", "due:tomorrow")
    assert "blocked by 1" in said("add", "Bake [bold]a[/bold] cake \x1b[2J", "--after", 1)
    assert "Next: today" in said("add", "Stretch", "--every", "day")
    listed = said("list")
    assert "[bold]a[/bold]" in listed
    assert "\x1b" not in listed
    assert "r1  Stretch" in said("today")
    assert said("agenda").count("Stretch") == 7
    assert "Buy milk" in said("start", 2, status=1)
    assert "What came of it?" in said("done", 1, status=3)
    assert "Unlocked: 2" in said("done", 1, "Two", "litres")
    assert "Two litres" in said("show", 1)
    assert "Done" in said("done", "r1", "Ten minutes")
    assert json.loads(said("list", "done", "--json"))["data"]["total"] == 2


def test_a_quest_is_edited_hidden_and_found_again():
    said("add", "Dentist", "--at", "2031-01-07", "9:00", "--for", "45m", "-t", "health")
    changed = said("edit", 1, "--at", "2031-01-08", "10:00", "-p", 1, "--untag", "health")
    assert "Dentist P1  Wed 8 Jan 2031 10:00 for 45m" in changed
    said("hide", 1)
    assert "0 matches" in said("search", "dentist")
    said("restore", 1)
    assert "Dentist" in said("search", "dentist")


def test_a_monthly_duty_on_a_late_day_skips_no_month():
    first = ("--due", "2031-01-30")
    assert "Fri 28 Feb 2031, Sun 30 Mar" in said("add", "Rent", "--every", "month", *first)
    assert "are skipped" in said("add", "Rent", "--every", "FREQ=MONTHLY", *first)


def test_moving_a_repeatable_loses_none_of_its_times():
    said("add", "Rent", "--every", "month", "--due", "2031-01-20", "--wait", "2031-01-14")
    assert "6d before each" in said("show", "r1")
    assert "`--wait none`" in said("edit", "r1", "--due", "2031-02-01", status=3)
    assert "Next: Sat 1 Feb" in said("edit", "r1", "--due", "2031-02-01", "--wait", "none")
    assert "before each" not in said("show", "r1")

    slot = {"scheduledStartOffsetSeconds": 0, "scheduledEndOffsetSeconds": 1800}
    meeting = {"title": "Sync", "rrule": "FREQ=DAILY", "anchorAt": "2031-01-06T09:00", **slot}
    said("manage_repeatable", "--action", "create", "--repeatable-quest", json.dumps(meeting))
    said("edit", "r2", "--at", "2031-01-06", "10:00")
    said("skip", "r2", "--on", "2031-01-07")
    assert said("agenda", "--from", "2031-01-06", "--days", 3).count("10:00–10:30") == 2


def test_each_kind_of_record_is_shown():
    said("add", "Maybe", "move", "--rumor")
    assert "i1 Maybe move" in said("show", "i1")
    gold = {"kind": "xp", "name": "Gold", "quantity": 3}
    plan = [{"title": "Pack", "key": "a", "rewards": [gold]}, {"title": "Go", "blockedBy": ["a"]}]
    line = ("--questline", '{"title": "Move"}', "--quests", json.dumps(plan))
    said("shape_work", "--action", "create_questline", *line)
    said("note", 1, "Half", "way")
    assert "It still blocks #2" in said("drop", 1, "No", "boxes")
    assert "blocked by 1 (abandoned)" in said("list", "blocked")
    said("reopen", 1), said("done", 1, "Packed")
    shown = said("show", 1)
    assert all(part in shown for part in ("3 × Gold (xp)", "Half way", "Was abandoned: No boxes"))
    assert "1 of 2 done" in said("show", "l1")


def test_a_mistake_is_named():
    assert "ambiguous" in said("add", "Call", "--due", "3/4", status=3)
    assert "blocked" in said("list", "blokced", status=1)
    assert "not an id" in said("show", "milk", status=1)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("friday", date(2027, 3, 19)),
        ("Mon", date(2027, 3, 15)),
        ("monday 9:00", berlin("2027-03-22T09:00")),
        ("tomorrow 2pm", berlin("2027-03-16T14:00")),
        ("+2w", date(2027, 3, 29)),
        ("eom", date(2027, 3, 31)),
        ("jan 5", date(2028, 1, 5)),
        ("25.12.", date(2027, 12, 25)),
        ("12/25/2027 9:00", berlin("2027-12-25T09:00")),
        ("2027-04-01T08:00Z", berlin("2027-04-01T10:00")),
    ],
)
def test_spoken_times(text, meant):
    assert spoken.when(text, "--due", NOW) == meant


@pytest.mark.parametrize("text", ["feb 30", "25:00", "31/31", "soon", "+9999999999d"])
def test_what_is_no_time_is_refused(text):
    with pytest.raises(InvalidInputError):
        spoken.when(text, "--due", NOW)


def test_day_and_month_are_never_guessed():
    with pytest.raises(ClarificationError, match="either order"):
        spoken.when("03/04/2027 9:00", "--due", NOW)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("2 weeks", "FREQ=WEEKLY;INTERVAL=2"),
        ("mon,thu", "FREQ=WEEKLY;BYDAY=MO,TH"),
        ("last friday", "FREQ=MONTHLY;BYDAY=-1FR"),
        ("eom", "FREQ=MONTHLY;BYMONTHDAY=-1"),
    ],
)
def test_spoken_rhythms(text, rule):
    assert spoken.rrule(text, "--every") == rule
