"""Weeding a list, capturing a duplicate, stale corrections, and pairs that are kept apart."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from ghostpaw_codex import connect, read, write
from tests.pages import PHONE_WIDTH, go_to, press

LIMIT = "The API rate limit is {} requests a minute".format


@pytest.fixture
def db(monkeypatch):
    monkeypatch.setenv("GHOSTPAW_SCOPE", "shop")
    with closing(connect()) as connection:
        yield connection


def active_ids(db):
    return {belief.id for belief in read.list_beliefs(db)}


def test_a_list_is_weeded_and_a_pair_taken_back(page, db, address):
    write.remember(db, "Tea is free", scope="global")
    claims = ("Lunch is at noon", "We use tabs", "Cats may visit", LIMIT(100), LIMIT(500))
    write.remember_many(db, [{"claim": claim, "files": ["RULES.md"]} for claim in claims])
    done = page.get_by_role("status").first
    page.goto(address)
    expect(page.locator("#belief-1").get_by_role("button")).to_have_text(
        ["Pin", "Forget everywhere"]
    )
    page.get_by_label("Any file").select_option("RULES.md")
    press(page, "Search")
    page.set_viewport_size({"width": 1280, "height": 500})
    row = page.locator("#belief-2")
    row.scroll_into_view_if_needed()
    row_top = row.bounding_box()["y"]
    press(row, "Pin")
    expect(row.get_by_role("button", name="Unpin")).to_be_focused()
    assert row.bounding_box()["y"] == pytest.approx(row_top, abs=1)
    press(page.locator("#belief-3"), "Forget")
    expect(page.get_by_text("4 beliefs", exact=True)).to_be_visible()
    press(page, "Undo")
    expect(done).to_contain_text("Restored belief 3")
    expect(page.locator("#belief-3").get_by_role("button", name="Forget")).to_be_focused()

    page.get_by_label("Select all on this page").check()
    for kept_id in (2, 5, 6):
        page.get_by_label(f"Select belief {kept_id}").uncheck()
    write.confirm_belief(db, 4)
    press(page, "Forget selected")
    expect(page.get_by_role("alert")).to_contain_text("Belief #4 has changed")
    expect(page.get_by_label("Select belief 3")).to_be_checked()
    page.get_by_label("Select belief 4").check()
    press(page, "Forget selected")
    expect(done).to_contain_text("Forgot 2 beliefs")
    assert active_ids(db) == {1, 2, 5, 6}
    assert [belief.id for belief in read.list_pinned(db)] == [2]

    write.pin_belief(db, 5)
    go_to(page, "/review")
    press(page, "Keep the newer")
    expect(done).to_contain_text("in favour of 6. You can restore it")
    expect(done).to_contain_text("Belief 6 has its pin, and is private")
    page.wait_for_load_state()
    page.keyboard.press("u")
    expect(done).to_contain_text("Restored belief 5")
    assert {belief.id for belief in read.list_pinned(db)} == {2, 5}
    assert not read.get_belief_detail(db, 6).private
    press(page, "Both are true")
    expect(page.locator("#reply")).to_be_focused()
    press(page, "Undo")
    press(page, "Both are true")
    page.get_by_role("link", name="1 pair kept apart").click()
    expect(page.get_by_role("article")).to_contain_text(LIMIT(100))
    go_to(page, "/beliefs/5")
    press(page, "Take it back")
    expect(done).to_contain_text("no longer kept apart")
    assert read.list_conflicts(db).total == 1

    go_to(page, "/beliefs/6")
    press(page, "Pin to every brief")
    press(page, "Undo")
    expect(done).to_contain_text("Unpinned belief 6")
    assert not read.get_belief_detail(db, 6).private
    press(page, "Forget")
    undo_input = page.locator(".undo [name=_input]")
    undo_input.evaluate("field => field.value = field.value.replace('is_active', 'active')")
    press(page, "Undo")
    expect(page.get_by_role("alert")).to_contain_text("malformed")


def test_capture_and_correction_lose_nothing_that_was_typed(page, db, address):
    write.remember(db, LIMIT(100), source="inferred", private=True)
    page.set_viewport_size({"width": PHONE_WIDTH, "height": 800})
    page.goto(address)
    go_to(page, f"/capture?claim={LIMIT(500)}")
    conflict = page.get_by_text("possible conflict").bounding_box()
    assert conflict["y"] < page.get_by_role("button", name="Remember").bounding_box()["y"]
    page.get_by_label("Claim").fill(LIMIT(100))
    page.get_by_label("Cues").fill("calling the API")
    page.get_by_label("Provenance").fill("The manual")
    page.get_by_label("Who gets it").select_option("the team")
    press(page, "Remember")
    expect(page.get_by_role("alert")).to_contain_text("already held as belief 1")
    press(page, "Confirm this instead")
    expect(page.get_by_text("Matters when calling the API")).to_be_visible()
    expect(page.get_by_text("It was private, and still is")).to_be_visible()
    confirmed = read.get_belief_detail(db, 1)
    assert (confirmed.source, confirmed.private) == ("inferred", True)

    claim = page.get_by_label("Corrected claim")
    claim.fill(LIMIT(200))
    write.correct_belief(db, 1, LIMIT(300), cues=["an agent's cue"], private=True)
    press(page, "Save the correction")
    expect(page.get_by_label("What holds now")).to_contain_text(LIMIT(300))
    press(page, "Apply it to #2")
    expect(page.get_by_role("heading", level=1)).to_have_text(LIMIT(200))
    assert read.get_belief_detail(db, 3).cues == ("an agent's cue",)

    for belief_id, end in ((3, write.forget_belief), (4, write.delete_belief)):
        claim.fill(LIMIT(belief_id))
        end(db, belief_id)
        press(page, "Save the correction")
        press(page, "Save it as a new belief")
        expect(page.get_by_role("heading", level=1)).to_have_text(LIMIT(belief_id))
        [saved] = read.list_beliefs(db)
        assert (saved.scope, saved.private, saved.source) == ("shop", True, "inferred")

    go_to(page, f"/capture?claim={LIMIT(900)}")
    page.get_by_label("Who gets it").select_option("the team")
    press(page, "Replace it with mine")
    expect(page.get_by_text("It was private, and still is")).to_be_visible()
    [saved] = read.list_beliefs(db)
    assert (saved.claim, saved.private) == (LIMIT(900), True)
