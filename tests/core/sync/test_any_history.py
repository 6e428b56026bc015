"""Three copies, random tool calls, skewed clocks, and syncs in any order."""

import io
import os
import random
from datetime import UTC, datetime, timedelta

import pytest

from ghostpaw_core.storage import fetch_column
from tests.core.sync.support import settle
from tests.support import PRODUCTS, exported

SEEDS = range(4 * int(os.environ.get("GHOSTPAW_TEST_SCALE", "1")))
START = datetime(2027, 3, 15, 9, tzinfo=UTC)
SKEWS = [timedelta(0), timedelta(days=-400), timedelta(hours=5)]


def codex_calls(pick, text, chance):
    one, other = pick("codex_beliefs"), pick("codex_beliefs")
    claim = chance.choice([text, text, "Deploys go out on Tuesdays"])
    yield from 3 * [("remember_belief", {"claim": claim, "source": "observed", "provenance": text})]
    yield "remember_belief", {"claim": text, "source": "explicit", "scope": "shop"}
    for given in (
        {"action": "confirm", "provenance": text},
        {"action": "correct", "claim": text},
        {"action": "forget", "successorId": other},
        {"action": "merge", "beliefIds": [other], "successorId": other},
        {"action": "restore"},
        {"action": "defer", "deferredUntil": "2040-01-01"},
    ):
        yield "revise_belief", {"beliefId": one} | given
    yield "dismiss_proximity", {"beliefA": one, "beliefB": other}
    yield "retire_belief", {"beliefId": one}


def questlog_calls(pick, text, chance):
    one, other, who = pick("questlog_quests"), pick("questlog_quests"), chance.choice("ab")
    day, duty = f"2027-04-{chance.randint(10, 20)}", pick("questlog_repeatables")
    yield from 5 * [("shape_work", {"action": "create_quest", "quest": {"title": text}})]
    for given in (
        {"action": "start", "assignee": who},
        {"action": "finish", "outcome": text, "force": True},
        {"action": "abandon", "outcome": text},
        {"action": "log_effort", "effortSeconds": 60},
        {"action": "release"},
        {"action": "reopen"},
    ):
        yield "run_quest", {"questId": one} | given
    yield from 2 * [("run_quest", {"action": "note", "questId": one, "note": text})]
    yield "run_quest", {"action": "claim_next", "assignee": who}
    yield "plan_quest", {"action": "update", "questId": one, "title": text}
    yield "plan_quest", {"action": "update", "questId": one, "priority": chance.randint(0, 4)}
    for time in ("dueAt", "notBeforeAt", "scheduledStartAt"):
        yield "plan_quest", {"action": "set_time", "questId": one, time: day}
    for action in ("add_unlock", "add_unlock", "remove_unlock"):
        yield "organize_work", {"action": action, "fromQuestId": one, "toQuestId": other}
    target = {"kind": "quest", "id": one}
    for action in ("add", "remove"):
        yield "tag_work", {"action": action, "target": target, "tagNames": [who]}
    yield "retire_work", {"action": chance.choice(["hide", "restore"]), "target": target}
    daily = {"title": text, "rrule": "FREQ=DAILY", "rewards": [{"kind": "xp", "name": who}]}
    yield "manage_repeatable", {"action": "create", "repeatableQuest": daily}
    without_rewards = {"repeatableQuestId": duty, "repeatableQuest": {"rewards": []}}
    yield "manage_repeatable", {"action": "update"} | without_rewards
    yield "manage_repeatable", {"action": "skip", "repeatableQuestId": duty}
    yield "capture_rumor", {"title": text}
    for action in ("settle_rumor", "dismiss_rumor"):
        yield "shape_work", {"action": action, "rumorId": pick("questlog_rumors")}


