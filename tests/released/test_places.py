"""The places that 0.2.0 synced through go on working."""

import shutil
import sqlite3
from collections import Counter
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path

import pytest

from tests.released.support import (
    LATEST,
    NOW,
    call_tool,
    json_lines,
    package_of,
    read_json_lines,
    released_file,
    without_dropped_fields,
)
from tests.support import PRODUCTS, exported

LATER = NOW + timedelta(days=1)
# A call that adds a record with this text to what the team shares.
WRITES = {
    "codex": lambda text: (
        "remember_belief",
        {"claim": text, "source": "explicit", "scope": "store"},
    ),
    "questlog": lambda text: ("capture_rumor", {"title": text, "scope": "store"}),
    "souls": lambda text: (
        "observe_soul",
        {"content": text, "source": "user", "soulIds": ["Shopkeeper"]},
    ),
}

pytestmark = pytest.mark.parametrize("product", PRODUCTS)


class Copy:
    def __init__(self, product, db):
        self.product = product
        self.package = package_of(product)
        self.db = db

    def join(self, place):
        # The team's project has an origin, and this copy's has only a name.
        holds = {"scope": "store", "confirm": True}
        if place.name == "all":
            holds = {"all": True}
        elif self.product == "souls":
            holds["souls"] = ["Shopkeeper"]
        self.package.add_place(self.db, place.name, str(place), author="cy", now=LATER, **holds)
        self.sync()

    def sync(self):
        reports = self.package.sync(self.db, now=LATER)
        for report in reports:
            assert not report.problem
            assert not report.skipped
        return reports

    def write(self, text):
        tool, given = WRITES[self.product](text)
        if self.product == "souls":
            given |= {"scope": "store"}
        assert call_tool(self.product, self.db, tool, given | {"now": LATER.isoformat()})["ok"]

    def export(self):
        return exported(self.package.export, self.db)

    def records(self):
        return json_lines(self.export())[1:]


@pytest.fixture
def places(tmp_path):
    return shutil.copytree(LATEST / "places", tmp_path / "places")


@pytest.fixture
def open_copy(product):
    with ExitStack() as stack:

        def open_file(file):
            return Copy(product, stack.enter_context(closing(package_of(product).connect(file))))

        yield open_file


@pytest.fixture
def laptop(product, places, open_copy, tmp_path):
    """The released file, told that it has always been here, so that it keeps its name there."""
    file = Path(released_file(product, tmp_path / "laptop", LATEST)).resolve()
    with closing(sqlite3.connect(file)) as db, db:
        db.execute(
            "UPDATE ghostpaw_places"
            " SET settings = json_set(settings, '$.address', ? || name, '$.home', ?)",
            (f"{places}/", ascii((str(file), file.stat().st_ino))),
        )
    return open_copy(file)


def shared_values(record):
    """The fields that are the same in every copy: no ids, and nothing that is counted locally."""
    local = ("id", "number", "supersededBy", "mergedInto", "beliefA", "beliefB")
    record = without_dropped_fields(record)
    values = {key: record[key] for key in record if key not in local and not key.endswith("Id")}
    # A copy's own records have no author there.
    values.pop("author", None)
    return values


def uids_of(records):
    return {record["uid"] for record in records if "uid" in record}


def without_pinned_beliefs(lines):
    """Those are private now, and so aren't taken from a team. Nor are their events."""
    pinned = {line["uid"] for line in lines if "pinnedAt" in line}
    return [line for line in lines if pinned.isdisjoint([line.get("uid"), line.get("beliefId")])]


def test_a_new_copy_gets_every_record(product, places, open_copy, tmp_path):
    new = open_copy(tmp_path / "new.db")
    new.join(places / "all")
    held = new.records()
    released = read_json_lines(LATEST / f"{product}.jsonl")[1:]
    for record in released:
        assert any(shared_values(record).items() <= each.items() for each in held), record
    assert Counter(each["type"] for each in released) <= Counter(each["type"] for each in held)
    # The links, whose ids differ here, are the same if the export has none to add.
    assert not new.package.import_file(new.db, LATEST / f"{product}.jsonl").added
    assert new.package.doctor(new.db).healthy


def test_a_new_teammate_gets_what_the_team_shares(product, places, open_copy, tmp_path):
    published = set()
    for file in (places / "team" / product).iterdir():
        published |= uids_of(without_pinned_beliefs(read_json_lines(file)))
    new = open_copy(tmp_path / "new.db")
    new.join(places / "team")
    assert published
    assert published <= uids_of(new.records())
    assert new.package.doctor(new.db).healthy


def test_the_upgraded_file_finds_nothing_new_and_keeps_its_name(laptop, places):
    records = laptop.records()
    files = sorted(places.rglob("*.jsonl"))
    reports = laptop.sync()
    assert [report.place for report in reports] == ["all", "team"]
    assert laptop.records() == records
    assert sorted(places.rglob("*.jsonl")) == files


@pytest.mark.parametrize("place", ["all", "team"])
def test_the_upgraded_file_goes_on_syncing(laptop, places, place, open_copy, tmp_path):
    if place == "team" and laptop.product == "souls":
        # Only a place with a project syncs observations.
        laptop.join(places / place)
    new = open_copy(tmp_path / "new.db")
    new.join(places / place)
    new.write("Gift wrap costs two euros")
    laptop.write("The till opens at nine")
    for copy in (new, laptop, new):
        copy.sync()
    assert "Gift wrap costs two euros" in laptop.export()
    assert "The till opens at nine" in new.export()
    assert uids_of(new.records()) <= uids_of(laptop.records())
