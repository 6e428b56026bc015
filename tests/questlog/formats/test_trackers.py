"""Taskwarrior and beads."""

import json
from datetime import UTC, datetime

import pytest

from ghostpaw_questlog import InvalidInputError, doctor, read, write
from tests.questlog.formats.support import FIXTURES, lines, load, quests, records, sample
from tests.questlog.support import NOW, berlin
from tests.support import run_cli

TASKS, BEADS = sample("taskwarrior-export.json"), sample("beads.jsonl")


def jsonl(*given):
    return "\n".join(map(json.dumps, given))


def test_a_taskwarrior_export(db):
    assert load(db, TASKS).unmapped == ()
    held = quests(db)
    first, second = held["Write the changelog"], held["Tag the release"]
    assert (first.state, first.priority, first.tags) == ("in_progress", 1, ("docs",))
    assert first.notes[0].text == "Mention the new importer"
    assert second.not_before_at == datetime(2027, 1, 10, tzinfo=UTC)
    assert (second.blockers[0].id, second.questline_id) == (first.id, first.questline_id)
    assert (held["Fix the café login bug"].state, held["Old idea"].state) == ("done", "abandoned")
    assert load(db, TASKS).added == ()


def test_what_taskwarrior_spawned_is_not_spawned_again(db):
    load(db, TASKS)
    assert write.spawn_due_repeatable_quests(db, berlin("2027-01-05T12:00")) == []
    [quest] = write.spawn_due_repeatable_quests(db, berlin("2027-01-12T12:00"))
    assert quest.due_at == berlin("2027-01-11T10:00")


def test_one_task_a_line_with_older_dependencies_gives_the_same(db, other):
    tasks = json.loads(TASKS)
    tasks[1]["depends"] = ",".join(tasks[1]["depends"])
    load(db, jsonl(*tasks)), load(other, TASKS)
    # Each store draws its own uids and stamps.
    ours, theirs = (
        [json.loads(line) | {"uid": None, "edits": None} for line in records(one)]
        for one in (db, other)
    )
    assert ours == theirs


@pytest.mark.parametrize(
    ("recur", "due", "rule"),
    [
        ("3wks", "20270405", "FREQ=WEEKLY;INTERVAL=3"),
        ("weekdays", "20270405", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"),
        ("P2D", "20270405", "FREQ=DAILY;INTERVAL=2"),
        ("monthly", "20270531", "FREQ=MONTHLY;BYMONTHDAY=-1"),
        ("5min", "20270405", None),
    ],
)
def test_taskwarriors_periods(db, recur, due, rule):
    task = {"description": "Duty", "status": "recurring", "recur": recur, "due": f"{due}T090000Z"}
    report = load(db, jsonl(task))
    assert [one.rrule for one in read.list_repeatable_quests(db)] == [rule] * bool(rule)
    assert bool(report.unmapped) == (rule is None)


def test_beads(db):
    assert lines(load(db, BEADS).unmapped) == [4, 6]
    [epic], held = read.list_questlines(db), quests(db)
    build = held["Build the form"]
    assert (epic.title, epic.progress.total) == ("New checkout", 2)
    assert (build.priority, build.assignee, build.estimate_seconds) == (0, "ada", 5400)
    assert (build.tags, build.notes[0].author) == (("bug", "frontend"), "bo")
    assert "Works on a phone." in build.objective
    assert held["Design the form"].outcome == "Agreed on one page"
    assert [one.id for one in held["Announce it"].blockers] == [build.id]
    assert held["Tidy the logs"].deferred
    assert load(db, BEADS).added == ()


@pytest.mark.parametrize("priority", [1, 1.0, "1", "P1"])
def test_a_priority_in_any_spelling(db, priority):
    load(db, jsonl({"id": "a", "title": "Fix", "priority": priority}))
    assert quests(db)["Fix"].priority == 1


def test_what_blocks_a_parent_blocks_all_under_it_and_an_epic_waits_for_its_members(db):
    def issue(key, parent=None, after=None, **more):
        links = ((parent, "parent-child"), (after, "blocks"))
        given = [{"depends_on_id": other, "type": kind} for other, kind in links if other]
        return {"id": key, "title": key, "dependencies": given, **more}

    issues = [
        issue("permit"),
        issue("house", after="permit", issue_type="epic"),
        issue("walls", "house"),
        issue("bricks", "walls"),
        issue("party", after="house", status="pinned"),
        issue("shed", issue_type="epic", status="closed", closed_at="2027-01-01T00:00:00Z"),
        issue("typo", status="tombstone"),
    ]
    report = load(db, jsonl(*issues))
    assert {title: {b.title for b in q.blockers} for title, q in quests(db).items()} == {
        "permit": set(),
        "house": {"permit", "walls"},
        "walls": {"permit"},
        "bricks": {"permit"},
        "party": {"house"},
    }
    assert (lines(report.unmapped), lines(report.skipped)) == ([5], [7])
    assert quests(db)["party"].tags == ("pinned",)
    assert [line.title for line in read.list_questlines(db) if line.archived_at] == ["shed"]


def test_a_child_exported_later_joins_its_template(db):
    due = {"description": "Duty", "recur": "weekly", "due": "20270405T090000Z"}
    load(db, jsonl({"uuid": "t", "status": "recurring", **due}))
    load(db, jsonl({"uuid": "c", "status": "pending", "parent": "t", **due}))
    assert quests(db)["Duty"].spawned_from_repeatable_id == 1
    assert write.spawn_due_repeatable_quests(db, berlin("2027-04-06T12:00")) == []


def test_a_cycle_or_a_missing_issue_is_reported_and_left_out(db):
    def issue(key, *after):
        return {"id": key, "title": key, "dependencies": [{"depends_on_id": k} for k in after]}

    assert lines(load(db, jsonl(issue("a", "b"), issue("b", "a"), issue("c", "z"))).unmapped) == [
        2,
        3,
    ]
    assert doctor(db).healthy


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (TASKS.replace("20270110T000000Z", "10/01/2027"), "line 3: wait"),
        (BEADS.replace('"title":"Announce it",', ""), "line 4: title"),
        (BEADS[:-30], "line 6: This is not valid JSON"),
        ('{"id": "a", "issue_type": "bug"}', "line 1: title"),
    ],
    ids=range(4),
)
def test_a_fault_names_its_line_and_nothing_is_imported(db, text, said):
    with pytest.raises(InvalidInputError, match=said):
        load(db, text)
    assert records(db) == []


