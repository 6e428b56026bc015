from contextlib import closing

import pytest

import ghostpaw_souls
from ghostpaw_souls import ConstraintError, InvalidInputError, NotFoundError, read, write
from tests.souls.support import FORMATTING, add_traits, day, observe, observe_daily, use


def test_sources_and_tags_ignore_case_and_spacing(db, soul):
    observe(db, soul, "One.", "Code  Review", tags=["Style", "style "])
    observe(db, soul, "One.", "code review", tags=["STYLE", "tone"])
    assert read.shard_counts_by_source(db, soul.id, now=day(1)) == {"code review": 2}
    assert read.shard_counts_by_tag(db, now=day(1)) == {"style": 2, "tone": 1}
    assert [s.id for s in read.list_shards(db, tags=["Tone"], now=day(1))] == [2]
    assert read.list_shards(db, source="CODE review", limit=1, now=day(1)).total == 2


def test_a_sealed_shard_is_invisible_until_revealed(db, soul):
    (trait,) = add_traits(db, soul, "Be brief.")
    ids = observe_daily(db, soul, FORMATTING, same=False, sealed=True, tags=["blind"])
    now = day(5)
    assert not any(
        [
            read.list_shards(db, include_spent=True, now=now),
            read.search_shards(db, "formatting", include_spent=True, now=now),
            read.search_souls(db, "formatting", now=now),
            read.search_souls(db, shard_ids=ids, now=now),
            read.pending_shard_count(db, now=now),
            read.shard_counts_per_soul(db, now=now),
            read.shard_counts_by_tag(db, now=now),
            read.shard_counts_by_source(db, now=now),
            read.format_evidence(db, soul.id, now=now).themes,
            read.format_evidence(db, soul.id, now=now).velocity.recent,
            read.crystallization_readiness(db, now=now),
        ]
    )
    with pytest.raises(NotFoundError):
        write.cite_shard(db, ids[0], trait)
    assert write.reveal_shards(db, ids, now=now).ready_soul_ids == (soul.id,)
    assert len(read.search_shards(db, "formatting", now=now)) == 3
    assert write.reveal_shards(db, ids, now=now).shards == ()


def test_a_shard_fades_when_two_traits_cite_it(db, soul):
    first, second = add_traits(db, soul, "One.", "Two.")
    shard = observe(db, soul, "Seen.").shard
    assert [write.cite_shard(db, shard.id, first) for _ in range(2)] == [True, False]
    assert read.pending_shard_count(db, soul.id, now=day(1)) == 1
    write.cite_shard(db, shard.id, second)
    assert read.pending_shard_count(db, soul.id, now=day(1)) == 0
    assert [write.fade_exhausted_shards(db) for _ in range(2)] == [1, 0]
    assert read.get_shard(db, shard.id).status == "faded"


def test_a_shard_is_left_out_after_120_days_but_can_still_be_found(db, soul):
    observe(db, soul, "An old remark.")
    assert [read.pending_shard_count(db, now=day(n)) for n in (120, 121)] == [1, 0]
    assert [hit.status for hit in read.search_souls(db, "remark", now=day(121))] == ["expired"]


def test_a_batch_is_stored_whole_or_not_at_all(db, soul):
    good = {"content": "Fine.", "source": "ci", "soul_ids": ["Reviewer"]}
    with pytest.raises(NotFoundError):
        write.drop_shards(db, [good, good | {"soul_ids": ["Nobody"]}])
    with pytest.raises(InvalidInputError, match="tags"):
        write.drop_shards(db, [good | {"tag": ["x"]}])
    assert read.pending_shard_count(db) == 0
    assert [shard.id for shard in write.drop_shards(db, [good, good]).shards] == [1, 2]


def test_a_stance_needs_a_trait_of_an_observed_soul(db, soul):
    (foreign,) = add_traits(db, write.create_soul(db, name="Other", essence="E."), "One.")
    with pytest.raises(InvalidInputError):
        observe(db, soul, "Seen.", stance="supports")
    with pytest.raises(ConstraintError):
        observe(db, soul, "Seen.", stance="supports", trait_id=foreign)


@pytest.mark.parametrize(
    ("query", "found"),
    [("C++", [1]), ("auth.py", [2]), ("user", [2]), ("咖啡", [3]), ('"a NOT (', []), ("?!", [])],
)
def test_a_query_is_plain_words(db, soul, query, found):
    observe_daily(
        db, soul, ["Knows C++.", "Read getUserById in auth.py", "我每天喝咖啡", "Likes C#."]
    )
    assert [shard.id for shard in read.search_shards(db, query, now=day(5))] == found


def test_search_covers_souls_traits_and_shards(db, soul):
    add_traits(db, soul, "State the purpose.")
    observe(db, soul, "Missed the purpose.", tags=["aim"])
    write.create_soul(db, name="Other", essence="I have a purpose too.")

    def kinds(**filters):
        return [hit.kind for hit in read.search_souls(db, "purposes", **filters)]

    assert kinds() == ["soul", "soul", "trait", "shard"]
    assert kinds(soul_id="Reviewer") == ["soul", "trait", "shard"]
    assert kinds(tags=["aim"]) == ["shard"]


def test_an_erased_shard_is_nowhere_in_the_folder(db, soul, tmp_path):
    first, second = add_traits(db, soul, "One.", "Two.")
    secret = observe(db, soul, "The password is xylophonic.", "zebrafish", tags=["quokka"]).shard
    write.cite_shard(db, secret.id, second)
    with closing(ghostpaw_souls.connect()) as other_process:
        read.format_evidence(other_process, soul.id, now=day(1))
        assert not write.delete_shard(db, secret.id).pending
        assert read.format_evidence(other_process, soul.id, now=day(1)).themes == ()
        stored = b"".join(file.read_bytes() for file in tmp_path.glob("souls.db*"))
    assert b"I look for the purpose first." in stored
    assert not any(word in stored for word in (b"xylophon", b"zebrafish", b"quokka"))
    assert [trait.id for trait in read.list_traits(db, soul.id)] == [first, second]
    again = use(db, "observe_soul", action="delete", shardIds=[secret.id])
    assert again["error"]["code"] == "not_found"
