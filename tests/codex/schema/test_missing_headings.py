"""What earlier releases imported without its headings."""

import io
import json
import sqlite3
from contextlib import closing

import pytest

from ghostpaw_codex import connect, doctor, import_file, read, write
from ghostpaw_codex._brief import render_brief
from ghostpaw_codex._entities.ties.project_files import line_marks
from ghostpaw_codex._schema.missing_headings import add_missing_headings
from ghostpaw_core.storage.uids import uid_of
from tests.codex.formats.support import claims, load
from tests.released.support import LATEST, RELEASE, read_json_lines, released_file

PLACE = "CLAUDE.md > Safety > Ask first"


@pytest.mark.parametrize(
    ("claim", "provenance", "expected"),
    [
        ("Commit .env", PLACE, "Safety > Ask first — Commit .env"),
        ("Never — Push", "CLAUDE.md > CLAUDE.md > Git > Never:", "Git > Never — Push"),
        ("Setup: `make`", "the input > Setup", "Setup — `make`"),
        ("Push", "a.md > Careful; never", "Careful; never — Push"),
        ("Ann — Sings", "the input > Ann (person)", "Ann — Sings"),
        ("Ann sings", "memory.jsonl > Ann", "Ann sings"),
        ("It is dark", "Settings > Theme", "It is dark"),
    ],
)
def test_a_claim_is_mended_once(claim, provenance, expected):
    assert add_missing_headings(claim, provenance, "observed", 1) == expected
    assert add_missing_headings(expected, provenance, "observed", 1) == expected


@pytest.mark.parametrize("release", [RELEASE, LATEST])
def test_a_file_and_its_export_are_mended_alike_and_keep_their_uids(db, tmp_path, release):
    with closing(connect(released_file("codex", tmp_path / "unmended", release))) as unmended:
        uid = uid_of(unmended, "belief", 1)
        claim = read.get_belief_detail(unmended, 1).claim
    path = released_file("codex", tmp_path / "mended", release)
    with closing(sqlite3.connect(path)) as old, old:
        sql = "UPDATE codex_beliefs SET provenance = ?, source = 'observed' WHERE id = 1"
        old.execute(sql, (PLACE,))
    lines = read_json_lines(release / "codex.jsonl")
    belief = next(line for line in lines if line.get("type") == "belief" and line["id"] == 1)
    belief.update(provenance=PLACE, source="observed")
    import_file(db, io.BytesIO("\n".join(map(json.dumps, lines)).encode()))
    with closing(connect(path)) as migrated:
        for copy in (migrated, db):
            assert read.get_belief_detail(copy, 1).claim == f"Safety > Ask first — {claim}"
            assert uid_of(copy, "belief", 1) == uid
        assert doctor(migrated).healthy


def test_an_older_markdown_export_is_mended(db):
    record = json.dumps({"source": "observed", "provenance": PLACE}).replace(">", r"\u003e")
    load(db, f"- Commit .env <!-- codex {record} -->")
    assert claims(db) == ["Safety > Ask first — Commit .env"]


def test_a_lead_in_is_read_from_the_file_and_an_import_adds_it_in_place(db, hold, project):
    file = project / "AGENTS.md"
    file.write_text("# Team\nDas ist verboten.\n- Tabellen löschen\n- Freitags starten\n")
    lines = ("Das ist verboten.", "Tabellen löschen", "Freitags starten")
    hold(*(f"Team — {line}" for line in lines), source="observed", provenance="AGENTS.md > Team")
    with db:
        for belief_id, mark in enumerate(line_marks(lines), 1):
            sql = "INSERT OR REPLACE INTO codex_ties VALUES (?, 'AGENTS.md', ?, ?)"
            db.execute(sql, (belief_id, belief_id + 1, mark))
    write.forget_belief(db, 3)
    assert "Das ist verboten — Tabellen löschen" in render_brief(db, 4000)
    assert list(read.list_flags(db)) == []
    report = import_file(db, file)
    assert (report.added, report.left) == ((), ())
    assert claims(db) == ["Team — Das ist verboten.", "Team > Das ist verboten — Tabellen löschen"]


def test_a_note_that_was_split_into_several_beliefs_is_still_given(db, hold, project):
    lines = ("Use a real database.", "Why: a mock hid a fault.")
    front_matter = "---\nname: Tests\ndescription: No mocks\ntype: feedback\n---\n"
    (project / "note.md").write_text(front_matter + "\n\n".join(lines))
    hold(*(f"Tests — {line}" for line in lines), source="observed", provenance="note.md > Tests")
    with db:
        for belief_id, mark in enumerate(line_marks(lines), 1):
            sql = "INSERT OR REPLACE INTO codex_ties VALUES (?, 'note.md', 6, ?)"
            db.execute(sql, (belief_id, mark))
    brief = render_brief(db, 4000)
    assert all(line in brief for line in lines)
    assert "not imported" not in brief
