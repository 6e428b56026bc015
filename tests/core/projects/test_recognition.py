"""Which folders are one project."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ghostpaw_core import storage
from ghostpaw_core.projects import scope
from ghostpaw_core.projects.catalogue import ProjectCatalogue
from ghostpaw_core.projects.checkout import normalise_address
from ghostpaw_core.projects.recognition import name_by_path
from tests.core.notebook import add_note
from tests.core.projects.support import git, repository


@pytest.fixture
def project(db):
    return lambda folder: scope.resolve_for_writing(db, str(folder))


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


def titles(db, folder):
    sql = f"SELECT title FROM notebook_notes WHERE {scope.visible_sql()} ORDER BY id"
    return storage.fetch_column(db, sql, {"scope": scope.resolve_for_reading(db, str(folder))})


def test_subfolders_worktrees_and_links_are_the_repository(project, shop, tmp_path):
    (shop / "src/api").mkdir(parents=True)
    git(shop, "worktree", "add", tmp_path / "feature")
    (tmp_path / "link").symlink_to(shop / "src")
    folders = [tmp_path / "feature", shop / "src/api", tmp_path / "link", shop / ".git", shop]
    assert set(map(project, folders)) == {name_by_path(shop)}


def test_the_worktrees_of_a_bare_repository_are_one(project, shop, tmp_path):
    git(tmp_path, "clone", "--bare", shop, "bare.git")
    git(tmp_path / "bare.git", "remote", "remove", "origin")
    for name in ("one", "two"):
        git(tmp_path / "bare.git", "worktree", "add", tmp_path / name)
    assert project(tmp_path / "one") == project(tmp_path / "two") == project(tmp_path / "bare.git")


def test_a_repository_stays_one_project_all_its_life(project, tmp_path):
    folder = tmp_path / "draft"
    folder.mkdir()
    first = project(folder)
    assert project(repository(folder, commit=False)) == first
    git(folder, "commit", "--allow-empty", "-m", "First")
    folder = folder.rename(tmp_path / "shop")
    assert project(folder) == first
    for change in (
        "add origin git@example.org:acme/shop.git",
        "rename origin upstream",
        "set-url upstream git@example.org:acme/store.git",
        "remove upstream",
    ):
        git(folder, "remote", *change.split())
        assert project(folder) == first


def test_a_move_to_another_disk_is_the_same_project_and_a_copy_is_not(project, shop, tmp_path):
    first = project(shop)
    assert project(shutil.copytree(shop, tmp_path / "copy")) != first
    moved = shutil.copytree(shop, tmp_path / "disk/shop")
    shutil.rmtree(shop)
    assert project(moved) == first


def test_old_paths_and_stranded_worktrees_still_mean_a_renamed_project(project, shop, tmp_path):
    git(shop, "worktree", "add", tmp_path / "feature")
    first = project(shop)
    shop.rename(tmp_path / "store")
    assert {project(shop), project(shop / "src"), project(tmp_path / "feature")} == {first}
    assert project(repository(shop)) != first == project(tmp_path / "store")


SPELLINGS = {
    "github.com/acme/shop": (
        "git@github.com:Acme/shop.git",
        "https://github.com/acme/shop",
        "https://ann:p%40ss/w@rd@GitHub.com/acme/shop.git/",
        "ssh://git@ssh.github.com:443/acme/shop.git",
    ),
    "dev.azure.com/acme/web/shop": (
        "git@ssh.dev.azure.com:v3/acme/web/shop",
        "https://acme@dev.azure.com/acme/web/_git/shop",
    ),
    "/srv/git/shop": ("/srv/git/shop.git", "file:///srv/git/shop", "../git/shop.git"),
}


@pytest.mark.parametrize("origin", SPELLINGS)
def test_an_origin_has_one_spelling(origin):
    assert {normalise_address(address, Path("/srv/app")) for address in SPELLINGS[origin]} == {
        origin
    }


def test_clones_of_one_origin_are_one_and_no_credentials_are_stored(db, project, tmp_path, path):
    one = repository(tmp_path / "a/shop", origin="https://ann:hunter2@example.org/acme/shop.git")
    two = repository(tmp_path / "b/work", origin="git@example.org:acme/shop.git")
    before = sorted(one.rglob("*"))
    assert project(one) == project(two)
    assert sorted(one.rglob("*")) == before
    dump = "".join(db.iterdump())
    assert "example.org/acme/shop" in dump
    assert "hunter2" not in dump


def test_a_remote_that_is_added_later_joins_two_projects(db, project, shop, tmp_path):
    clone = repository(tmp_path / "clone", origin="git@example.org:acme/shop.git")
    for folder in (shop, clone):
        add_note(db, folder.name, None, project(folder))
    git(shop, "remote", "add", "origin", "https://example.org/acme/shop")
    assert titles(db, shop) == titles(db, clone) == ["shop", "clone"]


def test_what_only_looks_alike_is_apart(project, shop, tmp_path):
    folders = [shop, repository(tmp_path / "other/shop")]
    for name in ("one", "two"):
        folders.append(shutil.copytree(shop, tmp_path / name))
        git(folders[-1], "remote", "add", "origin", f"git@example.org:acme/{name}.git")
    git(shop, "submodule", "add", repository(tmp_path / "library"), "vendor")
    assert len({*map(project, [*folders, shop / "vendor"])}) == 5


def test_a_new_repository_in_the_place_of_a_deleted_one_is_new(project, shop):
    first = project(shop)
    shutil.rmtree(shop)
    assert project(repository(shop)) != first


def test_dotfiles_at_home_claim_no_other_folder(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(repository(tmp_path / "home")))
    (tmp_path / "home/notes").mkdir()
    assert project(tmp_path / "home/notes") != project(tmp_path / "home")


@pytest.mark.parametrize("busy", [False, True])
def test_folders_that_were_used_before_git_init_join_the_repository(
    db, project, tmp_path, path, busy
):
    shop, feature = tmp_path / "shop", tmp_path / "feature"
    inside = [shop, shop / "src/api", feature, feature / "docs"]
    for folder in [*inside, tmp_path / "api", tmp_path / "shop-two", shop / "nested"]:
        add_note(db, folder.name, None, project(folder))
    git(repository(shop), "worktree", "add", feature)
    repository(shop / "nested")
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE" if busy else "SELECT 1")
        assert titles(db, shop) == [folder.name for folder in inside]
    assert titles(db, feature) == titles(db, shop / "src") == [folder.name for folder in inside]
    # A write under the name of a part goes to the whole project.
    add_note(db, "later", None, name_by_path(shop / "src/api"))
    assert titles(db, shop)[-1] == titles(db, name_by_path(feature))[-1] == "later"


def test_a_project_with_no_recorded_folder_joins_only_from_its_folder_or_by_a_merge(db, shop):
    for folder in (shop, shop / "api", shop / "docs"):
        folder.mkdir(exist_ok=True)
        add_note(db, folder.name, None, name_by_path(folder))
    assert titles(db, shop) == ["shop"]
    assert titles(db, shop / "api") == titles(db, shop) == ["shop", "api"]

    catalogue = ProjectCatalogue({"notes": "notebook_notes"})
    assert [project.name for project in catalogue.list_projects(db)] == ["shop", "docs"]
    catalogue.merge_projects(db, "docs", str(shop))
    assert titles(db, shop) == ["shop", "api", "docs"]


def test_clones_of_a_template_part_as_they_get_their_own_origins(project, tmp_path):
    def point(folder, name):
        git(folder, "remote", "set-url", "origin", f"git@example.org:me/{name}.git")
        return project(folder)

    origin = "git@example.org:acme/template.git"
    shop, blog, twin = (repository(tmp_path / n, origin=origin) for n in ("shop", "blog", "twin"))
    [first] = set(map(project, (shop, blog, twin)))
    assert point(shop, "shop") == point(twin, "shop") == first
    assert point(blog, "blog") == name_by_path(blog)
    assert point(twin, "store") == point(shop, "store") == first
    assert project(blog) == name_by_path(blog)
