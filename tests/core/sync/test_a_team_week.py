"""Two people, each with a clone, and a bare remote between them."""

from datetime import UTC, datetime, timedelta

import pytest

from ghostpaw_core.storage.uids import find_by_key, key_of
from tests.core.projects.support import git, repository
from tests.core.sync.support import settle

MONDAY = datetime(2027, 3, 15, 9, tzinfo=UTC)


def day(number, minutes=0):
    return MONDAY + timedelta(days=number, minutes=minutes)


@pytest.fixture
def team(machine, tmp_path):
    git(tmp_path, "clone", "--bare", repository(tmp_path / "first"), "shop.git")

    def person(product, name, **holds):
        clone = tmp_path / f"{name}'s clone"
        git(tmp_path, "clone", "shop.git", clone)
        copy = machine(product, name, place=False)
        copy.scope = str(clone)
        remote = str(tmp_path / "shop.git") if holds else "origin"
        copy.add_place("team", remote, author=name, **holds or {"scope": copy.scope})
        return copy

    yield lambda product, **holds: [person(product, name, **holds) for name in ("ann", "bob")]
    assert git(tmp_path / "shop.git", "branch").split() == ["*", "main"]
    assert git(tmp_path / "ann's clone", "for-each-ref", "refs/ghostpaw") == ""
    assert git(tmp_path / "ann's clone", "status", "--porcelain") == ""


def published(tmp_path):
    remote = tmp_path / "shop.git"
    refs = git(remote, "for-each-ref", "--format=%(refname)", "refs/ghostpaw").split()
    assert [git(remote, "rev-list", "--count", ref) for ref in refs] == ["1\n"] * len(refs)
    return "".join(git(remote, "show", f"{ref}:state.jsonl") for ref in refs)


def theirs(giver, taker, kind, record_id):
    return find_by_key(taker.db, key_of(giver.db, kind, record_id))[1]


def test_a_week_of_quests(team, tmp_path):
    ann, bob = team("questlog")
    ann.create_quest("Dentist", now=day(0))
    for _ in range(2):
        bob.create_quest("Another client's work", scope="other", now=day(0))
    titles = ["Fields", "Same field", "Parts", "Finished", "Claimed", "Resolved", "Egg", "Hen"]
    a = {title: ann.create_quest(title, scope=ann.scope, now=day(0)).id for title in titles}
    daily = {"rrule": "FREQ=DAILY", "rewards": [{"kind": "xp", "name": "Tidy"}], "now": day(1)}
    duty = ann.create_repeatable_quest("Triage", scope=ann.scope, **daily).id
    settle(ann, bob)
    b = {title: theirs(ann, bob, "quest", at) for title, at in a.items()}
    assert b != a

    ann.update_quest(a["Fields"], title="Renamed", priority=0)
    bob.revise_quest_objective(b["Fields"], "What done means")
    bob.plan_quest_time(b["Fields"], due_at=day(9))
    ann.update_quest(a["Same field"], title="Ann's title")
    for copy, ids, name in ((ann, a, "ann"), (bob, b, "bob")):
        copy.add_quest_note(ids["Parts"], f"From {name}")
        copy.tag_quest(ids["Parts"], [name, "both"])
        copy.log_quest_effort(ids["Parts"], 60)
    bob.update_quest(b["Same field"], title="Bob's title")
    ann.finish_quest(a["Finished"], "Shipped")
    bob.update_quest(b["Finished"], priority=1)
    bob.start_quest(b["Claimed"], assignee="bob", now=day(2, 30))
    ann.start_quest(a["Claimed"], assignee="ann", now=day(2))
    ann.finish_quest(a["Resolved"], "It works")
    bob.abandon_quest(b["Resolved"], "Not needed")
    ann.add_unlock(a["Egg"], a["Hen"], now=day(3))
    bob.add_unlock(b["Hen"], b["Egg"], now=day(4))
    spawned = ann.spawn_occurrence(duty, day(5).date(), now=day(5)).id
    bob.spawn_occurrence(theirs(ann, bob, "repeatable_quest", duty), day(5).date(), now=day(5, 9))
    clashes = settle(ann, bob)

    assert {(each.field, each.lost) for each in clashes} == {
        ("title", "Ann's title"),
        ("state", "in progress (bob)"),
        ("state", "abandoned: Not needed"),
        ("blockedBy", f"waits for quest {b['Hen']}"),
    }
    for copy, ids in ((ann, a), (bob, b)):
        q = {title: copy.get_quest_detail(at) for title, at in ids.items()}
        fields = q["Fields"]
        assert (fields.title, fields.objective, fields.priority, fields.due_at) == (
            *("Renamed", "What done means", 0, day(9)),
        )
        shown = copy.use("inspect_questlog_item", target={"kind": "quest", "id": ids["Same field"]})
        assert shown["data"]["title"] == "Bob's title"
        assert shown["data"]["lostInSync"] == [{"field": "title", "text": "Ann's title"}]
        assert {note.text for note in q["Parts"].notes} == {"From ann", "From bob"}
        assert (q["Parts"].tags, q["Parts"].effort_seconds) == (("ann", "bob", "both"), 120)
        assert (q["Finished"].state, q["Finished"].priority) == ("done", 1)
        assert q["Claimed"].assignee == "ann"
        assert q["Resolved"].outcome == "It works"
        assert ["Not needed" in note.text for note in q["Resolved"].notes] == [True]
        assert (q["Hen"].blocked, q["Egg"].blocked) == (True, False)
        assert copy.search_questlog("triage", kinds=["quest"]).total == 1
    assert len(ann.get_quest_detail(spawned).rewards) == 1
    told = bob.use("run_quest", action="claim_next", assignee="bob", scope=bob.scope)
    assert f"uest {b['Claimed']}" in " ".join(each["message"] for each in told["warnings"])
    assert "Renamed" in published(tmp_path)
    assert "Dentist" not in published(tmp_path) and "Another client" not in published(tmp_path)
    assert bob.use("review_questlog", view="quests.resolved")["data"]["items"][0]["author"] == "ann"
    assert "by ann" in bob.brief()


