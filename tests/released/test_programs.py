"""A program that was written against 0.1.0 keeps working."""

import json
import sys
from importlib import import_module

import pytest

from tests.released.record import paths, workflow_database
from tests.released.support import RELEASE, json_lines
from tests.shipping.support import run
from tests.support import PRODUCTS, ROOT

EXAMPLES = json.loads((RELEASE / "examples.json").read_text("utf-8"))
WORKFLOWS = {
    (product, name): calls
    for product in PRODUCTS
    for name, calls in json_lines((RELEASE / f"{product}-replies.jsonl").read_text("utf-8"))
}
# Where 0.1.0's answer was wrong: the workflow, the call's number from 1, and why.
CORRECTED = {}


@pytest.mark.parametrize("page", EXAMPLES)
def test_its_examples_run_unchanged(page, tmp_path):
    run(sys.executable, "-c", EXAMPLES[page], cwd=tmp_path, env={"HOME": str(tmp_path)})


@pytest.mark.parametrize(("name", "workflow"), WORKFLOWS)
def test_its_calls_get_the_same_outcomes_and_fields(name, workflow):
    product = import_module(f"ghostpaw_{name}._product").PRODUCT
    with workflow_database(product, RELEASE) as db:
        for number, call in enumerate(WORKFLOWS[name, workflow], 1):
            reply = product.tool(call["tool"]).handler(db, call["input"])
            if (workflow, number) not in CORRECTED and call["outcome"] != "error":
                assert reply["outcome"] == call["outcome"], (number, reply)
                assert not {*call["data"].split()} - paths(reply["data"]), (number, reply)


@pytest.fixture
def faults(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    check = import_module("check_promises").broken_promises
    return lambda name, was, now: list(check({name: was}, {} if now is None else {name: now}))


SIGNATURE = "(db: Connection, ids: tuple[int, ...], *, scope: None | str = None) -> int"


@pytest.mark.parametrize(
    ("name", "was", "allowed", "broken"),
    [
        ("route codex /log", "GET, POST", "GET, POST", None),
        (
            "p.f",
            SIGNATURE,
            SIGNATURE.replace("*,", "*, a: int = 1,"),
            SIGNATURE.replace("*,", "*, a: int,"),
        ),
        (
            "p.f",
            SIGNATURE,
            SIGNATURE.replace("*,", "a: int = 1, *,"),
            SIGNATURE.replace("ids", "a: int = 1, ids"),
        ),
        (
            "p.f",
            SIGNATURE,
            SIGNATURE.replace("| str", "| int | str"),
            SIGNATURE.replace("= None", "= 'all'"),
        ),
        ("p.Record(...)", "id, name", "id, name, key", "id, key, name"),
        ("p.Record requires", "id, name", "id", "id, key, name"),
        ("p.Kind", "'a' | 'b'", "'a' | 'b' | 'c'", "'a'"),
        ("tool t add", "id, tags?", "id?, key?, tags?", "id, tags"),
        ("tool t add", "id (default)", "id, key? (default)", "id"),
        (
            "tool t input.n",
            "{maximum: 9, type: integer}",
            "{type: integer}",
            "{maximum: 8, type: integer}",
        ),
        (
            "tool t input.v",
            "{enum: [a, b], type: string}",
            "{enum: [a, b, c], type: string}",
            "{enum: [a], type: string}",
        ),
        ("tool t input", "{type: object}", "{type: object}", "{required: [id], type: object}"),
        ("ghostpaw-p add --due", "[--due | -d WHEN]", "[--due | -d | --by DAY]", "[--due WHEN]"),
        ("ghostpaw-p list --limit", "[--limit N] = 50", "[--limit | -n N] = 50", "[--limit N] = 9"),
        ("ghostpaw-p hook", "", "[KIND]", "KIND"),
    ],
)
def test_the_gate_tells_an_addition_from_a_break(faults, name, was, allowed, broken):
    assert not faults(name, was, allowed)
    assert faults(name, was, broken)
