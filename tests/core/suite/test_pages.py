import html
import re
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote, urlsplit

from playwright.sync_api import expect

import ghostpaw_questlog
from ghostpaw_core import storage
from tests.codex.history.support import Talk
from tests.core.projects.support import repository
from tests.core.suite.support import use_tool
from tests.pages import HOSTILE, agent_calls, fetch, go_to, overflowing, press
from tests.support import run_cli, serving

SUITE = "ghostpaw_core.suite"


def remember(claim, scope):
    use_tool("remember_belief", claim=claim, source="explicit", scope=str(scope))


def create_quest(title, scope):
    use_tool("shape_work", action="create_quest", quest={"title": title}, scope=str(scope))


def list_switch(body):
    """The label of each project in the switch, by its name."""
    switch = re.search('<select name="project".*?</select>', body, re.DOTALL)[0]
    options = re.findall('<option value="(.*?)".*?>(.*?)<', switch)
    return {html.unescape(name): html.unescape(label) for name, label in options[2:]}


def test_the_demo_fills_home_and_each_of_its_links_leads_to_a_page(tmp_path):
    with serving(SUITE, "--demo") as address:
        home = fetch(address, "/")[1]
        found = fetch(address, "/search?q=backup")[1]
        assert fetch(address, "/nowhere")[0] == fetch(address, "/codex/nowhere")[0] == 404
        assert "the limit is 4,000" in fetch(address, "/search?q=" + "word+" * 2_000)[1]
        links = set(re.findall('<a [^>]*href="(/[^"#]*)', home + found))
        assert all("/@shop/" in link for link in links)
        assert {fetch(address, html.unescape(link))[0] for link in links} == {200}
    for group in ("lesson", "conflict", "rumor", "soul"):
        assert f'id="waiting-{group}"' in home
    assert all(text in home for text in ("builder", 'id="learned-belief"', "<svg"))
    assert 'id="found-repeatable_quest"' in found
    assert not list(tmp_path.glob("*.db*"))


def test_one_switch_serves_products_that_know_a_project_by_other_names(tmp_path):
    # Each product draws its own name for a folder outside git.
    (notes := tmp_path / "notes").mkdir()
    shop = repository(tmp_path / "shop", origin="https://example.org/shop.git")
    remember("The notes are in Markdown", notes)
    run_cli("questlog", "--scope", notes, "add", "Sort the Markdown notes")
    remember("The shop's help is in Markdown", shop)
    run_cli("codex", "projects", "rename", shop, "a/b ?#%")
    create_quest("Convert the shop to Markdown", shop)
    remember("Acme forbids Markdown", "acme")
    use_tool("run_quest", action="start", questId=2, assignee="claude")

    with serving(SUITE, "--all") as address:
        names = {label: name for name, label in list_switch(fetch(address, "/")[1]).items()}
        assert list(names) == ["a/b ?#%", "acme", "notes"]

        def read(project, target):
            return fetch(address, f"/@{quote(names[project], safe='')}{target}")[1]

        found = {project: read(project, "/search?q=Markdown") for project in names}
        assert "Convert the shop" in read("a/b ?#%", "/")
        assert "Convert the shop" not in read("notes", "/")
    for text, project in [
        ("notes are in", "notes"),
        ("Sort the", "notes"),
        ("help is in", "a/b ?#%"),
        ("Convert the", "a/b ?#%"),
        ("Acme forbids", "acme"),
    ]:
        assert [name for name, body in found.items() if text in body] == [project], text


def test_a_merge_in_one_product_leaves_the_projects_of_another_apart():
    for name in ("attic", "home"):
        remember(f"The {name} is dusty", name)
        create_quest(f"Sweep the dusty {name}", name)
    run_cli("codex", "projects", "merge", "attic", "home", check=True)
    with serving(SUITE, "--all") as address:
        at_home = fetch(address, "/@home/search?q=dusty")[1]
        in_attic = fetch(address, "/@attic/search?q=dusty")[1]
    assert ("dusty home" in at_home, "dusty attic" in at_home) == (True, False)
    assert ("dusty home" in in_attic, "dusty attic" in in_attic) == (False, True)


