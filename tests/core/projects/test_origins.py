"""What happens to the records when a folder gets its first origin, or another."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from ghostpaw_core.projects import registry
from tests.core.projects.support import PROJECTS, git, hint, repository, set_origin, titles, write
from tests.support import run_cli


@pytest.fixture
def shop(db, tmp_path):
    folder = repository(tmp_path / "shop")
    write(db, folder, "Shop")
    return folder


@pytest.fixture
def copy(shop, tmp_path):
    return shutil.copytree(shop, tmp_path / "copy")


@pytest.fixture
def blog(db, tmp_path):
    folder = set_origin(repository(tmp_path / "blog"), "blog")
    write(db, folder, "Blog")
    return folder


@pytest.mark.parametrize("is_seen", [True, False])
def test_a_copy_with_its_own_origin_leaves_the_records_to_the_original(db, shop, copy, is_seen):
    if is_seen:
        assert titles(db, copy) == ["Shop"]
    assert titles(db, set_origin(copy, "copy")) == []
    assert titles(db, set_origin(shop, "shop")) == ["Shop"]
    assert titles(db, copy) == []


def test_the_records_do_not_follow_a_copy_once_the_original_is_out_of_sight(db, shop, copy):
    assert titles(db, set_origin(copy, "copy")) == []
    moved = shop.rename(shop.with_name("moved"))
    assert titles(db, copy) == titles(db, set_origin(copy, "other")) == []
    assert titles(db, moved) == ["Shop"]


def test_a_copy_that_was_seen_keeps_the_records_from_following_either(db, shop, copy):
    titles(db, copy)
    assert titles(db, set_origin(shop, "shop")) == []
    assert titles(db, copy) == ["Shop"]
    shutil.rmtree(shop)
    assert titles(db, set_origin(copy, "copy")) == []


def test_an_id_that_was_handed_over_leads_no_copy_to_the_origin(db, shop, copy):
    assert titles(db, set_origin(shop, "shop")) == ["Shop"]
    write(db, copy, "Copy")
    assert (titles(db, shop), titles(db, copy)) == (["Shop"], ["Copy"])
    shutil.rmtree(copy)
    assert titles(db, shop) == ["Shop"]


def test_another_origin_is_another_project_until_the_user_merges_them(db, blog):
    first = write(db, blog, "More")
    assert titles(db, set_origin(blog, "news")) == []
    write(db, blog, "News")
    blog = blog.rename(blog.with_name("moved"))
    assert f"`projects move {first} .`" in hint(db, blog)
    assert "More" not in hint(db, blog)
    merged = PROJECTS.merge_projects(db, first, str(blog))
    assert (titles(db, blog), hint(db, blog)) == (["Blog", "More", "News"], "")
    assert len(registry.merge_ids(db, merged.scope)) == 1


def test_a_removed_origin_takes_its_records_with_it(db, shop):
    project = write(db, set_origin(shop, "shop"), "More")
    git(shop, "remote", "remove", "origin")
    assert titles(db, shop) == []
    assert f"move {project} ." in hint(db, shop)
    assert titles(db, set_origin(shop, "shop")) == ["Shop", "More"]


def test_clones_of_a_template_take_nothing_along(db, tmp_path):
    first, second = (set_origin(repository(tmp_path / name), "template") for name in "ab")
    write(db, set_origin(first, "first"), "First client")
    assert titles(db, second) == titles(db, set_origin(second, "second")) == []


def test_a_wrong_origin_joins_nothing_and_leaves_no_hint(db, shop, blog):
    titles(db, set_origin(shop, "shop"))
    assert titles(db, set_origin(shop, "blog")) == ["Blog"]
    assert hint(db, blog) == ""
    assert (titles(db, set_origin(shop, "shop")), hint(db, shop)) == (["Shop"], "")


@pytest.mark.parametrize("is_busy", [False, True])
def test_records_follow_into_a_project_that_is_there_and_stop_its_places(
    db, path, shop, blog, is_busy
):
    set_origin(shop, "blog")
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE" if is_busy else "SELECT 1")
        assert titles(db, shop) == ["Shop", "Blog"]
    assert titles(db, shop) == titles(db, blog) == ["Shop", "Blog"]
    assert registry.merge_ids(db, write(db, blog, "More"))


def test_correcting_a_first_origin_takes_the_records_back(db, shop, blog):
    project = write(db, shop, "More")
    titles(db, set_origin(shop, "blog"))
    assert titles(db, set_origin(shop, "shop")) == []
    assert (titles(db, blog), titles(db, project)) == (["Blog"], ["Shop", "More"])
    assert f"before: {project}." in hint(db, shop)
    assert not registry.merge_ids(db, write(db, blog, "Later"))


def test_a_project_with_only_observations_is_named_in_the_brief_of_souls(tmp_path):
    folder = set_origin(repository(tmp_path / "shop"), "shop")

    def run_souls(*arguments):
        return run_cli("souls", "--scope", folder, *arguments, check=True).stdout

    run_souls("create", "Reviewer", "Careful")
    run_souls("observe", "Reviewer", "Read the tests first")
    set_origin(folder, "blog")
    assert "`ghostpaw-souls projects move shop-" in run_souls("brief")


def test_a_shared_remote_of_another_name_joins_no_projects(db, tmp_path):
    first, second = repository(tmp_path / "first"), repository(tmp_path / "second")
    for folder in (first, second):
        git(folder, "remote", "add", "template", "git@example.org:acme/template.git")
        write(db, folder, folder.name)
    assert titles(db, first) == ["first"]
    assert titles(db, second) == ["second"]
