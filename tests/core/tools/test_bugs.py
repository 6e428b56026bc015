import json

from ghostpaw_core import storage
from tests.core.mcp.test_mcp import NOTEBOOK, handshake, tool_call
from tests.core.notebook import edit_note
from tests.support import run_cli


def test_a_bug_is_named_as_one_and_logged_with_its_traceback(db, caplog):
    error = edit_note.handler(db, {"action": "misbehave", "crash": True})["error"]
    assert (error["code"], "This is a bug" in error["message"]) == ("system_error", True)
    (record,) = caplog.records
    assert (record.name, record.exc_info[0]) == ("ghostpaw", ZeroDivisionError)


def test_faulty_sql_is_a_bug_and_a_full_disk_is_not(db, caplog):
    reply = edit_note.run_guarded(lambda: storage.execute(db, "SELEKT 1"))
    assert "This is a bug" in reply["error"]["message"]
    db.execute("PRAGMA max_page_count = 1")
    reply = edit_note.handler(db, {"action": "add", "note": {"title": "x " * 50_000}})
    assert (reply["error"]["message"][:16], len(caplog.records)) == ("The disk is full", 1)


def test_the_server_logs_a_bug_to_standard_error_and_goes_on():
    calls = [tool_call(1, action="misbehave", crash=True), tool_call(2, action="echo")]
    lines = map(json.dumps, [*handshake("2025-11-25"), *calls])
    result = run_cli(NOTEBOOK, "mcp", stdin="\n".join(lines))
    replies = [json.loads(line)["result"] for line in result.stdout.splitlines()[1:]]
    assert [reply["isError"] for reply in replies] == [True, False]
    assert "Traceback" in result.stderr
    assert "in misbehave" in result.stderr
