"""What reaches a team, through real places."""

import json

import pytest

from ghostpaw_questlog import InvalidInputError, export, import_file, read, write
from tests.questlog.changes.support import (
    call,
    import_text,
    published,
    quest_named,
    sync_all,
    titles,
)
from tests.questlog.support import codes
from tests.support import exported

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"
KINDS = ("quest", "questline", "repeatable_quest", "rumor")


def add_one_of_each(db, word, **options):
    write.create_quest(db, f"{word} quest", **options)
    write.create_questline(db, f"{word} line", quests=[{"title": f"{word} step"}], **options)
    write.create_repeatable_quest(db, f"{word} duty", rrule="FREQ=DAILY", **options)
    write.spawn_occurrence(db, 1)
    write.capture_rumor(db, f"{word} rumor", **options)


def test_private_records_reach_only_their_users_machines_until_shared(copy, tmp_path):
    ada, laptop, bo = copy("ada", "shop", "own"), copy("laptop", "shop", "own"), copy("bo", "shop")
    add_one_of_each(ada, "Zebra", scope="shop", private=True)
    sync_all(ada, laptop, bo)
    assert "zebra" not in published(tmp_path, "shop")
    assert titles(laptop) == titles(ada)
    assert all(change.record.private for change in read.list_changes(laptop, scope="all"))

    assert [write.share_record(ada, kind, 1) for kind in KINDS] == [1, 2, 2, 1]
    sync_all(ada, laptop, bo)
    assert titles(bo) == titles(ada)

    assert [write.unshare_record(ada, kind, 1) for kind in KINDS] == [1, 2, 2, 1]
    write.add_quest_note(ada, 1, "Okapi")
    sync_all(ada, laptop, bo)
    assert (titles(bo), len(titles(ada)), len(titles(laptop))) == ([], 6, 6)
    assert "okapi" not in published(tmp_path, "shop")


def test_what_derives_from_a_private_record_is_private(db):
    rumor = write.capture_rumor(db, "Rumor", private=True)
    plan = [{"title": "First", "private": False}]
    line = write.settle_rumor(db, rumor.id, questline={"title": "Line"}, quests=plan).questline
    write.create_quest(db, "Later", questline_id=line.id)
    duty = write.create_repeatable_quest(db, "Duty", rrule="FREQ=DAILY", questline_id=line.id)
    write.spawn_occurrence(db, duty.id)
    alone = write.create_quest(db, "Alone", private=True)
    write.abandon_quest_and_spawn_followups(db, alone.id, "No", [{"title": "Follow-up"}])
    joining = write.create_quest(db, "Joining")
    moved = call(db, "organize_work", action="move_quest", questId=joining.id, questlineId=line.id)
    assert (codes(moved), moved["data"]["private"]) == (["made_private"], True)
    assert [change.record.private for change in read.list_changes(db)] == [True] * 9


def test_sharing_leaves_what_is_hidden_or_was_kept_private_by_itself(db):
    write.create_questline(db, "Line", quests=[{"title": "A"}, {"title": "B"}], private=True)
    write.soft_delete_quest(db, 2)
    assert write.share_record(db, "questline", 1) == 2
    write.restore_quest(db, 2)
    assert write.share_record(db, "questline", 1) == 0
    assert read.get_quest_detail(db, 2).private


def test_a_shared_quest_carries_nothing_of_a_private_or_foreign_one(copy, tmp_path):
    ada, bo = copy("ada", "shop"), copy("bo", "shop")
    line = write.create_questline(ada, "Zebra line", scope="shop", private=True)
    own = write.create_quest(ada, "Zebra", tags=["Ex Change"], questline_id=line.id, scope="shop")
    foreign = write.create_quest(ada, "Zebra too", tags=["Now Here"], scope="bank")
    plan = [{"title": "Carry on", "blocked_by": [foreign.id]}]
    [followup] = write.abandon_quest_and_spawn_followups(ada, own.id, "Zebra", plan).followups
    write.share_record(ada, "quest", followup.id)
    write.tag_quest(ada, followup.id, ["exchange", "nowhere"])
    import_text(ada, "- [ ] Imported #exchange #nowhere\n", scope="shop")
    sync_all(ada, bo)
    assert "zebra" not in published(tmp_path, "shop")
    theirs = quest_named(bo, "Carry on")
    assert (theirs.questline_id, theirs.spawned_by_quest_id, theirs.blockers) == (None, None, ())
    assert theirs.tags == quest_named(bo, "Imported").tags == ("exchange", "nowhere")

    write.update_quest(bo, theirs.id, priority=0)
    sync_all(bo, ada)
    ours = quest_named(ada, "Carry on")
    assert (ours.priority, ours.questline_id, ours.spawned_by_quest_id) == (0, line.id, own.id)


def test_a_quest_that_moves_in_brings_no_former_tags_holders_or_wordings(copy, tmp_path):
    ada, bo = copy("ada", "shop", "bank"), copy("bo", "bank")
    write.create_quest(ada, "Audit", tags=["zebra", "kept"], scope="bank")
    sync_all(ada, bo)
    write.update_quest(bo, 1, title="Zebra audit")
    write.untag_quest(ada, 1, ["zebra"])
    write.start_quest(ada, 1, assignee="zebra's agent")
    write.update_quest(ada, 1, title="The audit", assignee="ada")
    sync_all(ada, bo)
    write.move_to_project(ada, "quest", 1, "shop")
    sync_all(ada, bo)
    assert "the audit" in published(tmp_path, "shop")
    assert "zebra" not in published(tmp_path, "shop")


