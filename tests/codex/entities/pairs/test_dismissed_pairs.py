"""Taking back that both of a pair hold."""

import io
import shutil
import time
from contextlib import closing

import pytest

from ghostpaw_codex import export, import_file, read, write
from tests.core.sync.support import Copy, settle
from tests.released.support import LATEST, NOW
from tests.support import exported

PORTS = ("Staging uses port 80", "Staging uses port 443")


def keep_apart(db, scope=None):
    for claim in PORTS:
        write.remember(db, claim, scope=scope)
    write.dismiss_proximity_pair(db, 1, 2, permanent=True)


def test_a_pair_is_listed_in_its_project_until_it_is_taken_back(db):
    keep_apart(db, "shop")
    [pair] = read.list_dismissed_pairs(db, belief_id=2)
    assert (pair.older.id, pair.newer.id, pair.permanent) == (1, 2, True)
    assert not read.list_dismissed_pairs(db, scope="blog")

    assert write.undo_dismissal(db, 2, 1)
    assert not write.undo_dismissal(db, 2, 1)
    assert not read.list_dismissed_pairs(db)
    assert read.list_conflicts(db).total == 1
    write.delete_belief(db, 2)
    assert [event.type for event in read.list_log(db, belief_id=1)] == ["created"]


def test_it_holds_through_an_export_and_against_an_older_one(db, other):
    keep_apart(db)
    older = exported(export, db)
    import_file(other, io.BytesIO(older.encode()))
    write.undo_dismissal(db, 1, 2)
    for text in (exported(export, db), older):
        import_file(other, io.BytesIO(text.encode()))
        assert read.list_conflicts(other).total == 1


@pytest.mark.parametrize("place", [{"all": True}, {"scope": "shop"}])
def test_it_holds_through_sync(tmp_path, place):
    ann, bob = (Copy("codex", tmp_path / name / "codex.db") for name in ("ann", "bob"))
    with closing(ann.db), closing(bob.db):
        keep_apart(ann.db, "shop")
        for copy, name in ((ann, "ann"), (bob, "bob")):
            copy.add_place("place", str(tmp_path / "place"), author=name, **place)
            copy.sync()
        assert write.undo_dismissal(bob.db, 1, 2)
        bob.sync()
        ann.sync()
        assert read.list_conflicts(ann.db).total == 1
        assert read.list_log(ann.db)[0].type == "undismissed"


@pytest.mark.parametrize("is_undone_last", [True, False])
def test_beside_another_copy_s_dismissal_the_later_decision_holds(tmp_path, is_undone_last):
    ann, bob = (Copy("codex", tmp_path / name / "codex.db") for name in ("ann", "bob"))
    with closing(ann.db), closing(bob.db):
        for claim in PORTS:
            ann.remember(claim, scope="shop")
        for copy, name in ((ann, "ann"), (bob, "bob")):
            copy.add_place("place", str(tmp_path / "place"), author=name, scope="shop")
            copy.sync()
        ann.dismiss_proximity_pair(1, 2, permanent=True)
        decisions = [
            lambda: ann.undo_dismissal(1, 2),
            lambda: bob.dismiss_proximity_pair(1, 2, permanent=True),
        ]
        for decide in reversed(decisions) if is_undone_last else decisions:
            time.sleep(0.01)
            decide()
        settle(ann, bob)
        assert ann.records() == bob.records()
        assert bob.list_conflicts().total == int(is_undone_last)


def test_it_holds_against_the_files_of_format_2(tmp_path):
    place = shutil.copytree(LATEST / "places" / "all", tmp_path / "place")
    ann, bob = (Copy("codex", tmp_path / name / "codex.db") for name in ("ann", "bob"))
    with closing(ann.db), closing(bob.db):
        ann.add_place("place", str(place), all=True)
        ann.sync()
        [pair] = ann.list_dismissed_pairs(now=NOW)
        assert ann.undo_dismissal(pair.older.id, pair.newer.id, now=NOW)
        bob.add_place("place", str(place), all=True)
        settle(bob, ann)
        ann.import_file(LATEST / "codex.jsonl")
        assert not ann.list_dismissed_pairs(now=NOW)
        assert not bob.list_dismissed_pairs(now=NOW)
