"""The commands for people."""

import json
from datetime import date

import pytest

from ghostpaw_core.errors import ClarificationError
from ghostpaw_questlog import InvalidInputError, spoken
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
