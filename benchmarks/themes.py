"""How well souls groups observations into themes, what its gate admits, and what it offers.

    python benchmarks/themes.py [FILE]

`GHOSTPAW_MODEL=builtin` measures the built-in embedder.
"""

import json
import random
import sqlite3
import sys
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import combinations
from pathlib import Path
from statistics import mean

from ghostpaw_core import embeddings
from ghostpaw_souls import init_souls_tables, read, tools, write

OBSERVATIONS = Path(__file__).with_name("data") / "observations.json"
START = datetime(2027, 1, 4, tzinfo=UTC)
TRIPLES = 200


def create_observed_soul(texts, tags=()):
    """A database with one soul, which is told each text by another source on another day."""
    db = sqlite3.connect(":memory:")
    init_souls_tables(db)
    soul = write.create_soul(db, name="Agent", essence="I help.", now=START)
    for day, text in enumerate(texts):
        observed_at = START + timedelta(days=day % 30)
        write.drop_shard(
            db, content=text, source=f"source {day}", soul_ids=[soul.id], tags=tags, now=observed_at
        )
    return db, soul.id, START + timedelta(days=30)


def pairs_within(groups):
    return {frozenset(pair) for group in groups for pair in combinations(group, 2)}


def pairwise_f1(labelled):
    """F1 over the pairs of observations that share a theme, stored in a shuffled order."""
    themes = labelled["themes"].values()
    texts = [text for theme in themes for text in theme]
    texts += labelled["unrelated"]
    random.Random(0).shuffle(texts)
    db, soul_id, now = create_observed_soul(texts)
    report = read.format_evidence(db, soul_id, now=now)
    reported_themes = []
    for theme in report.themes:
        reported_themes.append([texts[shard_id - 1] for shard_id in theme.shard_ids])
    reported_pairs = pairs_within(reported_themes)
    true_pairs = pairs_within(themes)
    return 2 * len(reported_pairs & true_pairs) / (len(reported_pairs) + len(true_pairs))


def is_suggested(texts):
    db, soul_id, now = create_observed_soul(texts)
    return any(not theme.missing for theme in read.format_evidence(db, soul_id, now=now).themes)


def gate_rates(sets, junk):
    """The share of random triples in which a theme is suggested, for three kinds of triple."""
    rng = random.Random(0)
    domains = [list(labelled["themes"].values()) for labelled in sets]
    themes = [theme for domain in domains for theme in domain if len(theme) >= 3]

    def draw_from_one_theme():
        return rng.sample(rng.choice(themes), 3)

    def draw_from_different_themes():
        three_themes = rng.sample(rng.choice(domains), 3)
        return [rng.choice(theme) for theme in three_themes]

    def draw_junk():
        return rng.sample(junk, 3)

    kinds = {
        "of one theme": draw_from_one_theme,
        "of different themes": draw_from_different_themes,
        "of junk": draw_junk,
    }
    rates = {}
    for kind, draw_triple in kinds.items():
        outcomes = [is_suggested(draw_triple()) for _ in range(TRIPLES)]
        rates[f"A theme is suggested in three observations {kind}"] = mean(outcomes)
    return rates


def is_admitted(texts, principle):
    db, soul_id, now = create_observed_soul(texts, tags=["one theme"])
    fields = {"soulId": soul_id, "principle": principle, "provenance": "Seen."}
    tool = tools.get_souls_tool_by_name("refine_soul")
    return tool.handler(db, {"action": "add_trait", "now": now.isoformat(), **fields})["ok"]


def offer_rate(sets):
    """How often the reply to a theme's last observation offers an earlier one of that theme."""
    tool = tools.get_souls_tool_by_name("observe_soul")
    outcomes = []
    for labelled in sets:
        themes = list(labelled["themes"].values())
        texts = [text for theme in themes for text in theme[:-1]] + labelled["unrelated"]
        for theme in themes:
            db, _, now = create_observed_soul(texts)
            fields = {"content": theme[-1], "source": "ci", "scope": "global"}
            steps = tool.handler(db, {"now": now.isoformat(), **fields})["next"]
            offered = {texts[step["suggestedInput"]["sameAs"] - 1] for step in steps}
            outcomes.append(not offered.isdisjoint(theme))
    return {"The reply offers the observation's own theme": mean(outcomes)}


def learning_rates(sets):
    """With the gate open on one theme: which changes pass."""
    outcomes = defaultdict(list)
    for labelled in sets:
        if "principles" not in labelled:
            continue
        for theme_name in labelled["themes"]:
            record_admissions(outcomes, labelled, theme_name)
    return {label: mean(values) for label, values in outcomes.items()}


def record_admissions(outcomes, labelled, theme_name):
    """Add to `outcomes` whether the open theme admits its own trait, the others' and the whims."""
    texts = labelled["themes"][theme_name]
    own_principle = labelled["principles"][theme_name]
    other_principles = [text for text in labelled["principles"].values() if text != own_principle]
    changes = {
        "its trait": [own_principle],
        "another's trait": other_principles,
        "a whim": labelled["whims"],
    }
    for kind, principles in changes.items():
        for principle in principles:
            outcomes[f"An open theme admits {kind}"].append(is_admitted(texts, principle))


def main(path=OBSERVATIONS):
    data = json.loads(Path(path).read_text("utf-8"))
    embeddings.prepare_model(background=False)
    print(embeddings.fallback_notice() or f"Embedder: {embeddings.model_status()['model']}")
    sets_by_kind = defaultdict(list)
    for labelled in data["sets"].values():
        vocabulary = "shared" if labelled.get("sharedVocabulary") else "distinct"
        sets_by_kind[labelled["split"], vocabulary].append(labelled)
    for (split, vocabulary), sets in sorted(sets_by_kind.items()):
        scores = list(map(pairwise_f1, sets))
        print(f"\n{len(sets)} sets, {split}, whose themes have {vocabulary} vocabulary")
        print(f"  Mean F1 {mean(scores):.2f} ({min(scores):.2f} to {max(scores):.2f})")
        rates = gate_rates(sets, data["junk"]) | offer_rate(sets) | learning_rates(sets)
        for name, rate in rates.items():
            print(f"  {name}: {rate:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
