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
_LOG_LINES = (
    "INFO request GET /items/{n} status=200 duration={n}ms",
    "DEBUG pool: connection {n} returned",
    "INFO worker-{n} heartbeat ok",
    "WARN slow response from handler list_items: {n}ms",
)
LOG = "\n".join(
    f"2027-01-04T10:{n // 60:02}:{n % 60:02}Z {_LOG_LINES[n % 4].format(n=n)}" for n in range(300)
)


def load_set(name: str) -> dict[str, Any]:
    return dict(json.loads((DATA / f"prompts-{name}.json").read_bytes()))


def memory_of(data: dict[str, Any]) -> sqlite3.Connection:
    """A belief's id is its position in the data plus one."""
    db = connect(":memory:")
    write.remember_many(db, [NewBelief(claim=claim) for claim in data["beliefs"]])
    return db


def run_hook(db: sqlite3.Connection, prompt: str) -> str:
    """What the prompt hook adds to the agent's context."""
    call = {"kind": "prompt", "prompt": prompt.replace("<log>", LOG)}
    reply = answer_call(HOOKS, lambda: nullcontext(db), call)
    if not reply:
        return ""
    return str(json.loads(reply)["hookSpecificOutput"]["additionalContext"])


def recalled_positions(db: sqlite3.Connection, prompt: str) -> set[int]:
    """The positions in the data of the beliefs that the hook gives."""
    ids = re.findall(r"(?m)^- \[(\d+)", run_hook(db, prompt))
    return {int(belief_id) - 1 for belief_id in ids}


def judge_prompts(db: sqlite3.Connection, data: dict[str, Any]) -> dict[str, dict[str, bool]]:
    """For each measure, whether each of its prompts got what it should."""
    return {
        "need a belief, and get it": {
            case["prompt"]: not recalled_positions(db, case["prompt"]).isdisjoint(case["any_of"])
            for case in data["needs"]
        },
        "need none, and get none": {
            prompt: not recalled_positions(db, prompt) for prompt in data["needs_none"]
        },
        "teach, and get the cue": {
            prompt: "remember_belief" in run_hook(db, prompt) for prompt in data["lessons"]
        },
        "only seem to, and get no cue": {
            prompt: "remember_belief" not in run_hook(db, prompt) for prompt in data["no_lessons"]
        },
    }


def time_call(work: Callable[..., object], *args: object) -> float:
    started = time.perf_counter()
    work(*args)
    return time.perf_counter() - started


def report_accuracy(
    db: sqlite3.Connection, name: str, data: dict[str, Any], show_misses: bool
) -> None:
    for measure, results in judge_prompts(db, data).items():
        good = sum(results.values())
        print(f"{name}: {measure}: {good} of {len(results)}, {good / len(results):.0%}")
        for prompt, is_right in results.items():
            if show_misses and not is_right:
                print(f"    {prompt[-90:]!r} got {sorted(recalled_positions(db, prompt))}")


def report_cost(db: sqlite3.Connection, name: str, prompts: list[str]) -> None:
    counts = [len(recalled_positions(db, prompt)) for prompt in prompts]
    mean_count = mean(count for count in counts if count)
    search = PRODUCT.tool("search_codex").handler
    ratio = median(
        time_call(run_hook, db, prompt) / time_call(search, db, {"query": prompt[-400:]})
        for prompt in prompts
    )
    print(f"{name}: {mean_count:.1f} beliefs when any are given; {ratio:.2f} of a search's time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["shop", "lab"])
    parser.add_argument("--misses", action="store_true", help="print the prompts that fail")
    options = parser.parse_args()
    download_model()
    for name in options.sets:
        data = load_set(name)
        with closing(memory_of(data)) as db:
            report_accuracy(db, name, data, options.misses)
            report_cost(db, name, [case["prompt"] for case in data["needs"]])


if __name__ == "__main__":
    main()
