"""The forms, beside a working agent."""

import re
from contextlib import closing
from datetime import date, timedelta
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import ghostpaw_questlog
from ghostpaw_core import clock
from ghostpaw_questlog import read, write
from tests.pages import agent_calls, go_to, press
from tests.questlog.support import berlin, codes
from tests.support import serving

END_OF = "T23:59:59.999"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    file = tmp_path_factory.mktemp("pages") / "questlog.db"
    settings = {"GHOSTPAW_AUTHOR": "mara", "GHOSTPAW_TZ": "Europe/Berlin"}
    with serving("questlog", "--db", file, env=settings) as address:
        yield file, address


@pytest.fixture
def db(server, monkeypatch):
    monkeypatch.setenv("GHOSTPAW_QUESTLOG_DB", str(server[0]))
    with closing(ghostpaw_questlog.connect()) as connection:
        yield connection


@pytest.fixture
def visit(page, server):
    def visit(target, fold=None):
        go_to(page, target)
        if fold:
            page.locator("summary").get_by_text(fold, exact=True).click()
        return page.locator("details[open]")

    page.goto(server[1])
    return visit


def test_an_open_form_keeps_what_an_agent_did_meanwhile(page, db, visit):
    key = write.create_quest(db, "Move the cache").id
    form = visit(f"/quests/{key}", "Title, priority and assignee")
    agent_calls("questlog", "run_quest", action="start", questId=key, assignee="claude")
    write.update_quest(db, key, title="Move it to Redis")
    form.get_by_label("Priority").select_option("0")
    press(form, "Save")
    expect(page.get_by_role("status")).to_contain_text("Updated")
    quest = read.get_quest_detail(db, key)
    assert (quest.priority, quest.assignee, quest.title) == (0, "claude", "Move it to Redis")

    form = visit(f"/quests/{key}", "Tags")
    form.get_by_label("Tags").fill("mine")
    write.tag_quest(db, key, ["ops, old"])
    press(form, "Save the tags")
    expect(form.get_by_text('Now: "ops, old"')).to_be_visible()
    form.get_by_label("Tags").fill('mine, "ops, old"')
    press(form, "Save the tags")
    expect(page.get_by_role("status")).to_be_visible()
    assert read.get_quest_detail(db, key).tags == ("mine", "ops, old")


def test_a_person_is_warned_before_finishing_an_agents_quest(page, db, visit):
    key = write.create_quest(db, "Contested").id
    visit(f"/quests/{key}")
    page.get_by_role("textbox", name="Outcome").fill("I did it myself")
    write.start_quest(db, key, assignee="claude")
    press(page, "Finish the quest")
    expect(page.get_by_role("alert")).to_contain_text("held by claude")
    page.get_by_label("claude is working on this").first.check()
    press(page, "Finish the quest")
    expect(page.get_by_role("status")).to_contain_text("Finished")
    quest = read.get_quest_detail(db, key)
    assert (quest.assignee, quest.outcome) == ("mara", "I did it myself")
    reply = agent_calls(
        "questlog", "run_quest", action="note", questId=key, assignee="claude", note="On"
    )
    assert codes(reply) == ["claim_lost"]


@pytest.mark.parametrize(
    ("typed", "start", "end"),
    [
        ({"from: day": "2031-01-05"}, "01-05", f"01-07{END_OF}"),
        ({"from: day": "2031-01-01", "to: day": "2031-01-05"}, "01-01", f"01-05{END_OF}"),
        ({"from: time": "09:00"}, "01-04T09:00", f"01-06{END_OF}"),
        ({"to: time": "11:00"}, "01-04", "01-06T11:00"),
        ({"from: time": "09:00", "to: day": "", "to: time": "11:00"}, "01-04T09:00", "01-04T11:00"),
        ({"from: day": ""}, None, None),
    ],
)
def test_what_the_times_show_is_what_is_saved(page, db, visit, typed, start, end):
    days = {"scheduled_start_at": date(2031, 1, 4), "scheduled_end_at": date(2031, 1, 6)}
    key = write.create_quest(db, "Trip", **days).id
    form = visit(f"/quests/{key}", "Times")
    for label, value in typed.items():
        form.get_by_label(f"Scheduled {label}").fill(value)
    press(form, "Save the times")
    expect(page.get_by_role("status")).to_contain_text("Planned")
    quest = read.get_quest_detail(db, key)
    slot = (quest.scheduled_start_at, quest.scheduled_end_at)
    assert slot == tuple(at and berlin(f"2031-{at}") for at in (start, end))


