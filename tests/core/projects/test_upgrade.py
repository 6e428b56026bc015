"""Projects as formats 1 and 2 stored them."""

import json
import shutil

import pytest

from ghostpaw_core.projects import registry
from ghostpaw_core.projects.upgrade_claims import name_by_path
from ghostpaw_core.projects.upgrade_projects import upgrade_projects
from ghostpaw_core.sync.settings import create_sync_tables
from tests.core.notebook import add_note
from tests.core.projects.support import hint, repository, set_origin, titles


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


def store_as_format_2(db, folder, origins=(), left=()):
    name = name_by_path(folder)
    add_note(db, "Old", None, name)
    store = folder / ".git"
    inode = f"{store.stat().st_ino}:{(store / 'description').stat().st_mtime_ns}"
    marks = [("repository", inode), ("folder", str(folder)), ("folder", str(store))]
    for origin in origins:
        marks.append(("origin", f"example.org/acme/{origin}"))
        marks.append(("clone", f"{inode} example.org/acme/{origin}"))
    marks.extend(("left", f"example.org/acme/{origin}") for origin in left)
    registry.save_project(db, name, marks, folder=str(folder), is_repository=1)
    return name


def test_a_repository_without_an_origin_gets_an_id(db, shop):
    store_as_format_2(db, shop)
    upgrade_projects(db)
    moved = shop.rename(shop.with_name("moved"))
    assert titles(db, moved) == titles(db, set_origin(moved, "shop")) == ["Old"]


def test_a_path_that_was_reused_before_the_upgrade_gets_only_a_hint(db, shop):
    name = store_as_format_2(db, shop)
    shutil.rmtree(shop)
    repository(shop)
    upgrade_projects(db)
    assert titles(db, shop) == []
    assert f"move {name} ." in hint(db, shop)


@pytest.mark.parametrize("has_team", [False, True])
def test_of_origins_that_were_joined_by_a_guess_one_keeps_the_records(db, shop, tmp_path, has_team):
    name = store_as_format_2(db, set_origin(shop, "new"), ["old", "new"], left=["old"])
    clone = set_origin(repository(tmp_path / "clone"), "old")
    if has_team:
        create_sync_tables(db)
        place = json.dumps({"scope": name, "address": "git@example.org:acme/old.git"})
        db.execute("INSERT INTO ghostpaw_places VALUES ('notebook', 'team', ?)", (place,))
    upgrade_projects(db)
    keeper, other = (clone, shop) if has_team else (shop, clone)
    assert (titles(db, keeper), titles(db, other)) == (["Old"], [])
    command = "merge" if has_team else "move"
    assert f"{command} {name} ." in hint(db, other)


def test_a_project_that_is_named_by_a_path_is_claimed_once_by_that_folder(db, shop):
    for folder in (shop, shop / "api"):
        folder.mkdir(exist_ok=True)
        add_note(db, folder.name, None, name_by_path(folder))
    upgrade_projects(db)
    assert titles(db, shop) == ["shop"]
    assert titles(db, shop / "api") == titles(db, shop) == ["shop", "api"]
    shutil.rmtree(shop)
    assert titles(db, repository(shop)) == []


def test_a_path_of_another_machine_is_not_claimed(db, shop):
    add_note(db, "Theirs", None, name_by_path(shop))
    db.execute("UPDATE ghostpaw_uids SET author = 'me@desktop'")
    upgrade_projects(db)
    assert titles(db, shop) == []
