"""The commands for people."""

import json

from tests.support import run_cli


def said(*arguments, status=0):
    result = run_cli("questlog", *arguments, env={"COLUMNS": "120"})
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result.stdout + result.stderr


def test_a_day_at_the_command_line():
    assert "+home  due tomorrow" in said("add", "Buy", "milk", "+home", "due:tomorrow")
    assert "blocked by 1" in said("add", "Bake [bold]a[/bold] cake \x1b[2J", "--after", 1)
    assert "Next: today" in said("add", "Stretch", "--every", "day")
    listed = said("list")
    assert "[bold]a[/bold]" in listed
    assert "\x1b" not in listed
    assert "r1  Stretch" in said("today")
    assert said("agenda").count("Stretch") == 7
    assert "Buy milk" in said("start", 2, status=1)
    assert "What came of it?" in said("done", 1, status=3)
    assert "Unlocked: 2" in said("done", 1, "Two", "litres")
    assert "Two litres" in said("show", 1)
    assert "Done" in said("done", "r1", "Ten minutes")
    assert json.loads(said("list", "done", "--json"))["data"]["total"] == 2


def test_a_quest_is_edited_hidden_and_found_again():
    said("add", "Dentist", "--at", "2031-01-07", "9:00", "--for", "45m", "-t", "health")
    changed = said("edit", 1, "--at", "2031-01-08", "10:00", "-p", 1, "--untag", "health")
    assert "Dentist P1  Wed 8 Jan 2031 10:00 for 45m" in changed
    said("hide", 1)
    assert "0 matches" in said("search", "dentist")
    said("restore", 1)
    assert "Dentist" in said("search", "dentist")


def test_a_monthly_duty_on_a_late_day_skips_no_month():
    first = ("--due", "2031-01-30")
    assert "Fri 28 Feb 2031, Sun 30 Mar" in said("add", "Rent", "--every", "month", *first)
    assert "are skipped" in said("add", "Rent", "--every", "FREQ=MONTHLY", *first)


def test_moving_a_repeatable_loses_none_of_its_times():
    said("add", "Rent", "--every", "month", "--due", "2031-01-20", "--wait", "2031-01-14")
    assert "6d before each" in said("show", "r1")
    assert "`--wait none`" in said("edit", "r1", "--due", "2031-02-01", status=3)
    assert "Next: Sat 1 Feb" in said("edit", "r1", "--due", "2031-02-01", "--wait", "none")
    assert "before each" not in said("show", "r1")

    slot = {"scheduledStartOffsetSeconds": 0, "scheduledEndOffsetSeconds": 1800}
    meeting = {"title": "Sync", "rrule": "FREQ=DAILY", "anchorAt": "2031-01-06T09:00", **slot}
    said("manage_repeatable", "--action", "create", "--repeatable-quest", json.dumps(meeting))
    said("edit", "r2", "--at", "2031-01-06", "10:00")
    said("skip", "r2", "--on", "2031-01-07")
    assert said("agenda", "--from", "2031-01-06", "--days", 3).count("10:00–10:30") == 2


def test_each_kind_of_record_is_shown():
    said("add", "Maybe", "move", "--rumor")
    assert "i1 Maybe move" in said("show", "i1")
    gold = {"kind": "xp", "name": "Gold", "quantity": 3}
    plan = [{"title": "Pack", "key": "a", "rewards": [gold]}, {"title": "Go", "blockedBy": ["a"]}]
    line = ("--questline", '{"title": "Move"}', "--quests", json.dumps(plan))
    said("shape_work", "--action", "create_questline", *line)
    said("note", 1, "Half", "way")
    assert "It still blocks #2" in said("drop", 1, "No", "boxes")
    assert "blocked by 1 (abandoned)" in said("list", "blocked")
    said("reopen", 1), said("done", 1, "Packed")
    shown = said("show", 1)
    assert all(part in shown for part in ("3 × Gold (xp)", "Half way", "Was abandoned: No boxes"))
    assert "1 of 2 done" in said("show", "l1")


