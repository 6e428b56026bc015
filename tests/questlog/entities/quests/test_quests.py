import sqlite3
from datetime import date, timedelta

import pytest

from ghostpaw_questlog import InvalidInputError, InvalidStateError, markers, read, write
from tests.questlog.support import NOW, berlin, codes, ids


def test_a_date_is_due_at_the_end_of_its_local_day(add, view):
    add(dueAt="2027-03-28")
    assert view("quests.overdue", now="2027-03-28T23:59") == []
    assert ids(view("quests.overdue", now="2027-03-28T22:00:01Z")) == [1]


@pytest.mark.parametrize(
    ("due", "cause"),
    [(1_805_000_000, "seconds"), (1_805_000_000 * 10**9, "nanoseconds"), ("soon", "ISO 8601")],
)
def test_a_time_that_would_be_misread_is_refused(use, due, cause):
    quest = {"title": "A quest", "dueAt": due}
    assert cause in use("shape_work", "error", action="create_quest", quest=quest)["summary"]


def test_days_are_local_days(add, view):
    add(scheduledStartAt="2027-03-16T00:30")
    assert view("quests.scheduled_for_day") == []
    assert ids(view("quests.scheduled_for_day", filters={"dayAt": "2027-03-16"})) == [1]


def test_a_missed_slot_is_neither_overdue_nor_started(add, view):
    add(scheduledStartAt="2027-03-14T09:00")
    assert view("quests.overdue") == view("quests.in_progress") == []
    assert ids(view("quests.missed_scheduled")) == [1]


def test_a_due_time_is_inherited_until_the_quest_has_its_own(db):
    line = write.create_questline(db, "Aim", due_at=date(2027, 3, 1), quests=[{"title": "Step"}])
    assert ids(read.list_overdue_quests(db, now=NOW)) == [1]
    assert read.get_questline_detail(db, line.id, now=NOW).progress.overdue == 1
    assert not write.plan_quest_time(db, 1, due_at=NOW + timedelta(1), now=NOW).overdue
    assert write.plan_quest_time(db, 1, due_at=None, now=NOW).overdue
    assert not write.detach_quest_from_questline(db, 1, now=NOW).overdue


def test_ending_needs_an_outcome_and_happens_once(db, add, use):
    add()
    asked = use("run_quest", "needs_clarification", action="finish", questId=1)
    assert asked["clarification"]["missing"] == ["outcome"]
    with pytest.raises(InvalidInputError, match="outcome"):
        write.abandon_quest(db, 1, " ")
    use("run_quest", action="finish", questId=1, outcome="First")
    use("run_quest", "error", action="finish", questId=1, outcome="Second")
    assert read.get_quest_detail(db, 1).outcome == "First"
    assert write.reopen_quest(db, 1).state == "open"
    assert "First" in read.get_quest_detail(db, 1).notes[0].text


def test_the_objective_is_fixed_once_it_starts(db, add):
    add()
    write.start_quest(db, 1)
    with pytest.raises(InvalidStateError, match="fixed"):
        write.revise_quest_objective(db, 1, "Something else")


def test_the_holder_alone_may_repeat_finish_or_release(add, use):
    add()
    use("run_quest", action="start", questId=1, assignee="ada")
    use("run_quest", "no_op", action="start", questId=1, assignee="ada")
    for action in (
        {"action": "start"},
        {"action": "release"},
        {"action": "finish", "outcome": "x"},
    ):
        error = use("run_quest", "error", questId=1, assignee="bo", **action)["error"]
        assert (error["code"], error["details"]) == ("conflict", {"holder": "ada"})
    use("run_quest", action="release", questId=1, assignee="ada")
    assert use("run_quest", action="claim_next", assignee="bo")["data"]["assignee"] == "bo"
    use("run_quest", "no_op", action="claim_next", assignee="ada")


