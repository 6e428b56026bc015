from markupsafe import escape

from ghostpaw_core import clock
from ghostpaw_questlog import write
from ghostpaw_questlog._web import site
from tests.pages import HOSTILE, crawl, fetch, overflowing


def test_an_empty_file_explains_itself_and_junk_gets_a_page(address):
    pages = crawl(address)
    assert set(pages) >= set(site.navigation.values())
    assert "The board is empty" in pages["/"]
    expected = {
        **dict.fromkeys(("/quests/7", "/questlines/7", "/repeatables/7", "/rumors/7"), 404),
        **dict.fromkeys(("/quests?view=junk", "/rumors?state=junk", "/search?q=%00"), 400),
        **dict.fromkeys(("/agenda/junk", "/agenda?from=9999-12-31"), 400),
        "/quests/new?questline=7": 404,
        "/search?q=%22%20OR%20*&page=-1": 200,
    }
    replies = {target: fetch(address, target) for target in expected}
    assert {target: status for target, (status, _) in replies.items()} == expected
    assert all("<h1>" in body for _, body in replies.values())


def test_every_record_of_the_demo_can_be_reached(db, address):
    site.fill_demo(db, clock.now())
    pages = crawl(address)
    assert {f"/quests/{key}" for key in range(1, 16)} <= set(pages)
    assert {"/questlines/2", "/repeatables/3", "/rumors/5"} <= set(pages)


def test_stored_text_stays_text_and_fits_a_phone(page, db, address):
    rewards = [{"kind": HOSTILE, "name": HOSTILE, "description": HOSTILE}]
    work = {"tags": [HOSTILE], "assignee": HOSTILE, "rewards": rewards, "objective": f"{HOSTILE}!"}
    plan = [{"title": HOSTILE, **work}, {"title": HOSTILE, "blocked_by": [1]}, {"title": HOSTILE}]
    line = {"title": HOSTILE, "description": HOSTILE, "due_at": clock.now()}
    write.settle_rumor(db, write.capture_rumor(db, HOSTILE).id, questline=line, quests=plan)
    write.capture_rumor(db, HOSTILE, details=HOSTILE)
    write.create_repeatable_quest(db, HOSTILE, rrule="FREQ=DAILY", **work)
    write.add_quest_note(db, 1, HOSTILE, author=HOSTILE)
    write.finish_quest(db, 3, HOSTILE)

    pages = crawl(address) | {"/search?q=img": fetch(address, "/search?q=img")[1]}
    assert not [target for target, body in pages.items() if "<img" in body]
    assert all(escape(HOSTILE) in pages[target] for target in site.navigation.values())
    records = ("/quests/1", "/quests/2", "/questlines/1", "/repeatables/1", "/rumors/2")
    assert overflowing(page, address, [*site.navigation.values(), *records, "/search?q=img"]) == []
