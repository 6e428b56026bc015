import re

import pytest

from ghostpaw_questlog import skills, soul, tools, write
from tests.questlog.support import berlin
from tests.support import shown_calls

WORKFLOWS = skills.questlog_skills


@pytest.fixture
def _named_records(db):
    """The records that the workflows name by id."""
    then = berlin("2030-01-09T09:00")
    write.capture_rumor(db, "The vendor terms changed", now=then)
    plan = [
        {"title": "Fix sign-in"},
        {"title": "Write the guide", "scheduled_start_at": berlin("2030-01-10T09:00")},
        {"title": "Release", "blocked_by": ["Fix sign-in", "Write the guide"]},
    ]
    write.create_questline(db, "Launch", quests=plan, now=then)
    write.create_quest(db, "Pay the invoice", due_at=berlin("2030-01-10T12:00"), now=then)
    write.finish_quest(db, write.create_quest(db, "Pick a name", now=then).id, "Paw", now=then)
    write.start_quest(db, 1, assignee="builder", now=then)
    mondays = {"rrule": "FREQ=WEEKLY", "anchor_at": berlin("2030-01-14T09:00")}
    write.create_repeatable_quest(db, "Test the backups", **mondays, now=then)


@pytest.mark.usefixtures("_named_records")
@pytest.mark.parametrize("name", WORKFLOWS)
def test_every_call_that_a_workflow_shows_succeeds(use, name):
    calls = shown_calls(WORKFLOWS[name])
    assert 0 < len(calls) == WORKFLOWS[name].count("```") / 2
    for tool, given in calls:
        assert use(tool, **given, now="2030-01-15T09:00")["data"].get("total") != 0


def test_the_twenty_six_are_short_distinct_and_cover_every_tool():
    assert len({WORKFLOWS.summary(name) for name in WORKFLOWS}) == 26
    assert max(map(len, WORKFLOWS.values())) < 1500
    shown = {tool for text in WORKFLOWS.values() for tool, _ in shown_calls(text)}
    assert shown == {tool.name for tool in tools.questlog_tools}
    assert set(re.findall(r"`(\w+(?:-\w+)+)`", "".join(WORKFLOWS.values()))) <= set(WORKFLOWS)


def test_the_steward_renders_with_its_traits():
    prompt = soul.render_questlog_soul_prompt_foundation()
    assert soul.questlog_soul.essence in prompt
    assert all(trait.principle in prompt for trait in soul.questlog_soul.traits)
