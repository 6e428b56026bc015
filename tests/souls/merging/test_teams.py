"""What a team gets of a soul and its observations, through real places."""

import random

import pytest

from ghostpaw_core.text.secrets import MASK, mask_secrets
from tests.core.sync.support import Copy, settle

TOKENS = [f"ghp_{letter}1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8" for letter in "abcdefghijklmnop"]


@pytest.fixture
def machine(tmp_path):
    copies = []

    def machine(name):
        copies.append(Copy("souls", tmp_path / name / "souls.db"))
        return copies[-1]

    yield machine
    for copy in copies:
        copy.db.close()


@pytest.fixture
def team(machine, tmp_path):
    """Ann and Bob, who share the soul Reviewer in the project shop."""
    ann = machine("ann")
    bob = machine("bob")
    ann.create_soul(name="Reviewer", essence="I review.")
    for copy, author in ((ann, "ann"), (bob, "bob")):
        location = str(tmp_path / "place")
        copy.add_place("team", location, souls=["Reviewer"], scope="shop", author=author)
    settle(ann, bob)
    return ann, bob


def observe(copy, content, source="user", **options):
    return copy.drop_shard(content=content, source=source, soul_ids=["Reviewer"], **options).shard


def contents(copy):
    return {shard.content for shard in copy.list_shards(include_spent=True)}


