"""What a release stored or exported opens whole."""

import re
import sqlite3
from contextlib import closing
from importlib import import_module

import pytest

from tests.released.support import (
    LATEST,
    RELEASE,
    UPGRADED,
    call_tool,
    json_lines,
    package_of,
    read_json_lines,
    released_file,
    without_dropped_fields,
)
from tests.support import PRODUCTS, exported

# Values that the inspect tools now answer differently, on purpose. The key is a pattern for the
# whole of a line from `differences`, and the value says why.
CHANGED_ANSWERS = {
    r".*inspect_souls.*'soulId': [14],.*\.traits\[0\]\.lapses is gone": (
        "Nobody stated a lapse from these traits."
    ),
    r".*inspect_souls.*'soulId': 1,.*\[1\]\.lapses\.(before was 3, and is 0|trend is gone)": (
        "What the trait cites was not stated to be lapses."
    ),
    r".*inspect_souls.*'soulId': 8,.*\.evidence\.clusters was .*": (
        "A stated success stays one when a trait cites it."
    ),
    r".*inspect_souls.*\.evidence\.suggestedActions(\[\d\])? was .*": (
        "The advice no longer gives likeness as a fact."
    ),
}

pytestmark = pytest.mark.parametrize("product", PRODUCTS)
each_release = pytest.mark.parametrize(
    "release", [RELEASE, LATEST, UPGRADED], ids=lambda folder: folder.name
)


@pytest.fixture(autouse=True)
def _outside_any_project(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def differences(was, now, path):
    """Each value of `was` that `now` lacks. It may have more fields, but not more items."""
    if isinstance(was, dict) and isinstance(now, dict):
        for key, value in was.items():
            if key in now:
                yield from differences(value, now[key], f"{path}.{key}")
            else:
                yield f"{path}.{key} is gone"
    elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        for position, value in enumerate(was):
            yield from differences(value, now[position], f"{path}[{position}]")
    elif was != now:
        yield f"{path} was {was!r}, and is {now!r}"


def is_intended(difference):
    return any(re.fullmatch(pattern, difference) for pattern in CHANGED_ANSWERS)


def assert_exports_the_release(product, release, db):
    header, *records = json_lines(exported(package_of(product).export, db))
    released_header, *released_records = read_json_lines(release / f"{product}.jsonl")
    for record in map(without_dropped_fields, released_records):
        assert any(record.items() <= each.items() for each in records), record
    for project in released_header.get("projects", []):
        assert project in header["projects"]
    # A tombstone's kind and uid may now be followed by its project.
    for tombstone in released_header.get("erased", []):
        assert tombstone in [erased[:2] for erased in header["erased"]]
    for kind, last_id in released_header["lastIds"].items():
        assert header["lastIds"][kind] >= last_id


def assert_answers_as_the_release(product, release, db):
    """The answers are 0.2.0's, also for the file of 0.1.0."""
    found = []
    for call in read_json_lines(release / f"{product}-answers.jsonl"):
        reply = call_tool(product, db, call["tool"], call["input"])
        label = f"{release.name} {call['tool']} {call['input']} data"
        found.extend(differences(call["data"], reply["data"], label))
    unintended = [each for each in found if not is_intended(each)]
    assert not unintended, "\n".join(unintended)


def assert_holds_the_release(product, release, db):
    assert_exports_the_release(product, release, db)
    assert_answers_as_the_release(product, release, db)
    assert package_of(product).doctor(db).healthy


def definitions(db, product):
    """The SQL of the product's tables, indexes and triggers, by name."""
    found = db.execute("SELECT name, sql FROM sqlite_master WHERE name GLOB ?", (f"{product}_*",))
    return {row[0]: row[1] for row in found}


@each_release
def test_its_file_opens_whole(product, release, tmp_path):
    with closing(package_of(product).connect(released_file(product, tmp_path, release))) as db:
        assert_holds_the_release(product, release, db)


@each_release
def test_its_export_imports_whole(product, release):
    with closing(package_of(product).connect(":memory:")) as db:
        package_of(product).import_file(db, release / f"{product}.jsonl")
        assert_holds_the_release(product, release, db)


@each_release
def test_its_export_adds_nothing_to_its_file(product, release, tmp_path):
    with closing(package_of(product).connect(released_file(product, tmp_path, release))) as db:
        assert not package_of(product).import_file(db, release / f"{product}.jsonl").added
        assert_holds_the_release(product, release, db)


@each_release
def test_its_file_gets_the_tables_of_a_new_one(product, release, tmp_path):
    connect = package_of(product).connect
    with (
        closing(connect(released_file(product, tmp_path, release))) as upgraded,
        closing(connect(":memory:")) as new,
    ):
        assert definitions(upgraded, product) == definitions(new, product)


def run_migration(db, product, version):
    steps = import_module(f"ghostpaw_{product}._schema.version_{version}").MIGRATION
    if isinstance(steps, str):
        steps = [steps]
    for step in steps:
        # The other steps are functions, which change rows and no tables.
        if isinstance(step, str):
            db.executescript(step)


@pytest.mark.parametrize(("release", "version"), [(RELEASE, 1), (LATEST, 2)], ids=["1", "2"])
def test_its_migrations_were_not_edited(product, release, version, tmp_path):
    with (
        closing(sqlite3.connect(":memory:")) as made,
        closing(sqlite3.connect(released_file(product, tmp_path, release))) as released,
    ):
        for number in range(1, version + 1):
            run_migration(made, product, number)
        expected = {
            name: sql
            for name, sql in definitions(released, product).items()
            # Core's own triggers are no part of a migration, and are made anew after each.
            if not re.search(r"_tracked$|_project", name)
        }
        assert definitions(made, product) == expected
