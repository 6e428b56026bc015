"""The pages while others write, restart them, or work in another project."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from ghostpaw_core import storage
from tests.core.notebook import add_note
from tests.pages import address_of, agent_calls, go_to, press
from tests.support import serving

NOTEBOOK = "tests.core.notebook"


def agent_changes(**fields):
    agent_calls(NOTEBOOK, "edit_note", action="change", noteId=1, **fields)


def stored(db):
    sql = "SELECT title, name FROM notebook_notes LEFT JOIN notebook_tags"
    return [tuple(row) for row in storage.fetch_rows(db, sql)]


@pytest.fixture
def note_page(page, db):
    add_note(db, "Two\nlines")
    with serving(NOTEBOOK) as address:
        page.goto(address)
        go_to(page, "/notes/1")
        yield page


def test_a_form_changes_only_what_the_person_changed(note_page, db):
    press(note_page, "Save")
    expect(note_page.get_by_role("status")).to_have_text("Nothing was changed.")
    note_page.get_by_label("Tag").fill("mine")
    press(note_page, "Save")
    expect(note_page.get_by_role("status")).to_have_text("Changed.")
    assert stored(db) == [("Two\nlines", "mine")]

    agent_changes(title="The agent's")
    note_page.get_by_label("Tag").fill("x" * 5_000)
    press(note_page, "Save")
    expect(note_page.get_by_role("alert")).to_contain_text("“Tag”")
    note_page.get_by_label("Tag").fill("")
    press(note_page, "Save")
    expect(note_page.get_by_role("status")).to_be_visible()
    assert stored(db) == [("The agent's", None)]


def test_a_field_that_both_changed_is_refused_once_and_both_texts_are_shown(note_page, db):
    note_page.get_by_label("Title").fill("Mine")
    agent_changes(title="Theirs", tag="new")
    press(note_page, "Save")
    expect(note_page.get_by_role("alert")).to_contain_text("“Title” has changed since you opened")
    expect(note_page.get_by_label("Title")).to_have_value("Mine")
    expect(note_page.get_by_label("Tag")).to_have_value("new")
    expect(note_page.get_by_text("Now: Theirs")).to_be_visible()
    assert stored(db) == [("Theirs", "new")]
    press(note_page, "Save")
    expect(note_page.get_by_role("heading")).to_have_text("Mine")
    assert stored(db) == [("Mine", "new")]


def test_a_guarded_button_is_refused_and_a_form_whose_record_went_keeps_its_text(note_page, db):
    agent_changes(title="Important")
    press(note_page, "Erase")
    expect(note_page.get_by_role("alert")).to_contain_text("changed since you opened the page")
    note_page.get_by_label("Tag").fill("typed in vain")
    other_tab = note_page.context.new_page()
    other_tab.goto(note_page.url)
    press(other_tab, "Erase")
    expect(other_tab.get_by_role("status")).to_have_text("Erased.")
    press(note_page, "Save")
    expect(note_page.get_by_text("typed in vain")).to_be_visible()
    assert stored(db) == []


def test_a_form_survives_a_restart(page, db):
    with serving(NOTEBOOK) as address:
        page.goto(address)
    page.get_by_label("Title").fill("Typed before")
    with serving(NOTEBOOK, "--port", urlsplit(address).port) as renewed:
        press(page, "Add")
        expect(page.get_by_role("alert")).to_contain_text("address that their command printed")
        expect(page.get_by_text("Typed before")).to_be_visible()
        page.context.new_page().goto(renewed)
        press(page, "Send it again")
        expect(page.get_by_role("alert")).to_contain_text("were restarted")
        assert stored(db) == []
        press(page, "Add")
        expect(page.get_by_role("listitem")).to_contain_text("Typed before")


def test_back_works_after_a_refusal_and_a_button_keeps_the_readers_place(page):
    page.set_viewport_size({"width": 1000, "height": 400})
    with serving(NOTEBOOK, "--demo") as address:
        page.goto(address)
        press(page, "Add")
        expect(page.get_by_role("alert")).to_have_text("Fill in “Title”.")
        page.get_by_role("link", name="Next").click()
        page.go_back()
        (button := page.get_by_role("button", name="Erase").nth(20)).focus()
        place = button.bounding_box()
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_be_in_viewport()
        expect(button).to_be_focused()
        assert button.bounding_box() == pytest.approx(place, abs=1)
        assert page.evaluate("scrollY") > 0
        go_to(page, "/?page=9")
        expect(page.get_by_text("26–29 of 29")).to_be_visible()


def test_a_form_writes_to_the_project_of_its_own_tab(page, db):
    add_note(db, "In the shop", scope="shop")
    add_note(db, "In the blog", scope="blog")
    with serving(NOTEBOOK, env={"GHOSTPAW_SCOPE": "shop"}) as address:
        page.goto(address)
        expect(page.get_by_role("listitem")).to_contain_text(["In the shop"])
        other_tab = page.context.new_page()
        other_tab.goto(page.url)
        other_tab.get_by_label("Show a project").select_option("blog")
        press(other_tab, "Switch")
        other_tab.get_by_role("link", name="Notes").click()
        expect(other_tab.get_by_role("listitem")).to_contain_text(["In the blog"])
        page.get_by_label("Title").fill("New")
        press(page, "Add")
        expect(page.get_by_role("status")).to_be_visible()
        expect(page.get_by_role("listitem")).to_contain_text(["In the shop", "New"])
    assert storage.fetch_value(db, "SELECT scope FROM notebook_notes WHERE title = 'New'") == "shop"


def test_a_bug_gets_a_page_and_the_others_go_on(note_page):
    first_page = address_of(note_page, "/")
    agent_changes(title="Crash")
    assert note_page.reload().status == 500
    expect(note_page.get_by_role("alert")).to_contain_text("This is a bug")
    assert note_page.goto(first_page).ok
