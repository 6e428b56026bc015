"""What follows from declaring a field on its record."""

import pytest

from ghostpaw_questlog import InvalidInputError, Quest, QuestInput, RepeatableQuest, write
from ghostpaw_questlog._entities.repeatables.repeatable import INHERITED_FIELDS, RepeatableFields
from ghostpaw_questlog._entities.shared.plain_fields import plain_fields


def test_the_inputs_take_every_plain_field():
    assert plain_fields(Quest).keys() - QuestInput.__annotations__.keys() == {"outcome"}
    untyped = plain_fields(RepeatableQuest).keys() - RepeatableFields.__annotations__.keys()
    assert untyped == {"title", "private"}


def test_a_repeatable_hands_on_all_but_its_external_id(db):
    fields = {
        "title": "Pay the rent",
        "objective": "Paid in full",
        "priority": 1,
        "assignee": "ada",
        "questline_id": write.create_questline(db, "House").id,
        "all_day": True,
        "estimate_seconds": 600,
        "reminders": (900,),
    }
    assert fields.keys() <= set(INHERITED_FIELDS)
    write.create_repeatable_quest(db, rrule="FREQ=DAILY", external_id="rent", **fields)
    quest = write.spawn_occurrence(db, 1)
    assert {name: getattr(quest, name) for name in fields} == fields
    assert quest.external_id is None


def test_a_free_field_is_checked_changed_and_cleared(db):
    write.create_quest(db, "Call")
    assert write.update_quest(db, 1, external_id=" T-1 ").external_id == "T-1"
    assert write.update_quest(db, 1, priority=0).external_id == "T-1"
    assert write.update_quest(db, 1, external_id=None).external_id is None
    with pytest.raises(InvalidInputError, match="external_id must be text"):
        write.update_quest(db, 1, external_id=1)
    with pytest.raises(InvalidInputError, match="Unknown quest field 'outcome'"):
        write.update_quest(db, 1, outcome="Done")
