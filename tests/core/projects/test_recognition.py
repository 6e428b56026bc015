"""Which folders are one project."""

import shutil
from pathlib import Path

import pytest

from ghostpaw_core.errors import StorageError
from ghostpaw_core.projects import registry, scope
from ghostpaw_core.projects.checkout import normalise_address
from tests.core.notebook import add_note
from tests.core.projects.support import git, hint, repository, titles


@pytest.fixture
def project(db):
    return lambda folder: scope.resolve_for_writing(db, str(folder))


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


def test_subfolders_worktrees_and_links_are_the_repository(project, shop, tmp_path):
    (shop / "src/api").mkdir(parents=True)
    git(shop, "worktree", "add", tmp_path / "feature")
    (tmp_path / "link").symlink_to(shop / "src")
    folders = [tmp_path / "feature", shop / "src/api", tmp_path / "link", shop / ".git", shop]
    assert set(map(project, folders)) == {project(shop)}


def test_the_worktrees_of_a_bare_repository_are_one(project, shop, tmp_path):
    git(tmp_path, "clone", "--bare", shop, "bare.git")
    git(tmp_path / "bare.git", "remote", "remove", "origin")
    for name in ("one", "two"):
        git(tmp_path / "bare.git", "worktree", "add", tmp_path / name)
    assert project(tmp_path / "one") == project(tmp_path / "two") == project(tmp_path / "bare.git")


def test_a_repository_keeps_its_project_through_a_move_and_its_first_origin(project, tmp_path):
    folder = repository(tmp_path / "draft", commit=False)
    first = project(folder)
    git(folder, "commit", "--allow-empty", "-m", "First")
    folder = folder.rename(tmp_path / "shop")
    assert project(folder) == first
    moved = shutil.copytree(folder, tmp_path / "disk/shop")
    shutil.rmtree(folder)
    git(moved, "remote", "add", "origin", "git@example.org:acme/shop.git")
    assert project(moved) == first
    git(moved, "remote", "rename", "origin", "upstream")
    assert project(moved) != first
    git(moved, "remote", "rename", "upstream", "origin")
    assert project(moved) == first


def test_a_copy_without_an_origin_has_the_same_id_and_project(project, shop, tmp_path):
    assert project(shop) == project(shutil.copytree(shop, tmp_path / "copy"))


def test_reading_writes_nothing_into_a_repository(db, shop):
    before = sorted(shop.rglob("*"))
    assert titles(db, shop) == []
    assert sorted(shop.rglob("*")) == before


def test_a_name_that_was_only_read_still_means_its_folder_for_a_write(db, project, shop):
    name = scope.resolve_for_reading(db, str(shop))
    assert scope.resolve_for_writing(db, name) == project(shop)


def test_old_paths_and_stranded_worktrees_still_mean_a_renamed_project(project, shop, tmp_path):
    git(shop, "worktree", "add", tmp_path / "feature")
    first = project(shop)
    shop.rename(tmp_path / "store")
    assert {project(shop), project(shop / "src"), project(tmp_path / "feature")} == {first}
    assert project(repository(shop)) != first == project(tmp_path / "store")
    assert project(tmp_path / "feature") != project(shop)


SPELLINGS = {
    "github.com/acme/shop": (
        "git@github.com:Acme/shop.git",
        "https://github.com/acme/shop",
        "https://github.com/ACME/SHOP.GIT",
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


@pytest.mark.parametrize("origin", [None, "git@example.org:acme/new.git"])
def test_a_new_repository_in_the_place_of_a_deleted_one_is_new(db, project, shop, origin):
    first = project(shop)
    add_note(db, "Old", None, first)
    shutil.rmtree(shop)
    repository(shop, origin=origin)
    assert titles(db, shop) == []
    assert project(shop) != first
    assert f"`projects move {first} .`" in hint(db, shop)


@pytest.mark.parametrize("home", ["home", "link"])
def test_dotfiles_at_home_claim_no_other_folder(project, tmp_path, monkeypatch, home):
    (tmp_path / "link").symlink_to(repository(tmp_path / "home"))
    monkeypatch.setenv("HOME", str(tmp_path / home))
    (tmp_path / "home/notes").mkdir()
    assert project(tmp_path / home / "notes") != project(tmp_path / home)


def test_folders_that_were_used_before_git_init_are_named_and_not_joined(db, project, tmp_path):
    shop = tmp_path / "shop"
    names = []
    for folder in (shop, shop / "api", shop / "nested", tmp_path / "shop-two"):
        folder.mkdir()
        names.append(project(folder))
        add_note(db, folder.name, None, names[-1])
    repository(shop)
    repository(shop / "nested")
    add_note(db, "new", None, project(shop))
    assert titles(db, shop) == ["new"]
    assert [name in hint(db, shop) for name in names] == [True, True, False, False]


def test_a_repository_that_cannot_be_written_to_is_not_taken_for_a_later_one(
    db, project, shop, monkeypatch
):
    # Root may write anywhere, so permissions can't stand for a read-only mount.
    monkeypatch.setattr("os.access", lambda path, mode: False)
    add_note(db, "Kept", None, project(shop))
    assert titles(db, shop) == ["Kept"]
    assert not (shop / ".git/ghostpaw-id").exists()

    shutil.rmtree(shop)
    repository(shop, commit=False)
    assert titles(db, shop) == []
    with pytest.raises(StorageError, match="can't be written"):
        project(shop)
    git(shop, "commit", "-q", "--allow-empty", "-m", "Another")
    add_note(db, "New", None, project(shop))
    assert titles(db, shop) == ["New"]


def test_a_repository_keeps_its_records_when_it_can_be_written_to(db, project, shop, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("os.access", lambda path, mode: False)
        add_note(db, "Kept", None, project(shop))
    assert titles(db, shop) == ["Kept"]
    git(shop, "remote", "add", "origin", "git@example.org:acme/shop.git")
    assert titles(db, shop) == ["Kept"]
    git(shop, "remote", "remove", "origin")
    assert titles(db, shop) == []


def test_a_submodule_in_a_subfolder_is_known_by_its_own_folder(db, project, shop, tmp_path):
    git(shop, "submodule", "add", repository(tmp_path / "library"), "vendor/library")
    folder = shop / "vendor/library"
    assert registry.find_project(db, project(folder))["folder"] == str(folder)
