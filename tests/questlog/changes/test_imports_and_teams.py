from ghostpaw_questlog import import_file, read, write
from tests.questlog.changes.support import import_text, published, sync_all, titles
from tests.questlog.formats.support import FIXTURES

PRIVATE_SERIES = """BEGIN:VCALENDAR
BEGIN:VEVENT
UID:a
SUMMARY:Zebra
CLASS:CONFIDENTIAL
DTSTART:20900102T100000Z
RRULE:FREQ=WEEKLY
RDATE:20900104T100000Z
END:VEVENT
BEGIN:VEVENT
UID:a
SUMMARY:Zebra, later
RECURRENCE-ID:20900109T100000Z
DTSTART:20900109T120000Z
END:VEVENT
BEGIN:VEVENT
UID:b
SUMMARY:Zebra, on dates
CLASS:PRIVATE
DTSTART:20900102T100000Z
RDATE:20900104T100000Z
END:VEVENT
BEGIN:VEVENT
UID:b
SUMMARY:Zebra, on another date
RECURRENCE-ID:20900104T100000Z
DTSTART:20900104T120000Z
END:VEVENT
BEGIN:VEVENT
UID:a
SUMMARY:Zebra, off the rule
RECURRENCE-ID:20900104T100000Z
DTSTART:20900104T120000Z
END:VEVENT
END:VCALENDAR
"""


def test_importing_again_leaves_a_moved_quest_where_it_is(copy):
    ada, bo = copy("ada", "shop"), copy("bo", "shop")
    path = FIXTURES / "questlog" / "beads.jsonl"
    import_file(ada, path, scope="shop")
    write.move_to_project(ada, "quest", 1, "bank")
    assert not import_file(ada, path, scope="shop").added
    sync_all(ada, bo)
    assert titles(ada, "bank") == ["Design the form"]
    assert "Design the form" not in titles(bo)


def test_an_import_says_when_a_questline_makes_its_quests_private(copy):
    db = copy("ada")
    write.create_questline(db, "Launch", private=True)
    report = import_text(db, "## Launch\n- [ ] Ship it\n")
    assert read.get_quest_detail(db, 1).private
    assert [remark.code for remark in report.warnings] == ["made_private"]


def test_every_date_of_a_private_calendar_entry_stays_private(copy, tmp_path):
    db = copy("ada", "shop")
    import_text(db, PRIVATE_SERIES, scope="shop")
    sync_all(db)
    assert titles(db)
    assert "zebra" not in published(tmp_path, "shop")
