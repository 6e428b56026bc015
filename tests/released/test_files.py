"""What 0.1.0 stored or exported opens whole."""

import sqlite3
from contextlib import closing
from importlib import import_module

import pytest

from tests.released.support import RELEASE, json_lines, package_of, released_file
from tests.support import PRODUCTS, exported

pytestmark = pytest.mark.parametrize("product", PRODUCTS)


def assert_holds_the_release(product, db):
    package = package_of(product)
    held = json_lines(exported(package.export, db))[1:]
    for record in json_lines((RELEASE / f"{product}.jsonl").read_text("utf-8"))[1:]:
        assert any(record.items() <= each.items() for each in held), record
    assert package.doctor(db).healthy


def test_its_file_opens_whole(product, tmp_path):
    with closing(package_of(product).connect(released_file(product, tmp_path))) as db:
        assert_holds_the_release(product, db)


def test_its_export_imports_whole(product):
    with closing(package_of(product).connect(":memory:")) as db:
        package_of(product).import_file(db, RELEASE / f"{product}.jsonl")
        assert_holds_the_release(product, db)


def test_its_export_adds_nothing_to_its_file(product, tmp_path):
    with closing(package_of(product).connect(released_file(product, tmp_path))) as db:
        assert not package_of(product).import_file(db, RELEASE / f"{product}.jsonl").added
        assert_holds_the_release(product, db)


def test_its_migration_was_not_edited(product, tmp_path):
    def tables(db):
        own = "SELECT name, sql FROM sqlite_master WHERE name GLOB ?"
        return dict(db.execute(own, (f"{product}_*",)))

    with closing(sqlite3.connect(":memory:")) as made:
        made.executescript(import_module(f"ghostpaw_{product}._schema.version_1").MIGRATION)
        with closing(sqlite3.connect(released_file(product, tmp_path))) as released:
            assert tables(made) == tables(released)