def test_a_new_project_is_named_by_a_folder_that_exists_or_by_a_clear_name(tmp_path, monkeypatch):
    for name in ("a/shop", "b/shop", "notes", "gone"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("a/shop", "b/shop"):
        remember("It sells apples", tmp_path / name)
    refused = run_cli(SUITE, "--scope", "shop", "ui", "--no-browser", "--port", 0)
    assert "Several projects" in refused.stdout + refused.stderr

    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    with serving(SUITE, cold=True) as address:
        assert "/@all/" in fetch(address, "/")[1]
        assert fetch(address, "/@all/codex")[0] == 307
        assert fetch(address, "/?project=shop")[1].count('href="?project=shop-') == 2
        assert "There is no folder" in fetch(address, f"/?project={tmp_path}/ntoes")[1]
        # Only its path still means the folder after a restart.
        notes = fetch(address, f"/?project={tmp_path}/notes")[1]
        assert f"/@{quote(str(tmp_path / 'notes'), safe='')}/codex/" in notes


def test_a_project_that_only_history_knows_can_be_chosen(tmp_path):
    blog = repository(tmp_path / "blog", commit=False)
    Talk(blog).prompt("The walrus theme is dark")
    assert run_cli("codex", "history", "on", "--all").returncode == 0
    with serving(SUITE, "--all") as address:
        (name,) = list_switch(fetch(address, "/")[1])
        assert "walrus" in fetch(address, f"/@{name}/codex/history")[1]
    remember("Posts are written in Markdown", name)
    assert "Markdown" in run_cli("codex", "--scope", blog, "brief").stdout


def test_a_damaged_file_leaves_the_other_products_pages(tmp_path):
    create_quest("Fix checkout", "shop")
    (tmp_path / "codex.db").write_text("Not a database. " * 100)
    with serving(SUITE, "--scope", "shop") as address:
        status, found = fetch(address, "/search?q=checkout")
        assert (status, "Fix checkout" in found, "Codex is left out" in found) == (200, True, True)
        assert fetch(address, "/questlog/")[0] == 200
        assert fetch(address, "/codex/")[0] == 500


def test_a_person_follows_an_agent_and_writes_to_the_project_in_the_address(page, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    remember(HOSTILE, notes)
    create_quest("Fix checkout", "work")

    def add_quest(title):
        page.get_by_role("link", name="Questlog").click()
        page.get_by_label("New quest").fill(title)
        press(page, "Add")
        expect(page.get_by_role("status").first).to_be_visible()

    with serving(SUITE, "--scope", "work") as address:
        page.goto(address)
        agent_calls("questlog", "run_quest", action="start", questId=1, assignee="claude")
        expect(page.locator("#working")).to_contain_text("claude · Fix checkout", timeout=20_000)
        add_quest("At work")
    with serving(SUITE, "--scope", "home", "--port", urlsplit(address).port) as address:
        page.goto(address)
        add_quest("At home")
        page.get_by_label("Show a project").select_option(label="notes")
        press(page, "Switch")
        add_quest("In the notes")
        notes_home = page.get_by_role("link", name="Home").evaluate("link => link.href")

        page.get_by_title("New project").press("Enter")
        page.keyboard.press("Tab")
        page.keyboard.type("garden\n")
        expect(page).to_have_url(re.compile("/@garden/questlog/$"))
        add_quest("In the garden")
        # A bookmark from before a restart finds its way in.
        page.goto(f"http://{urlsplit(address).netloc}/~earlier/@work/", wait_until="commit")
        expect(page.locator("#working")).to_contain_text("Fix checkout")
        go_to(page, "/search?q=garden")
        expect(page.get_by_text("Nothing matches")).to_be_visible()
        assert not overflowing(page, notes_home, ["/", "/search?q=textarea"])

    with closing(ghostpaw_questlog.connect()) as db:
        scopes = dict(storage.fetch_rows(db, "SELECT title, scope FROM questlog_quests"))
        in_notes = ghostpaw_questlog.read.list_active_quests(db, scope=str(notes))
    assert [quest.title for quest in in_notes] == ["In the notes"]
    places = ("At work", "At home", "In the garden")
    assert [scopes[title] for title in places] == ["work", "home", "garden"]


def test_another_local_server_gets_nothing_of_the_key(page):
    received = []

    class Listener(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(f"{self.path} {self.headers}")
            self.send_error(404)

        def log_message(self, *_):
            pass

    with serving("tests.core.notebook") as address, HTTPServer(("127.0.0.1", 0), Listener) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(address)
        entrance = urlsplit(page.url).path.split("/")[1]
        for path in ("/", "/notes/1", "/~/@all/"):
            page.goto(address)
            with page.expect_navigation():
                page.evaluate(f"location = 'http://127.0.0.1:{other.server_port}{path}'")
        other.shutdown()
    assert len(received) >= 3
    for secret in ("Cookie", entrance, address.partition("token=")[2]):
        assert secret not in "".join(received)
