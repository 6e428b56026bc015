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


def test_without_a_full_match_those_with_most_words_are_offered(db, add, use):
    add("Move the cache to Redis"), add("Move the office"), add("Pay the rent")
    question = "when did we move the session cache?"
    assert not read.search_questlog(db, question)
    reply = use("search_questlog", query=question)
    assert [(row["id"], row["missingWords"]) for row in reply["data"]["items"]] == [
        (1, ["session"])
    ]
    assert reply["summary"].startswith("No record has all the words")
    use("search_questlog", "needs_clarification", query=question, mode="identify_one")


def test_a_quest_is_found_by_an_id(db):
    write.create_quest(db, "Ask about bd-a1", external_id="bd-a12")
    write.create_quest(db, "From beads", external_id="bd-a1")
    write.create_quest(db, "From Taskwarrior", external_id="5f3a9c10-7b2e-4c1d-9a60-0d2f6e8b1c44")
    for query, found in (("BD-A1", [2, 1]), ("5f3a9c10", [3]), ("5f3a9c11", []), ("#3", [3])):
        assert ids(read.search_questlog(db, query)) == found


@pytest.mark.parametrize("query", ["ce", "cert", "Certifica", "ren certificat"])
def test_the_start_of_a_word_is_found_if_asked_for(db, query):
    write.create_quest(db, "Renew the certificate"), write.create_quest(db, "Book a concert")
    hits = read.search_questlog(db, query, word_starts=True)
    assert (ids(hits), hits.total) == ([1], 1)
