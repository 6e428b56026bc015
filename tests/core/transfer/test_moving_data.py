import io
import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostpaw_core import storage
from ghostpaw_core.errors import ConflictError, InvalidInputError
from ghostpaw_core.transfer import Source
from ghostpaw_core.transfer.markdown import escape_markdown, parse_blocks
from tests.core.notebook import PRODUCT, TRANSFER, add_note, edit_note, matching
from tests.support import at_once, exported, run_cli

NOTEBOOK = "tests.core.notebook"


def restore(db, text, **options):
    return TRANSFER.import_file(db, io.BytesIO(text.encode()), **options)


@pytest.fixture
def export(db):
    """Note 2 leads to note 3, and the last id was erased."""
    for title in ("one", "two\u2028咖啡", "three", "erased"):
        add_note(db, title)
    db.execute("UPDATE notebook_notes SET next_id = 3 WHERE id = 2")
    db.execute("INSERT INTO notebook_tags VALUES (3, 'x')")
    edit_note.handler(db, {"action": "erase", "noteId": 4})
    return exported(TRANSFER.export, db)


@pytest.fixture
def other():
    with closing(PRODUCT.connect(":memory:")) as db:
        yield db


def test_an_empty_file_gets_everything_back(export, other):
    assert len(restore(other, export).added) == 4
    assert exported(TRANSFER.export, other).splitlines()[1:] == export.splitlines()[1:]
    assert matching(other, storage.match_all("咖啡")) == ["two\u2028咖啡"]
    assert add_note(other, "new") == 5


def test_a_second_import_and_a_dry_run_add_nothing(export, db, other):
    assert len(restore(other, export, dry_run=True).added) == 4
    assert not TRANSFER.doctor(other).records["note"]
    report = restore(db, export)
    assert (report.added, [remark.line for remark in report.skipped]) == ((), [2, 3, 4, 5])


def test_another_files_records_get_new_ids_and_keep_their_links(export, other):
    add_note(other, "mine")
    restore(other, export)
    assert not restore(other, export).added
    sql = "SELECT id, next_id FROM notebook_notes WHERE next_id"
    assert other.execute(sql).fetchall() == [(3, 4)]
    assert other.execute("SELECT * FROM notebook_tags").fetchall() == [(4, "x")]


def test_two_histories_of_one_record_are_merged(export, db, other):
    restore(other, export)
    db.execute("UPDATE notebook_notes SET title = 'first' WHERE id = 1")
    other.execute("UPDATE notebook_notes SET due_at = 5 WHERE id = 1")
    assert restore(other, exported(TRANSFER.export, db)).updated == {"changed": 1}
    assert other.execute("SELECT title, due_at FROM notebook_notes").fetchone() == ("first", 5)
    assert matching(other, "first") == ["first"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version":1', '"version":2', "line 1: A newer release"),
        ("ghostpaw-notebook", "ghostpaw-souls", "line 1: .*ghostpaw-souls"),
        ('"records":4', '"records":5', "line 1: .*cut short"),
        ('"name":"x"', '"name":"x', "line 5: This is not valid JSON"),
        ('"link":[', '"link":7,"x":[', "line 5: Its edits.* are malformed"),
        ('"nextId":3', '"nextId":9', "line 3: nextId is 9"),
        ('"nextId":3', '"next":3', "line 3: Unknown note field 'next'"),
        ('"title":"three"', '"title":3', "line 4: title must be text"),
        ('"title":"three"', '"dueAt":3', "line 4: .*NOT NULL"),
        ('"id":3', '"id":2', "line 4: There are two of note 2"),
    ],
)
def test_a_bad_export_names_the_line_and_changes_nothing(export, other, old, new, cause):
    with pytest.raises(InvalidInputError, match=cause):
        restore(other, export.replace(old, new))
    assert not TRANSFER.doctor(other).records["note"]


@pytest.mark.parametrize(
    "text",
    [
        '\n{"a":1}\n\n{"a":2}',
        '[\n{"a":1},\n\n{"a":2}\n]',
        '{"meta":{"results":[0]},"results":[\n{"a":1},\n\n{"a":2}]}',
        '\ufeff\r\n{"a":1},\r\n\r\n{"a":2}\r\n',
    ],
)
def test_json_records_come_with_their_lines(text):
    source = Source.read(io.BytesIO(text.encode()))
    assert list(source.records("results")) == [(2, {"a": 1}), (4, {"a": 2})]


