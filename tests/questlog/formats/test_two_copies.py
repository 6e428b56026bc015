"""One file, imported on two copies that sync."""

import json

import pytest

from tests.core.sync.support import Copy, settle
from tests.questlog.formats.support import FIXTURES, load
from tests.questlog.support import NOW, berlin

KINDS = ("quests", "questlines", "repeatables", "notes", "unlocks", "skips", "quest_tags")
SAMPLES = sorted(
    file for file in (FIXTURES / "questlog").iterdir() if file.suffix in (".ics", ".json", ".jsonl")
)
ISSUE = {"id": "bd-1", "title": "Fix the cart", "status": "open", "issue_type": "bug"}
ISSUE |= {"created_at": "2026-01-05T10:00:00Z", "updated_at": "2026-01-05T10:00:00Z"}
LATER = {"updated_at": "2026-02-01T10:00:00Z"}


@pytest.fixture
def copies(tmp_path):
    copies = [Copy("questlog", tmp_path / name / "questlog.db") for name in ("one", "two")]
    for copy in copies:
        copy.add_place("own", str(tmp_path / "place"), all=True)
    yield copies
    for copy in copies:
        copy.db.close()


def load_issues(copy, *issues, **options):
    return load(copy.db, "\n".join(map(json.dumps, issues)), format="beads", **options)


def counts(copy):
    return [
        copy.db.execute(f"SELECT count(*) FROM questlog_{kind}").fetchone()[0] for kind in KINDS
    ]


def quest_rows(copy):
    sql = "SELECT scope, title, state FROM questlog_quests ORDER BY 1, 2"
    return [tuple(row) for row in copy.db.execute(sql)]


@pytest.mark.parametrize("file", SAMPLES, ids=lambda file: file.name)
def test_each_record_exists_once(copies, file):
    for copy, now in zip(copies, (NOW, berlin("2027-03-15T13:00")), strict=True):
        load(copy.db, file.read_text("utf-8"), scope="shop", now=now)
    before = counts(copies[0])
    assert settle(*copies) == []
    assert counts(copies[0]) == counts(copies[1]) == before
    assert copies[0].records() == copies[1].records()


def test_two_projects_and_two_trackers_stay_apart(copies):
    one, two = copies
    load_issues(one, ISSUE, scope="shop")
    load_issues(two, ISSUE, scope="blog")
    unrelated = {"title": "Paint the shed", "created_at": "2026-01-06T10:00:00Z"}
    load_issues(two, ISSUE | unrelated, scope="shop")
    assert settle(*copies) == []
    assert quest_rows(one) == [
        ("blog", "Fix the cart", "open"),
        ("shop", "Fix the cart", "open"),
        ("shop", "Paint the shed", "open"),
    ]


def test_the_later_state_of_a_file_holds_and_an_edit_beats_both(copies):
    one, two = copies
    comments = [{"text": "Seen"}, {"text": "Seen"}, {"text": "Fixed"}]
    load_issues(one, ISSUE | {"title": "Zap it", "status": "in_progress", "comments": comments[:2]})
    load_issues(two, ISSUE | LATER | {"status": "closed", "priority": 3, "comments": comments})
    one.update_quest(1, priority=0)
    settle(*copies)
    for copy in copies:
        quest = copy.get_quest_detail(1)
        assert (quest.title, quest.state, quest.priority) == ("Fix the cart", "done", 0)
        assert sorted(note.text for note in quest.notes) == ["Fixed", "Seen", "Seen"]
        assert "Lost claims" not in copy.brief()


def test_an_erased_quest_stays_erased(copies):
    one, two = copies
    load_issues(one, ISSUE)
    one.db.executescript("DELETE FROM questlog_quest_tags; DELETE FROM questlog_quests")
    settle(*copies)
    waiting = {"id": "bd-2", "title": "Ship", "dependencies": [{"depends_on_id": "bd-1"}]}
    for copy in copies:
        report = load_issues(copy, ISSUE | LATER | {"title": "Fix it"}, waiting)
        assert [remark.message for remark in report.skipped] == ["It was erased, and stays so."]
    settle(*copies)
    assert quest_rows(two) == [(None, "Ship", "open")]
