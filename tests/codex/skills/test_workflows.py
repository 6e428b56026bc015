import re
from datetime import UTC, datetime

import pytest

from ghostpaw_codex import skills, soul, tools, write
from tests.support import shown_calls

WORKFLOWS = skills.codex_skills
LONG_AGO = datetime(2029, 9, 1, tzinfo=UTC)
# The beliefs that the workflows name by id.
HELD = [
    ("Deploys go out on Tuesdays", "explicit", "procedure"),
    ("The API allows 100 requests a minute", "observed", "fact"),
    ("The API allows 500 requests a minute", "observed", "fact"),
    ("The user prefers short answers", "inferred", "preference"),
    ("The user prefers concise replies", "explicit", "preference"),
    ("The staging database listens on port 5433", "observed", "fact"),
    ("The production database listens on port 5432", "observed", "fact"),
    ("The deploy token is tok_12345", "explicit", "fact"),
    ("Caching will halve the page load time", "inferred", "fact"),
]


# `learn` needs history, and is played among its tests.
@pytest.mark.parametrize("name", sorted(WORKFLOWS.keys() - {"learn"}))
def test_every_call_that_a_workflow_shows_succeeds(db, use, name):
    for claim, source, category in HELD:
        write.remember(db, claim, source=source, category=category, now=LONG_AGO)
    calls = shown_calls(WORKFLOWS[name])
    assert 0 < len(calls) == WORKFLOWS[name].count("```") / 2
    for tool, given in calls:
        assert use(tool, **given, now="2030-01-15T09:00")["data"].get("total") != 0


def test_the_eighteen_are_short_distinct_and_cover_every_tool():
    assert len({WORKFLOWS.summary(name) for name in WORKFLOWS}) == 18
    assert max(map(len, WORKFLOWS.values())) < 1500
    shown = {tool for text in WORKFLOWS.values() for tool, _ in shown_calls(text)}
    assert shown == {tool.name for tool in tools.codex_tools}


def test_a_workflow_refers_only_to_others_that_exist():
    named = set(re.findall(r"`(\w+(?:-\w+)+)`", "".join(WORKFLOWS.values())))
    assert named
    assert named <= set(WORKFLOWS)


def test_the_warden_renders_with_its_traits():
    prompt = soul.render_codex_soul_prompt_foundation()
    assert soul.codex_soul.essence in prompt
    assert all(trait.principle in prompt for trait in soul.codex_soul.traits)
