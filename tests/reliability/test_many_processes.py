"""Several processes on one file. The races over each product's own rules are in its tests."""

import sys
from contextlib import closing
from subprocess import PIPE, Popen

import pytest

from ghostpaw_core.caller import Caller
from tests.reliability.support import SCALE, SUBJECTS
from tests.support import at_once


@pytest.mark.parametrize("repeat", range(SCALE))
def test_eight_processes_on_a_new_file_lose_nothing(subject, repeat):
    def texts(worker):
        return [f"Worker {worker} made note {number}" for number in range(12)]

    def work(worker):
        with closing(subject.connect()) as db:
            subject.prepare(db)
            replies = []
            for text in texts(worker):
                replies.append(subject.store(db, text))
                subject.product.brief(db, 1000, Caller.COMMAND)
            return [reply["summary"] for reply in replies if reply["outcome"] != "success"]

    assert at_once(work, range(8)) == [[]] * 8
    assert sorted(subject.stored()) == sorted(text for n in range(8) for text in texts(n))


def test_the_three_products_share_a_file(tmp_path):
    shared = tmp_path / "shared.db"
    at_once(lambda name: SUBJECTS[name].create([f"Kept by {name}"], shared), list(SUBJECTS))
    for name, subject in SUBJECTS.items():
        assert subject.stored(shared) == [f"Kept by {name}"]


HOLD_OPEN = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
print(len(db.execute(sys.argv[2]).fetchall()), flush=True)
input()
"""


@pytest.mark.parametrize(
    ("name", "tool", "erasing"),
    [
        ("codex", "retire_belief", {"beliefId": 21}),
        ("souls", "observe_soul", {"action": "delete", "shardIds": [21]}),
    ],
)
def test_erased_text_is_nowhere_while_another_process_has_the_file_open(
    name, tool, erasing, tmp_path
):
    subject = SUBJECTS[name]
    texts = [f"An everyday note, number {number}" for number in range(40)]
    texts[20] = "The vaultPassphrase is zanzibarquux 秘密口令"
    traces = [each.encode() for each in ("zibarquux", "assphrase", "秘密", "口令")]

    def found():
        folder = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
        return [trace for trace in traces if trace in folder]

    subject.create(texts)
    arguments = [sys.executable, "-c", HOLD_OPEN, tmp_path / f"{name}.db", subject.texts]
    with Popen(arguments, stdin=PIPE, stdout=PIPE) as other, closing(subject.connect()) as db:
        assert other.stdout.readline().strip() == b"40"
        assert found() == traces
        reply = subject.product.tool(tool).handler(db, erasing)
        assert (reply["outcome"], reply.get("warnings"), found()) == ("success", None, [])
        other.communicate(b"\n")
    assert subject.stored() == texts[:20] + texts[21:]
