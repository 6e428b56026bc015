import re
import socket
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect
from starlette.datastructures import ImmutableMultiDict

from ghostpaw_core import clock
from ghostpaw_core.web import Visit
from ghostpaw_core.web.forms.posted import tool_input
from tests.core.notebook import notes_page
from tests.core.notebook.web import site
from tests.support import run_cli, serving

NOTEBOOK = "tests.core.notebook"


def fetch(address, target="/", form=None, **headers):
    connection = HTTPConnection(urlsplit(address).netloc)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("POST" if form else "GET", target, form and urlencode(form), headers)
    reply = connection.getresponse()
    return reply.status, reply.headers, reply.read().decode()


def test_only_this_users_own_pages_get_in():
    with serving(NOTEBOOK) as address:
        assert address.startswith("http://127.0.0.1:")
        entry = f"/?{urlsplit(address).query}"
        status, headers, html = fetch(address, entry)
        assert (status, "HttpOnly" in headers["set-cookie"]) == (200, True)
        cookie = headers["set-cookie"].split(";")[0]
        inside = re.search('data-root="(.*?)"', html)[1] + "/"
        assert fetch(address, inside)[0] == fetch(address, "/?token=%C3%A9")[0] == 403
        assert fetch(address, entry, host="example.test")[0] == 403
        assert fetch(address, entry, origin="http://example.test")[0] == 403
        assert fetch(address, inside + "nowhere", cookie=cookie)[0] == 404
        for outside in ("/", "/~guessed/@all/", "/changes", "/static/site.css"):
            status, _, refusal = fetch(address, outside, cookie=cookie)
            assert (status, inside.split("/")[1] in refusal) == (403, False)

        def post(form, **headers):
            return fetch(address, inside, form, **headers)

        form = {"_tool": "edit_note", "action": "add", "note.title": "Planted", "_then": "//x.test"}
        assert post(form, cookie=cookie)[0] == 403
        form["_csrf"] = re.search(r'name="_csrf" value="(.*?)"', html)[1]
        assert post(form)[0] == 403
        assert post(form, cookie=cookie, origin="null")[0] == 403
        assert post(form, cookie=cookie, sec_fetch_site="same-site")[0] == 403
        assert post(form | {"_input": "[]"}, cookie=cookie)[0] == 422
        assert "Planted" not in fetch(address, inside, cookie=cookie)[2]
        status, headers, _ = post(form, cookie=cookie)
        assert (status, headers["location"].startswith(inside)) == (303, True)
        assert "Planted" in fetch(address, inside, cookie=cookie)[2]


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run_cli(NOTEBOOK, "ui", "--no-browser", "--port", taken.getsockname()[1])
    assert (result.returncode, "already in use" in result.stderr) == (1, True)


def test_field_names_are_paths_in_the_tools_input():
    fields = [("_input", '{"a": {"id": 1}}'), ("a.title", "x"), ("blank", " "), ("due?", "")]
    fields += [("ids[]", "1"), ("ids[]", "2"), ("tags,", "p, q,")]
    assert tool_input(ImmutableMultiDict(fields)) == {
        "a": {"id": 1, "title": "x"},
        "due": None,
        "ids": ["1", "2"],
        "tags": ["p", "q"],
    }


def test_a_refused_form_keeps_its_text_and_stored_text_stays_text(page):
    hostile = '</textarea><img src=x onerror="alert(1)"> {{ 7*7 }}'
    with serving(NOTEBOOK) as address:
        page.goto(address)
        assert "token" in address
        assert "token" not in page.evaluate("location.href")
        page.get_by_label("Title").fill(hostile)
        expect(page.locator("#draft")).to_have_text(hostile)
        page.get_by_label("Due").fill("soonish")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("“Due” 'soonish' is not a day or a time")
        expect(page.get_by_label("Title")).to_have_value(hostile)
        page.get_by_label("Due").fill("")
        page.get_by_role("button", name="Add").click()
        expect(page.get_by_role("listitem")).to_contain_text(hostile)


def test_the_demo_pages_through_a_throwaway_file(page, path, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with serving(NOTEBOOK, "--demo", env={"TMPDIR": str(scratch)}) as address:
        page.goto(address)
        page.get_by_role("link", name="Next").click()
        expect(page.get_by_role("listitem")).to_have_count(5)
        page.get_by_role("button", name="Erase").first.click()
        expect(page.get_by_text("26–29 of 29")).to_be_visible()
        assert list(scratch.iterdir())
    assert not path.exists()
    assert not list(scratch.iterdir())


def test_a_rehearsal_shows_the_effect_and_saves_nothing(db):
    typed = ImmutableMultiDict({"_tool": "edit_note", "note.title": "Draft"})
    visit = Visit(site, db, clock.now(), ImmutableMultiDict(), typed)
    with visit.dry_run(action="add") as envelope:
        assert (envelope["outcome"], notes_page(db, limit=5, offset=0).total) == ("success", 1)
    assert (notes_page(db, limit=5, offset=0).total, db.in_transaction) == (0, False)
