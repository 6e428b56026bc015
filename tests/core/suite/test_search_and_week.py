import json
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

import ghostpaw_souls
from ghostpaw_core import clock
from ghostpaw_core.hooks import usage
from ghostpaw_core.hooks.journal import open_journal
from ghostpaw_core.product.findings import WeekRequest
from ghostpaw_core.suite.app import Suite
from ghostpaw_core.suite.layouts import print_week
from ghostpaw_core.suite.search import search_products
from ghostpaw_core.suite.week import gather_week
from tests.core.suite.test_server_and_hooks import NPM, SUITE, send, use_tool
from tests.support import call, mcp_client, run_cli

OUTCOME = "Dropped the retry, as it charged cards twice."


@pytest.fixture(autouse=True)
def enter(monkeypatch, tmp_path):
    def enter_project(name):
        (tmp_path / name).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / name)
        monkeypatch.setenv("GHOSTPAW_SCOPE", str(tmp_path / name))

    enter_project("shop")
    return enter_project


def remember(claim, **fields):
    use_tool("remember_belief", claim=claim, source="explicit", **fields)


def finish_quest(title, outcome, quest_id=1):
    use_tool("shape_work", action="create_quest", quest={"title": title})
    use_tool("run_quest", action="finish", questId=quest_id, outcome=outcome)


def get_week(days_later=0, products=None):
    now = clock.now() + timedelta(days=days_later)
    since = clock.to_local(now).date() - timedelta(days=6)
    return gather_week(products or Suite().products, WeekRequest(since, now, 10))


def texts(groups):
    return [item.text for group in groups for item in group.items]


def test_a_week_counts_what_was_given_stopped_and_finished(enter, tmp_path, capsys):
    remember("We use pnpm", before="npm install")
    finish_quest("Fix checkout", OUTCOME)
    briefs = [send("ghostpaw-codex", "start", {"session_id": name}) for name in "ab"]
    send("ghostpaw", "command", NPM)
    send("ghostpaw", "command", NPM)
    remember("Invoices are numbered by year")

    week = get_week()
    assert texts(week.learned) == ["Invoices are numbered by year", "We use pnpm"]
    assert week.finished[0].items[0].detail == OUTCOME
    assert [(item.text, item.times) for item in week.stopped[0].items] == [("npm install", 1)]
    assert [(item.text, item.times) for item in week.given[0].items] == [("We use pnpm", 3)]
    assert texts(week.never_given) == ["Invoices are numbered by year"]
    assert week.given_known_since == week.until
    [cost] = week.costs
    assert (cost.briefs, cost.hooks) == (2, 1)
    assert cost.brief_chars == sum(len(brief) for brief in briefs)
    assert b"pnpm" not in (tmp_path / "codex.db-hooks").read_bytes()
    print_week(week)
    assert "An estimate" in capsys.readouterr().out

    later = get_week(days_later=7)
    assert not (later.learned or later.finished or later.stopped or later.given or later.costs)
    assert texts(later.never_given) == ["Invoices are numbered by year"]
    enter("blog")
    other = get_week()
    assert other == replace(other, learned=[], finished=[], stopped=[], given=[], costs=[])


def test_a_belief_that_the_client_loads_is_not_counted_against(tmp_path):
    (tmp_path / "shop/CLAUDE.md").write_text("- Tabs are never used\n- Dates are in UTC\n")
    remember("Tabs are never used")
    send("ghostpaw-codex", "start", {"session_id": "1"})
    remember("Dates are in UTC")
    week = get_week()
    assert not week.given and not week.never_given


def test_explain_counts_for_nothing():
    remember("We install packages with pnpm")
    assert "pnpm" in run_cli(SUITE, "hook", "explain", "install packages with pnpm").stdout
    week = get_week()
    assert not (week.costs or week.given or week.never_given)


def test_the_counts_are_bounded_and_never_wait_long(tmp_path, monkeypatch):
    monkeypatch.setattr(usage, "MOST_ROWS", 10)
    delivery = usage.Delivery("shop", "gemini", "start", 5, [1, 2, 3, 4, 5])
    with open_journal(tmp_path / "a.db") as journal:
        for day in (0, 1, 2, 3):
            journal.usage.add_delivery(delivery, clock.now() + timedelta(days=day))
        assert (len(journal.usage.list_costs()), len(journal.usage.list_givings())) == (2, 10)
        journal.usage.add_delivery(delivery, clock.now() + timedelta(days=100))
        assert len(journal.usage.list_costs()) == 1
        with closing(sqlite3.connect(tmp_path / "a.db-hooks")) as other:
            other.execute("BEGIN EXCLUSIVE")
            start = time.monotonic()
            journal.usage.add_delivery(delivery, clock.now())
            assert time.monotonic() - start < 2