def souls_calls(pick, text, chance):
    soul, trait, shard = pick("souls_souls"), pick("souls_traits"), pick("souls_shards")
    own, forced = {"soulId": str(soul)}, {"force": True}
    name = chance.choice(["Poet", "Critic"])
    yield "manage_soul", {"action": "create", "name": name, "essence": text, "traitLimit": 3}
    yield "manage_soul", {"action": "update", "essence": text} | own | forced
    yield "manage_soul", {"action": "update", "name": name} | own
    yield "manage_soul", {"action": chance.choice(["retire", "awaken", "awaken"])} | own
    trait_of = {"action": "add_trait", "principle": text, "provenance": "Seen"}
    yield from 3 * [("refine_soul", trait_of | own | forced)]
    yield "refine_soul", {"action": "revise_trait", "traitId": trait, "principle": text} | forced
    yield "refine_soul", {"action": "revert_trait", "traitId": trait}
    yield "refine_soul", {"action": "cite_shard", "traitId": trait, "shardId": shard}
    yield "refine_soul", {"action": "stamp_attuned"} | own
    yield from 2 * [("observe_soul", {"content": text, "source": "user", "tags": ["t"]} | own)]
    yield "observe_soul", {"action": "delete", "shardIds": [shard]}
    active = pick(f"souls_traits WHERE status = 'active' AND soul_id = {soul}", every=True)
    plan = {"newEssence": text, "promotedTraitIds": active[:1], "carriedTraitIds": active[1:]}
    yield "level_up_soul", {"action": "execute", "plan": plan} | own | forced
    yield "level_up_soul", {"action": "revert"} | own
    yield "level_up_soul", {"action": "restore_version", "version": 1} | own


CALLS = {"codex": codex_calls, "questlog": questlog_calls, "souls": souls_calls}
# The texts that only an erasure may take away. A title may also be replaced by a later edit.
KEPT = {
    "codex": "SELECT claim FROM codex_beliefs WHERE claim GLOB 'text*'",
    "questlog": """SELECT text FROM questlog_notes WHERE text GLOB 'text*'
        UNION SELECT outcome FROM questlog_quests WHERE outcome NOT NULL""",
    "souls": """SELECT content FROM souls_shards UNION SELECT essence FROM souls_versions
        UNION SELECT principle FROM souls_version_traits""",
}


def live(product, copies, chance, meet):
    """Returns the texts that were stored, and those that were erased."""
    stored, erased = set(), set()
    for step in range(120):
        at = chance.randrange(len(copies))
        copy = copies[at]
        if chance.random() < 0.25:
            meet(copy)
            continue

        def pick(table, every=False, copy=copy):
            ids = fetch_column(copy.db, f"SELECT id FROM {table}")
            return ids if every else chance.choice(ids[:4] or [1])

        tool, given = chance.choice(list(CALLS[product](pick, f"text{step:03}x", chance)))
        before = set(fetch_column(copy.db, KEPT[product]))
        now = START + SKEWS[at] + timedelta(hours=step)
        reply = copy.use(tool, **given, now=now.isoformat())
        # A rule may refuse a random call, but a misspelt one would test nothing.
        error = reply.get("error", {})
        assert error.get("kind") != "system", reply
        assert "Unknown field" not in error.get("message", ""), reply
        after = set(fetch_column(copy.db, KEPT[product]))
        stored |= after
        if tool == "retire_belief" or given.get("action") == "delete":
            erased |= before - after
    return stored, erased


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("product", PRODUCTS)
def test_copies_end_with_the_same_records(machine, tmp_path, product, seed):
    copies = [machine(product, name) for name in "abc"]
    stored, erased = live(product, copies, random.Random(seed), lambda copy: copy.sync())
    assert stored - erased, "No tool call stored anything."
    settle(*copies)
    assert copies[0].records() == copies[1].records() == copies[2].records()
    published = b"".join(each.read_bytes() for each in (tmp_path / "place").rglob("*.jsonl"))
    for copy in copies:
        text, on_disk = exported(copy.package.export, copy.db), copy.bytes_on_disk() + published
        assert not [each for each in stored - erased if each not in text]
        assert not [each for each in erased if each.encode() in on_disk]


@pytest.mark.parametrize("seed", SEEDS[:2])
@pytest.mark.parametrize("product", PRODUCTS)
def test_exports_carry_the_same_merge(machine, product, seed):
    copies, chance = [machine(product, name, place=False) for name in "abc"], random.Random(seed)

    def take(copy, giver=None):
        giver = giver or chance.choice(copies)
        text = exported(giver.package.export, giver.db)
        report = copy.import_file(io.BytesIO(text.encode()))
        return report.added or report.updated

    stored, _ = live(product, copies, chance, take)
    assert stored, "No tool call stored anything."
    for _ in range(4):
        moved = [take(copy, giver) for copy in copies for giver in copies]
    assert not any(moved)
    assert copies[0].records() == copies[1].records() == copies[2].records()
