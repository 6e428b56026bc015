from markupsafe import escape

from ghostpaw_codex import read, write
from ghostpaw_codex._web import site
from ghostpaw_core import clock
from tests.pages import HOSTILE, crawl, fetch, overflowing
from tests.support import serving


def test_an_empty_file_explains_itself_and_junk_gets_a_page(address):
    pages = crawl(address)
    assert set(pages) >= set(site.navigation.values())
    assert "Nothing is believed yet" in pages["/"]
    assert "No conflict to settle" in pages["/review"]

    expected = {
        "/beliefs/7": 404,
        "/beliefs/7/erase": 404,
        "/beliefs/7/log": 404,
        f"/beliefs/{'9' * 30}": 404,
        "/?category=junk": 400,
        "/?q=%00": 400,
        f"/?q={'a' * 5000}": 400,
        "/?q=%22%20OR%20*&show=junk&page=-1": 200,
        "/review?page=99999999999999&pairs=x": 200,
        "/capture?claim=%00": 200,
    }
    replies = {target: fetch(address, target) for target in expected}
    assert {target: status for target, (status, _) in replies.items()} == expected
    assert all("<h1>" in body for _, body in replies.values())


def test_the_demo_shows_every_feature(db, address):
    site.fill_demo(db, clock.now())
    assert read.list_conflicts(db).total >= 3
    assert all(read.get_status(db).by_strength.values())
    assert {entry.type for entry in read.list_log(db)} == {
        *("created", "confirmed", "corrected", "merged", "forgotten", "deferred", "dismissed"),
        "pinned",
    }
    pages = crawl(address)
    assert all(f"/beliefs/{each.id}" in pages for each in read.list_beliefs(db))


def test_stored_text_stays_text_and_fits_a_phone(page, db, address):
    first = write.remember(db, f"{HOSTILE} is 1", provenance=HOSTILE, scope=HOSTILE)
    second = write.correct_belief(db, first.id, f"{HOSTILE} is 2", provenance=HOSTILE)
    write.correct_belief(db, second.id, f"{HOSTILE} is 3")
    write.remember(db, f"{HOSTILE} is 4")

    pages = crawl(address)
    assert not [target for target, body in pages.items() if "<img" in body]
    assert all(escape(HOSTILE) in pages[target] for target in ("/", "/review", "/beliefs/1"))
    targets = ["/", "/review", "/integrity", "/log", "/beliefs/3", "/beliefs/2/erase"]
    assert overflowing(page, address, [*targets, f"/capture?claim={HOSTILE}"]) == []


def test_a_scope_hides_other_projects(db):
    write.remember(db, "The shop listens on port 80", scope="shop")
    write.remember(db, "The blog listens on port 81", scope="blog")
    write.remember(db, "The blog listens on port 82", scope="blog")
    with serving("codex", env={"GHOSTPAW_SCOPE": "shop"}) as address:
        everything = "".join(crawl(address).values())
    assert "The shop listens" in everything
    assert "The blog" not in everything
