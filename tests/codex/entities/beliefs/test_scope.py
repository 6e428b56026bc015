import pytest

from ghostpaw_codex import ClarificationError, read, write
from ghostpaw_codex._brief import render_brief


@pytest.fixture(autouse=True)
def _in_the_shop(hold, monkeypatch):
    hold("Deploy with care")
    hold("Deploy on Fridays", scope="blog")
    monkeypatch.setenv("GHOSTPAW_SCOPE", "shop")
    hold("Deploy on Tuesdays")


@pytest.mark.parametrize(
    ("scope", "ids"), [(None, {1, 3}), ("blog", {1, 2}), ("global", {1}), ("all", {1, 2, 3})]
)
def test_every_read_sees_its_scope_and_what_is_global(use, scope, ids):
    views = ("flags", "beliefs", "log")
    lists = [use("review_codex", view=view, scope=scope, now="2099-01-01") for view in views]
    for reply in [*lists, use("search_codex", query="deploy", scope=scope)]:
        assert {item.get("beliefId", item["id"]) for item in reply["data"]["items"]} == ids
    assert use("review_codex", view="status", scope=scope)["data"]["active"] == len(ids)


def test_projects_neither_conflict_nor_stand_in_for_each_other(db, use):
    assert read.list_conflicts(db, scope="all") == []
    brief = render_brief(db, 4000)
    assert "Tuesdays" in brief
    assert "Fridays" not in brief
    reply = use("remember_belief", claim="Deploy on Fridays", source="explicit")
    assert {near["id"] for near in reply["data"]["proximity"]} == {1, 3}
    use("remember_belief", "no_op", claim="Deploy with care", source="explicit")


def test_a_global_write_shows_no_belief_of_another_project(db, use):
    reply = use("remember_belief", claim="Deploy on Mondays", source="explicit", scope="global")
    assert {near["id"] for near in reply["data"]["proximity"]} == {1, 3}
    assert [pair.older.id for pair in read.list_conflicts(db)] == [3]
    assert [pair.older.id for pair in read.list_conflicts(db, scope="blog")] == [2]


def test_a_successor_stays_in_its_predecessors_scope(db):
    assert write.correct_belief(db, 1, "Deploy with great care").scope is None
    assert write.correct_belief(db, 2, "Deploy on Sundays").scope == "blog"
    with pytest.raises(ClarificationError, match="different scopes"):
        write.merge_beliefs(db, [3, 4], "Deploy on Tuesdays, with care")


def test_a_project_belief_is_never_suggested_to_end_a_global_one(use):
    reply = use("remember_belief", claim="Deploy without care", source="explicit")
    [near] = [each for each in reply["data"]["proximity"] if each["id"] == 1]
    assert near["relation"] == "possible_conflict"
    assert near["suggestedInput"] == {"action": "forget", "beliefId": 4, "successorId": 1}


def test_rows_name_their_project_unless_it_is_the_one_read(use):
    def projects(**given):
        rows = use("review_codex", view="beliefs", **given)["data"]["items"]
        return [row.get("project") for row in rows]

    assert (projects(), projects(scope="all")) == ([None, "global"], ["shop", "blog", None])


def test_a_belief_moves_with_its_history_and_meets_its_new_neighbours(db, use):
    write.correct_belief(db, 3, "Deploy on Mondays")
    reply = use("revise_belief", action="move", beliefId=4, scope="blog")
    assert reply["data"]["proximity"][0]["relation"] == "possible_conflict"
    assert {each.scope for each in read.get_belief_lineage(db, 4)} == {"blog"}
    assert [(c.older.id, c.newer.id) for c in read.list_conflicts(db, scope="blog")] == [(2, 4)]
    use("revise_belief", "no_op", action="move", beliefId=4, scope="blog")
    write.move_belief(db, 4, "shop")
    assert read.list_conflicts(db, scope="all") == []


def test_forgetting_a_global_belief_for_a_projects_is_warned_of(use):
    [warning] = use("revise_belief", action="forget", beliefId=1, successorId=3)["warnings"]
    assert warning["code"] == "successor_not_shared"
