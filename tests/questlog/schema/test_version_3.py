"""Format 2's files and lines become format 3 alike, and lose nothing."""

import io
import json
import sqlite3
from contextlib import closing
from datetime import date

import pytest

from ghostpaw_core import clock, storage
from ghostpaw_questlog import connect, doctor, export, import_file, read
from ghostpaw_questlog._schema.line_upgrades import upgrade_lines
from tests.questlog.support import berlin
from tests.released.support import LATEST, read_json_lines, released_file
from tests.support import exported

DAY = date(2027, 4, 5)
DAY_START = clock.to_ms(berlin("2027-04-05T00:00"))
DAY_END = DAY_START + clock.DAY_MS - 1
BERLIN_SUMMER = 7200
# What a server of format 1 could write into a file of format 2.
OLD_QUEST = f"""INSERT INTO questlog_quests (
        title, objective, created_at, updated_at, effort_seconds,
        due_at, scheduled_start_at, scheduled_end_at, all_day
    ) VALUES ('Old', 'Old', 5, 5, 90, {DAY_END}, {DAY_START}, {DAY_END}, 1)"""


def upgraded(folder, script):
    file = released_file("questlog", folder, LATEST)
    with closing(sqlite3.connect(file)) as db:
        db.executescript(script)
    return closing(connect(file))


def efforts(db):
    quests = [
        *read.list_active_quests(db, scope="all"),
        *read.list_resolved_quests(db, scope="all"),
    ]
    return {quest.title: quest.effort_seconds for quest in quests if quest.effort_seconds}


def as_file(lines):
    return io.BytesIO("\n".join(map(json.dumps, lines)).encode())


def quest_line(lines, title):
    return next(line for line in lines if line.get("title") == title)


def test_effort_without_rows_gets_one(tmp_path):
    with upgraded(tmp_path / "a", "") as plain, upgraded(tmp_path / "b", OLD_QUEST) as db:
        assert efforts(db) == efforts(plain) | {"Old": 90}
        assert efforts(db)["Count the stock"] == 1500
        assert doctor(db).healthy


def test_a_file_and_its_export_repair_effort_alike(tmp_path):
    lines = read_json_lines(LATEST / "questlog.jsonl")
    quest_line(lines, "Count the stock")["effortSeconds"] = 1600
    quest_line(lines, "Call the bank")["effortSeconds"] = 90
    script = """
        DROP TRIGGER questlog_quests_effort_grows;
        UPDATE questlog_quests SET effort_seconds = 1600 WHERE title = 'Count the stock';
        UPDATE questlog_quests SET effort_seconds = 90 WHERE title = 'Call the bank';
        CREATE TRIGGER questlog_quests_effort_grows AFTER DELETE ON questlog_quests
        BEGIN SELECT 1; END"""
    with upgraded(tmp_path, script) as db, closing(connect(":memory:")) as other:
        repaired = efforts(db)
        assert (repaired["Count the stock"], repaired["Call the bank"]) == (1600, 90)
        import_file(other, as_file(lines))
        assert efforts(other) == repaired
        assert not import_file(db, as_file(lines)).added
        assert not import_file(db, io.BytesIO(exported(export, other).encode())).added
        assert efforts(db) == repaired


def test_a_line_of_a_sync_file_loses_its_sum_and_gets_no_row():
    line = {"type": "quest", "uid": "0" * 16, "effortSeconds": 90}
    assert upgrade_lines([line], 2) == []
    assert "effortSeconds" not in line


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Pacific/Pago_Pago"])
def test_every_copy_stores_the_same_offsets_and_no_edit(tmp_path, monkeypatch, zone):
    monkeypatch.setenv("GHOSTPAW_TZ", zone)
    line = {"type": "quest", "dueAt": DAY_END, "scheduledStartAt": DAY_START}
    upgrade_lines([line], 2)
    assert line["dueZone"] == line["scheduledStartZone"] == BERLIN_SUMMER
    with upgraded(tmp_path, OLD_QUEST) as db:
        row = storage.fetch_row(db, "SELECT * FROM questlog_quests WHERE title = 'Old'")
        offsets = {row["due_zone"], row["scheduled_start_zone"], row["scheduled_end_zone"]}
        assert offsets == {BERLIN_SUMMER}
        quest = read.get_quest_detail(db, row["id"])
        assert (quest.scheduled_start_at, quest.due_at) == (clock.start_of(DAY), clock.end_of(DAY))
        edits = "SELECT field FROM ghostpaw_edits WHERE kind = 'quest' AND a = ?"
        assert not storage.fetch_column(db, edits, (row["id"],))


@pytest.mark.parametrize(
    ("zone", "hours"),
    [("Pacific/Pago_Pago", -11), ("Pacific/Kiritimati", 14), ("Pacific/Tongatapu", 13)],
)
def test_a_day_near_the_date_line_stays_its_users_day(tmp_path, monkeypatch, zone, hours):
    monkeypatch.setenv("GHOSTPAW_TZ", zone)
    start, end = clock.to_ms(clock.start_of(DAY)), clock.to_ms(clock.end_of(DAY))
    offset = hours * 3600
    for version in (1, 2):
        line = {"type": "quest", "dueAt": end, "rivals": {"due_at": [[7, end, None]]}}
        upgrade_lines([line], version)
        assert line["dueZone"] == offset
        assert line["rivals"] == {"due_at": [[7, end, offset]]}
    script = OLD_QUEST.replace(str(DAY_START), str(start)).replace(str(DAY_END), str(end))
    with upgraded(tmp_path, script) as db:
        quest_id = storage.fetch_value(db, "SELECT id FROM questlog_quests WHERE title = 'Old'")
        quest = read.get_quest_detail(db, quest_id)
        assert quest.scheduled_start_at == clock.start_of(DAY)
        assert quest.due_at == quest.scheduled_end_at == clock.end_of(DAY)


def test_a_day_that_lost_a_clash_gets_its_offsets_too(tmp_path):
    rivals = {
        "due_at": [[7, DAY_END, None], [8, None, None], [9, DAY_END, -3600]],
        "scheduled_start_at": [[7, DAY_START, DAY_END, 1, None, None]],
    }
    expected = {
        "due_at": [[7, DAY_END, BERLIN_SUMMER], [8, None, None], [9, DAY_END, -3600]],
        "scheduled_start_at": [[7, DAY_START, DAY_END, 1, BERLIN_SUMMER, BERLIN_SUMMER]],
    }
    script = "".join(
        f"INSERT INTO ghostpaw_rivals VALUES ('quest', 1, '', '{field}', '{json.dumps(values)}');"
        for field, values in rivals.items()
    )
    with upgraded(tmp_path, script) as db:
        lines = map(json.loads, exported(export, db).splitlines())
        quest = next(line for line in lines if (line.get("type"), line.get("id")) == ("quest", 1))
        assert quest["rivals"] == expected
    upgrade_lines([{"type": "quest", "rivals": rivals}], 2)
    assert rivals == expected


@pytest.mark.parametrize("junk", ["text", [1], {"due_at": [[1], 2], "x": 3}, 1.5, 10**30, None])
def test_a_malformed_line_is_left_to_the_reader(junk):
    keys = ("id", "questId", "seconds", "effortSeconds", "dueAt", "scheduledStartAt", "rivals")
    lines = [{"type": kind, **dict.fromkeys(keys, junk)} for kind in ("quest", "effort", junk)]
    assert upgrade_lines(lines, 1) == []
