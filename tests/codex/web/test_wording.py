"""The pages word the tools' sentences for a person."""

from playwright.sync_api import expect

from ghostpaw_codex import write
from tests.pages import go_to, press


def test_a_blank_claim_is_asked_for_by_its_label(page, db, address):
    write.remember_many(db, [{"claim": "The limit is 100"}, {"claim": "The limit is 500"}])
    page.goto(address)
    go_to(page, "/capture")
    page.get_by_label("Claim").fill(" ")
    press(page, "Remember")
    expect(page.get_by_role("alert")).to_contain_text("Fill in “Claim”.")

    go_to(page, "/review")
    page.get_by_text("Write one claim for both").click()
    page.get_by_label("Claim for both").fill(" ")
    press(page, "Merge")
    expect(page.get_by_role("alert")).to_contain_text("Fill in “Claim for both”.")


def test_summaries_name_no_action_and_give_times_plainly(page, db, address):
    write.remember(db, "Tea is free")
    page.goto(address)
    go_to(page, "/beliefs/1")
    page.get_by_text("Can't tell yet").click()
    page.get_by_label("Leave it out of review until").fill("2999-01-01")
    press(page, "Defer")
    expect(page.get_by_role("status")).to_contain_text("deferred until 2999-01-01 00:00.")
    press(page, "Forget")
    expect(page.get_by_role("status")).to_have_text("Forgot belief 1.")
    press(page, "Undo")
    expect(page.get_by_role("status")).to_contain_text("Restored belief 1")
