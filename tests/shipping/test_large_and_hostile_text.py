"""In all three products: a record of the largest size, and text that a terminal would obey."""

import json
import os
import pty
import subprocess
import sys
from contextlib import closing, suppress
from dataclasses import replace
from functools import reduce
from importlib import import_module

import pytest

from ghostpaw_core.tools.envelope import dumps
from tests.support import PRODUCTS, run_cli

HOSTILE = "Tea \x1b]0;title\x07 \x9b31m \u202egnp.exe"


def store(name, text):
    """Store `text` wherever it fits. Returns the call that inspects the record."""
    product = import_module(f"ghostpaw_{name}")
    with closing(product.connect()) as db:
        if name == "souls":
            traits = [{"principle": f"{n} {text[:3_990]}", "provenance": "Seen."} for n in range(9)]
            product.write.create_soul(db, name="A", essence=text, traits=traits)
            return "inspect_souls_item", {"soulId": 1, "includeEvidence": True}
        if name == "codex":
            belief = product.write.remember(db, text[:4_000], source="explicit")
            for n in range(9):
                claim = f"{n} {text[n * 9 :][:3_990] or text}"
                belief = product.write.correct_belief(db, belief.id, claim, provenance=text[:4_000])
            return "inspect_codex_item", {"beliefId": belief.id}
        product.write.create_quest(db, title=text[:200], objective=text)
        for n in range(3):
            product.write.add_quest_note(db, 1, f"{n} {text[:60_000]}")
        return "inspect_questlog_item", {
            "target": {"kind": "quest", "id": 1},
            "detailLevel": "full",
        }


def joined(whole, piece):
    """A later part's texts, added to those before."""
    if isinstance(whole, dict):
        return whole | {key: joined(whole[key], item) for key, item in piece.items()}
    if isinstance(whole, list):
        return [*map(joined, whole, piece), *whole[len(piece) :]]
    return whole + piece if piece else whole


@pytest.mark.parametrize("name", PRODUCTS)
@pytest.mark.parametrize("word", ["word", '咖啡😀"\\\x01'])
def test_the_largest_record_is_read_whole_in_parts(name, word):
    text = "".join(f"{word}{n} " for n in range(30_000))[:200_000].strip()
    tool_name, given = store(name, text)
    product = import_module(f"ghostpaw_{name}._product").PRODUCT
    tool, given = product.tool(tool_name), given | {"now": "2030-01-01"}
    with closing(product.connect()) as db:
        replies = [tool.handler(db, given)]
        while "." in (cursor := replies[-1]["data"].pop("nextCursor", "")):
            assert "text_continues" in [each["code"] for each in replies[-1]["warnings"]]
            replies.append(tool.handler(db, given | {"cursor": cursor}))
        whole = replace(tool, in_parts=False)
        whole.actions = tool.actions
        expected = whole.handler(db, given)["data"]
    assert max(len(dumps(reply).encode()) for reply in replies) < 40_000
    assert expected.pop("nextCursor", "") == cursor
    assert reduce(joined, (reply["data"] for reply in replies)) == expected


def test_a_record_that_changes_between_its_parts_is_not_pieced_together():
    tool_name, given = store("souls", "word " * 30_000)
    souls = import_module("ghostpaw_souls")
    tool = souls.tools.get_souls_tool_by_name(tool_name)
    with closing(souls.connect()) as db:
        cursor = tool.handler(db, given)["data"]["nextCursor"]
        souls.write.update_soul(db, 1, essence="other " * 30_000)
        assert tool.handler(db, given | {"cursor": cursor})["error"]["code"] == "conflict"


def on_a_terminal(name, *args):
    ours, theirs = pty.openpty()
    with subprocess.Popen([sys.executable, "-m", f"ghostpaw_{name}", *args], stdout=theirs):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 65_536):
                shown += chunk
    os.close(ours)
    return shown.decode()


@pytest.mark.parametrize("name", PRODUCTS)
def test_a_terminal_gets_no_control_codes_and_the_same_json(name):
    tool, given = store(name, HOSTILE)
    call = ("--json", "call", tool, json.dumps(given | {"now": "2030-01-01"}))
    shown = {args: on_a_terminal(name, *args) for args in (call, ("export",))}
    for args, text in shown.items():
        piped = run_cli(name, *args).stdout
        assert "\x9b" in piped
        assert json.loads(text.split("\n")[-2]) == json.loads(piped.split("\n")[-2])
    for form in import_module(f"ghostpaw_{name}._database.exchange").TRANSFER.writers:
        shown[form] = on_a_terminal(name, "export", "--format", form)
    assert not any(code in text for text in shown.values() for code in "\x1b\x07\x9b\u202e")
    if name == "souls":
        assert HOSTILE in run_cli(name, "export", "--format", "markdown").stdout
