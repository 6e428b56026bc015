from datetime import date

from playwright.sync_api import expect

from ghostpaw_questlog import read, write
from tests.pages import go_to, press
from tests.questlog.support import berlin


def test_a_rumor_becomes_a_plan_and_its_first_step_is_finished(page, db, address):
    page.goto(address)
    page.get_by_role("link", name="Intake").click()
    page.get_by_role("textbox", name="Rumor").fill("The terms changed")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Settle", exact=True).click()
    page.get_by_role("textbox", name="Quests").fill("Compare prices\nDecide")
    page.get_by_label("Each waits").check()
    page.get_by_role("textbox", name="Questline").fill("New terms")
    press(page, "Settle")
    expect(page.get_by_text("Waits for Compare prices")).to_be_visible()

    page.get_by_role("link", name="Board").click()
    available = page.get_by_role("region", name="Available")
    available.get_by_text("Finish", exact=True).click()
    available.get_by_label("Outcome").fill("Up by 4%")
    press(available, "Finish the quest")
    expect(available.get_by_role("link", name="Decide")).to_be_visible()
    assert read.get_quest_detail(db, 1).outcome == "Up by 4%"


def test_a_refused_form_keeps_what_was_typed(page, db, address):
    page.goto(address)
    page.get_by_role("link", name="Add one with times").click()
    page.get_by_label("Title", exact=True).fill("Dentist")
    page.get_by_label("Due: day").fill("2031-01-07")
    page.get_by_label("Deferred until: day").fill("2031-02-01")
    press(page, "Add the quest")
    expect(page.get_by_role("alert")).to_contain_text("must not come before")
    expect(page.get_by_label("Title", exact=True)).to_have_value("Dentist")
    page.get_by_label("Deferred until: day").fill("")
    press(page, "Add the quest")
    expect(page.get_by_role("heading", level=1)).to_have_text("Dentist")
    assert read.get_quest_detail(db, 1).due_at == berlin("2031-01-07T23:59:59.999")


def test_changing_one_time_leaves_the_others(page, db, address):
    days = {"scheduled_start_at": date(2031, 1, 7), "scheduled_end_at": date(2031, 1, 9)}
    before = write.create_quest(db, "Trip", **days)
    page.goto(address)
    go_to(page, "/quests/1")
    page.get_by_text("Times", exact=True).click()
    page.get_by_label("Due: day").fill("2031-02-01")
    page.get_by_label("Due: time").fill("09:30")
    press(page, "Save the times")
    expect(page.get_by_role("status")).to_contain_text("Planned")
    after = read.get_quest_detail(db, 1)
    assert after.due_at == berlin("2031-02-01T09:30")
    assert (after.all_day, after.scheduled_end_at) == (True, before.scheduled_end_at)


def test_a_duty_is_added_and_one_day_of_it_skipped(page, db, address):
    page.goto(address)
    page.get_by_role("link", name="Recurring").click()
    page.get_by_label("Title", exact=True).fill("Stretch")
    page.get_by_label("Rule").fill("FREQ=DAILY")
    press(page, "Add the duty")
    page.get_by_role("link", name="Agenda").click()
    expect(page.get_by_role("link", name="Stretch")).to_have_count(7)
    page.get_by_role("button", name="Skip").last.click()
    expect(page.get_by_role("link", name="Stretch")).to_have_count(6)
    assert len(read.get_repeatable_quest_detail(db, 1).skipped) == 1


def test_an_outcome_survives_losing_the_race_to_an_agent(page, db, address):
    write.create_quest(db, "Contested")
    page.goto(address)
    page.get_by_text("Finish", exact=True).click()
    page.get_by_label("Outcome").fill("My long account")
    write.finish_quest(db, 1, "The agent's")
    press(page, "Finish the quest")
    expect(page.get_by_role("alert")).to_contain_text("already done")
    assert "My long account" in page.content()


def test_a_private_quest_is_shared_and_then_erased_after_a_confirmation(page, db, address):
    page.goto(address)
    page.get_by_role("link", name="Add one with times").click()
    page.get_by_label("Title", exact=True).fill("Ask about a raise")
    page.get_by_label("Private").check()
    press(page, "Add the quest")
    expect(page.get_by_text("· private")).to_be_visible()
    page.get_by_role("link", name="Share…").click()
    expect(page.locator("#preview")).to_contain_text("What is global reaches no team")
    press(page, "Share it")
    assert not read.get_quest_detail(db, 1).private

    write.add_quest_note(db, 1, "Zebra")
    page.reload()
    page.get_by_role("region", name="Notes").get_by_role("link", name="Erase").click()
    expect(page.get_by_role("list", name="To be erased")).to_contain_text("Zebra")
    press(page, "Erase for good")
    assert read.get_quest_detail(db, 1).notes == ()
    page.get_by_role("link", name="Erase for good").click()
    assert len(read.list_open_quests(db)) == 1
    press(page, "Erase for good")
    expect(page.get_by_text("The board is empty")).to_be_visible()
