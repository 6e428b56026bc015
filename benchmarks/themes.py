"""How well souls groups observations into themes, what its gate admits, and what a lapse is.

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


def gate_rates(sets, junk):
    """The share of random triples that open the gate, for three kinds of triple."""
    draw = random.Random(0)
    domains = [list(labelled["themes"].values()) for labelled in sets]
    themes = [theme for domain in domains for theme in domain if len(theme) >= 3]
    kinds = {
        "of one theme": lambda: draw.sample(draw.choice(themes), 3),
        "of different themes": lambda: map(draw.choice, draw.sample(draw.choice(domains), 3)),
        "of junk": lambda: draw.sample(junk, 3),
    }
    return {
        f"Ready after three observations {name}": mean(is_ready(triple()) for _ in range(TRIPLES))
        for name, triple in kinds.items()
    }


def is_admitted(texts, principle):
    db, soul_id, now = observed(texts)
    given = {"soulId": soul_id, "principle": principle, "provenance": "Seen."}
    tool = tools.get_souls_tool_by_name("refine_soul")
    return tool.handler(db, {"action": "add_trait", "now": now.isoformat(), **given})["ok"]


def role_after_trait(evidence, principle, text):
    """What the report makes of an observation that states no stance."""
    db, soul_id, now = observed(evidence)
    ids = range(1, len(evidence) + 1)
    write.add_trait(db, soul_id, principle=principle, provenance="Seen.", shard_ids=ids, now=now)
    now += timedelta(days=1)
    shard = write.drop_shard(db, content=text, source="ci", soul_ids=[soul_id], now=now).shard
    themes = read.format_evidence(db, soul_id, now=now).themes
    return next(theme.role for theme in themes if shard.id in theme.shard_ids)


def learning_rates(sets):
    """With the gate open on one theme: which changes pass, and how later shards are read."""
    outcomes = defaultdict(list)
    for labelled in (each for each in sets if "principles" in each):
        for name, texts in labelled["themes"].items():
            own = labelled["principles"][name]
            others = [each for each in labelled["principles"].values() if each != own]
            changes = {"its trait": [own], "another's trait": others, "a whim": labelled["whims"]}
            for kind, principles in changes.items() if is_ready(texts) else ():
                outcomes[f"An open theme admits {kind}"] += (
                    is_admitted(texts, each) for each in principles
                )
            for kind, text in (("lapse", texts[-1]), ("success", labelled["followed"][name])):
                role = role_after_trait(texts[:-1], own, text)
                for shown in ("lapse", "unclear"):
                    outcomes[f"A {kind} with no stance is shown as {shown}"].append(role == shown)
    return {name: mean(values) for name, values in outcomes.items()}


def main(path=OBSERVATIONS):
    data = json.loads(Path(path).read_text("utf-8"))
    embeddings.prepare(background=False)
    print(embeddings.fallback_notice() or f"Embedder: {embeddings.status()['model']}")
    kinds = defaultdict(list)
    for labelled in data["sets"].values():
        vocabulary = "shared" if labelled.get("sharedVocabulary") else "distinct"
        kinds[labelled["split"], vocabulary].append(labelled)
    for (split, vocabulary), sets in sorted(kinds.items()):
        scores = list(map(pairwise_f1, sets))
        print(f"\n{len(sets)} sets, {split}, whose themes have {vocabulary} vocabulary")
        print(f"  Mean F1 {mean(scores):.2f} ({min(scores):.2f} to {max(scores):.2f})")
        for name, rate in (gate_rates(sets, data["junk"]) | learning_rates(sets)).items():
            print(f"  {name}: {rate:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
