"""Two months of learning, through the real server and the model, on mistakes that sound alike.

The agent knows what happened. It names no shard or trait by itself: it only picks among the calls
that a reply suggests.
"""

from collections import Counter

import pytest

from tests.souls.support import day
from tests.support import call, mcp_client

RULES = {
    "notes": "Write the changelog before each deploy.",
    "backup": "Back up the database before each deploy.",
    "staging": "Try each deploy on staging first.",
}
# The day, the source, the theme, whether it was a mistake, and what was seen.
STORY = [
    (1, "user", "notes", True, "Deployed to production without updating the changelog."),
    (2, "ci", "backup", True, "Deployed to production without a database backup."),
    (3, "review", "staging", True, "Deployed to production without trying staging."),
    (4, "user", "notes", True, "The deploy to production had no release notes."),
    (5, "user", "backup", True, "The deploy to production had no snapshot of the data."),
    (6, "review", "notes", True, "Nobody wrote down what the production deploy changed."),
    (12, "user", None, False, "The room was cold."),
    (20, "user", "notes", False, "Did not deploy to production without the changelog."),
    (25, "ci", "notes", True, "Deployed to production, and the changelog was empty."),
    (30, "user", "staging", True, "The deploy went to production and skipped staging."),
    (45, "review", "backup", False, "Never deployed to production without a backup this week."),
    (50, "user", "staging", True, "Deployed straight to production, past staging."),
    (52, "ci", "staging", True, "Production got the deploy before staging did."),
]


class Agent:
    def __init__(self, client):
        self.client = client
        self.today = 0
        self.seen = {}
        self.trait_ids = {}
        self.learned_on = {}
        self.stated = Counter()

    async def ask(self, tool, **given):
        return await call(self.client, tool, now=day(self.today).isoformat(), **given)

    async def follow(self, step, **changes):
        reply = await self.ask(step["tool"], **step["suggestedInput"] | changes)
        assert reply["ok"], reply
        return reply

    async def observe(self, source, theme, is_mistake, content):
        reply = await self.ask("observe_soul", source=source, content=content)
        self.seen[reply["entities"][0]["id"]] = theme
        for step in reply.get("next", ()):
            given = step["suggestedInput"]
            if "traitId" in given and given["traitId"] == self.trait_ids.get(theme):
                stance = "contradicts" if is_mistake else "supports"
                self.stated[theme, stance] += 1
                await self.refine_if_ready(await self.follow(step, stance=stance))
                return
            if "sameAs" in given and self.seen[given["sameAs"]] == theme:
                await self.refine_if_ready(await self.follow(step))
                return

    async def refine_if_ready(self, reply):
        for step in reply.get("next", ()):
            clusters = (await self.follow(step))["data"]["evidence"]["clusters"]
            for cluster in clusters:
                if cluster.get("open") and cluster.get("role") in (None, "unclear"):
                    await self.learn(cluster["shardIds"])

    async def learn(self, shard_ids):
        (theme,) = {self.seen[shard_id] for shard_id in shard_ids}
        trait = {"principle": RULES[theme], "provenance": "Seen.", "shardIds": shard_ids}
        reply = await self.ask("refine_soul", action="add_trait", soulId="Coder", **trait)
        self.trait_ids[theme] = reply["data"]["id"]
        self.learned_on[theme] = self.today
        self.stated[theme, "before"] = len(shard_ids)
        for step in reply["next"]:
            await self.follow(step)


@pytest.mark.anyio
async def test_each_count_is_what_was_stated(model):
    async with mcp_client("souls") as client:
        agent = Agent(client)
        await agent.ask("manage_soul", action="create", name="Coder", essence="I ship code.")
        for agent.today, *observation in STORY:
            await agent.observe(*observation)
        assert agent.learned_on == {"notes": 6, "backup": 5, "staging": 30}

        agent.today = 60
        sheet = (await agent.ask("inspect_souls_item", soulId=1, includeEvidence=True))["data"]
        lapses = {row["id"]: row["lapses"] for row in sheet["evidence"]["traits"]}
        for theme, trait_id in agent.trait_ids.items():
            counts = [lapses[trait_id][name] for name in ("before", "since", "followed")]
            kinds = ("before", "contradicts", "supports")
            assert counts == [agent.stated[theme, kind] for kind in kinds]
        assert agent.stated.total() == len(STORY) - 1
        assert lapses[agent.trait_ids["notes"]]["trend"] == "rarer"
        assert lapses[agent.trait_ids["staging"]]["since"] == 2

        plan = {"newEssence": "I ship code.", "promotedTraitIds": [1], "carriedTraitIds": [2, 3]}
        levelled = await agent.ask("level_up_soul", action="execute", soulId=1, plan=plan)
        assert [each["code"] for each in levelled["warnings"]] == ["promotion_unsaid"]
        await agent.ask("level_up_soul", action="revert", soulId=1, reason="It forgot backups.")
        restored = (await agent.ask("inspect_souls_item", soulId=1))["data"]
        assert restored["renderedIdentity"] == sheet["renderedIdentity"]
        history = (await agent.ask("review_souls", view="history", soulId=1))["data"]["items"]
        assert not any(each.get("forced") for each in history)
