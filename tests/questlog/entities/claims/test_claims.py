"""Who holds a quest, and what an agent is told about that."""

from datetime import timedelta

import pytest

from ghostpaw_core import storage
from ghostpaw_questlog import ConflictError, InvalidInputError, Worker, read, write
from ghostpaw_questlog._brief import render_brief
from tests.questlog.support import NOW, berlin, codes, ids

HOUR = 3600
LONG_AGO = (NOW - timedelta(days=20)).isoformat()


@pytest.fixture
def run(use):
    return lambda action, expect="success", **given: use(
        "run_quest", expect, action=action, **given
    )


@pytest.fixture
def work_in(tmp_path, monkeypatch):
    def work_in(name):
        (tmp_path / name / ".git").mkdir(parents=True, exist_ok=True)
        (tmp_path / name / ".git" / "HEAD").touch()
        monkeypatch.chdir(tmp_path / name)

    return work_in


def test_a_slot_on_a_later_day_is_not_next(add, run):
    add("Dentist", scheduledStartAt="2027-03-16T00:00", priority=0)
    add("Tonight", scheduledStartAt="2027-03-15T23:00")
    assert run("claim_next")["data"]["title"] == "Tonight"
    assert "1 scheduled for a later day" in run("claim_next", "no_op")["summary"]
    assert run("claim_next", now="2027-03-16T08:00")["data"]["title"] == "Dentist"


def test_an_agent_in_a_project_leaves_the_rent_alone(db, add, run, monkeypatch):
    write.create_repeatable_quest(db, "Pay the rent", rrule="FREQ=MONTHLY", now=NOW)
    add("Buy milk", priority=0), add("Review", assignee="claude")
    monkeypatch.setenv("GHOSTPAW_SCOPE", "shop")
    add("Move cache")
    assert run("claim_next")["data"]["title"] == "Move cache"
    assert run("claim_next", assignee="claude")["data"]["title"] == "Review"
    assert "1 outside the project" in run("claim_next", "no_op", assignee="claude")["summary"]
    assert len(read.list_active_quests(db)) == 3
    assert run("claim_next", scope="global")["data"]["title"] == "Buy milk"
    monkeypatch.setenv("GHOSTPAW_CLAIM", "all")
    assert run("claim_next")["data"]["title"] == "Pay the rent"
    monkeypatch.setenv("GHOSTPAW_CLAIM", "projct")
    with pytest.raises(InvalidInputError, match="GHOSTPAW_CLAIM"):
        write.claim_next_quest(db)


def test_an_abandoned_claim_shows_its_age_and_is_taken_over(db, add, run, work_in):
    work_in("first")
    add("Move cache")
    run("start", questId=1, assignee="claude", now=LONG_AGO)
    run("note", questId=1, assignee="claude", note="Half way", now="2027-03-12T12:00")
    work_in("second")
    run("note", questId=1, assignee="mara", note="Still on it?", now="2027-03-11T12:00")
    run("note", questId=1, assignee="mara", note="Hello?", now="2027-03-14T12:00")
    ages = "(claude, held for 20 days, last sign of life 3 days ago). Last note: Hello?"
    assert f"## In progress\n- quest 1: Move cache {ages}" in render_brief(db, now=NOW)
    [claim] = run("claim_next", "no_op", takeOverAfterSeconds=73 * HOUR)["data"]["claims"]
    assert (claim["heldSeconds"], claim["idleSeconds"]) == (480 * HOUR, 72 * HOUR)

    add("Something fresh", priority=0)
    taken = run("claim_next", assignee="claude", takeOverAfterSeconds=72 * HOUR)
    assert taken["summary"].startswith("Took over quest 1")
    assert [note["text"] for note in taken["data"]["notes"]] == [
        "Hello?",
        "Half way",
        "Still on it?",
    ]
    assert not codes(taken)
    assert "## Your claims\n- quest 1" in render_brief(db, now=NOW)

    work_in("first")
    assert "was taken over by another agent called claude" in render_brief(db, now=NOW)
    refused = run("finish", "error", questId=1, assignee="claude", outcome="Moved")
    assert "since 2027-03-15T12:00:00+01:00" in refused["summary"]
    assert codes(refused) == ["claim_lost"]
    assert not codes(run("claim_next", assignee="claude"))


def test_a_new_assignee_holds_it_from_then_on(db, add, run, use):
    run("start", questId=add(), assignee="ada", now=LONG_AGO)
    use("plan_quest", action="update", questId=1, assignee="bo")
    refused = run("start", "error", questId=1, assignee="cy")
    assert "held by bo, since 2027-03-15T12:00" in refused["summary"]


