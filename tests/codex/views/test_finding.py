"""The filters of lists and searches, and searching for a number."""

from datetime import timedelta

import pytest

from ghostpaw_codex import import_file, read, write
from ghostpaw_codex._cli.search_part import search_codex
from ghostpaw_core import clock


def ids(beliefs):
    return [belief.id for belief in beliefs]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"file": "RULES.md"}, {1, 2}),
        ({"file": "app.py"}, {3}),
        ({"file": "memory.jsonl"}, {5}),
        ({"file": "%"}, set()),
        ({"pinned": True}, {2, 4}),
        ({"pinned": False}, {1, 3, 5}),
        ({"include_global": False}, {1, 2, 3, 5}),
        ({"include_global": False, "pinned": True, "file": "RULES.md"}, {2}),
    ],
)
def test_lists_and_searches_are_filtered_alike(db, project, filters, expected):
    (project / "RULES.md").write_text("- Always deploy on Mondays\n- Never deploy without tests\n")
    import_file(db, project / "RULES.md")
    write.remember(db, "We deploy from main", files=["app.py"])
    write.remember(db, "I deploy by hand", scope="global")
    write.remember(db, "Alice may deploy", provenance="memory.jsonl > Alice")
    write.remember(db, "Others deploy too", scope="blog", files=["RULES.md", "secret.py"])
    for pinned_id in (2, 4, 6):
        write.pin_belief(db, pinned_id)

    assert list(read.list_belief_files(db)) == ["RULES.md", "app.py", "memory.jsonl"]
    assert set(ids(read.list_beliefs(db, **filters))) == expected
    found = read.recall(db, "deploy", **filters)
    assert set(ids([*found, *found.maybe])) == expected
    assert read.list_beliefs(db, limit=1, **filters).total == len(expected)
    assert read.recall(db, "deploy", limit=1, **filters).total == len(expected)


def test_a_number_finds_its_belief_before_those_that_mention_it(db, hold, use):
    hold("Tea is free", "The crash is ticket #1", "Lunch is at noon", "Use v1 of it, or 1.5")
    assert ids(read.recall(db, " #1 ")) == [1, 2]
    second_page = read.recall(db, "#1", limit=1, offset=1)
    assert (ids(second_page), second_page.total) == ([2], 2)
    assert [item["id"] for item in use("search_codex", query="#3")["data"]["items"]] == [3]
    unknown = read.recall(db, "#99")
    assert (list(unknown), list(unknown.maybe)) == ([], [])
    assert not read.recall(db, "#3", category="procedure")
    assert not read.recall(db, "#3", as_of=clock.now() - timedelta(days=1))
    assert not read.recall(db, "#" + "9" * 30)


def test_an_ended_number_leads_to_its_successor_or_shows_as_ended(db, hold):
    hold("Tea is free")
    write.correct_belief(db, 1, "Tea is dear")
    [found] = read.recall(db, "#1")
    assert (found.id, found.via) == (2, 1)
    assert ids(read.recall(db, "#1", include_history=True)) == [1]
    write.forget_belief(db, 2)
    assert [belief.status for belief in read.recall(db, "#1")] == ["superseded"]
    [item] = search_codex(db, "#2", 5, clock.now())[0].items
    assert (item.id, item.notes) == (2, ["forgotten"])


def test_a_number_shows_nothing_of_another_project(db, hold):
    hold("Tea is free", scope="shop")
    assert not read.recall(db, "#1", scope="blog")
    write.correct_belief(db, 1, "Tea is dear", scope="blog")
    assert ids(read.recall(db, "#1", scope="shop")) == [1]
    assert not read.recall(db, "#1", scope="blog")
