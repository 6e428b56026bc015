import json

import pytest
from mcp import Client
from mcp.shared.exceptions import MCPError

from ghostpaw_core.mcp import create_server
from ghostpaw_core.mcp.framing import MAX_LINE_BYTES
from tests.core.notebook import PRODUCT
from tests.support import call, mcp_client, run_cli

NOTEBOOK = "tests.core.notebook"
STATELESS = "2026-07-28"


def request(number, method, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def tool_call(number, meta=None, **arguments):
    return request(number, "tools/call", name="edit_note", arguments=arguments, **(meta or {}))


def handshake(revision):
    client = {"name": "test", "version": "1"}
    hello = request(0, "initialize", protocolVersion=revision, capabilities={}, clientInfo=client)
    return [hello, {"jsonrpc": "2.0", "method": "notifications/initialized"}]


def converse(*lines):
    """Send everything, close the input at once, and return what comes back."""
    text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    result = run_cli(NOTEBOOK, "mcp", stdin=text, cold=True)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize(
    "revision", [STATELESS, "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
)
def test_every_revision_answers_every_request_in_order(revision):
    meta, opening = None, handshake(revision)
    if revision == STATELESS:
        prefix = "io.modelcontextprotocol"
        meta = {
            "_meta": {f"{prefix}/protocolVersion": revision, f"{prefix}/clientCapabilities": {}}
        }
        opening = [request(0, "server/discover", **meta)]
    adds = [tool_call(n, meta, action="add", note={"title": "x"}) for n in range(1, 21)]
    slow = tool_call(21, meta, action="misbehave", seconds=0.2)
    results = {reply["id"]: reply["result"] for reply in converse(*opening, *adds, slow)}
    assert revision in (results[0].get("supportedVersions") or [results[0]["protocolVersion"]])
    assert results[0]["instructions"] == "Write things down."
    assert [results[n]["structuredContent"]["data"]["id"] for n in range(1, 21)] == [*range(1, 21)]
    assert results[21]["structuredContent"]["summary"] == "Done."


def test_bad_lines_are_refused_and_serving_goes_on():
    oversized = tool_call(1, action="echo", title="x" * MAX_LINE_BYTES * 2)
    bad = [
        "not json",
        "",
        "[" * 100_000,
        oversized,
        [request(2, "ping")],
        "7",
        request(None, "ping"),
    ]
    replies = converse(*handshake("2025-06-18"), *bad, request(3, "ping"))
    codes = [reply["error"]["code"] for reply in replies if reply["id"] is None]
    assert codes == [-32700, -32700, -32600, -32600, -32600, -32600]
    assert [reply["id"] for reply in replies if "result" in reply] == [0, 3]


def test_a_batch_gets_one_reply_in_the_revision_that_has_batches():
    hello, ready = handshake("2025-03-26")
    batch = [request("a", "ping"), ready, 7, tool_call("b", action="echo"), request("c", 5)]
    replies = converse(hello, [ready], batch)
    assert len(replies) == 2
    answers = next(reply for reply in replies if isinstance(reply, list))
    succeeded = {answer["id"]: "result" in answer for answer in answers}
    assert succeeded == {"a": True, "b": True, "c": False, None: False}


def test_a_cancelled_request_does_not_hold_up_the_exit():
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    slow = tool_call(1, action="misbehave", seconds=0.5)
    replies = converse(*handshake("2025-11-25"), slow, cancel, request(2, "ping"))
    assert sorted(reply["id"] for reply in replies) == [0, 2]


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_sdk_client_gets_tools_prompts_and_the_brief(mode):
    async with mcp_client(NOTEBOOK, mode=mode, cold=True) as client:
        tools = (await client.list_tools()).tools
        assert [tool.annotations.read_only_hint for tool in tools] == [False, True]
        assert (await call(client, "edit_note", action="add", note={"title": "Tea"}))["ok"]
        assert (await client.call_tool("edit_note", {"action": "erase", "noteId": 9})).is_error
        assert not (await client.call_tool("edit_note", {})).is_error
        with pytest.raises(MCPError, match="Did you mean 'list_notes'") as refused:
            await client.call_tool("list_note", {})
        assert refused.value.code == -32602
        (prompt,) = (await client.list_prompts()).prompts
        assert "# Taking notes" in (await client.get_prompt(prompt.name)).messages[0].content.text
        (brief,) = (await client.list_resources()).resources
        assert "- Tea" in (await client.read_resource(brief.uri)).contents[0].text


@pytest.mark.anyio
async def test_an_embedded_server_reports_a_bad_file_and_recovers(tmp_path):
    file = tmp_path / "text.db"
    file.write_text("not a database")
    async with Client(create_server(PRODUCT, file)) as client:
        assert "not a SQLite database" in (await call(client, "list_notes"))["summary"]
        file.unlink()
        assert (await call(client, "list_notes"))["ok"]