def test_a_week_of_beliefs(team, tmp_path):
    ann, bob = team("codex")
    claims = ["The API is REST", "Tests run nightly", "The office key is under the zebra mat"]
    api, tests, key = (ann.remember(claim, scope=ann.scope).id for claim in claims)
    ann.remember("The CI token is ghp_" + "aB3dE5fG7h" * 4, scope=ann.scope)
    ann.remember("I prefer tea")
    assert len(ann.sync().held_back) == 1
    bob.remember("Bob prefers coffee")
    settle(ann, bob)
    assert "by ann" in bob.brief()
    b_api, b_tests, b_key = (theirs(ann, bob, "belief", each) for each in (api, tests, key))

    ann.correct_belief(api, "The API is GraphQL")
    bob.correct_belief(b_api, "We moved to gRPC")
    ann.confirm_belief(tests, provenance="ci.yml")
    bob.confirm_belief(b_tests, provenance="the dashboard")
    ann.remember("Deploys go out on Tuesdays", provenance="the calendar", scope=ann.scope)
    bob.remember("deploys go out on Tuesdays.", provenance="the handbook", scope=bob.scope)
    assert b"zebra" in bob.bytes_on_disk()
    ann.delete_belief(key)
    bob.confirm_belief(b_key, provenance="a zebra")
    settle(ann, bob)

    for copy, tested in ((ann, tests), (bob, b_tests)):
        [conflict] = copy.list_conflicts()
        assert {conflict.older.claim, conflict.newer.claim} == {
            "The API is GraphQL",
            "We moved to gRPC",
        }
        confirmed = copy.get_belief_detail(tested)
        assert (confirmed.evidence, set(confirmed.provenance.split("; "))) == (
            3,
            {"ci.yml", "the dashboard"},
        )
        [deploys] = copy.recall("deploys tuesdays")
        assert (deploys.provenance, deploys.evidence) == ("the calendar; the handbook", 2)
        assert b"zebra" not in copy.bytes_on_disk()
    assert "GraphQL" in published(tmp_path)
    assert not [word for word in ("zebra", "ghp_", 'tea"', "coffee") if word in published(tmp_path)]


def test_a_week_of_souls(team, tmp_path, monkeypatch):
    monkeypatch.setenv("GHOSTPAW_SCOPE", "shop")
    ann, bob = team("souls", souls=["Reviewer", "Writer"])
    ann.create_soul(name="Diary", essence="Private thoughts.")
    for copy, when in ((ann, 0), (bob, 1)):
        copy.create_soul(name="Writer", essence=f"Day {when}.", now=day(when))
    reviewer = ann.create_soul(name="Reviewer", essence="I read.", trait_limit=3).id
    ann.remove_place("team")
    ann.add_place("team", str(tmp_path / "shop.git"), souls=["Reviewer", "Writer"], author="ann")
    bob.remove_place("team")
    bob.add_place("team", str(tmp_path / "shop.git"), souls=["Reviewer", "Writer"], author="bob")
    ann.drop_shard(content="Wrote of feelings", source="user", soul_ids=["Diary"])
    seen = ann.drop_shard(
        content="Missed a bug", source="user", soul_ids=[reviewer, "Diary"]
    ).shard.id
    settle(ann, bob)

    def add(copy, *principles, **more):
        for principle in principles:
            copy.add_trait("Reviewer", principle=principle, provenance="Seen", **more)

    add(ann, "Run the tests", "Read twice", shard_ids=[seen])
    ann.update_soul("Reviewer", essence="I read slowly.")
    add(bob, "Be kind", "Ask why", shard_ids=[theirs(ann, bob, "shard", seen)])
    bob.drop_shard(content="Was curt", source="user", soul_ids=["Reviewer"])
    settle(ann, bob)

    for copy in (ann, bob):
        principles = [trait.principle for trait in copy.list_traits("Reviewer")]
        assert principles == ["Be kind", "Ask why", "Run the tests"]
        assert copy.get_soul("Reviewer").essence == "I read."
        prompts = [
            copy.render_soul("Reviewer", version=v.number) for v in copy.list_versions("Reviewer")
        ]
        assert [each for each in prompts if "I read slowly." in each and "Read twice" in each]
        assert {
            len(shard.cited_by) for shard in copy.list_shards("Reviewer", include_spent=True)
        } == {0, 4}
        assert [copy.get_soul(name).essence for name in ("Writer", "Writer (2)")] == [
            "Day 0.",
            "Day 1.",
        ]
    assert "Missed a bug" in published(tmp_path)
    assert not [word for word in ("Diary", "Private", "feelings") if word in published(tmp_path)]
