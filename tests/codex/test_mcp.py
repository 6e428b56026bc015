"""The real server process, driven by the official SDK's client."""

import socket

import pytest
from mcp import Client

from ghostpaw_codex.mcp import create_codex_mcp_server
from tests.support import call, mcp_client

pytestmark = pytest.mark.anyio


async def live_a_belief(client, folder):
    """Remember, search, correct, inspect and erase. Returns the first search's envelope."""
    await call(client, "remember_belief", claim="We use pnpm, not yarn", source="explicit")
    stored = await call(
        client, "remember_belief", claim="Deploys go out on Tuesdays", source="explicit"
    )
    found = await call(client, "search_codex", query="when do we deploy")
    assert found["entities"] == stored["entities"] == [{"kind": "belief", "id": 2}]
    correction = {"action": "correct", "beliefId": 2, "claim": "Deploys go out on Thursdays"}
    assert (await call(client, "revise_belief", **correction))["entities"][0]["id"] == 3
    lineage = (await call(client, "inspect_codex_item", beliefId=3))["data"]["lineage"]
    assert lineage[0]["diff"] == "Deploys go out on [-Tuesdays-] {+Thursdays+}"
    assert (await call(client, "retire_belief", beliefId=3))["data"] == {"count": 2}
    assert (await call(client, "search_codex", query="when do we deploy"))["entities"] == []
    assert not any(b"Tuesdays" in file.read_bytes() for file in folder.glob("codex.db*"))
    assert (await client.call_tool("inspect_codex_item", {"beliefId": 3})).is_error
    return found


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_with_the_model(model, mode, tmp_path):
    async with mcp_client("codex", mode=mode) as client:
        assert "warnings" not in await live_a_belief(client, tmp_path)
        found = await call(client, "search_codex", query="which package manager")
        assert found["entities"][0]["id"] == 1


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_with_no_model_and_no_network(mode, tmp_path, monkeypatch):
    monkeypatch.delenv("GHOSTPAW_MODEL")
    # A port that is bound and not listening refuses every connection.
    with socket.socket() as unreachable:
        unreachable.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{unreachable.getsockname()[1]}"
        env = {"HF_ENDPOINT": hub, "HF_HUB_CACHE": str(tmp_path / "cache"), "no_proxy": "127.0.0.1"}
        async with mcp_client("codex", mode=mode, env=env) as client:
            found = await live_a_belief(client, tmp_path)
    assert [each["code"] for each in found["warnings"]] == ["model_unavailable"]


async def test_an_embedded_server_offers_the_workflows_and_the_brief(tmp_path):
    async with Client(create_codex_mcp_server(db_path=tmp_path / "own.db")) as client:
        await call(client, "remember_belief", claim="Logs are JSON", source="observed")
        assert len((await client.list_prompts()).prompts) == 18
        brief = await client.read_resource("ghostpaw://codex/brief")
        assert "Logs are JSON" in brief.contents[0].text
