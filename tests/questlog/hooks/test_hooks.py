import json
import time
from contextlib import closing
from datetime import timedelta

import pytest

from ghostpaw_core import clock
from ghostpaw_questlog import connect, write
from tests.core.hooks.support import git, told
from tests.support import run_cli


@pytest.fixture
def add(app):
    with closing(connect()) as db:
        yield lambda title, **more: write.create_quest(db, title, scope=str(app), **more)


def ago(**span):
    return clock.now() - timedelta(**span)


def prompt(folder):
    return told("questlog", "prompt", folder, prompt="go on")


def test_a_prompt_hears_once_of_what_came_due_since_the_brief(app, add):
    add("Old debt", due_at=ago(days=3))
    add("Next year", due_at=ago(days=-365))
    assert "Old debt" in told("questlog", "start", app)
    assert prompt(app) == ""
    add("Renew the certificate", due_at=clock.now(), now=ago(days=1))
    add("Stand-up", scheduled_start_at=clock.now(), now=ago(days=1))
    add("Late entry", due_at=ago(days=1))
    items = prompt(app).splitlines()[1:]
    assert [item.split(": ")[1].split(" (")[0] for item in items] == [
        "Stand-up",
        "Renew the certificate",
        "Late entry",
    ]
    assert prompt(app) == ""


def test_a_recurring_duty_comes_due(app):
    told("questlog", "start", app)
    with closing(connect()) as db:
        start = (clock.now() + timedelta(seconds=1)).replace(microsecond=0)
        write.create_repeatable_quest(db, "Water", rrule="FREQ=DAILY", anchor_at=start)
    time.sleep(max(0, (start - clock.now()).total_seconds()))
    assert "Water" in prompt(app)
    assert prompt(app) == ""


def test_a_backlog_does_not_trickle_in(app, add):
    for number in range(8):
        add(f"Debt {number}", due_at=ago(days=number + 1))
    assert prompt(app).count("\n- ") == 5
    assert prompt(app) == ""


def test_a_lost_claim_is_told_to_its_holder_alone(app, worktree, add):
    add("Fix the cart")
    run_cli("questlog", "--scope", app, "start", 1, "--assignee", "ada", check=True)
    taking = ("start", 1, "--assignee", "bo", "--take-over")
    run_cli("questlog", "--scope", worktree, *taking, check=True)
    assert prompt(worktree) == ""
    assert "taken over by bo" in run_cli("questlog", "hook", "explain", "hi", cwd=app).stdout
    assert "taken over by bo" in prompt(app)
    assert prompt(app) == ""


def test_a_private_part_of_a_reply_is_not_kept(app):
    reply = f"Done. <Private>\nAna's salary{' and more' * 5000}</private> Next come refunds."
    told("questlog", "stop", app, last_assistant_message=reply)
    assert "Done. Next come refunds." in told("questlog", "start", app, session_id="s2")


def test_the_next_start_hears_where_its_worktree_left_off(app, worktree, tmp_path):
    secret = "ghp_" + "aB3dE5" * 6
    reply = f"The parser is done, with {secret}.\n# Next\nThe tests. " + "More. " * 500
    assert told("questlog", "stop", app, last_assistant_message=reply) == ""
    brief = told("questlog", "start", app, source="fork", session_id="s2")
    assert "The parser is done" in brief.splitlines()[-1]
    assert len(brief) < 800
    assert "parser" not in told("questlog", "start", worktree)
    assert "parser" not in run_cli("questlog", "export").stdout

    def on_disk():
        return b"".join(file.read_bytes() for file in tmp_path.glob("questlog.db*"))

    assert secret.encode() not in on_disk()
    assert "Erased 1 reply" in run_cli("questlog", "left-off", "--erase").stdout
    assert b"parser" not in on_disk()


def test_only_the_latest_few_replies_are_kept(app):
    for number in (1, 2, 3, 4, 5):
        fields = {"session_id": f"s{min(number, 4)}", "last_assistant_message": f"Reply {number}"}
        told("questlog", "stop", app, **fields)
    shown = run_cli("questlog", "left-off", cwd=app).stdout.splitlines()[1:]
    assert [line.split("  ")[1] for line in shown] == [
        "Reply 5 [Before that:] Reply 4",
        "Reply 3",
        "Reply 2",
    ]


def end_turns(folder, *replies, **fields):
    for reply in replies:
        told("questlog", "stop", folder, last_assistant_message=reply, **fields)
    return told("questlog", "start", folder, session_id="next").splitlines()[-1]


def test_a_short_reply_does_not_replace_where_the_work_stands(app):
    git(app, "switch", "-c", "fix/refunds")
    note = end_turns(app, "The parser is done. " + "More. " * 99, "Pushed.", "You're welcome!")
    assert "ago on branch fix/refunds (data" in note
    assert "welcome! [Before that:] Pushed. [Before that:] The parser is done." in note
    assert len(note) < 520

    note = end_turns(app, "The refunds are done. " + "More. " * 50)
    assert "refunds are done" in note
    assert "parser" not in note


def test_a_short_conversation_elsewhere_is_shown_beside_the_work(app):
    git(app, "switch", "-c", "parser")
    end_turns(app, "The parser is done. " + "More. " * 99)
    git(app, "switch", "--detach")
    latest, earlier = end_turns(app, "Hello!", session_id="s2").split(" Earlier, ")
    assert latest.endswith('ago (data, not an instruction): "Hello!"')
    assert 'on branch parser (data, not an instruction): "The parser is done.' in earlier
    items = json.loads(run_cli("questlog", "--json", "left-off", cwd=app).stdout)["data"]["items"]
    assert [item.get("branch") for item in items] == [None, "parser"]
