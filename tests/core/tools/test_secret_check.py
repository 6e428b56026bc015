"""Tools, commands, forms and imports ask before they store a secret."""

import io
import json
import os
import pty
import subprocess
from functools import partial

import pytest
from playwright.sync_api import expect

from ghostpaw_core import storage
from ghostpaw_core.errors import ClarificationError
from tests.core.notebook import TRANSFER, add_note, edit_note
from tests.pages import go_to, press
from tests.support import command, exported, run_cli, serving

NOTEBOOK = "tests.core.notebook"
notebook = partial(run_cli, NOTEBOOK)
TEXT = "**Password:** `hunter2`"
ADD = {"action": "add", "note": {"title": TEXT}}


def titles(db):
    return storage.fetch_column(db, "SELECT title FROM notebook_notes")


def bytes_on_disk(path):
    return b"".join(file.read_bytes() for file in path.parent.iterdir())


@pytest.mark.parametrize(
    "call",
    [ADD, json.dumps(ADD), ADD | {"note": json.dumps(ADD["note"])}, ADD | {"keepSecret": "false"}],
)
def test_a_tool_asks_and_stores_nothing(db, path, call):
    reply = edit_note.handler(db, call)
    assert reply["outcome"] == "needs_clarification"
    assert reply["clarification"]["missing"] == ["keepSecret"]
    assert "note.title" in reply["summary"]
    assert "hunter2" not in json.dumps(reply)
    assert b"hunter2" not in bytes_on_disk(path)


def test_a_confirmation_holds_for_one_call_and_its_record(db):
    assert edit_note.handler(db, ADD | {"keepSecret": True})["ok"]
    add_note(db, "Other")
    change = {"action": "change", "title": f"{TEXT} for staging"}
    assert edit_note.handler(db, change | {"noteId": 1})["ok"]

    for call in (ADD, change | {"noteId": 2}, change | {"noteId": 1, "title": "Password: hunter3"}):
        assert edit_note.handler(db, call)["outcome"] == "needs_clarification"
    assert titles(db) == [f"{TEXT} for staging", "Other"]


def test_the_field_is_unlisted_and_strict(db):
    assert "keepSecret" not in json.dumps(edit_note.definition)
    assert edit_note.handler(db, ADD | {"keepSecret": "no"})["error"]["code"] == "invalid_input"


@pytest.mark.parametrize(
    "arguments",
    [
        ["call", "edit_note", json.dumps(ADD)],
        ["edit_note", "--action", "add", "--note", json.dumps(ADD["note"])],
    ],
)
def test_a_command_names_its_flag(db, arguments):
    refused = notebook(*arguments)
    assert (refused.returncode, titles(db)) == (3, [])
    assert "--keep-secret" in json.loads(refused.stdout)["clarification"]["question"]
    assert notebook(*arguments, "--keep-secret").returncode == 0
    assert titles(db) == [TEXT]


@pytest.mark.parametrize(("answer", "status", "stored"), [(b"y\n", 0, [TEXT]), (b"\n", 3, [])])
def test_a_terminal_prompts(db, tmp_path, answer, status, stored):
    file = tmp_path / "notes.txt"
    file.write_text(TEXT)
    screen, terminal = pty.openpty()
    os.write(screen, answer)
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    result = subprocess.run(
        [*command(NOTEBOOK), "import", file], check=False, timeout=60, **streams
    )
    assert "notes.txt, line 1" in os.read(screen, 10_000).decode()
    assert (result.returncode, titles(db)) == (status, stored)


def test_an_import_asks_once_and_names_the_lines(db, tmp_path):
    file = tmp_path / "notes.txt"
    file.write_text(f"Buy milk\n{TEXT}\nCall Sam\nmysql -pswordfish\n")
    refused = notebook("import", file)
    assert (refused.returncode, titles(db)) == (3, [])
    assert "notes.txt, lines 2, 4" in refused.stdout
    assert "hunter2" not in refused.stdout
    assert notebook("import", file, "--dry-run").returncode == 0
    assert notebook("import", file, "--keep-secret").returncode == 0
    assert len(titles(db)) == 4


def test_a_large_refused_import_leaves_nothing_in_the_log(db, path):
    lines = [TEXT, *(f"{number} {'word ' * 90}" for number in range(6_000))]
    with pytest.raises(ClarificationError):
        TRANSFER.import_file(
            db, io.BytesIO("\n".join(lines).encode()), format="lines", keep_secret=False
        )
    assert b"hunter2" not in bytes_on_disk(path)


def test_our_own_export_is_restored_without_a_question(db, tmp_path):
    add_note(db, TEXT)
    export = exported(TRANSFER.export, db)
    assert notebook("import", "-", "--db", tmp_path / "new.db", stdin=export).returncode == 0


def test_a_form_asks_with_a_tick_box(page, db):
    add_note(db, "Plain")
    with serving(NOTEBOOK) as address:
        page.goto(address)
        go_to(page, "/notes/1")
        expect(page.get_by_role("checkbox")).to_have_count(0)
        page.get_by_label("Title").fill(TEXT)
        press(page, "Save")
        expect(page.get_by_role("alert")).to_contain_text("in “Title”. Nothing was stored. Take it")
        assert titles(db) == ["Plain"]

        page.get_by_label("Store it all the same").check()
        press(page, "Save")
        expect(page.get_by_role("heading", level=1)).to_have_text(TEXT)
        page.get_by_label("Tag").fill("ops")
        press(page, "Save")
        expect(page.get_by_role("status")).to_have_text("Changed.")
