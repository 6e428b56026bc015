"""One file, imported into two projects that then become one."""

import json

import pytest

from tests.core.projects.support import repository, set_origin
from tests.support import run_cli

NOTE = "Imported twice: 1 quest (1 = 2). Hide one of each pair."


@pytest.fixture
def folders(tmp_path):
    issue = json.dumps({"id": "bd-1", "title": "Ship", "status": "open", "priority": 1})
    made = [repository(tmp_path / name) for name in ("one", "two")]
    for folder in made:
        command = ("--scope", folder, "import", "-", "--format", "beads")
        run_cli("questlog", *command, stdin=issue, check=True)
    return made


def brief(folder):
    return run_cli("questlog", "--scope", folder, "brief", check=True).stdout


@pytest.mark.parametrize("command", [["merge"], ["move", "--confirm"]])
def test_the_command_that_joins_them_says_so(folders, command):
    reply = json.loads(run_cli("questlog", "--json", "projects", *command, *folders).stdout)
    assert [warning["message"] for warning in reply["warnings"]] == [NOTE]


def test_after_a_shared_first_origin_the_brief_says_so_until_one_is_hidden(folders):
    assert "twice" not in brief(set_origin(folders[0], "shop"))
    assert NOTE in brief(set_origin(folders[1], "shop"))
    run_cli("questlog", "hide", "2", check=True)
    assert "twice" not in brief(folders[1])
