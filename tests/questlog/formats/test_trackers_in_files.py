"""Backlog.md and Task Master, whose quests follow their files."""

import json
from datetime import UTC, datetime

import pytest

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_questlog import import_file, read, write
from tests.core.sync.support import Copy, settle
from tests.questlog.formats.support import load, quests
from tests.questlog.support import NOW

BODY = """## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
Write the rows.
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [x] #1 It has a header
- [ ] #2 It quotes commas
<!-- AC:END -->

## Implementation Notes

<!-- SECTION:NOTES:BEGIN -->
Tried the csv module.
<!-- SECTION:NOTES:END -->

## Comments

<!-- COMMENTS:BEGIN -->
author: @bob
created: 2026-01-06 09:00
---
Mind the tabs.
---
<!-- COMMENTS:END -->
"""


def save_task(root, id, title, folder="tasks", body="", **fields):
    fields = {"status": "To Do", "created_date": "'2026-01-05 10:30'", **fields}
    front = "".join(f"{name}: {value}\n" for name, value in fields.items())
    file = root / folder / f"{id.lower()} - Task.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"---\nid: {id}\ntitle: {title}\n{front}---\n\n{body}", "utf-8")
    return file


@pytest.fixture
def backlog(tmp_path):
    root = tmp_path / "backlog"
    details = {"assignee": "[@ann]", "labels": "\n  - api\n  - csv", "priority": "high"}
    save_task(root, "TASK-1", "'Export: CSV'", body=BODY, milestone="m-0", **details)
    save_task(root, "TASK-1.1", "Header", parent_task_id="TASK-1", status="In Progress")
    save_task(root, "TASK-2", "Announce", dependencies="[task-001]", due_date="2027-04-01")
    save_task(root, "TASK-2", "Dropped", "archive/tasks", created_date="2025-12-01")
    save_task(root, "TASK-3", "Set up", "completed", "## Final Summary\n\nIt runs.", status="Done")
    save_task(root, "DRAFT-1", "Maybe PDF", "drafts", status="Draft")
    save_task(root, "m-0", "Release 1", "milestones")
    save_task(root, "doc-1", "Release steps", "docs", "- [ ] Tag it")
    return root


def waits_for(quest):
    return sorted(prior.title for prior in quest.prerequisites)


def test_a_backlog_gives_one_quest_a_task(db, backlog):
    import_file(db, backlog, now=NOW)
    found = quests(db)
    assert {title: quest.state for title, quest in found.items()} == {
        "Export: CSV": "open",
        "Header": "in_progress",
        "Announce": "open",
        "Dropped": "abandoned",
        "Set up": "done",
        "Maybe PDF": "open",
    }
    export = found["Export: CSV"]
    assert export.objective == (
        "Write the rows.\n\n## Acceptance Criteria\n"
        "- [x] #1 It has a header\n- [ ] #2 It quotes commas"
    )
    assert (export.assignee, export.tags, export.priority) == ("ann", ("api", "csv"), 1)
    assert export.created_at == datetime(2026, 1, 5, 10, 30, tzinfo=UTC)
    assert [note.text for note in export.notes] == ["Tried the csv module.", "Mind the tabs."]
    assert read.get_questline_detail(db, export.questline_id).title == "Release 1"
    assert waits_for(export) == ["Header"]
    assert waits_for(found["Announce"]) == ["Export: CSV"]
    assert found["Set up"].outcome == "It runs."
    assert found["Maybe PDF"].deferred
    again = import_file(db, backlog, now=NOW)
    assert (again.added, again.updated) == ((), {})


def test_one_task_file_is_one_quest_and_keeps_its_links(db, backlog):
    file = backlog / "tasks" / "task-1 - Task.md"
    assert [added.kind for added in import_file(db, file).added] == ["questline", "quest"]
    import_file(db, backlog)
    assert import_file(db, file).updated == {}
    assert len(quests(db)) == 6
    assert waits_for(quests(db)["Export: CSV"]) == ["Header"]


def test_quests_follow_the_files_but_keep_what_was_edited_here(db, backlog):
    import_file(db, backlog, now=NOW)
    export_id = quests(db)["Export: CSV"].id
    write.update_quest(db, export_id, priority=0)
    write.start_quest(db, export_id, assignee="ann")
    body = BODY.replace("module.", "module.\nIt works.")
    save_task(backlog, "TASK-1", "Export", body=body, status="Done", labels="[api, io]")
    save_task(backlog, "TASK-2", "Announce")
    (backlog / "drafts" / "draft-1 - Task.md").unlink()
    save_task(backlog, "TASK-4", "Maybe PDF")
    report = import_file(db, backlog, now=NOW)
    assert (report.added, report.updated) == ((), {"changed": 3})
    found = quests(db)
    export = found["Export"]
    assert (export.state, export.priority, export.tags) == ("done", 0, ("api", "io"))
    assert export.notes[-1].text == "It works."
    assert (waits_for(found["Announce"]), found["Announce"].due_at) == ([], None)
    assert found["Maybe PDF"].available
    write.reopen_quest(db, export_id)
    assert import_file(db, backlog, now=NOW).updated == {}