def test_a_week_names_what_teammates_changed(tmp_path, monkeypatch, enter):
    questlog = next(product for product in Suite().products if product.name == "questlog")
    (tmp_path / "team").mkdir()
    monkeypatch.setenv("GHOSTPAW_SCOPE", "crm")

    def sync_as(author):
        monkeypatch.setenv("GHOSTPAW_QUESTLOG_DB", str(tmp_path / f"{author}.db"))
        with closing(questlog.connect()) as db:
            if not questlog.sync.list_places(db):
                questlog.sync.add_place(
                    db, "team", str(tmp_path / "team"), scope="crm", author=author
                )
            questlog.sync.sync(db, "team", confirm=True)

    sync_as("ann")
    use_tool("shape_work", action="create_quest", quest={"title": "Fix checkout"})
    sync_as("ann")
    sync_as("bob")
    use_tool("run_quest", action="finish", questId=1, outcome=OUTCOME)
    finish_quest("Add invoices", "They are sent monthly.", 2)
    sync_as("bob")
    sync_as("ann")
    items = get_week(products=[questlog]).teammates[0].items
    assert {item.text: item.notes for item in items} == {
        "Fix checkout": ["changed by bob"],
        "Add invoices": ["added by bob"],
    }
    enter("blog")
    assert not get_week(products=[questlog]).teammates


def test_a_search_groups_by_kind_within_the_project(enter):
    remember("A retry waits ten seconds")
    finish_quest("Fix checkout", OUTCOME)
    use_tool("manage_soul", action="create", name="Ada", essence="Be exact.")
    use_tool("observe_soul", action="drop", soulIds=[1], content="Added a retry", source="user")
    groups = search_products(Suite().products, "retry", 5, clock.now()).groups
    assert [group.kind for group in groups] == ["belief", "quest", "observation"]
    assert groups[1].items[0].detail == OUTCOME
    enter("blog")
    assert not search_products(Suite().products, "retry", 5, clock.now()).groups


def test_the_commands_follow_the_folder_and_survive_a_damaged_file(enter, monkeypatch, tmp_path):
    finish_quest("Fix checkout", OUTCOME)
    monkeypatch.delenv("GHOSTPAW_SCOPE")
    (tmp_path / "souls.db").write_text("no database" * 100)
    result = run_cli(SUITE, "week", "--days", "2", "--json")
    reply = json.loads(result.stdout)
    assert reply["data"]["finished"][0]["total"] == 1
    assert result.returncode == 1 and "souls" in reply["warnings"][0]["message"]


@pytest.mark.anyio
async def test_search_codex_points_to_an_outcome_of_its_project(enter):
    finish_quest("Fix checkout", OUTCOME)
    enter("blog")
    finish_quest("Choose a theme", "Took the serif theme, which loads faster.", 2)
    enter("shop")
    async with mcp_client(SUITE) as client:
        reply = await call(client, "search_codex", query="why did we drop the retry?")
        step = reply["next"][0]
        assert OUTCOME in step["message"]
        assert OUTCOME in str(await call(client, step["tool"], **step["suggestedInput"]))
        for query in ("which theme loads faster", "what is the retry limit for webhooks"):
            assert "next" not in await call(client, "search_codex", query=query)


def test_conflicts_wait_and_traits_stay_with_the_projects_that_use_their_soul(enter):
    remember("The API listens on port 8080")
    remember("The API listens on port 9090")
    with closing(ghostpaw_souls.connect()) as db:
        soul = ghostpaw_souls.write.create_soul(db, name="Ada", essence="Be exact.")
        ghostpaw_souls.write.add_trait(db, soul.id, principle="Cite the line", provenance="Asked")
        ghostpaw_souls.write.use_soul(db, soul.id)
    week = get_week()
    assert "Cite the line" in texts(week.learned)
    assert [group.kind for group in week.waiting] == ["conflict"]
    enter("blog")
    assert not get_week().learned and not get_week().waiting