def test_the_commands(db, tmp_path):
    def ran(*arguments):
        return json.loads(run_cli("questlog", *arguments).stdout)

    beads = FIXTURES / "questlog" / "beads.jsonl"
    assert ran("import", beads, "--dry-run")["data"]["added"] == {"questline": 1, "quest": 4}
    assert records(db) == []
    assert ran("import", beads)["outcome"] == "success"
    assert ran("import", beads)["outcome"] == "no_op"
    assert ran("backup", tmp_path / "copy.db")["ok"]
    assert ran("doctor", "--rebuild", "--db", tmp_path / "copy.db")["data"]["records"]["quest"] == 4


def test_what_is_not_ready_in_beads_is_not_available(db):
    def issue(key, kind=None, other=None, **more):
        links = [{"depends_on_id": other, "type": kind}] if kind else []
        return {"id": key, "title": key, "dependencies": links, **more}

    later = "2031-01-01T00:00:00Z"
    issues = [
        *(issue(status, status=status) for status in ("pinned", "hooked", "deferred", "deleted")),
        issue("blocked", status="blocked"),
        issue("flagged", pinned=True, due_at=later),
        issue("plain"),
        issue("on failure", "conditional-blocks", "plain"),
        issue("after pinned", "blocks", "pinned"),
        issue("iced", issue_type="epic", status="deferred"),
        issue("under iced", "parent-child", "iced"),
        issue("dated", issue_type="epic", defer_until=later),
        issue("under dated", "parent-child", "dated"),
        issue("gate", "waits-for", "dated"),
    ]
    assert lines(load(db, jsonl(*issues)).skipped) == [4]
    ready = read.list_available_quests(db, include_started=False, now=NOW)
    assert {quest.title for quest in ready} == {"plain", "after pinned"}
    assert quests(db)["under dated"].not_before_at == datetime(2031, 1, 1, tzinfo=UTC)
    assert "plain" in run_cli("questlog", "done", "plain", "By", "its", "old", "id").stdout


def test_taskwarriors_someday(db):
    load(db, jsonl({"description": "Learn Welsh", "wait": "99991230T000000Z"}))
    assert quests(db)["Learn Welsh"].deferred


def test_what_beads_keeps_for_its_own_workflows_is_not_available(db):
    kinds = ("gate", "merge-request", "message", "bug")
    issues = (json.dumps({"id": f"bd-{one}", "title": one, "issue_type": one}) for one in kinds)
    report = load(db, "\n".join(issues), format="beads")
    assert [quest.title for quest in read.list_available_quests(db)] == ["bug"]
    assert lines(report.unmapped) == [1, 2, 3]