def published(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return "".join(path.read_text() for path in files)


def test_only_the_projects_own_observations_reach_its_team(team, tmp_path):
    ann, bob = team
    shards = [
        observe(ann, "Of the shop.", scope="shop"),
        observe(ann, "Hidden client.", "hidden-source", scope="acme", tags=["hidden-tag"]),
        observe(ann, "Hidden global.", tags=["hidden-too"]),
        observe(ann, "Hidden and private.", "hidden-me", scope="shop", private=True),
    ]
    ann.use_soul("Reviewer", scope="hidden-project")
    trait = {
        "action": "add_trait",
        "soulId": "Reviewer",
        "principle": "Test.",
        "provenance": "Seen.",
    }
    shard_ids = [shard.id for shard in shards]
    assert ann.use("refine_soul", **trait, shardIds=shard_ids, force=True)["ok"]
    settle(ann, bob)
    assert "Of the shop." in published(tmp_path / "place")
    assert "hidden" not in published(tmp_path / "place").lower()
    [shard] = bob.list_shards()
    assert (shard.content, shard.scope, shard.private) == ("Of the shop.", "shop", False)
    assert bob.list_traits("Reviewer")[0].citations == 1
    assert ann.list_traits("Reviewer")[0].citations == 4
    assert ann.render_soul("Reviewer") == bob.render_soul("Reviewer")


def test_an_observation_goes_once_it_is_shared_or_moved_in(team):
    ann, bob = team
    private = observe(ann, "Was private.", scope="shop", private=True, tags=["tone"])
    foreign = observe(ann, "Was elsewhere.", scope="acme")
    still_private = observe(ann, "Stays private.", scope="acme", private=True)
    settle(ann, bob)
    assert contents(bob) == set()
    ann.share_shards([private.id])
    ann.move_shards([foreign.id, still_private.id], "shop")
    settle(ann, bob)
    assert contents(bob) == {"Was private.", "Was elsewhere."}
    assert bob.shard_counts_by_tag() == {"tone": 1}


def test_an_erasure_reaches_the_team_only_from_inside_its_project(team, tmp_path):
    ann, bob = team
    erased, moved, unshared = [
        observe(ann, content, scope="shop") for content in ("Erased.", "Moved.", "Unshared.")
    ]
    settle(ann, bob)
    ann.move_shards([moved.id], "acme")
    ann.unshare_shards([unshared.id])
    settle(ann, bob)
    assert [ann.get_shard(moved.id).scope, ann.get_shard(unshared.id).private] == ["acme", True]
    ann.delete_shards([erased.id, moved.id, unshared.id])
    settle(ann, bob)
    assert contents(bob) == {"Moved.", "Unshared."}
    assert contents(ann) == set()


def test_two_teams_share_a_soul_but_not_their_observations(team, machine, tmp_path):
    ann, bob = team
    eve = machine("eve")
    for copy in (ann, eve):
        copy.add_place("other", str(tmp_path / "other"), souls=["Reviewer"], scope="acme")
    observe(bob, "Bob saw it in the shop.", scope="shop")
    bob.sync()
    for name in ("team", "other"):
        ann.sync(name)
    eve.sync()
    observe(eve, "Eve saw it at Acme.", scope="acme")
    eve.sync()
    for name in ("other", "team"):
        ann.sync(name)
    bob.sync()
    assert len(contents(ann)) == 2
    assert (contents(bob), contents(eve)) == ({"Bob saw it in the shop."}, {"Eve saw it at Acme."})


def test_the_users_other_machine_gets_everything_as_it_is(machine, tmp_path):
    laptop = machine("laptop")
    desktop = machine("desktop")
    laptop.create_soul(name="Reviewer", essence="I review.")
    observe(laptop, "Mine.", scope="shop", private=True)
    for copy in (laptop, desktop):
        copy.add_place("mine", str(tmp_path / "mine"), all=True)
    settle(laptop, desktop)
    [shard] = desktop.list_shards()
    assert (shard.scope, shard.private) == ("shop", True)


def test_a_secret_reaches_the_team_masked_and_stays_whole_for_its_writer(team, tmp_path):
    ann, bob = team
    ann.update_soul("Reviewer", essence=f"I deploy with {TOKENS[0]} daily.")
    ann.add_trait("Reviewer", principle=f"Push with {TOKENS[1]}", provenance=f"Saw {TOKENS[2]}")
    ann.create_soul(name=f"Bot {TOKENS[3]}", essence="I am named badly.")
    assert TOKENS[3].lower() not in ann.list_souls()[-1].slug
    assert settle(ann, bob) == []
    assert f"I deploy with {MASK} daily." in bob.render_soul("Reviewer")

    bob.add_trait("Reviewer", principle="Be kind.", provenance="Asked for.")
    bob.update_soul("Reviewer", description="Reviews code")
    assert settle(ann, bob) == []
    prompt = ann.render_soul("Reviewer", include_provenance=True)
    assert all(text in prompt for text in (*TOKENS[:3], "Be kind.", "Reviews code"))
    assert [copy.get_soul("Reviewer").version for copy in team] == [5, 5]
    assert "ghp_" not in published(tmp_path / "place")


def test_two_teammates_secrets_in_one_soul_stay_whole_and_come_to_rest(team):
    ann, bob = team
    ann.update_soul("Reviewer", essence=f"I deploy with {TOKENS[0]}")
    settle(ann, bob)
    bob.update_soul("Reviewer", description=f"Reads with {TOKENS[1]}")
    settle(ann, bob)
    trait = ann.add_trait("Reviewer", principle=f"Push with {TOKENS[2]}", provenance="Seen.")
    settle(ann, bob)
    bob.revise_trait(bob.list_traits("Reviewer")[0].id, provenance=f"Saw {TOKENS[3]}")
    settle(ann, bob)
    for copy, name in ((ann, "ann"), (bob, "bob")):
        copy.add_trait("Reviewer", principle=f"Greet {name}.", provenance="Asked for.")
    settle(ann, bob)
    assert TOKENS[2] in ann.get_trait(trait.id).principle
    assert TOKENS[3] in bob.render_soul("Reviewer", include_provenance=True)
    assert TOKENS[0] in ann.get_soul("Reviewer").essence
    assert TOKENS[1] in bob.get_soul("Reviewer").description


@pytest.mark.parametrize("seed", range(8))
def test_copies_with_secrets_come_to_rest_whatever_they_edit(team, tmp_path, seed):
    ann, bob = team
    ann.update_soul("Reviewer", trait_limit=50)
    settle(ann, bob)
    chance = random.Random(seed)
    for number, token in enumerate(TOKENS):
        copy = chance.choice(team)
        text = chance.choice([f"Use {token} here.", f"Rule {number}."])
        traits = copy.list_traits("Reviewer")
        action = chance.choice(["essence", "add", "add", "revise", "restore"])
        if action == "essence":
            copy.update_soul("Reviewer", essence=text)
        elif action == "restore":
            copy.restore_version("Reviewer", chance.randint(1, copy.get_soul("Reviewer").version))
        elif action == "revise" and traits:
            copy.revise_trait(chance.choice(traits).id, principle=text)
        else:
            copy.add_trait("Reviewer", principle=text, provenance="Seen.")
        for copy in chance.sample(team, chance.randint(0, 2)):
            copy.sync()
    settle(ann, bob)
    assert len({mask_secrets(copy.render_soul("Reviewer")) for copy in team}) == 1
    versions = [copy.get_soul("Reviewer").version for copy in team]
    settle(ann, bob)
    assert [copy.get_soul("Reviewer").version for copy in team] == versions
    assert "ghp_" not in published(tmp_path / "place")


def test_verdicts_reach_a_team_only_between_its_own_observations(team, tmp_path):
    ann, bob = team
    first = observe(ann, "Hidden and private.", scope="shop", private=True)
    observe(ann, "Hidden client.", scope="acme", same_as=first.id)
    for content in ("Forgot the changelog.", "No release notes."):
        observe(ann, content, scope="shop", same_as=first.id)
    settle(ann, bob)
    assert published(tmp_path / "place").count('"verdict"') == 2, "One in each copy's file."
    (theme,) = bob.format_evidence("Reviewer").themes
    assert theme.confirmed
    bob.part_shards(theme.shard_ids)
    settle(ann, bob)
    for copy in team:
        for theme in copy.format_evidence("Reviewer").themes:
            contents = {copy.get_shard(shard_id).content for shard_id in theme.shard_ids}
            assert not contents >= {"Forgot the changelog.", "No release notes."}