def test_clearing_a_day_clears_its_time_and_an_hour_needs_a_day(page, db, visit):
    key = write.create_quest(db, "Call", due_at=berlin("2031-01-04T09:00")).id
    form = visit(f"/quests/{key}", "Times")
    form.get_by_label("Due: day").fill("")
    form.get_by_label("Deferred until: time").fill("08:00")
    press(form, "Save the times")
    expect(page.get_by_role("alert")).to_contain_text("“Deferred until” has a time, but no day")
    form.get_by_label("Deferred until: time").fill("")
    form.get_by_label("Reminders").fill("15m, 1d")
    press(form, "Save the times")
    expect(page.get_by_role("status")).to_contain_text(["Planned", "A reminder won't ring"])
    quest = read.get_quest_detail(db, key)
    assert (quest.due_at, quest.reminders) == (None, (900, 86_400))


@pytest.mark.parametrize(
    ("typed", "refusal"),
    [
        ({"Due: time": "08:00"}, "“Due” has a time, but no day. Choose its day."),
        ({"Waits for": "soon"}, "“Waits for” takes quest numbers, not 'soon'."),
        (
            {"Due: day": "2031-01-04", "Deferred until: day": "2031-01-05"},
            "“Due” must not come before “Deferred until”.",
        ),
    ],
)
def test_a_refusal_names_the_forms_own_fields(page, visit, typed, refusal):
    visit("/quests/new")
    page.get_by_label("Title", exact=True).fill("Call")
    for label, value in typed.items():
        page.get_by_label(label).fill(value)
    press(page, "Add the quest")
    expect(page.get_by_role("alert")).to_have_text(refusal)


def test_a_repeatable_is_a_duty_and_a_title_stays_as_typed(page, visit):
    visit("/repeatables")
    page.get_by_label("Title").fill("Check repeatable 3")
    page.get_by_label("Rule").fill("FREQ=MONTHLY;BYMONTHDAY=32")
    press(page, "Add the duty")
    expect(page.get_by_role("alert")).to_contain_text("“Rule”: BYMONTHDAY takes 1 to 31")
    page.get_by_label("Rule").fill("FREQ=MONTHLY;BYMONTHDAY=31")
    press(page, "Add the duty")
    created = re.compile(r'Created duty \d+ "Check repeatable 3"')
    expect(page.get_by_role("status")).to_contain_text([created, "Try “every last day”."])


def test_a_reminder_at_a_moment_is_shown_and_outlives_a_change(page, db, visit):
    moment = berlin("2031-01-03T18:30")
    key = write.create_quest(db, "Pack", due_at=date(2031, 1, 4), reminders=[900, moment]).id
    form = visit(f"/quests/{key}", "Times")
    expect(form.get_by_label("Reminders")).to_have_value("15m before, 2031-01-03 18:30")
    form.get_by_label("Reminders").fill("1h before, 2031-01-03 18:30")
    press(form, "Save the times")
    expect(page.get_by_role("status")).to_contain_text("Planned")
    assert read.get_quest_detail(db, key).reminders == (3600, moment)


def test_a_duty_is_typed_in_words_and_all_of_it_can_be_changed(page, db, visit):
    visit("/repeatables")
    page.get_by_label("Title", exact=True).fill("Rent")
    page.get_by_label("Rule").fill("every month")
    page.get_by_label("Starting: day").fill("2031-01-30")
    press(page, "Add the duty")
    expect(page.get_by_text("every month on the 30th or last day")).to_be_visible()
    here = f"/repeatables/{urlsplit(page.url).path.rpartition('/')[2]}"
    for fold, typed in {
        "Title and rule": {"Rule": "every other week", "Starting: time": "09:00"},
        "Details": {"Assignee": "ada", "Tags": "home, money"},
        "Each quest's times": {"Due": "0", "Deferred until": "3d before", "Estimate": "1h"},
        "Add a reward": {"Name": "Cake"},
    }.items():
        form = visit(here, fold)
        for label, value in typed.items():
            form.get_by_label(label).fill(value)
        form.get_by_role("button").click()
        expect(page.get_by_role("status")).to_be_visible()
    duty = read.get_repeatable_quest_detail(db, int(here.rpartition("/")[2]))
    assert (duty.rrule, duty.anchor_at) == ("FREQ=WEEKLY;INTERVAL=2", berlin("2031-01-30T09:00"))
    assert (duty.assignee, duty.tags, duty.rewards[0].name) == ("ada", ("home", "money"), "Cake")
    assert (duty.not_before_offset_seconds, duty.estimate_seconds) == (-3 * 86_400, 3600)


def test_a_duty_that_counts_from_its_finish_offers_only_what_works(page, db, visit):
    first = clock.now() + timedelta(days=2)
    duty = write.create_repeatable_quest(
        db, "Water", rrule="FREQ=WEEKLY", anchor_at=first, after_completion=True
    )
    visit(f"/repeatables/{duty.id}")
    for button, did in (("Skip", "Skipped"), ("Start", "Started")):
        press(page.get_by_role("region", name="Coming up"), button)
        expect(page.get_by_role("status")).to_contain_text(did)


