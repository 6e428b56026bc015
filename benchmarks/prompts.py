"""Measure what the prompt hook gives, on model-labelled prompts to a coding agent.

    uv run benchmarks/prompts.py [--misses] [shop] [lab]

The rule was tuned on `shop`; `lab` is held out. `GHOSTPAW_MODEL` chooses the embedder.
"""

import argparse
import json
import re
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, nullcontext
from pathlib import Path
from statistics import mean, median
from typing import Any

from ghostpaw_codex import NewBelief, connect, download_model, write
from ghostpaw_codex._hooks import HOOKS
from ghostpaw_codex._product import PRODUCT
from ghostpaw_core.hooks.answers import answer_call

DATA = Path(__file__).parent / "data"
_LOGGED = (
    "INFO request GET /items/{n} status=200 duration={n}ms",
    "DEBUG pool: connection {n} returned",
    "INFO worker-{n} heartbeat ok",
    "WARN slow response from handler list_items: {n}ms",
)
LOG = "\n".join(
    f"2027-01-04T10:{n // 60:02}:{n % 60:02}Z {_LOGGED[n % 4].format(n=n)}" for n in range(300)
)


def load(name: str) -> dict[str, Any]:
    return dict(json.loads((DATA / f"prompts-{name}.json").read_bytes()))


def memory_of(data: dict[str, Any]) -> sqlite3.Connection:
    """A belief's id is its position and one."""
    db = connect(":memory:")
    write.remember_many(db, [NewBelief(claim=claim) for claim in data["beliefs"]])
    return db


def hook(db: sqlite3.Connection, prompt: str) -> str:
    given = {"kind": "prompt", "prompt": prompt.replace("<log>", LOG)}
    reply = answer_call(HOOKS, lambda: nullcontext(db), given)
    return str(reply and json.loads(reply)["hookSpecificOutput"]["additionalContext"])


def positions(text: str) -> set[int]:
    return {int(key) - 1 for key in re.findall(r"(?m)^- \[(\d+)", text)}


def judge(db: sqlite3.Connection, data: dict[str, Any]) -> dict[str, dict[str, bool]]:
    """For each measure, whether each of its prompts got what it should."""
    return {
        "need a belief, and get it": {
            case["prompt"]: bool(positions(hook(db, case["prompt"])) & {*case["any_of"]})
            for case in data["needs"]
        },
        "need none, and get none": {p: not positions(hook(db, p)) for p in data["needs_none"]},
        "teach, and get the cue": {p: "remember_belief" in hook(db, p) for p in data["lessons"]},
        "only seem to, and get no cue": {
            p: "remember_belief" not in hook(db, p) for p in data["no_lessons"]
        },
    }


def _seconds(work: Callable[..., object], *args: object) -> float:
    started = time.perf_counter()
    work(*args)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["shop", "lab"])
    parser.add_argument("--misses", action="store_true", help="print the prompts that fail")
    options = parser.parse_args()
    download_model()
    for name in options.sets:
        data = load(name)
        with closing(memory_of(data)) as db:
            for measure, results in judge(db, data).items():
                good = sum(results.values())
                print(f"{name}: {measure}: {good} of {len(results)}, {good / len(results):.0%}")
                for prompt in (p for p, ok in results.items() if options.misses and not ok):
                    print(f"    {prompt[-90:]!r} got {sorted(positions(hook(db, prompt)))}")
            prompts = [case["prompt"] for case in data["needs"]]
            given = mean(len(found) for p in prompts if (found := positions(hook(db, p))))
            search = PRODUCT.tool("search_codex").handler
            ratio = median(
                _seconds(hook, db, p) / _seconds(search, db, {"query": p[-400:]}) for p in prompts
            )
            print(f"{name}: {given:.1f} beliefs when any are given; {ratio:.2f} of a search's time")


if __name__ == "__main__":
    main()
