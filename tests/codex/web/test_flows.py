from datetime import timedelta

from playwright.sync_api import expect

from ghostpaw_codex import read, write
from ghostpaw_codex._web import site
from ghostpaw_core import clock
from tests.pages import go_to, press
from tests.support import serving

LIMIT = "The API rate limit is {} requests a minute".format


def claims(db):
    return {belief.claim for belief in read.list_beliefs(db)}


def test_capture_shows_near_beliefs_before_it_saves(page, db, address):
    write.remember(db, LIMIT(100))
    page.goto(address)
    page.get_by_role("link", name="Capture a belief").click()
    page.get_by_label("Claim").fill(LIMIT(500))
    near = page.get_by_label("Near beliefs")
    expect(near).to_contain_text("possible conflict")
    expect(near.locator("mark")).to_have_text("100")
    assert claims(db) == {LIMIT(100)}

    press(near, "Replace it with mine")
    expect(page.get_by_role("heading", level=1)).to_have_text(LIMIT(500))
    expect(page.get_by_label("Lineage").locator("del, ins")).to_have_text(["100", "500"])
    assert claims(db) == {LIMIT(500)}

    page.get_by_role("link", name="Capture").click()
    page.get_by_label("Claim").fill(too_long := "word " * 900)
    page.get_by_role("combobox", name="Category").select_option("procedure")
    press(page, "Remember")
    expect(page.get_by_role("alert")).to_contain_text("the limit is 4,000")
    expect(page.get_by_label("Claim")).to_have_value(too_long)
    page.get_by_label("Claim").fill("Deploys go out on Tuesdays")
    press(page, "Remember")
    expect(page.get_by_role("status")).to_contain_text("Remembered")

    page.get_by_role("link", name="Beliefs").click()
    page.get_by_role("searchbox").fill("when do we deploy")
    page.keyboard.press("Enter")
    found = page.get_by_role("list", name="Beliefs").get_by_role("listitem")
    expect(found).to_have_count(1)
    expect(found).to_contain_text("procedure")
    page.get_by_label("Any category").select_option("fact")
    press(page, "Search")
    expect(page.get_by_text("No belief matches")).to_be_visible()


def test_a_changed_category_verifies_nothing_and_a_near_pair_is_judged(page, db, address):
    old = write.remember(db, "Lint with flake8", now=clock.now() - timedelta(days=200))
    write.pin_belief(db, old.id)
    write.remember(db, "Lint with ruff")
    page.goto(address)
    go_to(page, "/beliefs/1")
    page.get_by_role("combobox", name="Category").select_option("procedure")
    press(page, "Save the correction")
    edited = read.get_belief_detail(db, 1)
    assert (edited.category, edited.verified_at) == ("procedure", old.verified_at)

    page.get_by_role("link", name="Review").click()
    press(page.get_by_label("Very near beliefs"), "Keep the newer")
    expect(page.get_by_role("status")).to_contain_text("Belief 2 has its pin")
    assert claims(db) == {"Lint with ruff"}


def test_conflicts_are_settled_side_by_side(page, db, address):
    for claim in ("Staging uses port 80", "Staging uses port 443", "Backups run at 2 am"):
        write.remember(db, claim)
    write.remember(db, "Backups run at 3 am", scope="shop")
    write.remember_many(db, [{"claim": LIMIT(100)}, {"claim": LIMIT(500)}])
    page.goto(address)
    page.get_by_role("link", name="Settle them").click()
    pairs = page.get_by_role("article")
    expect(pairs.first.locator("mark")).to_have_text(["100", "500"])
    older, newer = (side.bounding_box() for side in pairs.first.locator(".side").all())
    assert older["y"] == newer["y"]

    press(pairs.first, "Keep the older")
    expect(pairs).to_have_count(2)
    pairs.first.get_by_text("Write one claim for both").click()
    pairs.first.get_by_label("Claim for both").fill("Backups run twice a night")
    press(pairs.first, "Merge")
    expect(pairs).to_have_count(1)
    press(pairs, "Both are true")
    expect(page.get_by_text("No conflict to settle")).to_be_visible()
    assert claims(db) == {
        *(LIMIT(100), "Backups run twice a night", "Staging uses port 80", "Staging uses port 443")
    }


def test_a_belief_from_review_to_erasure(page, db, address):
    write.remember(db, "The vault code is hunter2", now=clock.now() - timedelta(days=200))
    done = page.get_by_role("status")
    page.goto(address)
    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.get_by_role("listitem")).to_contain_text("stale")
    press(page, "Still true")
    expect(done).to_contain_text("Confirmed")

    go_to(page, "/beliefs/1")
    page.get_by_text("Can't tell yet").click()
    page.get_by_label("Leave it out of review until").fill("2001-01-01")
    press(page, "Defer")
    expect(page.get_by_role("alert")).to_contain_text("must be after the present")
    page.get_by_label("Leave it out of review until").fill("2999-01-01")
    press(page, "Defer")
    expect(page.get_by_text("deferred until 1 Jan 2999")).to_be_visible()
    press(page, "End the deferral")
    expect(done).to_contain_text("not deferred")
    press(page, "Forget")
    expect(page.get_by_text("left recall")).to_be_visible()
    press(page, "Restore")
    page.get_by_label("Corrected claim").fill("The vault code is hunter3")
    press(page, "Save the correction")
    expect(done).to_contain_text("its successor is 2")

    page.get_by_role("link", name="The vault code is hunter2").click()
    expect(page.get_by_role("button", name="Restore")).to_have_count(0)
    page.get_by_role("link", name="Erase for good").click()
    page.get_by_role("link", name="Include the later versions").click()
    expect(page.get_by_label("To be erased").get_by_role("listitem")).to_have_count(2)
    assert claims(db) == {"The vault code is hunter3"}
    press(page, "Erase for good")
    expect(done).to_contain_text("Erased 2 beliefs")
    assert not any("hunter" in line for line in db.iterdump())


