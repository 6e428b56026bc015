"""How well souls groups observations into themes, and what its gate lets through.

    python benchmarks/themes.py [FILE]

`GHOSTPAW_MODEL=builtin` measures the built-in embedder.
"""

import json
import random
import sqlite3
import sys
from datetime import UTC, datetime, timedelta
from itertools import combinations
from pathlib import Path
from statistics import mean

from ghostpaw_core import embeddings
from ghostpaw_souls import init_souls_tables, read, write

OBSERVATIONS = Path(__file__).with_name("data") / "observations.json"
START = datetime(2027, 1, 4, tzinfo=UTC)
TRIPLES = 200


def observed(texts):
    """A database with one soul, which is told each text by another source on another day."""
    db = sqlite3.connect(":memory:")
    init_souls_tables(db)
    soul = write.create_soul(db, name="Agent", essence="I help.", now=START)
    for day, text in enumerate(texts):
        when = START + timedelta(days=day % 30)
        write.drop_shard(db, content=text, source=f"source {day}", soul_ids=[soul.id], now=when)
    return db, soul.id, START + timedelta(days=30)


def pairs(groups):
    return {frozenset(pair) for group in groups for pair in combinations(group, 2)}


def pairwise_f1(labelled):
    """F1 over the pairs of observations that share a theme, stored in a shuffled order."""
    themes = labelled["themes"].values()
    texts = [*(text for theme in themes for text in theme), *labelled["unrelated"]]
    random.Random(0).shuffle(texts)
    db, soul_id, now = observed(texts)
    report = read.format_evidence(db, soul_id, now=now)
    found = pairs([texts[shard_id - 1] for shard_id in each.shard_ids] for each in report.themes)
    wanted = pairs(themes)
    return 2 * len(found & wanted) / (len(found) + len(wanted))


def is_ready(texts):
    db, soul_id, now = observed(texts)
    return read.crystallization_readiness(db, soul_id, now=now).ready


def gate_rates(data):
    """The share of random triples that open the gate, for three kinds of triple."""
    draw = random.Random(0)
    domains = [list(labelled["themes"].values()) for labelled in data["sets"].values()]
    themes = [theme for domain in domains for theme in domain if len(theme) >= 3]
    kinds = {
        "one theme": lambda: draw.sample(draw.choice(themes), 3),
        "three themes of one domain": lambda: map(
            draw.choice, draw.sample(draw.choice(domains), 3)
        ),
        "junk": lambda: draw.sample(data["junk"], 3),
    }
    return {
        name: mean(is_ready(triple()) for _ in range(TRIPLES)) for name, triple in kinds.items()
    }


def main(path=OBSERVATIONS):
    data = json.loads(Path(path).read_text("utf-8"))
    embeddings.prepare(background=False)
    print(embeddings.fallback_notice() or f"Embedder: {embeddings.status()['model']}")
    scores = {}
    for name, labelled in data["sets"].items():
        themes, split = labelled["themes"], labelled["split"]
        size = sum(map(len, themes.values())) + len(labelled["unrelated"])
        scores.setdefault(split, []).append(score := pairwise_f1(labelled))
        print(f"{name:20} {split:12} {size:3} observations {len(themes):2} themes  F1 {score:.2f}")
    for split, values in scores.items():
        print(f"Mean F1, {split}: {mean(values):.2f}")
    for name, rate in gate_rates(data).items():
        print(f"Ready after three observations, {name}: {rate:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
