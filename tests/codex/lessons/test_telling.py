import json
import shlex
import subprocess
import sys

import pytest

from ghostpaw_codex import read, write
from ghostpaw_core import clock
from tests.codex.lessons.support import REFUSAL, brief, build_event, converse, fail, hit_wrapper
from tests.core.projects.support import repository
from tests.transcripts import ClaudeChat

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\n'


def run(*args, event=None):
    command = [sys.executable, "-m", "ghostpaw_codex", *args]
    return subprocess.check_output(command, input=json.dumps(event), text=True)


def test_a_failure_is_answered_once_in_a_conversation(db, shop):
    hit_wrapper(shop, 2)
    read.list_lessons(db)
    answer = fail(db)
    assert "In 2 conversations" in answer
    assert "Then `pytest tests/t1.py` worked" in answer
    assert fail(db) == ""
    assert fail(db, session="other") == answer


def test_silence_for_another_error_command_or_project(db, shop, tmp_path, monkeypatch):
    hit_wrapper(shop, 2)
    for _ in range(2):
        converse(shop, ("python a.py", f"{TRACEBACK}ImportError: no yaml"), "uv run python a.py")
    read.list_lessons(db)
    assert fail(db, error="wrap: the daemon is down") == ""
    assert fail(db, command="other pytest") == ""
    assert fail(db, "python b.py", f"{TRACEBACK}KeyError: 'x'") == ""
    assert fail(db, "uv run python b.py", f"{TRACEBACK}ImportError: no yaml") == ""
    assert fail(db, "python b.py", f"{TRACEBACK}ImportError: no yaml")
    monkeypatch.setenv("GHOSTPAW_SCOPE", str(repository(tmp_path / "blog", commit=False)))
    assert fail(db) == ""
    monkeypatch.setenv("GHOSTPAW_SCOPE", "all")
    assert fail(db) == ""


@pytest.mark.parametrize("ending", ["accept", "drop", "off", "works"])
def test_the_brief_has_a_fix_of_three_conversations_until_it_ends(db, shop, ending):
    hit_wrapper(shop, 2)
    assert "Lesson" not in brief(db)
    hit_wrapper(shop, 1)
    converse(shop, "wrap git status", "wrap pytest | tail")
    assert "In 3 conversations" in brief(db)
    (lesson,) = read.list_lessons(db)
    if ending == "accept":
        write.accept_lesson(db, lesson.id)
    elif ending == "drop":
        write.drop_lesson(db, lesson.id)
    elif ending == "off":
        write.turn_history_off(db)
    else:
        converse(shop, "wrap pytest -q")
    assert "Lesson" not in brief(db)
    assert bool(fail(db)) == (ending in ("accept", "works"))


def test_the_brief_has_three_fixes_at_most(db, shop):
    for tool in ("ant", "bee", "cat", "dog") * 3:
        converse(shop, (f"{tool} --fast", "unknown flag: --fast"), tool)
    assert brief(db).count("- Lesson") == 3


def test_the_commands_and_hooks_from_the_fourth_conversation_to_the_guard(db, shop):
    hit_wrapper(shop, 3)
    event = build_event("wrap pytest", REFUSAL, "fourth")
    assert "In 3 conversations" in run("hook", "start", event=event)
    assert "In 3 conversations" in run("hook", "failure", event=event)
    (item,) = json.loads(run("lessons", "--json"))["data"]["items"]
    accepted = json.loads(run("lessons", "accept", str(item["id"]), "Never wrap pytest", "--json"))
    run(*shlex.split(accepted["data"]["guardCommand"])[1:])
    assert "Never wrap pytest" in run("hook", "command", event=event)

    later = ClaudeChat(shop, at=clock.now())
    later.command("wrap pytest", REFUSAL)
    fix = read.list_lessons(db, status="accepted")[0].fix
    assert (fix.failed_before, fix.told, fix.stopped, fix.failed_since) == (3, 1, 1, 1)
