from playwright.sync_api import expect

from ghostpaw_codex import read, write
from ghostpaw_core import clock
from ghostpaw_core.storage import atomic, insert
from tests.codex.lessons.support import converse
from tests.core.projects.support import repository
from tests.pages import agent_calls, fetch, go_to
from tests.support import serving

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
# Sends the keys to the focused element. Returns whether a form is then on its way.
PRESS_AT_ONCE = """(_, keys) => {
    for (const key of keys) {
        document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    }
    return document.querySelector("form[aria-busy=true]") !== null;
}"""


def learn_four_lessons(db, tmp_path):
    shop = repository(tmp_path / "shop", commit=False)
    write.turn_history_on(db, scope="all")
    for program in ("mypy", "ruff", "tox", "pytest"):
        for name in ("a", "<img/src=x>"):
            error = f"{program}: unknown option --quick"
            converse(shop, (f"{program} --quick '{name}'", error), f"{program} '{name}'")
    return read.list_lessons(db)


def decide(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_lessons_are_decided_by_keyboard_beside_an_agent(db, address, page, tmp_path):
    assert "history on" in fetch(address, "/lessons")[1]
    write.turn_history_on(db, scope="all")
    assert "learn --with" in fetch(address, "/lessons")[1]
    lessons = learn_four_lessons(db, tmp_path)
    first, second, third, fourth = (page.locator(f"#lesson-{each.id}") for each in lessons)
    page.goto(address)
    go_to(page, "/lessons")
    expect(first).to_be_focused()
    assert page.locator("main img").count() == 0

    page.keyboard.press("Alt+d")
    first.dispatch_event("keydown", {"key": "d", "repeat": True})
    page.keyboard.press("j")
    decide(page, "g")
    expect(third).to_be_focused()
    assert [each.guard.pattern for each in read.list_guards(db)] == [lessons[1].offered_guard]
    decide(page, "u")
    expect(second).to_be_focused()
    assert read.list_beliefs(db) == []
    assert len(read.list_lessons(db)) == 4

    page.keyboard.press("e")
    page.keyboard.press("Control+a")
    page.keyboard.type(f"a dag {TOKEN}")
    page.keyboard.press("Tab")
    decide(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("seems to be in")
    expect(second.get_by_label("Claim")).to_have_value(f"a dag {TOKEN}")
    second.get_by_label("Claim").fill("Never wrap")

    # The agent settles the lesson that would be next, and then no other gets the key.
    agent_calls("codex", "revise_belief", action="drop_lesson", lessonId=lessons[2].id, scope="all")
    page.keyboard.press("Tab")
    decide(page, "Enter")
    assert [belief.claim for belief in read.list_beliefs(db)] == ["Never wrap"]
    page.keyboard.press("d")
    page.keyboard.press("ArrowDown")
    expect(first).to_be_focused()
    decide(page, "d")
    expect(fourth).to_be_focused()

    page.keyboard.press("e")
    page.keyboard.type(" Mine.")
    write.drop_lesson(db, lessons[3].id)
    page.keyboard.press("Tab")
    decide(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("dropped already")
    assert "Mine." in page.content()

    write.confirm_belief(db, read.list_beliefs(db)[0].id)
    go_to(page, f"/lessons?show=settled#lesson-{lessons[1].id}")
    expect(second).to_contain_text("Never wrap")
    decide(page, "u")
    expect(page.locator("main")).to_contain_text("wasn't taken back, as it was confirmed since")


def test_a_key_hits_no_other_lesson_when_it_is_early_or_the_page_moves(db, address, page, tmp_path):
    first, second, third, fourth = (
        page.locator(f"#lesson-{each.id}") for each in learn_four_lessons(db, tmp_path)
    )
    page.set_viewport_size({"width": 800, "height": 400})
    # A slow machine must not look like a pause.
    page.add_init_script("performance.now = () => 1e9")
    page.goto(address)
    go_to(page, "/lessons")
    with page.expect_navigation():
        first.evaluate(PRESS_AT_ONCE, "au")
    expect(page.locator("#reply")).to_contain_text("did nothing")
    expect(second).to_be_focused()
    assert not second.evaluate(PRESS_AT_ONCE, "d")

    page.reload()
    fourth.evaluate("lesson => lesson.scrollIntoView()")
    expect(second).not_to_be_in_viewport()
    assert not second.evaluate(PRESS_AT_ONCE, "d")
    expect(second).to_be_in_viewport()

    write.drop_lesson(db, read.list_lessons(db)[0].id)
    expect(second).to_have_count(0)
    assert not page.locator(":root").evaluate(PRESS_AT_ONCE, "d")
    page.keyboard.press("j")
    expect(third).to_be_focused()
    assert len(read.list_lessons(db)) == 2


def test_stops_from_before_a_guard_was_set_again_are_not_counted_as_since(db, address):
    belief = write.remember(db, "Use pnpm", before="npm install")
    earlier = clock.to_ms(belief.created_at) - 1
    with atomic(db):
        hit = {"pattern": "npm install", "action": "deny", "happened_at": earlier}
        insert(db, "codex_guard_hits", belief_id=belief.id, **hit)
    assert "Stopped 0 times" in fetch(address, f"/beliefs/{belief.id}")[1]


def test_the_demo_has_lessons_and_a_guard_that_has_helped():
    with serving("codex", "--demo") as address:
        assert "Waiting (3)" in fetch(address, "/lessons")[1]
        settled = fetch(address, "/lessons?show=settled")[1]
        belief_id = settled.partition("/beliefs/")[2].partition('"')[0]
        belief = fetch(address, f"/beliefs/{belief_id}")[1]
    assert "Failed 9 times before it was set, and 1 time since." in belief
    assert "Stopped 5 times" in belief
