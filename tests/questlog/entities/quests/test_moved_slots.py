"""A slot that gets only a new start keeps its length."""

import pytest

from ghostpaw_questlog import read
from tests.questlog.support import berlin

END_OF = "T23:59:59.999"


@pytest.mark.parametrize(
    ("start", "end", "new_start", "new_end"),
    [
        ("03-19T14:00", "03-19T15:00", "03-17T09:00", "03-17T10:00"),
        ("03-19T14:00", "03-19T15:00", "03-25T14:00", "03-25T15:00"),
        ("03-19T14:00", "03-19T16:00", "03-28T01:00", "03-28T04:00"),
        ("03-19T14:00", "03-19T15:00", "03-17", f"03-17{END_OF}"),
        ("03-27", "03-29", "03-16", f"03-18{END_OF}"),
        ("03-27", "03-29", "03-16T09:00", f"03-18{END_OF}"),
        ("03-27", "03-27", "03-16T09:00", None),
    ],
)
def test_a_new_start_moves_the_end(db, add, use, start, end, new_start, new_end):
    key = add(scheduledStartAt=f"2027-{start}", scheduledEndAt=f"2027-{end}")
    use("plan_quest", action="set_time", questId=key, scheduledStartAt=f"2027-{new_start}")
    quest = read.get_quest_detail(db, key)
    assert quest.scheduled_start_at == berlin(f"2027-{new_start}")
    assert quest.scheduled_end_at == (new_end and berlin(f"2027-{new_end}"))
