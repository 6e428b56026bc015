"""A form that steps in does so only for the holders that its page named."""

from contextlib import closing
from datetime import timedelta

import pytest
from playwright.sync_api import expect

import ghostpaw_questlog
from ghostpaw_core import clock
from ghostpaw_questlog import read, write
from ghostpaw_questlog._entities.claims.workers import Worker
from tests.pages import PHONE_WIDTH, agent_calls, fetch, go_to, press
from tests.support import serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    file = tmp_path_factory.mktemp("pages") / "questlog.db"
    with serving("questlog", "--db", file, env={"GHOSTPAW_AUTHOR": "mara"}) as address:
        yield file, address


@pytest.fixture
def db(server, monkeypatch):
    monkeypatch.setenv("GHOSTPAW_QUESTLOG_DB", str(server[0]))
    with closing(ghostpaw_questlog.connect()) as connection:
        yield connection


def pass_to(db, key, name, session):
    worker = Worker("tree-" + session, session * 16)
    write.start_quest(db, key, assignee=name, take_over_after_seconds=0, worker=worker)


def open_form(page, target, button):
    go_to(page, target)
    page.evaluate("for (const fold of document.querySelectorAll('details')) fold.open = true")
    return page.locator("form", has=page.get_by_role("button", name=button, exact=True))


def test_a_tick_or_a_button_holds_only_for_those_that_it_named(page, db, server):
    # Without its scripts the page stays as it was drawn, as it does until its next update.
    page.route("**/*.js", lambda route: route.abort())
    page.goto(server[1])
    for button, typed, successor in (
        ("Finish the quest", {"Outcome": "Mine"}, "bo"),
        ("Abandon the quest", {"Why it is given up": "Mine"}, "claude"),
        ("Save", {"Assignee": "ada"}, "bo"),
        ("Hide it", {}, "claude"),
    ):
        key = write.create_quest(db, "Contested").id
        pass_to(db, key, "claude", "a")
        form = open_form(page, f"/quests/{key}", button)
        for label, text in typed.items():
            form.get_by_label(label).fill(text)
        form.get_by_label("claude is working on").check()
        pass_to(db, key, successor, "b")
        press(form, button)
        expect(form.get_by_role("alert")).to_contain_text(f"{successor} is working on")
        expect(form).to_contain_text("session bbbbbb")
        expect(form.get_by_role("checkbox")).not_to_be_checked()
        assert read.get_quest_detail(db, key).assignee == successor
        form.get_by_label(f"{successor} is working on").check()
        press(form, button)
        expect(page.get_by_role("status")).to_contain_text(f"was taken from {successor}.")

    key = write.create_quest(db, "Contested").id
    for target, button in (
        (f"/quests/{key}", "Take it over"),
        (f"/quests/{key}", "Free it for others"),
        (f"/erase/quest/{key}", "Erase for good"),
    ):
        pass_to(db, key, "claude", "a")
        go_to(page, target)
        pass_to(db, key, "claude", "b")
        press(page, button)
        expect(page.get_by_role("alert")).to_contain_text("has changed")
        assert read.get_quest_detail(db, key).assignee == "claude"

    line = write.create_questline(db, "Line", quests=[{"title": "Step"}])
    write.capture_rumor(db, "Makes the project", scope="shop")
    pass_to(db, line.quests[0].id, "claude", "a")
    go_to(page, f"/sharing/questline/{line.id}?to=shop")
    page.get_by_label("claude is working on").check()
    pass_to(db, line.quests[0].id, "claude", "b")
    press(page, "Move it")
    expect(page.get_by_role("alert")).to_contain_text("has changed")
    expect(page.get_by_label("claude is working on")).not_to_be_checked()

    key = write.create_quest(db, "Blocked", blocked_by=[key]).id
    go_to(page, f"/quests/{key}")
    write.add_unlock(db, write.create_quest(db, "Another blocker").id, key)
    press(page, "Start anyway")
    expect(page.get_by_role("alert")).to_contain_text("has changed")
    page.get_by_role("textbox", name="Outcome").fill("Mine")
    page.get_by_label("although it is blocked").check()
    write.update_quest(db, key, assignee="bo")
    press(page, "Finish the quest")
    expect(page.get_by_label("although it is blocked")).not_to_be_checked()
    assert read.get_quest_detail(db, key).state == "open"


def test_a_reply_stays_in_sight_with_its_warning_and_its_link(page, db, server):
    page.set_viewport_size({"width": PHONE_WIDTH, "height": 500})
    page.goto(server[1])
    assert page.locator(".brand").bounding_box()["height"] < 50
    page.get_by_role("textbox", name="New quest").fill("Out of sight")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Open quest #").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Out of sight")

    key = int(page.url.rpartition("/")[2])
    write.create_quest(db, "Waits", blocked_by=[key])
    form = open_form(page, f"/quests/{key}", "Abandon the quest")
    form.get_by_label("Why it is given up").fill("No time")
    press(form, "Abandon the quest")
    success, warning = page.get_by_role("status").first, page.get_by_text("It still blocks")
    expect(success).to_contain_text("It is now assigned to mara.")
    for width in (PHONE_WIDTH, 1280):
        page.set_viewport_size({"width": width, "height": 500})
        page.evaluate("scrollTo(0, 300)")
        expect(warning).to_be_in_viewport(ratio=1)
        bar = success.bounding_box()
        assert bar["y"] + bar["height"] <= warning.bounding_box()["y"]


def test_each_kind_of_hidden_record_is_listed(db, server):
    line = write.create_questline(db, "Gone line")
    duty = write.create_repeatable_quest(db, "Gone duty", rrule="FREQ=DAILY")
    rumor = write.capture_rumor(db, "Gone rumor")
    quest = write.create_quest(db, "Rewarded")
    reward = write.add_quest_reward(db, quest.id, kind="treat", name="Gone cake")
    write.soft_delete_questline(db, line.id)
    write.soft_delete_repeatable_quest(db, duty.id)
    write.soft_delete_rumor(db, rumor.id)
    write.remove_quest_reward(db, reward.id)
    for path, query in (("/questlines", "show"), ("/repeatables", "show"), ("/rumors", "state")):
        assert "Gone" not in fetch(server[1], path)[1]
        body = fetch(server[1], f"{path}?{query}=hidden")[1]
        assert "Gone" in body and ">Restore<" in body
    assert "Gone cake" in fetch(server[1], f"/quests/{quest.id}")[1]


def test_lists_mark_a_missed_slot_and_a_holder_that_is_gone(db, server):
    start = clock.now() - timedelta(days=2)
    key = write.create_quest(db, "Dentist", scheduled_start_at=start, priority=0).id
    # The week's agenda has it in any time zone.
    day = start.date() - timedelta(days=3)
    lists = ("/", "/quests", f"/agenda?from={day}", f"/search?q=%23{key}")
    assert all(">missed<" in fetch(server[1], target)[1] for target in lists)
    agent_calls("questlog", "run_quest", action="start", questId=key, assignee="claude")
    assert not any(">missed<" in fetch(server[1], target)[1] for target in lists)
    assert "has ended" in fetch(server[1], f"/quests/{key}")[1]


def test_a_number_finds_a_quest_only_in_its_project(db):
    key = write.create_quest(db, "Theirs", scope="shop").id
    assert [hit.id for hit in read.search_questlog(db, f" #{key} ", scope="shop")] == [key]
    assert not read.search_questlog(db, f"#{key}", scope="global")
