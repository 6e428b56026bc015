"""The pages while an agent writes, and by keyboard."""

from datetime import timedelta

from playwright.sync_api import expect

from ghostpaw_codex import read, write
from ghostpaw_core import clock
from tests.pages import agent_calls, go_to, press


def test_a_stale_form_is_refused_and_keeps_its_text(page, db, address):
    write.remember(db, "The limit is 100")
    page.goto(address)
    go_to(page, "/beliefs/1")
    page.get_by_label("Corrected claim").fill("The limit is 200")
    agent_calls("codex", "revise_belief", action="correct", beliefId=1, claim="The limit is 300")
    press(page, "Save the correction")
    expect(page.get_by_role("alert")).to_contain_text("changed since you opened")
    expect(page.get_by_role("main")).to_contain_text("The limit is 200")

    go_to(page, "/beliefs/1/erase?extent=all")
    write.correct_belief(db, 2, "The limit is 400")
    press(page, "Erase for good")
    expect(page.get_by_role("alert")).to_be_visible()
    assert read.get_belief_lineage(db, 1).total == 3

    go_to(page, "/beliefs/3")
    page.get_by_role("combobox", name="Category").select_option("procedure")
    write.remember_and_compare(db, "The limit is 400", cues=["calling the API"])
    press(page, "Save the correction")
    expect(page.get_by_text("Matters when calling the API")).to_be_visible()


def test_review_by_keyboard_turns_back_when_its_last_page_empties(page, db, address):
    long_ago = clock.now() - timedelta(days=200)
    write.remember_many(db, [{"claim": f"word{n}" * 3} for n in range(26)], now=long_ago)
    page.goto(address)
    go_to(page, "/review?page=2")
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent") == "Forget":
            break
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Forgot belief 26")
    expect(page.get_by_role("button", name="Still true")).to_have_count(25)
