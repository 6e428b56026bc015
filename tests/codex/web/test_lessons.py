from playwright.sync_api import expect

from ghostpaw_codex import read, write
from tests.codex.lessons.support import converse
from tests.core.projects.support import repository
from tests.pages import agent_calls, fetch, go_to
from tests.support import serving

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def decide(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_lessons_are_decided_by_keyboard_beside_an_agent(db, address, page, tmp_path):
    assert "history on" in fetch(address, "/lessons")[1]
    shop = repository(tmp_path / "shop", commit=False)
    write.turn_history_on(db, scope="all")
    assert "learn --with" in fetch(address, "/lessons")[1]
    for program in ("mypy", "ruff", "tox", "pytest"):
        for name in ("a", "<img/src=x>"):
            error = f"{program}: unknown option --quick"
            converse(shop, (f"{program} --quick '{name}'", error), f"{program} '{name}'")
    lessons = read.list_lessons(db)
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


def test_the_demo_has_lessons_and_a_guard_that_has_helped():
    with serving("codex", "--demo") as address:
        assert "Waiting (3)" in fetch(address, "/lessons")[1]
        settled = fetch(address, "/lessons?show=settled")[1]
        belief_id = settled.partition("/beliefs/")[2].partition('"')[0]
        belief = fetch(address, f"/beliefs/{belief_id}")[1]
    assert "Failed 9 times before it was set, and 1 time since." in belief
    assert "Stopped 5 times" in belief
