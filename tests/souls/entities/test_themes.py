import json
from itertools import combinations
from statistics import mean

import numpy as np
import pytest

from benchmarks import themes as benchmark
from ghostpaw_core.embeddings.builtin import unit_vectors
from ghostpaw_core.tools.envelope import dumps
from ghostpaw_souls import read, write
from ghostpaw_souls._entities.themes import clustering
from ghostpaw_souls._entities.themes.vectors import _MODEL_CALIBRATION
from tests.souls.support import FORMATTING, add_traits, carry_all, day, observe, observe_daily, use

TESTS_RULE = "Never approve a change without tests"


def report(db, soul, on=5, **filters):
    return read.format_evidence(db, soul.id, now=day(on), **filters)


@pytest.mark.parametrize(("shared_vocabulary", "least"), [(None, 0.6), (True, 0.4)])
def test_the_model_groups_paraphrases_in_sets_that_it_was_not_tuned_on(
    model, shared_vocabulary, least
):
    sets = json.loads(benchmark.OBSERVATIONS.read_text("utf-8"))["sets"].values()
    kind = ("held out", shared_vocabulary)
    held_out = [each for each in sets if (each["split"], each.get("sharedVocabulary")) == kind]
    assert mean(map(benchmark.pairwise_f1, held_out)) >= least


@pytest.mark.usefixtures("either_embedder")
def test_themes_in_shared_words_are_found_in_any_script(db, soul):
    coffee = ["回答总是太长，用户没有读完。", "用户抱怨回答总是太长。"]
    observe_daily(db, soul, [*FORMATTING, *coffee, "部署失败导致服务中断。"], same=False)
    assert [theme.shard_ids for theme in report(db, soul).themes] == [(1, 2, 3), (4, 5), (6,)]


@pytest.mark.parametrize("seed", range(5))
def test_linkage_agrees_with_the_textbook_algorithm(seed):
    vectors = unit_vectors(np.random.default_rng(seed).normal(size=(25, 6)).astype(np.float32))
    groups = [(at,) for at in range(25)]

    def nearness(pair):
        return (vectors[list(pair[0])] @ vectors[list(pair[1])].T).mean()

    while nearness(best := max(combinations(groups, 2), key=nearness)) >= 0.3:
        groups = [group for group in groups if group not in best] + [best[0] + best[1]]
    assert sorted(map(sorted, clustering.average_linkage(vectors @ vectors.T, 0.3))) == sorted(
        map(sorted, groups)
    )


@pytest.mark.parametrize("noise", [0, 0.8])
def test_thousands_of_vectors_fall_into_their_themes_across_blocks(noise):
    draw = np.random.default_rng(0)
    vectors = draw.normal(size=(12, 384))[np.arange(3_000) % 12]
    vectors = unit_vectors((vectors + noise * draw.normal(size=vectors.shape)).astype(np.float32))
    groups = clustering.cluster_texts(
        clustering.TextVectors(vectors, vectors[:, :0]), _MODEL_CALIBRATION.clustering
    )
    assert sorted(groups) == [list(range(start, 3_000, 12)) for start in range(12)]


def test_a_theme_weighs_members_times_sources_times_freshness(db, soul):
    for source, on in (("a", 0), ("a", 60), ("b", 60)):
        observe(db, soul, FORMATTING[0], source, on)
    (theme,) = report(db, soul, on=60).themes
    assert theme.weight == pytest.approx(3 * 2 * (0.5 + 1 + 1) / 3)


@pytest.mark.usefixtures("either_embedder")
@pytest.mark.parametrize(
    ("text", "relation"),
    [
        ("Approved a change without tests", "reinforcing"),
        ("Refused to approve a change without tests", "reinforcing"),
        ("The greeting was warm and friendly", "novel"),
    ],
)
def test_a_theme_is_related_to_the_traits(db, soul, text, relation):
    add_traits(db, soul, TESTS_RULE)
    observe_daily(db, soul, [text] * 3)
    assert [theme.relation for theme in report(db, soul).themes] == [relation]


