"""Measure what the prompt hook gives to real prompts, each taken as its conversation's first.

    uv run benchmarks/prompts.py FOLDER [--half tuning] [--other RULES.md ...]

FOLDER holds Claude Code's transcripts, at any depth, and their project's `CLAUDE.md`. Without it,
this runs the model-written prompts in `data/`, which guard against regressions.
`GHOSTPAW_MODEL` chooses the embedder.
"""

import argparse
import hashlib
import json
import os
import re
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, closing, nullcontext
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple

from ghostpaw_codex import NewBelief, connect, download_model, import_file, write
from ghostpaw_codex._entities.ties.tie import imported_lines
from ghostpaw_codex._hooks import HOOKS
from ghostpaw_codex._product import PRODUCT
from ghostpaw_core.hooks.answers import answer_call

DATA = Path(__file__).parent / "data"
_WRITTEN_SETS = ("shop", "lab")
_LOG_LINES = (
    "INFO request GET /items/{n} status=200 duration={n}ms",
    "DEBUG pool: connection {n} returned",
    "INFO worker-{n} heartbeat ok",
    "WARN slow response from handler list_items: {n}ms",
)
LOG = "\n".join(
    f"2027-01-04T10:{n // 60:02}:{n % 60:02}Z {_LOG_LINES[n % 4].format(n=n)}" for n in range(300)
)
HALVES = ("tuning", "held-out")
# The client or the model wrote a record that starts so.
_NOT_TYPED = (
    "<command-",
    "<local-command-",
    "<bash-",
    "<task-notification>",
    "[Request interrupted",
    "Implement the following plan:",
    "Operation stopped by hook:",
)
_KEY_CHARS = 12


class Prompt(NamedTuple):
    text: str
    half: str

    @property
    def key(self) -> str:
        """What a label names the prompt by, so that the labels hold nobody's words."""
        return hashlib.sha256(self.text.encode(errors="replace")).hexdigest()[:_KEY_CHARS]


def read_prompts(folder: Path) -> list[Prompt]:
    """A conversation is in one half, by a hash of its id. One that was resumed counts once."""
    prompts: dict[str, Prompt] = {}
    for file in sorted(folder.rglob("*.jsonl")):
        half = HALVES[hashlib.sha256(file.stem.encode()).digest()[0] % 2]
        for record in _read_records(file):
            if text := _typed_text(record):
                prompts.setdefault(record.get("uuid", text), Prompt(text, half))
    return list(prompts.values())


def _read_records(file: Path) -> Iterator[dict[str, Any]]:
    for line in file.read_bytes().splitlines():
        try:
            record = json.loads(line)
        except ValueError:
            continue
        if isinstance(record, dict):
            yield record


def _typed_text(record: dict[str, Any]) -> str:
    if record.get("type") != "user":
        return ""
    if any(record.get(mark) for mark in ("isMeta", "isSidechain", "isCompactSummary")):
        return ""
    content = record.get("message", {}).get("content", "")
    if isinstance(content, list):
        content = "\n".join(block["text"] for block in content if block.get("type") == "text")
    text = str(content).strip()
    if text.startswith(_NOT_TYPED):
        return ""
    return text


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


def recalled_ids(db: sqlite3.Connection, prompt: str) -> set[int]:
    return {int(belief_id) for belief_id in re.findall(r"(?m)^- \[(\d+)", run_hook(db, prompt))}


def recalled_positions(db: sqlite3.Connection, prompt: str) -> set[int]:
    """The positions in the data of the beliefs that the hook gives."""
    return {belief_id - 1 for belief_id in recalled_ids(db, prompt)}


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


def memory_of_rules(rules: bytes) -> sqlite3.Connection:
    """Import them in the current folder, under a name that no client loads."""
    file = Path("team-rules.md")
    file.write_bytes(rules)
    db = connect(":memory:")
    import_file(db, file)
    return db


def report_share(db: sqlite3.Connection, name: str, prompts: list[Prompt]) -> list[set[int]]:
    """Print how many of the prompts get a belief, and return the ids that each gets."""
    results = [recalled_ids(db, prompt.text) for prompt in prompts]
    share = mean(bool(ids) for ids in results)
    mean_count = mean(len(ids) for ids in results)
    print(f"{name}: {share:.1%} get a belief; {mean_count:.2f} beliefs a prompt", flush=True)
    return results


def report_own_rules(rules: bytes, prompts: list[Prompt], show_misses: bool) -> None:
    labels = load_set("labels")
    with closing(memory_of_rules(rules)) as db:
        results = report_share(db, "its own rules", prompts)
        places = imported_lines(db, set().union(*results))
    if hashlib.sha256(rules).hexdigest() != labels["rules_sha256"]:
        print("The labels are for another CLAUDE.md, so nothing says which prompts need a belief.")
        return
    hits = []
    for prompt, ids in zip(prompts, results, strict=True):
        if prompt.key in labels["needs"]:
            lines = {places[belief_id][1] for belief_id in ids}
            is_hit = not lines.isdisjoint(labels["needs"][prompt.key])
            hits.append(is_hit)
            if show_misses and not is_hit:
                print(f"    {prompt.text[-90:]!r} got the lines {sorted(lines)}")
    if hits:
        print(f"need a belief, and get it: {sum(hits)} of {len(hits)}, {mean(hits):.0%}")


def report_real_prompts(folder: Path, half: str, others: list[Path], show_misses: bool) -> None:
    prompts = [prompt for prompt in read_prompts(folder) if half in (prompt.half, "both")]
    rules_file = folder / "CLAUDE.md"
    if not prompts or not rules_file.is_file():
        sys.exit(f"{folder} needs a CLAUDE.md, and transcripts with prompts ({half}).")
    print(f"{len(prompts):,} prompts ({half})")
    report_own_rules(rules_file.read_bytes(), prompts, show_misses)
    for file in others:
        with closing(memory_of_rules(file.read_bytes())) as db:
            report_share(db, file.name, prompts)
    for name in _WRITTEN_SETS:
        with closing(memory_of(load_set(name))) as db:
            report_share(db, f"the invented {name}'s memory", prompts)


def report_written_prompts(show_misses: bool) -> None:
    for name in _WRITTEN_SETS:
        data = load_set(name)
        with closing(memory_of(data)) as db:
            report_accuracy(db, name, data, show_misses)
            report_cost(db, name, [case["prompt"] for case in data["needs"]])


def main() -> None:
    def full_path(name: str) -> Path:
        return Path(name).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=full_path)
    parser.add_argument("--half", choices=[*HALVES, "both"], default="held-out")
    parser.add_argument(
        "--other", nargs="+", type=full_path, default=[], help="other projects' rules"
    )
    parser.add_argument("--misses", action="store_true", help="print the prompts that fail")
    options = parser.parse_args()
    download_model()
    # The hook leaves out what the client would load, so keep it away from real instruction files.
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ |= {"CLAUDE_CONFIG_DIR": scratch, "GHOSTPAW_SCOPE": scratch}
        if options.folder:
            report_real_prompts(options.folder, options.half, options.other, options.misses)
        else:
            report_written_prompts(options.misses)


if __name__ == "__main__":
    main()