def test_a_reward_is_claimed_once_done_and_is_then_fixed(db, add):
    add(rewards=[{"kind": "money", "name": "Fee", "quantity": 40}])
    with pytest.raises(InvalidStateError):
        write.claim_quest_reward(db, 1)
    assert write.finish_quest(db, 1, "Delivered").marker_id == "progress.complete"
    write.claim_quest_reward(db, 1)
    assert read.get_quest_detail(db, 1).marker_id is None
    with pytest.raises(InvalidStateError):
        write.update_quest_reward(db, 1, quantity=400)
    with pytest.raises(InvalidStateError):
        write.remove_quest_reward(db, 1)


def test_markers(db, add):
    add(), add(notBeforeAt="2027-04-01"), add(blockedBy=[1])
    shown = [read.get_quest_detail(db, key, now=NOW).marker_id for key in (1, 2, 3)]
    assert [(markers.MARKERS[one].symbol, markers.MARKERS[one].color) for one in shown] == [
        *(("!", "yellow"), ("!", "grey"), ("?", "grey"))
    ]
    assert markers.render_plain(None, done=True) == "✓"


def test_tags_ignore_case_and_spacing(db, add, view):
    add(tags=["Deep Work", "home"]), add(tags=["deep  work"])
    assert ids(view("quests.open", filters={"tagNames": ["DEEPWORK"]})) == [1, 2]
    assert ids(view("quests.open", filters={"tagNames": ["deep work", "Home"]})) == [1]
    assert write.untag_quest(db, 1, ["HOME"]) == ("Deep Work",)


def test_a_rumor_is_settled_whole_or_not_at_all(db, use):
    write.capture_rumor(db, "Terms changed")
    quests = [{"title": "Compare"}, {"title": "Decide", "blockedBy": ["missing"]}]
    settle = {"action": "settle_rumor", "rumorId": 1, "questline": {"title": "Terms"}}
    use("shape_work", "error", **settle, quests=quests)
    assert read.list_questlines(db) == read.list_open_quests(db) == []
    write.dismiss_rumor(db, 1)
    use("shape_work", "error", **settle)
    write.reopen_rumor(db, 1)
    use("shape_work", **settle, quests=quests[:1])
    outputs = read.get_rumor_outputs(db, 1)
    assert (outputs.questline.title, outputs.quests[0].title) == ("Terms", "Compare")


def test_an_archived_questline_takes_no_new_work(db, use):
    write.create_questline(db, "Aim", quests=[{"title": "Step"}])
    assert codes(use("organize_work", action="archive_questline", questlineId=1))
    with pytest.raises(InvalidStateError, match="archived"):
        write.create_quest(db, "More", questline_id=1)


def test_a_moved_all_day_slot_keeps_its_days(db):
    days = {"scheduled_start_at": date(2027, 3, 20), "scheduled_end_at": date(2027, 3, 21)}
    write.create_quest(db, "Trip", **days)
    moved = write.plan_quest_time(db, 1, scheduled_start_at=date(2027, 3, 27))
    assert moved.scheduled_end_at == berlin("2027-03-28T23:59:59.999")


def test_the_table_refuses_an_impossible_state(db, add):
    add()
    with pytest.raises(sqlite3.IntegrityError):
        db.execute("UPDATE questlog_quests SET state = 'done'")


def test_a_write_joins_the_callers_transaction(db):
    db.execute("BEGIN")
    write.create_quest(db, "Never mind")
    db.rollback()
    assert read.list_open_quests(db) == []


def test_a_scope_sees_its_own_and_what_is_global(db, use, view, monkeypatch):
    write.create_quest(db, "Blog work", scope="blog", priority=0)
    write.create_repeatable_quest(db, "Blog work", rrule="FREQ=DAILY", scope="blog", now=NOW)
    write.create_quest(db, "Any work")
    monkeypatch.setenv("GHOSTPAW_SCOPE", "shop")
    write.create_quest(db, "Shop work")
    assert ids(view("quests.available")) == [2, 3]
    assert ids(view("quests.available", scope="all")) == [1, 2, 3]
    assert view("agenda") == []
    assert use("search_questlog", query="work")["data"]["total"] == 2
    assert use("run_quest", action="claim_next")["data"]["id"] == 3
