"""Two agents on servers of their own and a person at the command line, across a clock change."""

import asyncio
import json

import pytest

from tests.questlog.support import codes, ids
from tests.support import call, mcp_client, run_cli

pytestmark = pytest.mark.anyio

PLAN = [
    {"key": "quote", "title": "Get a quote from Vendor A"},
    {"key": "copy", "title": "Copy the data", "blockedBy": ["quote"]},
    {
        "title": "Switch the DNS",
        "blockedBy": ["copy"],
        "rewards": [{"kind": "leave", "name": "A day off", "quantity": 1}],
    },
]
STANDUP = {
    "title": "Stand-up",
    "rrule": "FREQ=WEEKLY",
    "anchorAt": "2027-03-15T09:00",
    "scheduledStartOffsetSeconds": 0,
    "scheduledEndOffsetSeconds": 900,
    "catchUp": "none",
    "assignee": "Mara",
}
BACKUPS = {"title": "Check the backups", "rrule": "FREQ=DAILY", "anchorAt": "2027-03-15T08:00"}
RENT = {"title": "Pay the rent", "rrule": "FREQ=MONTHLY;BYMONTHDAY=-1", "anchorAt": "2027-03-31"}


class Month:
    def __init__(self, clients):
        self.clients, self.now = clients, "2027-03-15T07:00"

    async def agent(self, name, tool, **given):
        mine = {"assignee": name} if tool == "run_quest" else {}
        return await call(self.clients[name], tool, now=self.now, **mine, **given)

    async def rows(self, view, **filters):
        reply = await self.agent("ada", "review_questlog", view=view, filters=filters)
        return reply["data"]["items"]

    def person(self, tool, **given):
        done = run_cli("questlog", "call", tool, json.dumps({"now": self.now, **given}))
        assert done.returncode == 0, done.stdout
        return json.loads(done.stdout)


async def test_a_month():
    async with mcp_client("questlog") as ada, mcp_client("questlog", mode="legacy") as bo:
        month = Month({"ada": ada, "bo": bo})
        await plan(month)
        holder, other = await compete(month)
        await change_course(month, holder, other)
        await come_back_after_three_weeks(month)
        await undo_a_mistake_and_finish(month)


async def plan(month):
    month.person("capture_rumor", title="Our host is closing in April")
    line = {"title": "Move to a new host", "dueAt": "2027-04-14"}
    settle = {"action": "settle_rumor", "rumorId": 1, "questline": line, "quests": PLAN}
    assert ids((await month.agent("ada", "shape_work", **settle))["entities"]) == [1, 1, 1, 2, 3]
    assert (await month.agent("bo", "shape_work", **settle))["error"]["code"] == "invalid_state"
    assert ids(await month.rows("quests.available")) == [1]
    for duty in (STANDUP, BACKUPS, RENT):
        made = month.person("manage_repeatable", action="create", repeatableQuest=duty)
    assert [at[:10] for at in made["data"]["nextOccurrences"]] == [
        *("2027-03-31", "2027-04-30", "2027-05-31")
    ]


async def compete(month):
    names = ("ada", "bo")
    starts = (month.agent(name, "run_quest", action="start", questId=1) for name in names)
    replies = dict(zip(names, await asyncio.gather(*starts), strict=True))
    other, holder = sorted(names, key=lambda name: replies[name]["ok"])
    assert replies[holder]["outcome"] == "success"
    assert replies[other]["error"]["code"] == "conflict"
    assert holder in replies[other]["error"]["message"]
    refused = await month.agent(other, "run_quest", action="start", questId=2)
    assert "Get a quote" in refused["error"]["message"]

    month.now = "2027-03-15T08:30"
    duty = (await month.agent(other, "run_quest", action="claim_next"))["data"]
    assert duty["title"] == "Check the backups"
    await month.agent(other, "run_quest", action="finish", questId=duty["id"], outcome="All there")
    return holder, other


async def change_course(month, holder, other):
    month.now = "2027-03-16T07:00"
    await month.agent(holder, "run_quest", action="note", questId=1, note="Wrote to sales twice")
    given_up = await month.agent(holder, "run_quest", action="abandon", questId=1, outcome="Silent")
    assert codes(given_up) == ["still_blocks"]
    [stuck, _] = await month.rows("quests.blocked")
    assert [(one["id"], one["state"]) for one in stuck["blockedBy"]] == [(1, "abandoned")]

    instead = {"outcome": "Silent", "followups": [{"title": "Get a quote from Vendor B"}]}
    action = "abandon_and_spawn_followups"
    [heir] = (await month.agent(other, "run_quest", action=action, questId=1, **instead))["data"][
        "followups"
    ]
    done = await month.agent(other, "run_quest", action="finish", questId=heir["id"], outcome="40")
    assert ids(done["data"]["unlocked"]) == [2]
    assert ids((await month.agent(other, "search_questlog", query="sales"))["entities"]) == [1]

    meetings = await month.rows("agenda", assignee="Mara", to="2027-04-01", **{"from": month.now})
    assert [row["scheduledStartAt"] for row in meetings] == [
        *("2027-03-22T09:00:00+01:00", "2027-03-29T09:00:00+02:00")
    ]


async def come_back_after_three_weeks(month):
    month.now = "2027-04-06T10:00"
    late = await month.rows("quests.overdue")
    assert [(row["title"], row["dueAt"], row.get("missedOccurrences")) for row in late] == [
        ("Pay the rent", "2027-03-31T23:59:59+02:00", None),
        ("Check the backups", "2027-04-06T08:00:00+02:00", 21),
    ]
    occurrence = {key: late[0][key] for key in ("repeatableQuestId", "occurrenceAt")}
    month.person("run_quest", action="finish", outcome="Paid, six days late", **occurrence)
    duty = (await month.agent("bo", "run_quest", action="claim_next"))["data"]
    assert (duty["title"], duty["missedOccurrences"]) == ("Check the backups", 21)
    await month.agent("bo", "run_quest", action="finish", questId=duty["id"], outcome="All there")
    assert [row["title"] for row in await month.rows("quests.active")] == [
        *("Copy the data", "Switch the DNS")
    ]


async def undo_a_mistake_and_finish(month):
    month.now = "2027-04-14T07:00"
    await month.agent("ada", "run_quest", action="finish", questId=2, outcome="Copied")
    assert codes(month.person("run_quest", action="reopen", questId=2)) == ["blocks_again"]
    assert ids(await month.rows("quests.blocked")) == [3]
    await month.agent("ada", "run_quest", action="finish", questId=2, outcome="Copied, and checked")
    done = await month.agent("bo", "run_quest", action="finish", questId=3, outcome="Live")
    assert done["data"]["markerId"] == "progress.complete"
    [claim] = done["next"]
    assert month.person(claim["tool"], **claim["suggestedInput"])["outcome"] == "success"
    assert month.person(claim["tool"], **claim["suggestedInput"])["outcome"] == "no_op"
    [line] = await month.rows("questlines")
    assert line["progress"] == {"total": 4, "done": 3, "abandoned": 1}