def test_a_tag_that_came_off_while_it_was_private_comes_off_for_the_team(copy):
    ada, bo = copy("ada", "shop"), copy("bo", "shop")
    write.create_quest(ada, "Audit", tags=["old"], scope="shop")
    sync_all(ada, bo)
    write.unshare_record(ada, "quest", 1)
    write.untag_quest(ada, 1, ["old"])
    sync_all(ada, bo)
    write.share_record(ada, "quest", 1)
    sync_all(ada, bo)
    assert read.get_quest_detail(bo, 1).tags == ()


def test_a_private_quest_does_not_cost_the_team_an_unlock(copy):
    ada, bo = copy("ada", "shop"), copy("bo", "shop")
    for title in ("First", "Second"):
        write.create_quest(ada, title, scope="shop")
    sync_all(ada, bo)
    own = write.create_quest(ada, "Own", blocked_by=[2], scope="shop", private=True)
    write.add_unlock(ada, own.id, 1)
    write.add_unlock(bo, 1, 2)
    sync_all(bo, ada)
    assert quest_named(bo, "Second").blocked
    assert quest_named(ada, "Second").blocked


@pytest.mark.parametrize("order", [("shop", "bank"), ("bank", "shop")])
def test_moved_records_leave_one_team_and_reach_the_other(copy, order):
    ada, both = copy("ada", "shop", "bank"), copy("both", *order)
    old, new = copy("old", "shop"), copy("new", "bank")
    add_one_of_each(ada, "Moved", scope="shop")
    sync_all(ada, both, old)
    assert len(titles(old)) == 6
    for kind in KINDS:
        write.move_to_project(ada, kind, 1, "bank")
    sync_all(ada, both, old, new)
    assert titles(old) == titles(both, "shop") == []
    assert titles(new) == titles(both, "bank") == titles(ada, "bank")
    assert len(titles(new)) == 6
    assert write.spawn_due_repeatable_quests(old, scope="all") == []


def test_a_quest_with_a_secret_in_its_outcome_is_finished_for_the_team(copy, tmp_path):
    ada, bo = copy("ada", "shop"), copy("bo", "shop")
    write.create_quest(ada, "Rotate", scope="shop")
    write.create_quest(ada, "Deploy", scope="shop", blocked_by=[1])
    sync_all(ada, bo)
    write.finish_quest(ada, 1, f"It is {SECRET} now")
    sync_all(ada, bo)
    assert (quest_named(bo, "Rotate").state, quest_named(bo, "Deploy").blocked) == ("done", False)
    assert SECRET in quest_named(ada, "Rotate").outcome
    assert SECRET.lower() not in published(tmp_path, "shop")


def test_an_outcome_with_a_secret_that_loses_a_clash_is_one_note(copy, tmp_path):
    ada, bo = copy("ada", "shop"), copy("bo", "shop")
    write.create_quest(ada, "Rotate", scope="shop")
    sync_all(ada, bo)
    write.abandon_quest(ada, 1, f"Stuck with {SECRET}")
    write.finish_quest(bo, 1, "Done")
    sync_all(ada, bo)
    assert [len(quest_named(db, "Rotate").notes) for db in (ada, bo)] == [1, 1]
    assert SECRET in quest_named(ada, "Rotate").notes[0].text
    assert SECRET.lower() not in published(tmp_path, "shop")


def test_an_import_has_limits_within_which_the_longest_note_fits(db, copy):
    write.create_quest(db, "Long")
    write.abandon_quest(db, 1, "word " * 39_999 + "words")
    write.reopen_quest(db, 1)
    text = exported(export, db)
    with pytest.raises(InvalidInputError, match="title has 5,000 characters"):
        import_text(copy("a"), text.replace('"Long"', json.dumps("x" * 5_000)))
    other = copy("b")
    import_text(other, text)
    assert read.get_quest_detail(other, 1).notes[0].text.endswith("words")


def test_files_that_say_so_import_as_private(db, copy, tmp_path):
    path = tmp_path / "TODO.local.md"
    path.write_text("## Health\n- [ ] Dentist\n")
    import_file(db, path)
    import_text(db, "## Health\n- [ ] Doctor\n## Work\n- [ ] Report\n")
    other = copy("other")
    import_text(other, exported(export, db, format="ical"))
    for log in (db, other):
        records = [change.record for change in read.list_changes(log)]
        shared = [record.title for record in records if not record.private]
        assert (len(records), sorted(shared)) == (5, ["Report", "Work"])


def test_the_tools_set_show_and_change_it(use, view):
    use("shape_work", action="create_quest", quest={"title": "Raise", "private": True})
    use("shape_work", action="create_questline", questline={"title": "Raise"}, private=True)
    duty = {"title": "Raise", "rrule": "FREQ=DAILY"}
    use("manage_repeatable", action="create", repeatableQuest=duty, private=True)
    use("capture_rumor", title="Raise", private=True)
    assert [row["private"] for row in view("changes")] == [True] * 4
    assert all(hit["private"] for hit in use("search_questlog", query="raise")["data"]["items"])
    for kind in KINDS:
        target = {"kind": kind, "id": 1}
        use("organize_work", action="share", target=target)
        use("organize_work", "no_op", action="share", target=target)
        assert "private" not in use("inspect_questlog_item", target=target)["data"]