def test_the_demos_review_empties_with_one_answer_each(page, db, address):
    site.fill_demo(db, clock.now())
    page.goto(address)
    page.get_by_role("link", name="Review", exact=True).click()
    rows = page.get_by_role("list", name="Beliefs to check").get_by_role("listitem")
    waiting = read.list_flags(db).total
    assert waiting > 3
    for left in reversed(range(waiting)):
        press(rows.first, "Still true" if left else "Defer a month")
        expect(rows).to_have_count(left)
    expect(page.get_by_text("No belief to check")).to_be_visible()


def test_capture_replaces_with_what_is_typed_and_confirms_only_the_same(page, db, address):
    write.remember(db, LIMIT(100), category="procedure", cues=["calling the API"])
    page.goto(address)
    go_to(page, "/capture")
    near = page.get_by_label("Near beliefs")
    page.get_by_label("Claim").fill(LIMIT(100).replace("The", "Our"))
    press(near, "Confirm this instead")
    expect(page.get_by_role("status")).to_contain_text("Confirmed")

    go_to(page, "/capture")
    page.get_by_label("Claim").fill(LIMIT(500))
    expect(near).to_contain_text("possible conflict")
    expect(near.get_by_role("button")).to_have_text(["Replace it with mine"])
    # Without an input event, as when the button is pressed before the preview follows.
    page.get_by_label("Claim").evaluate("(field, text) => field.value = text", LIMIT(5000))
    press(near, "Replace it with mine")
    expect(page.get_by_role("heading", level=1)).to_have_text(LIMIT(5000))
    successor = read.get_belief_detail(db, 2)
    assert (successor.category, successor.cues) == ("procedure", ("calling the API",))


def test_a_belief_is_saved_untouched_pinned_given_cues_and_moved(page, db, address):
    write.remember(db, "Tea is\nfree", source="inferred", provenance="A sign", cues=["a, b"])
    before = write.confirm_belief(db, 1)
    write.remember(db, "Lunch is late", scope="shop")
    page.goto(address)
    go_to(page, "/beliefs/1")
    press(page, "Save the correction")
    expect(page.get_by_role("status")).to_contain_text("Nothing was changed")
    press(page, "Pin to every brief")
    page.get_by_label("Cues").fill("a, b\nmaking tea")
    press(page, "Save the correction")
    expect(page.get_by_text("Matters when a, b; making tea")).to_be_visible()
    page.get_by_text("Move to another project").click()
    page.get_by_role("main").get_by_role("combobox", name="Project").select_option("shop")
    press(page, "Preview the move")
    press(page, "Move it")
    expect(page.get_by_role("status")).to_contain_text("Moved")
    [after] = read.list_pinned(db, scope="shop")
    kept = ("source", "certainty", "evidence", "provenance")
    assert [getattr(after, name) for name in kept] == [getattr(before, name) for name in kept]
    assert after.scope == "shop"


def test_under_a_project_no_button_takes_a_global_belief_unannounced(page, db):
    write.remember(db, LIMIT(100))
    write.remember(db, LIMIT(500), scope="shop")
    with serving("codex", env={"GHOSTPAW_SCOPE": "shop"}) as address:
        page.goto(address)
        go_to(page, "/review")
        expect(page.get_by_role("button", name="Keep the")).to_have_text(["Keep the older"])
        expect(page.get_by_role("article")).to_contain_text("#1 is global")
        go_to(page, f"/capture?claim={LIMIT(101)}")
        offered = page.get_by_label("Near beliefs").get_by_role("button").all_inner_texts()
        assert sorted(offered) == ["Replace it in every project", "Replace it with mine"]


def test_erasing_a_conflicts_winner_spares_the_loser(page, db, address):
    write.remember_many(db, [{"claim": LIMIT(100)}, {"claim": LIMIT(500)}])
    write.forget_belief(db, 1, successor_id=2)
    page.goto(address)
    go_to(page, "/beliefs/2/erase")
    press(page, "Erase for good")
    expect(page.get_by_role("status")).to_contain_text("Erased 1 belief")
    assert write.restore_belief(db, 1).claim == LIMIT(100)


def test_a_belief_is_captured_as_private_and_then_shared(page, db, address):
    page.goto(address)
    page.get_by_role("link", name="Capture a belief").click()
    page.get_by_label("Claim").fill("Lunch is at noon")
    page.get_by_role("combobox", name="Who gets it").select_option("only me")
    press(page, "Remember")
    expect(page.get_by_text("private", exact=True).first).to_be_visible()
    page.get_by_role("link", name="Share…").click()
    press(page, "Share it")
    expect(page.get_by_role("link", name="Make private…")).to_be_visible()
    assert not read.list_beliefs(db)[0].private
