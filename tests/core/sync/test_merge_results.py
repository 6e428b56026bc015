"""What a merge reports and refuses, and what an export carries for it."""

import io
import json
import sqlite3
from contextlib import closing

import pytest

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.storage import execute
from ghostpaw_core.sync.settings import load_team_places
from tests.core.projects.support import git, repository
from tests.core.sync.support import settle


def export_of(copy, **options):
    out = io.StringIO()
    copy.export(out, **options)
    return out.getvalue()


def import_text(copy, text):
    return copy.import_file(io.BytesIO(text.encode()))


def test_a_sync_reports_the_removal_of_a_link_that_is_only_a_key(machine):
    a, b = machine("codex", "a"), machine("codex", "b")
    a.dispute_beliefs(a.remember("We deploy on Fridays").id, a.remember("Tabs are banned").id)
    settle(a, b)
    execute(a.db, "DELETE FROM codex_disputes")
    a.sync()

    assert b.sync().changed == {"dispute": 1}
    assert b.sync().changed == {}
    assert b.records() == a.records()


def test_an_import_that_only_removes_such_a_link_reports_a_change(machine):
    a, b = machine("codex", "a", place=False), machine("codex", "b", place=False)
    a.dispute_beliefs(a.remember("We deploy on Fridays").id, a.remember("Tabs are banned").id)
    import_text(b, export_of(a))
    execute(a.db, "DELETE FROM codex_disputes")

    assert import_text(b, export_of(a)).updated == {"changed": 1}
    assert import_text(b, export_of(a)).updated == {}


@pytest.mark.parametrize("amount", ["", [], {}, False])
def test_a_counters_amount_must_be_a_whole_number(machine, amount):
    a, b = machine("codex", "a", place=False), machine("codex", "b", place=False)
    a.remember("We deploy on Fridays")
    header, belief, *rest = export_of(a).splitlines()
    belief = json.dumps(json.loads(belief) | {"edits": {"evidence": [[5, amount]]}})

    with pytest.raises(InvalidInputError, match="line 2: evidence must be a whole number"):
        import_text(b, "\n".join([header, belief, *rest]))


def test_the_export_of_a_project_that_is_yet_to_be_joined_has_all_its_erasures(machine, tmp_path):
    a, b = machine("codex", "a", place=False), machine("codex", "b", place=False)
    shop = tmp_path / "shop"
    doomed = []
    origin = "git@example.org:acme/shop.git"
    for folder in (repository(shop), repository(tmp_path / "clone", origin=origin)):
        a.remember(f"Keep the notes on {folder.name}", scope=str(folder))
        doomed.append(a.remember(f"The client behind {folder.name} is Acme", scope=str(folder)))
    import_text(b, export_of(a))
    for belief in doomed:
        a.delete_belief(belief.id)
    git(shop, "remote", "add", "origin", origin)

    # While another writer has the file, a reader can't move the records to the first origin.
    with closing(sqlite3.connect(a.file)) as other:
        other.execute("BEGIN IMMEDIATE")
        export = export_of(a, only=str(shop))
    assert export.count("Keep the notes") == 2
    assert import_text(b, export).updated == {"erased": 2}
    assert "Acme" not in export_of(b)


def test_a_projects_places_are_found_among_those_of_a_newer_product(machine, tmp_path):
    copy = machine("codex", "a", place=False)
    copy.add_place("team", str(tmp_path / "team"), scope="shop")
    sql = """INSERT INTO ghostpaw_places
        SELECT 'questlog', name, json_set(settings, '$.laterSetting', 1) FROM ghostpaw_places"""
    execute(copy.db, sql)

    assert [place.scope for place in load_team_places(copy.db)] == ["shop", "shop"]


def test_a_note_that_is_erased_alone_is_reported_on_both_sides(machine):
    a, b = machine("questlog", "a"), machine("questlog", "b")
    a.create_quest("Ship")
    a.add_quest_note(1, "A slip of the tongue")
    settle(a, b)
    a.erase_record("note", 1)
    assert a.sync().sent["erased"] == 1
    assert b.sync().erased == {"note": 1}

    a.add_quest_note(1, "Another")
    settle(a, b)
    a.erase_record("quest", 1)
    assert a.sync().sent["erased"] == 1
    assert b.sync().erased == {"quest": 1}