def test_an_older_checkout_undoes_nothing(db, tmp_path):
    import_file(db, save_task(tmp_path, "task-1", "Ship", status="Done", updated_date="2026-02-01"))
    report = import_file(db, save_task(tmp_path, "task-1", "Ship"))
    assert "later version" in report.skipped[0].message
    assert quests(db)["Ship"].state == "done"


def test_the_boards_own_statuses(db, tmp_path):
    (tmp_path / "config.yml").write_text('statuses: ["Ready", "In Progress", "Stuck", "Live"]\n')
    for number, status in enumerate(["Ready", "Stuck", "Live"]):
        save_task(tmp_path, f"task-{number}", status, status=status)
    import_file(db, tmp_path / "tasks")
    found = quests(db)
    assert found["Ready"].available
    assert found["Stuck"].deferred
    assert found["Live"].state == "done"


def test_a_bad_task_file_is_named_and_nothing_is_imported(db, backlog):
    save_task(backlog, "TASK-9", "")
    with pytest.raises(InvalidInputError, match=r"task-9 - Task.md, line 3: .* no title"):
        import_file(db, backlog)
    assert quests(db) == {}


def plan(**changes):
    subtasks = [
        {"id": 1, "title": "Form", "status": "pending"},
        {"id": 2, "title": "Check", "status": "pending", "dependencies": [1]},
        {"id": 3, "title": "Captcha", "status": "cancelled", "dependencies": ["2.2"]},
    ]
    return [
        {"id": 1, "title": "Schema", "status": "pending", "testStrategy": "Migrate.", **changes},
        {
            "id": "2",
            "title": "Login",
            "priority": "high",
            "dependencies": [1],
            "subtasks": subtasks,
        },
        {"id": 3, "title": "Themes", "status": "deferred"},
    ]


def load_plan(db, tasks, **options):
    return load(db, json.dumps({"master": {"tasks": tasks, "metadata": {}}}, indent=2), **options)


def test_task_master_subtasks_and_dependencies(db):
    assert load_plan(db, plan()).format == "taskmaster"
    found = quests(db)
    assert [title for title, quest in found.items() if quest.available] == ["Schema"]
    assert found["Schema"].objective == "Test strategy:\nMigrate."
    assert waits_for(found["Login"]) == ["Check", "Form", "Schema"]
    assert waits_for(found["Check"]) == ["Form", "Schema"]
    assert (found["Form"].priority, found["Captcha"].state) == (1, "abandoned")


def test_the_older_shape_is_the_tag_master_and_other_tags_stay_apart(db):
    load(db, json.dumps({"meta": {"projectName": "Shop"}, "tasks": plan()}))
    tagged = {"master": {"tasks": plan(title="Tables", status="done")}, "größe": {"tasks": plan()}}
    report = load(db, json.dumps(tagged))
    assert report.updated == {"changed": 1}
    assert len(report.added) == 7
    assert quests(db)["Tables"].state == "done"


@pytest.mark.parametrize("scopes", [("shop", "blog"), ("shop", None), (None, None)])
def test_the_same_ids_in_two_projects_stay_apart(db, scopes):
    others = [{"id": number, "title": f"Post {number}"} for number in (1, 2)]
    for _ in range(2):
        load_plan(db, plan(), scope=scopes[0])
        load_plan(db, others, scope=scopes[1])
        assert len(quests(db)) == 8


def test_two_copies_meet_and_go_on_following(tmp_path, backlog):
    copies = [Copy("questlog", tmp_path / name / "questlog.db") for name in ("one", "two")]
    for copy in copies:
        copy.add_place("own", str(tmp_path / "place"), all=True)
        import_file(copy.db, backlog, scope="shop")
        load_plan(copy.db, plan(), scope="shop")
    assert settle(*copies) == []
    for copy, title in zip(copies, ("Tables", "Columns"), strict=True):
        save_task(backlog, "TASK-2", f"Announce {title}", labels=f"[{title}]")
        assert import_file(copy.db, backlog, scope="shop").updated == {"changed": 1}
        assert load_plan(copy.db, plan(title=title), scope="shop").updated == {"changed": 1}
        assert settle(*copies) == []
    for copy in copies:
        found = quests(copy.db)
        assert copy.db.execute("SELECT count(*) FROM questlog_quests").fetchone()[0] == 12
        assert "Columns" in found
        assert (found["Announce Columns"].tags, waits_for(found["Announce Columns"])) == (
            ("Columns",),
            [],
        )
        copy.db.close()