def test_one_name_in_two_worktrees_is_two_agents(db, add, run, work_in, tmp_path):
    work_in("first")
    run("start", questId=add(), assignee="claude")
    work_in("second")
    assert (
        "another agent called claude"
        in run("start", "error", questId=1, assignee="claude")["summary"]
    )
    assert write.start_quest(db, 1, assignee="claude").state == "in_progress"
    with pytest.raises(ConflictError):
        write.start_quest(db, 1, assignee="claude", worker=Worker.current())
    (tmp_path / "first").rename(tmp_path / "renamed")
    work_in("renamed")
    run("start", "no_op", questId=1, assignee="claude")


def test_a_holder_is_told_when_a_person_releases_its_quest(add, run, use, work_in):
    work_in("agent")
    run("start", questId=add(), assignee="claude")
    work_in("person")
    run("release", "error", questId=1)
    assert not codes(run("release", questId=1, force=True))
    work_in("agent")
    assert codes(use("search_questlog", query="quest")) == ["claim_lost"]
    run("start", questId=1, assignee="claude")
    assert not codes(run("release", questId=1, assignee="claude"))


def test_a_claim_from_a_wrong_clock_can_be_taken_and_finished(db, run):
    write.create_quest(db, "Move cache", now=NOW - timedelta(days=1))
    run("start", questId=1, assignee="ada", now="2028-03-15")
    run("claim_next", assignee="bo", takeOverAfterSeconds=HOUR)
    run("finish", questId=1, assignee="bo", outcome="Moved")
    assert read.get_quest_detail(db, 1).resolved_at == NOW


def test_a_new_assignee_gets_a_claim_of_their_own(db, add):
    write.start_quest(db, add(), assignee="ada", worker=Worker("here"), now=berlin("2027-03-01"))
    write.update_quest(db, 1, force=True, assignee="bo", now=NOW)
    assert write.start_quest(db, 1, assignee="bo", worker=Worker("there")).claim.claimed_at == NOW


@pytest.mark.parametrize("action", ["release", "finish", "abandon"])
def test_nothing_of_a_claim_outlasts_it(db, add, run, action):
    worker = Worker("here", "server")
    write.start_quest(db, add(), assignee="ada", worker=worker, now=NOW)
    write.add_quest_note(db, 1, "Half way", author="ada", worker=worker, now=NOW)
    columns = "claimed_at, claim_renewed_at, claim_worktree, claim_process"
    assert all(storage.fetch_row(db, f"SELECT {columns} FROM questlog_quests"))
    if action == "release":
        run(action, questId=1, force=True)
    else:
        run(action, questId=1, outcome="Over", force=True)
    assert not any(storage.fetch_row(db, f"SELECT {columns} FROM questlog_quests"))


def test_like_outcomes_come_with_a_claim_and_a_finish(db, add, run, monkeypatch):
    for title, scope in (
        ("Upgrade Postgres to 15", None),
        ("Upgrade the office chairs", None),
        ("Upgrade Postgres at the client", "client"),
    ):
        write.finish_quest(db, write.create_quest(db, title, scope=scope).id, "Reindex", now=NOW)
    monkeypatch.setenv("GHOSTPAW_SCOPE", "shop")
    add("Upgrading postgres to 16"), add("Upgrade Postgres to 17")
    assert run("start", questId=4)["data"]["similar"] == [
        {"id": 1, "title": "Upgrade Postgres to 15", "state": "done", "outcome": "Reindex"}
    ]
    finished = run("finish", questId=4, outcome="Took an hour", now="2027-03-15T12:01")["data"]
    assert (ids(finished["similar"]), "memory" in finished["reminder"]) == ([1], True)
    assert (
        "## Latest outcomes\n- quest 4: Upgrading postgres to 16 (done 2027-03-15 12:01): Took"
        in (render_brief(db, now=NOW))
    )
    monkeypatch.setenv("GHOSTPAW_QUIET", "similar, learned")
    assert not {"similar", "reminder"} & run("finish", questId=5, outcome="Same")["data"].keys()


def test_a_record_moves_with_what_belongs_to_it(db, use):
    line = write.create_questline(db, "Aim", quests=[{"title": "Step"}])
    write.create_repeatable_quest(db, "Duty", rrule="FREQ=DAILY", questline_id=line.id, now=NOW)
    write.add_quest_note(db, write.spawn_occurrence(db, 1, now=NOW).id, "Kept")
    write.create_quest(db, "Elsewhere", questline_id=line.id, scope="client")
    move = {
        "action": "move_to_project",
        "target": {"kind": "questline", "id": 1},
        "toScope": "shop",
    }
    assert use("organize_work", **move)["data"] == {"project": "shop", "moved": 4}
    use("organize_work", "no_op", **move)
    assert [quest.scope for quest in read.list_active_quests(db, now=NOW)] == [
        "shop",
        "shop",
        "client",
    ]
    assert read.get_quest_detail(db, 2).notes[0].text == "Kept"
