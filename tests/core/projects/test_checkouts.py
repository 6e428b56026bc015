"""A checkout's ids and remotes."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.projects.checkout_ids import ensure_repository_id, worktree_id
from ghostpaw_core.projects.remotes import Remote, read_remotes
from tests.core.projects.support import git, repository


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


def test_callers_that_start_at_once_agree_on_the_ids(shop, tmp_path):
    with ThreadPoolExecutor(8) as pool:
        [repository_id] = set(pool.map(ensure_repository_id, [shop / ".git"] * 8))
        [original] = set(pool.map(worktree_id, [shop] * 8))
        [copy] = set(pool.map(worktree_id, [shutil.copytree(shop, tmp_path / "copy")] * 8))
    assert len({None, repository_id, original, copy}) == 4


def test_a_damaged_id_is_replaced(shop):
    (shop / ".git/ghostpaw-id").write_text("")
    assert ensure_repository_id(shop / ".git")


def test_a_worktree_keeps_its_id_when_renamed_and_passes_it_to_no_other(shop, tmp_path):
    git(shop, "worktree", "add", tmp_path / "feature")
    ids = [worktree_id(shop), worktree_id(tmp_path / "feature")]
    ids.append(worktree_id(shutil.copytree(tmp_path / "feature", tmp_path / "copy")))
    assert worktree_id(tmp_path / "feature") == ids[1]
    store = shop.rename(tmp_path / "store")
    ids.append(worktree_id(repository(shop)))
    assert worktree_id(store) == ids[0]
    assert len(set(ids)) == 4
    assert worktree_id(tmp_path) is None


def test_remotes_are_read_as_git_would_push_to_them(shop):
    git(shop, "remote", "add", "origin", "https://example.org/acme/shop")
    git(shop, "remote", "set-url", "--push", "origin", "https://example.org/me/shop")
    git(shop, "remote", "add", "mirror", "https://example.net/shop")
    git(shop, "config", "url.git@example.net:.pushInsteadOf", "https://example.net/")
    remotes = read_remotes(checkout_of(shop))
    address = "https://example.org/acme/shop"
    assert remotes["origin"] == Remote(address, address, ("https://example.org/me/shop",))
    assert remotes["mirror"].push == ("git@example.net:shop",)
