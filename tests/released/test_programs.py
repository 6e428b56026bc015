"""A program that was written against 0.2.0 keeps working."""

import json
import sys

import pytest

from tests.released.support import (
    LATEST,
    call_tool,
    field_paths,
    read_json_lines,
    workflow_database,
)
from tests.shipping.support import run
from tests.support import PRODUCTS

EXAMPLES = json.loads((LATEST / "examples.json").read_text("utf-8"))
WORKFLOWS = {
    (product, name): calls
    for product in PRODUCTS
    for name, calls in read_json_lines(LATEST / f"{product}-replies.jsonl")
}
# Where 0.2.0's answer was wrong: the workflow, the call's number from 1, and the field that went.
CORRECTED = {
    # The trend rested on lapses that nobody had stated.
    ("consolidating-or-promoting", 1): ".evidence.traits[].lapses.trend",
    ("proposing-traits", 1): ".evidence.traits[].lapses.trend",
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_its_examples_run_unchanged(page, tmp_path):
    run(sys.executable, "-c", EXAMPLES[page], cwd=tmp_path, env={"HOME": str(tmp_path)})


@pytest.mark.parametrize(("product", "workflow"), WORKFLOWS)
def test_its_calls_get_the_same_outcomes_and_fields(product, workflow, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with workflow_database(product) as db:
        for number, call in enumerate(WORKFLOWS[product, workflow], 1):
            reply = call_tool(product, db, call["tool"], call["input"])
            if call["outcome"] == "error":
                continue
            assert reply["outcome"] == call["outcome"], (number, reply)
            fields = set(call["data"].split()) - {CORRECTED.get((workflow, number))}
            assert fields <= field_paths(reply["data"]), (number, reply)