@pytest.mark.parametrize(("encoding", "line"), [("utf-16", 1), ("utf-16-le", 2), ("cp1252", 2)])
def test_another_encoding_is_named(encoding, line):
    with pytest.raises(InvalidInputError, match=f"line {line}: This is not UTF-8"):
        _ = Source.read(io.BytesIO("tea\ncafé".encode(encoding))).text


def test_markdown_blocks_know_their_line_headings_and_parent():
    text = """---
title: x
---
# A
## B
- **Use** `uv`, see [docs](https://x.test) <!-- hidden -->
  1. Keep src/**/a and lib/**/b, __init__.py and 2*3*4

C
=
| Tool | Use |
|---|---|
| ruff | lint |
"""
    _, _, item, child, _, row = parse_blocks(text)
    assert item[:4] == ("item", 6, "Use `uv`, see docs (https://x.test)", ("A", "B"))
    assert (child.text, child.parent) == ("Keep src/**/a and lib/**/b, __init__.py and 2*3*4", item)
    assert row[:4] == ("row", 13, "Tool: ruff; Use: lint", ("C",))


@given(st.lists(st.sampled_from([*"a1 .)*_`[]()<>!#-+\\&;|~=:", "12", "amp", "http"]), min_size=1))
def test_escaped_text_reads_back_as_it_was(pieces):
    text = " ".join(f"{''.join(pieces)}x".split())
    assert [block.text for block in parse_blocks(f"- {escape_markdown(text)}")] == [text]


def test_a_backup_is_whole_while_others_write(tmp_path):
    def work(worker):
        with closing(PRODUCT.connect()) as db:
            for n in range(10):
                if worker:
                    with storage.atomic(db):
                        add_note(db, "left"), add_note(db, "right")
                else:
                    TRANSFER.backup(db, tmp_path / "copies" / f"{n}.db")

    at_once(work, range(3))
    copies = list((tmp_path / "copies").iterdir())
    assert len(copies) == 10
    for copy in copies:
        with closing(sqlite3.connect(copy)) as db:
            found = TRANSFER.doctor(db)
        assert found.healthy
        assert found.records["note"] % 2 == 0


def test_a_backup_replaces_nothing_unasked(db, path, tmp_path):
    target = TRANSFER.backup(db, tmp_path / "copy.db")
    with pytest.raises(ConflictError, match="exists"):
        TRANSFER.backup(db, target)
    with pytest.raises(InvalidInputError, match="database itself"):
        TRANSFER.backup(db, path, overwrite=True)
    assert TRANSFER.backup(db, target, overwrite=True) == target


def test_doctor_finds_and_mends_a_broken_index(db, path):
    add_note(db, "findable")
    db.execute("INSERT INTO notebook_notes_fts (notebook_notes_fts) VALUES ('delete-all')")
    sick = run_cli(NOTEBOOK, "doctor")
    assert sick.returncode == 1
    assert json.loads(sick.stdout)["data"]["file"] == str(path)
    assert json.loads(run_cli(NOTEBOOK, "doctor", "--rebuild").stdout)["data"]["healthy"]
    assert matching(db, "findable") == ["findable"]


def test_the_commands_move_a_file_with_progress(tmp_path):
    (file := tmp_path / "notes.txt").write_text("a\n\nb\n")
    assert "notes.txt, line 2: title must not be blank" in run_cli(NOTEBOOK, "import", file).stdout
    file.write_text("note\n" * 1500)
    assert json.loads(run_cli(NOTEBOOK, "import", file).stdout)["data"]["added"] == {"note": 1500}
    export = run_cli(NOTEBOOK, "export").stdout
    moved = run_cli(NOTEBOOK, "import", "-", "--db", tmp_path / "new.db", stdin=export)
    assert "Writing: 1,500 of 1,500" in moved.stderr
    again = json.loads(run_cli(NOTEBOOK, "import", "-", stdin=export).stdout)
    assert (again["outcome"], again["data"]["skipped"][0]["count"]) == ("no_op", 1500)


def test_doctor_leaves_no_transaction_open_on_a_plain_connection():
    db = sqlite3.connect(":memory:")
    TRANSFER.schema.install(db)
    assert TRANSFER.doctor(db).healthy
    assert not db.in_transaction
