import pytest

from ghostpaw_souls import read
from tests.souls.support import day, observe


def found(db, query, **options):
    return [(hit.kind, hit.id) for hit in read.search_souls(db, query, now=day(1), **options)]


@pytest.fixture(autouse=True)
def _shards(db, soul):
    observe(db, soul, "Nobody understood the reply.", "pair session", tags=["#Jargon", "c#"])
    observe(db, soul, "The reply was all jargon.", "user")
    observe(db, soul, "Hidden.", "user", tags=["jargon"], sealed=True)


@pytest.mark.parametrize(
    ("query", "shards"),
    [
        ("jargon", [2, 1]),
        ("#jargon", [2, 1]),
        ("user", [2]),
        ("pair", [1]),
        ("C#", [1]),
        ("understood jargon", [1]),
        ("understood user", []),
    ],
)
def test_a_word_matches_the_text_a_tag_or_the_source(db, query, shards):
    assert found(db, query) == [("shard", each) for each in shards]
    assert [shard.id for shard in read.search_shards(db, query, now=day(1))] == shards


@pytest.mark.parametrize("query", ["Rev", "reviewe", "Reviewer"])
def test_the_start_of_a_name_finds_its_soul_once(db, query):
    assert [hit for hit in found(db, query) if hit[0] == "soul"] == [("soul", 1)]
    assert found(db, "viewer") == []


def test_a_tag_is_the_same_with_its_hash(db, soul):
    observe(db, soul, "More of it.", tags=["jargon", "#jargon"])
    assert read.get_shard(db, 4).tags == ("jargon",)
    assert read.get_shard(db, 1).tags == ("c#", "jargon")
    assert read.shard_counts_by_tag(db, now=day(1)) == {"jargon": 2, "c#": 1}
    assert found(db, None, tags=["jargon"]) == found(db, None, tags=["#jargon"]) != []
