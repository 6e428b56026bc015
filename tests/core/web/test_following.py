"""An open page follows the agents, and keeps what the person has begun."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from ghostpaw_core import storage
from tests.core.notebook import add_note
from tests.pages import agent_calls, go_to, press
from tests.support import serving

NOTEBOOK = "tests.core.notebook"


def check_now(page):
    """As when the tab comes to the front, to save waiting for the next poll."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def write(page, db, sql):
    with storage.atomic(db):
        db.execute(sql)
    check_now(page)


def test_a_list_follows_and_keeps_the_persons_place_even_across_a_restart(page, db):
    for title in ("One", "Two", "Three"):
        add_note(db, title)
    rows, title = page.get_by_role("listitem"), page.get_by_label("Title")
    with serving(NOTEBOOK) as address:
        page.goto(address)
        title.fill("Saved")
        title.blur()
        page.get_by_label("Search notes").fill("half a wo")
        page.get_by_role("button", name="Add").press("Enter")
        expect(page.get_by_role("status")).to_be_visible()
        title.fill("Half typed")
        expect(page.locator("#draft")).to_contain_text("Half typed")
        title.evaluate("field => field.setSelectionRange(2, 6)")
        agent_calls(NOTEBOOK, "edit_note", action="add", note={"title": "The agent's"})
        expect(rows).to_have_count(5)
        page.keyboard.type("_")
        expect(title).to_have_value("Ha_yped")
        expect(page.get_by_label("Search notes")).to_have_value("half a wo")
        expect(page.get_by_role("status")).to_be_visible()
        expect(page.locator("#draft")).to_contain_text("Ha_yped")

        # Neither the focus nor a resting pointer passes to the next note's button.
        button = rows.filter(has_text="Two").get_by_role("button")
        button.focus()
        button.hover()
        write(page, db, "DELETE FROM notebook_notes WHERE title = 'Two'")
        expect(rows).to_have_count(4)
        expect(page.locator(":focus")).to_have_count(0)
        page.mouse.down()
        page.mouse.up()
        expect(page.get_by_text("nothing was pressed")).to_be_visible()
        page.mouse.move(0, 0)

    check_now(page)
    expect(page.get_by_text("The server doesn't answer")).to_be_visible()
    add_note(db, "Meanwhile")
    with serving(NOTEBOOK, "--port", urlsplit(address).port) as renewed:
        page.context.new_page().goto(renewed)
        check_now(page)
        expect(rows).to_have_count(5)
        expect(page.get_by_text("The server")).to_have_count(0)
        press(page, "Add")
        expect(page.get_by_role("alert")).to_contain_text("were restarted")
        expect(title).to_have_value("Ha_yped")


def test_a_refresh_never_changes_what_a_form_will_do(page, db):
    add_note(db, "First")
    title, heading = page.get_by_label("Title"), page.get_by_role("heading")
    with serving(NOTEBOOK) as address:
        page.goto(address)
        go_to(page, "/notes/1")
        write(page, db, "UPDATE notebook_notes SET title = 'Second'")
        expect(title).to_have_value("Second")
        expect(page.get_by_text("Outdated: this has changed")).to_be_visible()

        title.fill("Mine")
        write(page, db, "UPDATE notebook_notes SET title = 'Third'")
        expect(heading).to_have_text("Third")
        page.get_by_role("button", name="Erase").press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("This has changed")
        expect(title).to_have_value("Mine")
        title.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("“Title” has changed")

        write(page, db, "DELETE FROM notebook_notes")
        expect(page.get_by_text("Outdated: this form is no longer")).to_be_visible()
        expect(page.get_by_role("alert")).to_contain_text("“Title” has changed")
        title.press("Enter")
        expect(page.get_by_role("term")).to_have_text("Title")
        expect(page.get_by_role("definition")).to_have_text("Mine")


def test_a_selection_only_delays_a_refresh_and_an_erased_text_leaves(page, db):
    with serving(NOTEBOOK) as address:
        page.goto(address)
        page.get_by_label("Title").fill("Password")
        press(page, "Add")
        expect(page.get_by_role("status")).to_be_visible()
        page.get_by_label("Title").fill("Half typed")
        page.get_by_role("heading").select_text()
        with storage.atomic(db):
            db.execute("DELETE FROM notebook_notes")
            storage.mark_erased(db)
        check_now(page)
        expect(page.get_by_role("listitem")).to_have_count(0, timeout=20_000)
        expect(page.get_by_role("status")).to_have_count(0)
        expect(page.get_by_label("Title")).to_have_value("Half typed")
        assert page.evaluate("String(getSelection())") == "Notes"