def test_the_board_shows_what_is_stuck_late_and_live(page, db, visit):
    for _ in range(4):
        over = write.create_questline(db, "Over", quests=[{"title": "Step"}], scope="board")
        write.finish_quest(db, over.quests[0].id, "Done")
    plan = [{"title": "Rehearse"}, {"title": "Switch over", "blocked_by": ["Rehearse"]}]
    write.abandon_quest(
        db, write.create_questline(db, "Live", quests=plan, scope="board").quests[0].id, "No"
    )
    write.start_quest(db, write.create_quest(db, "Late", due_at=date(2020, 1, 1), scope="board").id)
    visit("/?project=board")
    expect(page.get_by_role("region", name="Blocked")).to_contain_text(
        "Waits for Rehearse abandoned"
    )
    expect(page.get_by_role("region", name="Overdue")).to_contain_text("Overdue 1")
    expect(page.get_by_role("complementary")).to_contain_text("Live")


def test_a_quest_is_made_in_a_project_moved_hidden_and_found(page, db, visit):
    write.capture_rumor(db, "Something", scope="shop")
    visit("/quests/new")
    page.get_by_label("Title", exact=True).fill("Renew the certificate")
    page.get_by_label("Assignee").fill("ada")
    page.get_by_role("main").get_by_label("Project").select_option("shop")
    press(page, "Add the quest")
    expect(page.get_by_role("heading", level=1)).to_have_text("Renew the certificate")
    key = int(urlsplit(page.url).path.rpartition("/")[2])
    assert (read.get_quest_detail(db, key).scope, read.get_quest_detail(db, key).assignee) == (
        "shop",
        "ada",
    )
    form = visit(f"/quests/{key}", "Move to another project")
    form.get_by_label("Project").select_option("global")
    press(form, "Preview the move")
    press(page, "Move it")
    expect(page.get_by_role("status")).to_contain_text("to global")
    for query in ("certifica", f"%23{key}"):
        visit(f"/search?q={query}")
        expect(page.get_by_role("link", name="Renew the certificate")).to_be_visible()
    write.soft_delete_quest(db, key)
    visit("/quests?view=hidden")
    press(page, "Restore")
    expect(page.get_by_role("status")).to_contain_text("Restored")


def test_a_quest_is_started_and_finished_by_keyboard_alone(page, db, visit):
    def tab_to(text):
        focused = "() => document.activeElement.innerText || document.activeElement.name"
        assert any(page.keyboard.press("Tab") or page.evaluate(focused) == text for _ in range(40))

    key = write.create_quest(db, "Typed").id
    visit(f"/quests/{key}")
    tab_to("Start")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Give it back")).to_be_focused()
    tab_to("outcome")
    page.keyboard.type("No mouse")
    tab_to("Finish the quest")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Finished")
    assert read.get_quest_detail(db, key).assignee == "mara"


def test_a_typed_line_and_a_typed_rule_mean_what_they_do_in_a_terminal(page, db, visit):
    visit("/")
    page.get_by_label("New quest").fill("Pay Sam's bill +money due:soon")
    press(page, "Add")
    expect(page.get_by_role("alert")).to_contain_text("'soon' is not a time that can be read")
    page.get_by_label("New quest").fill('Pay "the +one bill" +money due:jan 5 2031 at 9')
    press(page, "Add")
    expect(page.get_by_role("status")).to_contain_text("Created")
    [quest] = read.list_open_quests(db, tag_names=["money"])
    assert (quest.title, quest.due_at) == ('Pay "the +one bill"', berlin("2031-01-05T09:00"))

    visit("/repeatables")
    page.get_by_label("Title", exact=True).fill("Report")
    page.get_by_label("Rule").fill("every other tuesday at 9")
    page.get_by_label("Starting: day").fill("2031-01-02")
    press(page, "Add the duty")
    expect(page.get_by_role("status")).to_contain_text("Created")
    key = int(urlsplit(page.url).path.rpartition("/")[2])
    for shown, typed in (("09:00", "08:00"), ("08:00", "")):
        form = visit(f"/repeatables/{key}", "Title and rule")
        expect(form.get_by_label("Starting: time")).to_have_value(shown)
        form.get_by_label("Starting: time").fill(typed)
        press(form, "Save")
        expect(page.get_by_role("status")).to_contain_text("Updated")
        duty = read.get_repeatable_quest_detail(db, key)
        assert duty.next_occurrences[0] == berlin(f"2031-01-07 {typed}".strip())
    assert duty.all_day
