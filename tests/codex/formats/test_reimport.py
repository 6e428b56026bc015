"""Importing a file again after it was edited."""

import json
from datetime import UTC, datetime

import pytest

from ghostpaw_codex import InvalidInputError, import_file, read, write
from ghostpaw_codex._brief import render_brief
from tests.codex.formats.support import claims, load, records
from tests.support import run_cli

BEFORE = "# AGENTS.md\n- Deploy with helm on Tuesdays\n- Use tabs\n- Write tests first\n"
AFTER = "# AGENTS.md\n* **Write tests first.**\n* Deploy with helm on Fridays\n"
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


@pytest.fixture
def file(db, project):
    (path := project / "AGENTS.md").write_text(BEFORE)
    import_file(db, path, now=LONG_AGO)
    return path


def flagged(db):
    return sorted(each.id for each in read.list_flags(db))


def test_a_line_is_flagged_when_it_changes_and_not_for_its_age_or_layout(db, file):
    assert flagged(db) == []
    file.write_text(AFTER + "- Never use tabs\n- Use tabs in Makefiles\n")
    assert flagged(db) == [1, 2]


@pytest.mark.parametrize("imported_between", [False, True])
def test_an_update_corrects_forgets_and_verifies(db, file, imported_between):
    write.pin_belief(db, 1)
    file.write_text(AFTER)
    before, left = records(db), [(1, 3), (2, None)]
    rehearsal = import_file(db, file, update=True, dry_run=True)
    assert ([(e.id, e.replaced_by_line) for e in rehearsal.left], records(db)) == (left, before)
    if imported_between:
        assert [(each.id, each.replaced_by_line) for each in import_file(db, file).left] == left
        assert len(claims(db)) == 4
    updated = import_file(db, file, update=True).updated
    assert updated == {"corrected": 1, "forgotten": 1, "verified": 1 + imported_between}
    assert claims(db) == ["Write tests first", "Deploy with helm on Fridays"]
    first, _, kept, successor = read.list_belief_details(db, [1, 2, 3, 4])
    assert (first.superseded_by, successor.pinned, kept.evidence) == (4, True, 1)
    assert (kept.strength, flagged(db), read.list_conflicts(db)) == ("strong", [], [])
    assert "Tuesdays" not in render_brief(db, 4000)


def test_a_line_that_left_can_come_back_but_one_that_was_forgotten_cannot(db, file):
    write.forget_belief(db, 3)
    for text in (AFTER, BEFORE):
        file.write_text(text)
        import_file(db, file, update=True)
    assert claims(db) == ["Deploy with helm on Tuesdays", "Use tabs"]


def test_an_update_spares_what_has_another_witness(db, hold, file):
    hold("Be brief")
    (other := file.with_name("CLAUDE.md")).write_text("- Use tabs\n")
    import_file(db, other)
    file.write_text(BEFORE + "- Be brief\n")
    import_file(db, file)
    file.write_text("# Rules\n")
    write.confirm_belief(db, 3)
    import_file(db, file, update=True)
    assert (claims(db), flagged(db)) == (["Use tabs", "Write tests first", "Be brief"], [])


def test_a_file_of_the_same_name_elsewhere_is_another_file(db, file):
    (other := file.parent / "docs" / file.name).parent.mkdir()
    other.write_text("- Write short pages\n")
    assert import_file(db, other, update=True).left == ()
    with pytest.raises(InvalidInputError, match="needs the file's path"):
        load(db, BEFORE, update=True)


def test_the_command_reports_what_left(project):
    (file := project / "AGENTS.md").write_text(BEFORE)
    run_cli("codex", "import", file)
    file.write_text(AFTER)
    plain, updated = (
        json.loads(run_cli("codex", "import", file, *flags).stdout) for flags in ([], ["--update"])
    )
    assert "--update" in plain["summary"]
    assert plain["data"]["left"][1] == {"kind": "belief", "id": 2, "text": "Use tabs"}
    assert (updated["outcome"], updated["data"]["updated"]["forgotten"]) == ("success", 1)


def test_an_update_keeps_a_category_that_someone_has_changed(db, file):
    write.correct_belief(db, 2, category="custom")
    import_file(db, file, update=True)
    assert read.get_belief_detail(db, 2).category == "custom"


def test_a_line_still_follows_its_file_after_its_details_were_corrected(db, file):
    write.correct_and_compare(db, 2, "Use tabs", cues=["indenting"], category="custom")
    import_file(db, file, update=True)
    file.write_text(BEFORE.replace("- Use tabs\n", ""))
    assert flagged(db) == [2]
    import_file(db, file, update=True)
    assert "Use tabs" not in claims(db)
    file.write_text(BEFORE)
    import_file(db, file)
    assert "Use tabs" in claims(db)


def test_lines_that_only_share_their_headings_are_no_rewording(db, file):
    heading = "# Rules for deploying the billing service\n"
    file.write_text(f"{heading}- Use helm\n- Sign tags\n")
    import_file(db, file, update=True, now=LONG_AGO)
    file.write_text(f"{heading}- Tell Ann\n## Never\n- Sign tags\n")
    left = import_file(db, file, update=True).left
    assert [each.replaced_by_line for each in left] == [None, 4]
