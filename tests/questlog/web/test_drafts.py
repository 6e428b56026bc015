"""Sending one form of a quest's page keeps what was typed in the others, as does a refresh."""

from playwright.sync_api import expect

from ghostpaw_questlog import read, write
from tests.pages import go_to, press


def type_under(page, fold, label, text):
    page.locator("summary").get_by_text(fold, exact=True).click()
    field = page.locator("details[open]").get_by_role("textbox", name=label, exact=True)
    field.fill(text)
    return field


def test_drafts_outlast_a_save_and_clash_only_with_what_an_agent_changed(page, db, address):
    quest = write.create_quest(db, "Paint the fence")
    page.goto(address)
    go_to(page, f"/quests/{quest.id}")
    outcome = page.get_by_role("textbox", name="Outcome")
    outcome.fill("Half\npainted")
    type_under(page, "Objective", "What done means", "Two coats")
    assignee = type_under(page, "Title, priority and assignee", "Assignee", "ann")
    # Starting sets the assignee, and takes the objective's form away.
    press(page, "Start")
    expect(page.get_by_role("heading", name="Under way")).to_be_visible()
    expect(outcome).to_have_value("Half\npainted")
    expect(page.locator(".unsaved")).to_contain_text("What done meansTwo coats")
    assert page.evaluate("sessionStorage.length") == 0
    for tick in page.locator("details[open]").get_by_role("checkbox").all():
        tick.check()
    assignee.press("Enter")
    expect(page.locator(".unsaved")).to_have_count(0)
    assert read.get_quest_detail(db, quest.id).assignee == "ann"

    title = type_under(page, "Title, priority and assignee", "Title", "Mine")
    write.update_quest(db, quest.id, title="Theirs")
    type_under(page, "Add a note", "Note", "Out of paint")
    press(page, "Save the note")
    expect(page.locator(".timeline")).to_contain_text("Out of paint")
    title.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("“Title” has changed")
    expect(outcome).to_have_value("Half\npainted")
    assert read.get_quest_detail(db, quest.id).title == "Theirs"


def test_a_draft_outlasts_its_holder_and_its_erased_quest(page, db, address):
    key = write.create_quest(db, "Private matter", assignee="claude").id
    page.goto(address)
    page.locator("summary").get_by_text("Finish").click()
    outcome = page.get_by_role("textbox", name="Outcome")
    outcome.fill("Half done")
    page.get_by_label("claude has this to do").check()
    write.update_quest(db, key, assignee="bo")
    expect(page.get_by_text("Outdated: this has changed")).to_be_visible(timeout=20_000)
    write.erase_record(db, "quest", key)
    expect(page.get_by_text("Private matter")).to_have_count(0, timeout=20_000)
    expect(outcome).to_have_value("Half done")
