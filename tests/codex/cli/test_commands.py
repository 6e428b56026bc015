"""The commands for people."""

import json
from contextlib import closing
from datetime import UTC, datetime

import pytest

from ghostpaw_codex import connect, write
from tests.support import run_cli


def said(*arguments):
    result = run_cli("codex", *arguments, env={"COLUMNS": "200"})
    assert result.returncode == 0
    assert not result.stderr or result.stderr.startswith("Warning: ")
    return result.stdout


@pytest.fixture
def held():
    with closing(connect()) as db:
        write.remember(db, "The [bold]limit[/bold] is 50 \x1b[2J")
        write.correct_belief(db, 1, "The limit is 100")
        write.remember(db, "The limit is 500")


def test_a_person_remembers_finds_corrects_and_forgets():
    assert "fact · explicit" in said("remember", "Deploys go out on Tuesdays")
    assert "possible conflict" in said("remember", "Deploys", "go", "out", "on", "Fridays")
    assert "may conflict with #1" in said("search", "when do we deploy")
    assert "successor is 3" in said("correct", 2, "Reports go out on Fridays")
    assert "· pinned ·" in said("pin", 1)
    assert "## Pinned\n- [1] Deploys" in said("brief")
    assert "· pinned ·" not in said("unpin", 1)
    assert "· private ·" not in said("share", 1)
    assert "2 beliefs are private." in said("unshare", 1, 3)
    assert "Moved belief 1 to shop" in said("move", 1, "shop")
    assert "forgotten" in said("forget", 3)
    assert json.loads(said("search", "deploy", "--json"))["entities"][0]["id"] == 1
    assert "· private ·" in said("remember", "Lunch is at noon", "--private")


def test_show_gives_the_history_and_stored_text_stays_text(held):
    shown = said("show", 1)
    assert "[bold]limit[/bold]" in shown
    assert "superseded by #2" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("view", "expected"),
    [
        ([], ["integrity 67%", "1 open conflict", "stale"]),
        (["log"], ["#1 → #2"]),
        (["trends"], ["1 of 3 beliefs"]),
    ],
)
def test_review(held, view, expected):
    with closing(connect()) as db:
        write.remember(db, "Tea is free", certainty=0.1, now=datetime(2020, 1, 1, tzinfo=UTC))
    shown = said("review", *view)
    assert [text for text in expected if text not in shown] == []


@pytest.mark.parametrize(
    ("arguments", "message"), [(["show", 9], "no belief 9"), (["review", "flag"], "'flags'")]
)
def test_a_mistake_gets_a_message(arguments, message):
    result = run_cli("codex", *arguments)
    assert result.returncode == 1
    assert message in result.stdout + result.stderr
