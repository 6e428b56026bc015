import pytest

from ghostpaw_questlog import ConstraintError, read, write
from tests.questlog.support import codes, ids


@pytest.fixture
def chain(add):
    return add("Design"), add("Build", blockedBy=[1]), add("Ship", blockedBy=[2])


def test_a_cycle_is_refused_with_its_path(chain, use):
    refused = use("organize_work", "error", action="add_unlock", fromQuestId=3, toQuestId=1)
    assert refused["error"]["details"] == {"path": [3, 1, 2, 3]}
    use("organize_work", "error", action="add_unlock", fromQuestId=1, toQuestId=1)
    use("organize_work", "error", action="replace_unlocks", toQuestId=1, fromQuestIds=[2])


def test_a_hidden_quest_still_closes_a_cycle(db, chain):
    write.soft_delete_quest(db, 2)
    with pytest.raises(ConstraintError):
        write.add_unlock(db, 3, 1)


def test_the_tool_needs_force_where_the_library_does_not(db, chain, use):
    for action in ({"action": "start"}, {"action": "finish", "outcome": "Built"}):
        assert "Design" in use("run_quest", "error", questId=2, **action)["summary"]
        assert codes(use("run_quest", questId=2, force=True, **action)) == ["forced"]
    write.reopen_quest(db, 2)
    assert write.start_quest(db, 3).state == "in_progress"


def test_finishing_names_only_what_it_freed(chain, add, use):
    add("Announce", blockedBy=[1, 3])
    done = use("run_quest", action="finish", questId=1, outcome="Drawn")
    assert ids(done["data"]["unlocked"]) == [2]


def test_an_abandoned_prerequisite_blocks_and_says_so(chain, use, view):
    reply = use("run_quest", action="abandon", questId=1, outcome="No time")
    assert ids(reply["data"]["dependents"]) == [2]
    assert view("quests.blocked")[0]["blockedBy"] == [
        {"id": 1, "title": "Design", "state": "abandoned"}
    ]
    [step] = reply["next"]
    use(step["tool"], **step["suggestedInput"])
    assert ids(view("quests.available")) == [2]


def test_followups_take_over_the_unlocks(db, chain):
    write.abandon_quest_and_spawn_followups(db, 1, "Too big", [{"title": "A"}, {"title": "B"}])
    assert ids(read.get_quest_detail(db, 2).blockers) == [4, 5]


def test_a_hidden_prerequisite_stops_blocking_until_it_is_restored(chain, use, view):
    target = {"kind": "quest", "id": 1}
    assert ids(use("retire_work", action="hide", target=target)["data"]["dependents"]) == [2]
    assert ids(view("quests.available")) == [2]
    assert codes(use("retire_work", action="restore", target=target)) == ["blocks_again"]
    assert ids(view("quests.available")) == [1]


@pytest.mark.parametrize("step", [1, -1])
def test_a_long_chain_needs_no_recursion(db, use, step):
    length = 3000
    for _ in range(length // 1000):
        write.create_questline(db, "Steps", quests=[{"title": "Step"}] * 1000)
    for number in range(1, length)[::step]:
        write.add_unlock(db, number, number + 1)
    assert read.list_blocked_quests(db, limit=1).total == length - 1
    refused = use("organize_work", "error", action="add_unlock", fromQuestId=length, toQuestId=1)
    assert len(refused["error"]["details"]["path"]) < 60


def test_a_plan_in_any_order_is_linked_and_its_cycle_refused(db):
    plan = [{"title": "c", "blocked_by": ["b", "a", "a"]}, {"title": "b", "blocked_by": ["a"]}]
    with pytest.raises(ConstraintError) as refused:
        write.create_questline(db, "Aim", quests=[*plan, {"title": "a", "blocked_by": ["b"]}])
    assert refused.value.details["path"] in ([2, 3, 2], [3, 2, 3])
    made = write.create_questline(db, "Aim", quests=[*plan, {"title": "a"}])
    assert [len(quest.blockers) for quest in made.quests] == [2, 1, 0]
