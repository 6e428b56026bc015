"""Export and then import gives everything back, whatever happened before."""

import shutil
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from ghostpaw_codex import CodexError, connect, doctor, export, read, write
from ghostpaw_codex._entities.beliefs.belief import CATEGORIES, SOURCES, claim_key
from tests.codex.formats.support import FIXTURES, claims, held, load, records
from tests.support import exported

START = datetime(2027, 3, 1, tzinfo=UTC)
LATER = START + timedelta(days=100)

PIECES = [*'a1 .)*_`[]<>#-\\&|~:\n\t"\x1b\u2028\U000e0001é', "咖啡", "-->", "<!--", "[ ] ", "limit"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)
ids = st.integers(1, 6)
NO_OPTIONS = st.just({})
details = st.fixed_dictionaries(
    {},
    optional={
        "source": st.sampled_from(SOURCES),
        "category": st.sampled_from(CATEGORIES),
        "certainty": st.floats(0, 1),
        "provenance": texts,
        "scope": st.sampled_from(["atlas", "global"]),
    },
)


def step(function, *arguments, options=NO_OPTIONS):
    return st.tuples(st.just(function), st.tuples(*arguments), options)


remember = step(write.remember, texts, options=details)
any_step = st.one_of(
    remember,
    step(write.confirm_belief, ids),
    step(write.correct_belief, ids, texts, options=details),
    step(write.merge_beliefs, st.tuples(ids, ids), texts, options=details),
    step(write.merge_beliefs, st.tuples(ids), options=st.fixed_dictionaries({"successor_id": ids})),
    step(
        write.forget_belief, ids, options=st.fixed_dictionaries({"successor_id": st.none() | ids})
    ),
    step(write.restore_belief, ids),
    step(write.defer_belief, ids, st.just(LATER)),
    step(write.dismiss_proximity_pair, ids, ids),
    step(write.delete_belief, ids),
)
histories = st.builds(
    list.__add__, st.lists(remember, min_size=4, max_size=6), st.lists(any_step, min_size=8)
)


def live(db, history):
    for at, (function, arguments, options) in enumerate(history):
        with suppress(CodexError):
            function(db, *arguments, **options, now=START + timedelta(hours=at // 2))
    # Refusals are part of a history, but one of nothing else would prove nothing.
    assume(read.list_log(db))


def everything(db):
    found = read.list_beliefs(db, include_history=True, now=LATER)
    lineages = [read.get_belief_lineage(db, each.id, now=LATER) for each in found]
    return lineages, read.list_log(db), read.get_trends(db, now=LATER), records(db)


@given(histories)
def test_the_own_export_gives_everything_back(history):
    with closing(connect(":memory:")) as db, closing(connect(":memory:")) as other:
        live(db, history)
        text = exported(export, db)
        load(other, text)
        assert everything(other) == everything(db)
        assert (load(other, text).added, load(db, text).added) == ((), ())
        assert doctor(other).healthy
        assert write.remember(other, "next").id == write.remember(db, "next").id


@given(histories)
def test_markdown_gives_the_active_beliefs_back(history):
    def active(db):
        found = read.list_beliefs(db, now=LATER)
        return {replace(belief, id=0) for belief in found}

    with closing(connect(":memory:")) as db, closing(connect(":memory:")) as other:
        live(db, history)
        text = exported(export, db, format="markdown")
        report = load(other, text)
        assert active(other) <= active(db)
        # Only a claim that was held twice is left out.
        assert set(map(claim_key, claims(other))) == set(map(claim_key, claims(db)))
        assert len(report.added) + len(report.skipped) == len(held(db))
        assert (report.unmapped, load(db, text).added) == ((), ())


@pytest.fixture
def version_1(tmp_path):
    with closing(connect(shutil.copy(FIXTURES / "codex-v1.db", tmp_path / "v1.db"))) as db:
        yield db


def test_a_file_of_format_1_opens_whole(version_1):
    db, now = version_1, START + timedelta(days=2)
    found = read.list_beliefs(db, include_history=True)[::-1]
    assert [(b.id, b.claim, b.status, b.superseded_by, b.evidence, b.scope) for b in found] == [
        (1, "The API uses REST.", "superseded", 10, 1, None),
        (2, "Deploys go out on Tuesdays.", "active", None, 2, "atlas"),
        (3, "Logs are kept for 30 days.", "superseded", 4, 1, None),
        (4, "Log retention is one month.", "active", None, 2, None),
        (5, "The build needs a VPN.", "forgotten", None, 1, None),
        (6, "The rate limit is 100.", "active", None, 1, None),
        (7, "The rate limit is 500.", "active", None, 1, None),
        (8, "数据库每晚两点备份。", "active", None, 1, None),
        (9, "Answers should be short.", "active", None, 1, None),
        (10, "The API uses GraphQL.", "active", None, 1, None),
    ]
    deploys = found[1]
    assert (deploys.source, deploys.category, deploys.provenance, deploys.created_at) == (
        "observed",
        "procedure",
        "team handbook",
        START,
    )
    assert (deploys.certainty, found[8].deferred_until) == (pytest.approx(0.86), LATER)
    assert [entry.type for entry in read.list_log(db) if entry.type != "created"] == [
        *("erased", "dismissed", "deferred", "restored", "forgotten", "forgotten"),
        *("merged", "absorbed", "corrected", "confirmed"),
    ]
    assert [(c.older.id, c.newer.id) for c in read.list_conflicts(db, now=now)] == [(6, 7)]
    assert read.recall(db, "备份")[0].id == 8
    assert write.dismiss_proximity_pair(db, 2, 9).count == 2
    assert doctor(db).healthy
    assert write.remember(db, "Tea is free.").id == 12


def test_conflicts_and_keys_come_back_with_an_import_or_a_rebuild(version_1, other):
    def derived(db):
        tables = ("codex_conflicts", "codex_uncompared", "(SELECT claim_key FROM codex_beliefs)")
        return [sorted(db.execute(f"SELECT * FROM {table}")) for table in tables]

    assert len(read.list_conflicts(version_1, now=LATER)) == 1
    expected = derived(version_1)
    load(other, exported(export, version_1))
    assert derived(other) == expected
    other.executescript("DELETE FROM codex_conflicts; UPDATE codex_beliefs SET claim_key = ''")
    doctor(other, rebuild=True)
    assert derived(other) == expected


def test_an_export_joins_a_file_that_has_beliefs(version_1, other):
    write.remember(other, "Tea is free.")
    load(other, exported(export, version_1))
    lineage = read.get_belief_lineage(other, 2)
    assert [each.claim for each in lineage] == ["The API uses REST.", "The API uses GraphQL."]
    assert not load(other, exported(export, version_1)).added


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"supersededBy":10', '"supersededBy":1', "belief 1 go round in a circle"),
        ('"claim":"The API uses G', '"supersededBy":2,"claim":"The API uses G', "but no end"),
        ('"action":"erased"', '"action":"lost"', "unknown action"),
        ('"The rate limit is 100."', '""', "line 7: The belief has a blank claim"),
        ('"beliefA":2,"beliefB":9', '"beliefA":9,"beliefB":2', "lower id first"),
        ('"source":"observed"', '"source":"heard"', "line 3: .*source"),
    ],
)
def test_an_export_that_breaks_a_rule_is_refused(version_1, other, old, new, cause):
    with pytest.raises(CodexError, match=cause):
        load(other, exported(export, version_1).replace(old, new))
    assert not records(other)