def test_a_mistake_is_named():
    assert "ambiguous" in said("add", "Call", "--due", "3/4", status=3)
    assert "blocked" in said("list", "blokced", status=1)
    assert "not an id" in said("show", "milk", status=1)


def test_a_time_never_ends_up_in_the_title():
    assert "Call Sam  due tomorrow 09:00" in said("add", "Call", "Sam", "due:tomorrow", "9:00")
    booked = said("add", "Book", "room", "--at", "tomorrow", "14:00-15:00", "--remind", "15m")
    assert "Book room  tomorrow 14:00–15:00" in booked
    assert "15m before" in said("show", 2)
    assert "not one time" in said("add", "Call", "--due", "tomorrow", "14:00-15:00", status=1)
    assert "Call  due tomorrow 09:00" in said("add", "Call", "--due=tomorrow", "9:00")
    said("add", "Sync", "--every", "other", "week", "--at", "2031-01-06", "9:00-9:30")
    assert "every 2 weeks" in said("show", "r1")
    assert said("agenda", "--from", "2031-01-06", "--days", 21).count("09:00–09:30") == 2
    said("add", "Fair", "--every", "year", "--at", "2031-03-04", "to", "2031-03-06")
    assert "Fair" in said("agenda", "--from", "2031-03-06", "--days", 1)
    assert "Dig in the garden" in said("add", "Dig", "--every", "week", "in", "the", "garden")


def test_a_prerequisite_by_its_imported_id_and_a_reminder_that_cannot_ring(tmp_path):
    (tmp_path / "issues.jsonl").write_text('{"id": "bd-a1b2", "title": "Draft"}')
    said("import", tmp_path / "issues.jsonl", "--format", "beads")
    added = json.loads(said("add", "Send", "--after", "bd-a1b2", "--remind", "1h", "--json"))
    assert [one["title"] for one in added["data"]["blockedBy"]] == ["Draft"]
    assert [one["code"] for one in added["warnings"]] == ["reminder_without_time"]


def test_today_in_one_line():
    assert said("today", "--one-line") == ""
    said("add", "Late", "due:yesterday"), said("add", "Tax", "due:today"), said("start", 2)
    assert said("today", "--one-line") == "1 overdue · 1 today · 1 in progress\n"


def test_a_row_of_another_project_is_labelled_and_can_be_moved():
    said("add", "Rent"), said("--scope", "shop", "add", "Cache")
    assert "Cache [shop]" in said("list")
    assert "Rent [global]" in said("--scope", "shop", "today")
    assert "Moved quest 1 to shop" in said("move", 1, "shop")
    assert "[" not in said("--scope", "shop", "list")


def test_a_record_is_kept_private_shared_and_erased():
    assert "(private)" in said("add", "Ask about a raise", "--private")
    assert "is now shared" in said("share", 1)
    assert "(private)" not in said("list")
    assert "is now private" in said("unshare", 1)
    said("note", 1, "Zebra")
    assert ", n1" in said("show", 1)
    assert "note 1: Zebra" in said("erase", "n1", "--dry-run")
    assert "--yes" in said("erase", "n1", status=3)
    assert "Erased note 1" in said("erase", "n1", "--yes")
    assert "Erased quest 1" in said("erase", 1, "--yes")
    assert "does not exist" in said("erase", 1, status=1)


def test_an_edit_asks_before_it_stores_a_secret():
    secret = "ghp_" + "a1B2c3" * 6
    said("add", "Rotate")
    assert secret not in said("edit", 1, "--objective", secret, status=3)
    assert secret not in said("show", 1)
    said("edit", 1, "--objective", secret, "--keep-secret")
    assert secret in said("show", 1)


def test_a_duty_begins_at_its_first_match_and_a_new_time_keeps_its_days():
    added = said("add", "Report", "--every", "other", "tuesday", "at", 9, "--due", "2031-01-02")
    assert "Next: Tue 7 Jan 2031 09:00, Tue 21 Jan 2031 09:00" in added
    assert "Next: Tue 7 Jan 2031 08:00, Tue 21 Jan 2031 08:00" in said("edit", "r1", "-d", "8:00")
