"""Sharing a record publishes only what was private because of it."""

import pytest

from ghostpaw_questlog import import_file, read, write
from tests.questlog.changes.support import call, published, quest_named, sync_all

LINE = {"kind": "questline", "id": 1}


def private_titles(db):
    changes = read.list_changes(db, scope="all")
    return sorted(change.record.title for change in changes if change.record.private)


def created_private_first(db):
    write.create_questline(db, "Line", quests=[{"title": "Open"}])
    write.create_quest(db, "Own", questline_id=1, private=True)
    write.unshare_record(db, "questline", 1)


def created_private_inside(db):
    plan = [{"title": "Open"}, {"title": "Own", "private": True}]
    write.create_questline(db, "Line", quests=plan, private=True)


def unshared_inside(db):
    write.create_questline(db, "Line", quests=[{"title": "Open"}, {"title": "Own"}], private=True)
    assert call(db, "organize_work", action="unshare", target={"kind": "quest", "id": 2})


def moved_in(db):
    write.create_questline(db, "Line", quests=[{"title": "Open"}], private=True)
    write.create_quest(db, "Own", private=True)
    write.move_quest_to_questline(db, 2, 1)


def moved_in_from_an_erased_private_line(db):
    write.create_questline(db, "Line", quests=[{"title": "Open"}], private=True)
    write.create_questline(db, "Other", quests=[{"title": "Own"}], private=True)
    write.erase_record(db, "questline", 2)
    write.move_quest_to_questline(db, 2, 1)


def left_private_by_an_earlier_share(db):
    write.create_questline(db, "Line", quests=[{"title": "Open"}, {"title": "Own"}], private=True)
    write.soft_delete_quest(db, 2)
    write.share_record(db, "questline", 1)
    write.restore_quest(db, 2)
    write.unshare_record(db, "questline", 1)


@pytest.mark.parametrize(
    "steps",
    [
        created_private_first,
        created_private_inside,
        unshared_inside,
        moved_in,
        moved_in_from_an_erased_private_line,
        left_private_by_an_earlier_share,
    ],
)
def test_a_quest_that_is_private_by_itself_stays_so_and_is_named(db, steps):
    steps(db)
    reply = call(db, "organize_work", action="share", target=LINE)
    assert private_titles(db) == ["Own"]
    assert reply["warnings"][0]["message"] == "Still private: quest 2."
    assert write.share_record(db, "quest", 2) == 1


def test_what_comes_of_a_record_that_stays_private_stays_with_it(db):
    write.create_questline(db, "Line", quests=[{"title": "Open"}], private=True)
    write.abandon_quest_and_spawn_followups(db, 1, "No", [{"title": "Open follow-up"}])
    for title, is_own in (("Own duty", True), ("Open duty", False)):
        duty = write.create_repeatable_quest(
            db, title, rrule="FREQ=DAILY", questline_id=1, private=is_own
        )
        write.spawn_occurrence(db, duty.id)
    write.abandon_quest_and_spawn_followups(db, 3, "No", [{"title": "Own follow-up"}])
    rumor = write.capture_rumor(db, "Own rumor", private=True)
    write.settle_rumor(db, rumor.id, quests=[{"title": "Own step", "questline_id": 1}])
    write.share_record(db, "questline", 1)
    assert private_titles(db) == ["Own duty", "Own duty", "Own follow-up", "Own rumor", "Own step"]


def test_a_record_is_shared_with_its_own_although_what_it_came_of_is_private(db):
    write.capture_rumor(db, "Rumor", private=True)
    write.settle_rumor(db, 1, questline={"title": "Line"}, quests=[{"title": "Step"}])
    write.create_repeatable_quest(db, "Duty", rrule="FREQ=DAILY", questline_id=1)
    write.spawn_occurrence(db, 1)
    assert write.share_record(db, "repeatable_quest", 1) == 2
    write.unshare_record(db, "questline", 1)
    assert write.share_record(db, "rumor", 1) == 1
    assert write.share_record(db, "questline", 1) == 4


def test_an_own_file_is_shared_with_its_questline_but_not_with_an_earlier_one(db, tmp_path):
    write.create_questline(db, "Line", private=True)
    path = tmp_path / "TODO.local.md"
    path.write_text("## Line\n- [ ] Own\n## Health\n- [ ] Dentist\n")
    import_file(db, path)
    write.share_record(db, "questline", 1)
    write.share_record(db, "questline", 2)
    assert private_titles(db) == ["Own"]


def test_the_choice_holds_on_the_second_machine_also_against_a_later_edit(copy, tmp_path):
    desk, laptop = copy("desk", "own"), copy("laptop", "own", "shop")
    plan = [{"title": "Open"}, {"title": "Zebra"}, {"title": "Okapi", "private": True}]
    write.create_questline(desk, "Line", quests=plan, scope="shop")
    sync_all(desk, laptop)
    write.unshare_record(desk, "quest", 2)
    write.unshare_record(laptop, "questline", 1)
    sync_all(desk, laptop)
    write.share_record(laptop, "questline", 1)
    sync_all(laptop, desk)
    assert not quest_named(desk, "Open").private
    assert "zebra" not in published(tmp_path, "shop")
    assert "okapi" not in published(tmp_path, "shop")