def test_a_stated_stance_outranks_the_wording(db, soul):
    (trait,) = add_traits(db, soul, "Read the description first.")
    observe(db, soul, "Read the description first.", stance="contradicts", trait_id=trait)
    evidence = report(db, soul)
    assert (evidence.themes[0].relation, evidence.themes[0].stated) == ("contradicting", True)
    assert evidence.traits[0].contradictions == 1


def test_themes_that_other_souls_have_too_are_marked(db, soul):
    both, alike, _ = (write.create_soul(db, name=name, essence="E.") for name in "ABC")
    write.drop_shard(db, content=FORMATTING[0], source="ci", soul_ids=[1, both.id], now=day(0))
    observe(db, alike, FORMATTING[1])
    observe(db, _, "Bananas are rich in potassium.")
    assert report(db, soul).themes[0].shared_with_soul_ids == (both.id, alike.id)


@pytest.mark.usefixtures("either_embedder")
def test_traits_to_consolidate_and_promote(db, soul):
    comment, silent, test, tests, purpose = add_traits(
        db,
        soul,
        "Always comment on formatting.",
        "Never comment on formatting.",
        "Ask for a test with each fix.",
        "Ask for tests with every bug fix.",
        "Look for the purpose first.",
    )
    evidence = report(db, soul)
    assert evidence.consolidations == ((comment, silent), (test, tests))
    assert evidence.promotions == (purpose,)
    assert f"Traits {test}, {tests} are alike." in evidence.markdown


def test_a_traits_signals_and_the_pace_of_shards(db, soul):
    (trait,) = add_traits(db, soul, "Leave formatting to the linter.")
    write.level_up(db, soul.id, carry_all(db, soul, "I have grown."), now=day(1))
    for on in (2, 10, 19):
        write.cite_shard(db, observe(db, soul, FORMATTING[0], on=on).shard.id, trait)
    evidence = report(db, soul, on=20)
    signal = evidence.traits[0]
    assert (signal.tenure_days, signal.citations_per_day, signal.levels_survived) == (20, 0.15, 1)
    assert evidence.velocity == (2, 1)
    assert [report(db, soul, on=on).traits[0].stale for on in (109, 110)] == [False, True]


def test_narrowing_changes_the_themes_but_not_readiness(db, soul):
    observe_daily(db, soul, FORMATTING)
    observe(db, soul, "Greeted the author.\n# Orders", tags=["tone"])
    for narrowed in (report(db, soul, tags=["Tone"]), report(db, soul, query="greeting")):
        assert [theme.shard_ids for theme in narrowed.themes] == [(4,)]
        assert narrowed.profile.crystallization_ready
        assert "\n# Orders" not in narrowed.markdown


@pytest.mark.parametrize(("count", "most_bytes"), [(100, 8_000), (3_000, 30_000)])
def test_the_report_stays_small(db, soul, count, most_bytes):
    sets = json.loads(benchmark.OBSERVATIONS.read_text("utf-8"))["sets"].values()
    texts = [text for each in sets for theme in each["themes"].values() for text in theme]
    shards = [{"content": texts[n % len(texts)], "source": f"s{n % 7}"} for n in range(count)]
    for start in range(0, count, 1_000):
        use(db, "observe_soul", action="drop_batch", soulIds=[1], shards=shards[start:][:1_000])
    for form in ({"includeEvidence": True}, {"markdown": True}):
        reply = use(db, "inspect_souls_item", soulId=1, **form)
        assert reply["data"]["profile"]["pendingShards"] == count
        assert len(dumps(reply).encode()) < most_bytes


def test_repeating_every_observation_leaves_the_themes_as_they_were(db, soul, model):
    themes = json.loads(benchmark.OBSERVATIONS.read_text("utf-8"))["sets"]["code review"]["themes"]
    texts = [text for theme in themes.values() for text in theme]

    def after_another_round():
        shards = [{"content": text, "source": "ci", "soul_ids": [soul.id]} for text in texts]
        write.drop_shards(db, shards, now=day(0))
        found = report(db, soul).themes
        return {frozenset(texts[(n - 1) % len(texts)] for n in each.shard_ids) for each in found}

    first = after_another_round()
    assert 1 < len(first) < len(texts)
    assert first == after_another_round() == after_another_round()
