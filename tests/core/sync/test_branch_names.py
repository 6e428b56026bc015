"""The name of the branch that a belief was found on reaches only its own project's team."""

import pytest

from tests.core.projects.support import git, repository
from tests.core.sync.support import Copy


@pytest.fixture
def me(tmp_path, monkeypatch):
    shop = repository(tmp_path / "shop", origin="git@example.org:acme/shop.git")
    git(shop, "switch", "-c", "takeover-of-globex")
    monkeypatch.chdir(shop)
    monkeypatch.setenv("GHOSTPAW_SCOPE", str(shop))
    me = Copy("codex", tmp_path / "me/file.db")
    me.add_place("shop", str(tmp_path / "places/shop"), scope=str(shop))
    me.add_place("blog", str(tmp_path / "places/blog"), scope="blog")
    yield me
    me.db.close()


def places_with_the_name(copy, tmp_path):
    copy.package.sync(copy.db)
    files = (tmp_path / "places").rglob("*.jsonl")
    return {file.parent.parent.name for file in files if b"globex" in file.read_bytes()}


def test_a_move_leaves_it_behind(me, tmp_path):
    ids = [me.remember(f"Job {number} runs at night", source="observed").id for number in range(8)]
    assert places_with_the_name(me, tmp_path) == {"shop"}
    for belief_id in ids:
        assert me.move_belief(belief_id, "blog").from_branch is None
    assert places_with_the_name(me, tmp_path) == set()


def test_it_is_private_and_erased_with_its_belief(me, tmp_path):
    belief = me.remember("The job runs at night", source="observed", private=True)
    assert places_with_the_name(me, tmp_path) == set()
    me.share_belief(belief.id)
    assert places_with_the_name(me, tmp_path) == {"shop"}
    me.delete_belief(belief.id)
    assert places_with_the_name(me, tmp_path) == set()
    assert b"globex" not in me.bytes_on_disk()
