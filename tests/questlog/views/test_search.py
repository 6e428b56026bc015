import pytest

from ghostpaw_questlog import read, write
from tests.questlog.support import ids

TITLES = {
    "sign-in": "Fix the sign-in page",
    "auth.py": "Split auth.py in two",
    "#123": "Close #123",
    "C++": "Port the C++ renderer",
    "C#": "Port the C# client",
    "what's due?": "Say what's due?",
    "咖啡": "每天早上买咖啡",
    "user by id": "Cache getUserById",
    "cafe": "Book the Café",
}


@pytest.mark.parametrize("query", TITLES)
def test_punctuation_is_only_text(db, query):
    write.create_questline(db, "Aim", quests=[{"title": title} for title in TITLES.values()])
    assert [hit.title for hit in read.search_questlog(db, query)] == [TITLES[query]]


@pytest.mark.parametrize("query", ['"a', "NOT", "*", "a OR", "(", "title:x"])
def test_the_engines_syntax_means_nothing(add, use, query):
    add("Something else")
    assert use("search_questlog", query=query)["data"]["total"] == 0


def test_every_kind_and_every_text_is_searched(db):
    write.capture_rumor(db, "Rumor", details="a zebra")
    write.create_questline(db, "Line", description="zebras")
    write.create_repeatable_quest(db, "Duty", rrule="FREQ=DAILY", tags=["zebra"])
    write.finish_quest(db, write.create_quest(db, "Ended").id, "Saw a zebra")
    write.add_quest_note(db, write.create_quest(db, "Noted").id, "zebra crossing")
    hits = read.search_questlog(db, "zebra")
    assert {hit.title for hit in hits} == {"Rumor", "Line", "Duty", "Ended", "Noted"}
    assert all("[zebra" in hit.snippet for hit in hits)
    write.soft_delete_quest(db, 1)
    assert ids(read.search_questlog(db, "zebra", kinds=["quest"])) == [2]


def test_a_long_text_full_of_matches_gets_a_short_snippet(db):
    write.create_quest(db, "Read the log", objective="error " * 30_000)
    [hit] = read.search_questlog(db, "error")
    assert "[error]" in hit.snippet
    assert len(hit.snippet) < 200


def test_identify_one_asks_when_several_match(add, use):
    add("Pay the rent"), add("Pay the tax")
    asked = use("search_questlog", "needs_clarification", query="pay", mode="identify_one")
    assert ids(asked["clarification"]["options"]) == [1, 2]
    assert ids(use("search_questlog", query="pay tax", mode="identify_one")["entities"]) == [2]
