"""Duties as `add` and `edit` make them from a rule in words."""

from datetime import date

import pytest

from ghostpaw_questlog import write
from ghostpaw_questlog._changes.editing import edit_repeatable, repeatable_fields_from_quest
from ghostpaw_questlog._entities.repeatables.spoken_rhythms import format_rhythm, parse_rhythm
from tests.questlog.support import NOW, berlin


@pytest.mark.parametrize("day", [30, 31])
@pytest.mark.parametrize(("words", "hour"), [("month", "00"), ("month at 17", "17")])
def test_a_monthly_duty_made_on_a_late_day_skips_no_month(db, day, words, hour):
    now = berlin(f"2027-01-{day}T12:00")
    rule = parse_rhythm(words, "--every")
    fields = repeatable_fields_from_quest({}, rule, is_spoken=True, first_day=now.date())
    duty = write.create_repeatable_quest(db, "Rent", now=now, **fields)
    days = (f"01-{day}", "02-28", f"03-{day}")
    assert duty.next_occurrences == tuple(berlin(f"2027-{one}T{hour}:00") for one in days)
    assert format_rhythm(duty.rrule).startswith("every month")


def test_a_new_due_day_keeps_the_rules_time(db):
    write.create_repeatable_quest(db, "Report", rrule=parse_rhythm("friday at 9", ""), now=NOW)
    changes = repeatable_fields_from_quest(
        {"due_at": date(2027, 3, 26)}, None, is_spoken=True, first_day=NOW.date()
    )
    duty = edit_repeatable(db, 1, changes, now=NOW)
    assert (duty.next_occurrences[0], duty.all_day) == (berlin("2027-03-26T09:00"), False)
