"""What earlier formats stored goes on working."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from ghostpaw_codex import connect, doctor, import_file, read, write
from tests.codex.formats.support import claims
from tests.released.support import LATEST, released_file

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
RULES = ("Deploy with helm on Tuesdays", "Use tabs", "Write tests first")


@pytest.fixture
def import_untied(hold):
    """Store claims as the upgrade leaves those of format 1: facts of one time, without ties."""

    def import_untied(*claims, provenance="AGENTS.md > Rules"):
        heading = provenance.split(" > ")[-1]
        claims = [f"{heading} — {claim}" for claim in claims]
        return hold(*claims, source="observed", provenance=provenance, now=LONG_AGO)

    return import_untied


def test_an_untied_import_follows_its_edited_file(db, hold, import_untied, project):
    import_untied(*RULES)
    next_day = LONG_AGO.replace(day=2)
    hold("An agent's own note", source="observed", provenance="AGENTS.md", now=next_day)
    file = project / "AGENTS.md"
    file.write_text("# Rules\n* **Write tests first.**\n* Deploy with helm on Fridays\n")
    assert [belief for belief in read.list_flags(db) if belief.changed_files] == []
    assert [left.id for left in import_file(db, file, update=True).left] == [1, 2]
    assert claims(db) == [
        "Rules — Write tests first",
        "An agent's own note",
        "Rules — Deploy with helm on Fridays",
    ]
    kept = read.get_belief_detail(db, 3)
    assert (kept.category, kept.files) == ("procedure", ("AGENTS.md",))


def test_the_lines_of_an_untied_import_are_not_doubled(db, import_untied, project):
    import_untied("Use tabs")
    import_untied("Push to main", provenance="AGENTS.md > Never")
    file = project / "AGENTS.md"
    file.write_text("# Rules\n- Use tabs\n# Never\n- Push to main\n")
    import_file(db, file, update=True)
    assert claims(db) == ["Rules — Use tabs", "Never — Push to main"]


def test_an_untied_import_is_spared_by_another_file_of_its_name(db, import_untied, project):
    import_untied(*RULES, "Be brief")
    file = project / "AGENTS.md"
    file.write_text("# Rules\n- Be brief\n")
    assert import_file(db, file, update=True).left == ()
    assert claims(db) == [f"Rules — {rule}" for rule in (*RULES, "Be brief")]


def test_a_belief_that_waited_for_its_ties_is_kept_and_can_be_erased(tmp_path):
    path = released_file("codex", tmp_path, LATEST)
    with closing(sqlite3.connect(path)) as old, old:
        old.execute("INSERT OR IGNORE INTO codex_untied SELECT id FROM codex_beliefs")
        [(count,)] = old.execute("SELECT count(*) FROM codex_beliefs")
        [(tied_id,)] = old.execute("SELECT min(belief_id) FROM codex_ties")
    with closing(connect(path)) as db:
        assert read.list_beliefs(db, include_history=True, scope="all").total == count
        write.delete_belief(db, tied_id)
        assert not db.execute("SELECT 1 FROM codex_ties WHERE belief_id = ?", (tied_id,)).fetchall()
        assert doctor(db).healthy
