"""A soul's whole life, through the real server process and the model."""

import os
import subprocess
import sys

import pytest

from ghostpaw_souls import ether
from tests.souls.support import day, observe_daily
from tests.support import call, mcp_client

WORDY = [
    "The reply ran to nine paragraphs for a simple question.",
    "Travellers say the answers are far too long.",
    "A short answer got a much better rating than the long one.",
]
PRICEY = [
    "Suggested a luxury hotel to a backpacker.",
    "The hotels it picks are too expensive for the budget.",
    "A family asked for cheaper places to stay.",
]


class Agent:
    def __init__(self, client):
        self.client, self.today = client, 0

    async def ask(self, tool, **given):
        return await call(self.client, tool, now=day(self.today).isoformat(), **given)

    async def do(self, tool, **given):
        reply = await self.ask(tool, **given)
        assert (reply["outcome"], reply.get("warnings")) == ("success", None), reply
        return reply["data"]

    async def observe_daily(self, texts, **earlier):
        for source, text in zip(("chat", "survey", "email"), texts, strict=False):
            self.today += 1
            reply = await self.ask("observe_soul", content=text, source=source, **earlier)
            earlier = {"sameAs": reply["entities"][0]["id"]}
        return reply["data"]

    async def refine(self, **given):
        return await self.do("refine_soul", action="add_trait", soulId="Guide", **given)

    async def level(self, action, **given):
        return await self.do("level_up_soul", action=action, soulId="Guide", **given)

    async def prompt(self, **given):
        return (await self.do("inspect_souls_item", soulId="Guide", **given))["renderedIdentity"]


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_from_the_ether_to_a_rollback(catalogue, server, model, mode):
    location = os.environ.get("GHOSTPAW_TEST_CATALOGUE", server.address)
    ether.refresh_source(catalogue, ether.register(catalogue, "prompts", location).id)
    async with mcp_client("souls", mode=mode) as client:
        agent = Agent(client)
        found = await agent.do("search_souls", query="travel guide", **{"in": "ether"})
        entry = ether.get_entry(catalogue, found["items"][0]["id"])
        await agent.do("manage_soul", action="manifest", entryId=entry.id, name="Guide")
        assert entry.prompt in await agent.prompt()

        await agent.observe_daily(WORDY[:1])
        short = {"principle": "Answer in a few sentences.", "provenance": "Long answers annoyed."}
        refusal = await agent.ask("refine_soul", action="add_trait", soulId="Guide", **short)
        assert refusal["error"]["details"]["missing"] == [
            "2 more observations (it has 1 of 3 pending shards)",
            "observations from 2 different sources",
            "observations at least a day apart",
        ]

        assert (await agent.observe_daily(WORDY[1:], sameAs=1))["readySoulIds"] == [1]
        seen = await agent.do("inspect_souls_item", soulId="Guide", includeEvidence=True)
        (theme,) = seen["evidence"]["clusters"]
        assert (theme["shardIds"], theme["relation"]) == ([1, 2, 3], "novel")
        await agent.refine(**short, shardIds=theme["shardIds"])
        await agent.refine(principle="Lead with the answer.", provenance="It was buried.")
        merge = {
            "sourceTraitIds": [1, 2],
            "mergedPrinciple": "Be brief.",
            "mergedProvenance": "Both.",
        }
        await agent.level("execute", plan={"newEssence": "I guide.", "consolidations": [merge]})
        second = {"newEssence": "I guide briefly.", "promotedTraitIds": [3]}
        too_soon = await agent.ask("level_up_soul", action="execute", soulId=1, plan=second)
        assert "newer than its last attunement" in too_soon["error"]["message"]

        await agent.observe_daily(PRICEY)
        await agent.refine(
            principle="Ask for the budget.", provenance="Three pricey picks.", shardIds=[4, 5, 6]
        )
        before = await agent.prompt()
        assert (await agent.level("execute", plan=second | {"carriedTraitIds": [4]}))["level"] == 3
        after = await agent.prompt()

        undone = (await agent.level("revert"))["undoneVersion"]
        assert await agent.prompt() == before != after
        assert await agent.prompt(version=undone) == after
        assert (await agent.level("restore_version", version=undone))["level"] == 3
        assert (await client.get_prompt("soul-guide")).messages[0].content.text == after
        assert len((await client.list_prompts()).prompts) == 8 + 1
        assert (await client.read_resource("ghostpaw://souls/brief")).contents[0].text == after


def test_reading_and_listing_souls_loads_no_model(db, soul, model):
    observe_daily(db, soul, WORDY)
    program = f"""import json, sys; from ghostpaw_souls import connect, tools
for name, given in (("inspect_souls_item", {{"soulId": 1}}), ("review_souls", {{}})):
    reply = tools.get_souls_tool_by_name(name).handler(connect(), given | {{"now": "{day(5)}"}})
    assert '"crystallizationReady": true' in json.dumps(reply), reply
assert "numpy" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], check=True)
