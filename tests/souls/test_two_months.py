"""Two months of learning from mistakes, through the real server process and the model."""

import pytest

from tests.souls.support import day
from tests.support import call, mcp_client

MISTAKES = [
    (1, "user", "Said the task was done without running the tests."),
    (3, "ci", "Claimed the work was finished, but never ran the test suite."),
    (6, "user", "Reported completion without having run any tests."),
]
CORRECTIONS = [
    (36, "user", "The commit message was just “fix”."),
    (39, "user", "Nobody could tell from the commit message why the change was made."),
    (42, "user", "Committed with the message “updates” again."),
]
RULE = "Run the tests before saying a task is done."
WHIM = "Skip code review and push straight to main."


@pytest.mark.anyio
async def test_a_mistake_a_lapse_a_whim_and_a_rollback(model):
    async with mcp_client("souls") as client:

        async def ask(on, tool, **given):
            return await call(client, tool, now=day(on).isoformat(), soulId="Coder", **given)

        async def observe(seen):
            for on, source, content in seen:
                reply = await ask(on, "observe_soul", source=source, content=content)
            return reply["data"]["readySoulIds"]

        async def add(on, principle):
            given = {"principle": principle, "provenance": "Seen."}
            return await ask(on, "refine_soul", action="add_trait", **given)

        async def inspect(on, **given):
            return (await ask(on, "inspect_souls_item", **given))["data"]

        await call(client, "manage_soul", action="create", name="Coder", essence="I write code.")
        assert await observe(MISTAKES) == [1]
        assert (await add(6, WHIM))["outcome"] == "needs_clarification"
        learned = await add(6, RULE)
        assert (learned["data"]["citedShardIds"], learned.get("warnings")) == ([1, 2, 3], None)
        await ask(6, "refine_soul", action="stamp_attuned")

        assert await observe([(10, "user", "Explained the cache very clearly.")]) == []
        assert (await add(10, WHIM))["error"]["code"] == "invalid_state"

        assert await observe([(25, "ci", "Marked the task done without running the tests.")]) == []
        evidence = (await inspect(30, includeEvidence=True))["evidence"]
        roles = {tuple(each["shardIds"]): each.get("role") for each in evidence["clusters"]}
        assert roles == {(1, 2, 3): "evidence", (4,): None, (5,): "lapse"}
        assert evidence["traits"][0]["lapses"]["trend"] == "rarer"
        assert "revert" not in " ".join(evidence["suggestedActions"])

        assert await observe(CORRECTIONS) == [1]
        second = await add(42, "Write commit messages that say why.")
        assert second["data"]["citedShardIds"] == [6, 7, 8]
        before = (await inspect(50))["renderedIdentity"]
        plan = {"newEssence": "I write code.", "promotedTraitIds": [1], "carriedTraitIds": [2]}
        levelled = await ask(50, "level_up_soul", action="execute", plan=plan)
        assert [each["code"] for each in levelled["warnings"]] == ["promotion_unsaid"]
        assert RULE not in (await inspect(55))["renderedIdentity"]

        await ask(60, "level_up_soul", action="revert", reason="It stopped running the tests.")
        assert (await inspect(60))["renderedIdentity"] == before
        history = (await ask(60, "review_souls", view="history"))["data"]["items"]
        assert [each.get("forced") for each in history] == [None] * 5
