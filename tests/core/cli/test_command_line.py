import json
import os
import pty
import subprocess
from functools import partial

import pytest

from tests.support import command, run_cli

NOTEBOOK = "tests.core.notebook"
notebook = partial(run_cli, NOTEBOOK)


def test_flags_take_both_spellings_and_every_type():
    result = notebook(
        *["edit_note", "--action", "echo", "--force", "--noteIds", "1,2", "--due-at", "null"],
        *[
            "--tag-names",
            "a,b",
            "--tag-names",
            "7",
            "--priority",
            "3",
            "--notes",
            '[{"title":"x"}]',
        ],
        *["--now", "2027-01-01"],
    )
    assert json.loads(result.stdout)["data"] == {
        "now": "2027-01-01T00:00:00+01:00",
        "action": "echo",
        "due_at": "cleared",
        "priority": 3,
        "force": True,
        "note_ids": [1, 2],
        "notes": [{"title": "x"}],
        "tag_names": ["a,b", "7"],
    }


@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["call", "list_notes"], 0),
        (["edit_note", "--action", "echo", "--force", "false"], 0),
        (["call", "edit_note", '{"action": "erase", "noteId": 1}'], 1),
        (["brief", "--db", "/"], 1),
        (["call", "edit_note", "{"], 2),
        (["describe", "edit_not"], 2),
        (["list_notes", "--limt", "3"], 2),
        (["edit_note"], 3),
    ],
)
def test_exit_status(args, status):
    result = notebook(*args)
    assert result.returncode == status
    assert "Traceback" not in result.stderr


def test_shared_options_go_before_or_after_the_command(tmp_path):
    file = tmp_path / "other.db"
    assert notebook("add", "咖啡", "--db", file, "--scope", "a").stdout == "Added 咖啡.\n"
    assert json.loads(notebook("--json", "--scope", "b", "--db", file, "add", "tea").stdout)["ok"]
    latin = {"PYTHONIOENCODING": "latin-1"}
    listed = notebook(
        "--db", file, "call", "list_notes", "-", "--scope", "a", stdin="{}", env=latin
    )
    assert [item["title"] for item in json.loads(listed.stdout)["data"]["items"]] == ["咖啡"]


def test_a_terminal_gets_a_table_in_which_stored_text_stays_text():
    notebook("add", "[red]x[/nope] \x1b]0;owned\x07")
    screen, terminal = pty.openpty()
    subprocess.run([*command(NOTEBOOK), "list_notes"], stdout=terminal, check=True)
    shown = os.read(screen, 10_000).decode()
    assert "[red]x[/nope] \ufffd]0;owned" in shown
    assert '"ok"' not in shown


def test_the_skill_lists_tools_and_workflows():
    skill = notebook("skill").stdout
    assert skill.startswith("---\nname: notebook\n")
    assert "- action `erase`: `noteId`" in skill
    assert "[taking-notes](references/taking-notes.md): When something is worth keeping." in skill
    assert notebook("skill", "taking-notes").stdout.startswith("# Taking notes")
