"""A text that was written before word of a move came reaches no new team, and isn't lost."""

import os
import random

import pytest

from ghostpaw_core.storage.uids import lost_texts
from tests.core.sync.board import SYNC, Board, settle_boards
from tests.core.sync.support import Copy


@pytest.fixture
def board(tmp_path):
    made = []

    def board(name, *places):
        made.append(Board(tmp_path, name, places))
        return made[-1]

    yield board
    for copy in made:
        copy.db.close()


@pytest.fixture
def published(tmp_path):
    def published(place):
        files = (tmp_path / "places" / place).rglob("*.jsonl")
        return "".join(file.read_text(encoding="utf-8") for file in files)

    return published


@pytest.mark.parametrize("writer", ["cat", "bob", "desktop"])
def test_an_edit_for_the_old_project_stays_behind(board, published, writer):
    ann, desktop = board("ann", "mine", "blog", "shop"), board("desktop", "shop", "mine", "blog")
    bob, cat, dan = board("bob", "shop", "blog"), board("cat", "shop"), board("dan", "blog")
    everyone = (ann, desktop, bob, cat, dan)
    ann.label(ann.add("Ship"), "early")
    settle_boards(*everyone)
    ann.edit(1, scope="blog")
    editor = {"cat": cat, "bob": bob, "desktop": desktop}[writer]
    editor.edit(1, title="SHOP title", state="done", outcome="SHOP outcome", created_at=7)
    editor.label(1, "SHOP label")
    for copy in (editor, desktop, bob):
        copy.sync("shop")
    clashes = settle_boards(*everyone)

    assert "SHOP" not in published("blog")
    assert "SHOP title" in {clash.lost for clash in clashes}
    for copy in (ann, desktop, bob, dan):
        assert (copy.visible(), copy.column("created_at")) == ({"Ship": "blog"}, [7])
    for copy in (ann, desktop, bob):
        assert {"SHOP title", "SHOP outcome"} < {text for _, text in lost_texts(copy.db, "card", 1)}
    assert cat.column("title") == ["SHOP title"]

    bob.edit(1, title="Post"), desktop.label(1, "late")
    settle_boards(*everyone)
    assert dan.visible() == {"Post": "blog"}
    assert dan.column("name", "board_labels") == ["early", "late"]


def test_one_sync_follows_a_move_whichever_place_comes_first(board):
    ann, bob = board("ann", "shop", "blog"), board("bob", "blog", "shop")
    ann.add("Ship")
    settle_boards(ann, bob)
    ann.edit(1, scope="blog", title="Post")
    SYNC.sync(ann.db), SYNC.sync(bob.db)
    assert bob.visible() == {"Post": "blog"}


def test_a_teammates_edit_does_not_change_a_record_made_private(board):
    laptop, desktop = board("laptop", "mine"), board("desktop", "shop", "mine")
    cat = board("cat", "shop")
    laptop.add("Ship")
    settle_boards(laptop, desktop, cat)
    laptop.edit(1, private=1)
    cat.edit(1, title="Cat's"), cat.sync(), desktop.sync("shop")
    settle_boards(laptop, desktop, cat)
    assert laptop.visible() == desktop.visible() == {"Ship": "shop"}
    assert lost_texts(laptop.db, "card", 1) == [("title", "Cat's")]


def test_a_private_edit_is_not_shared_by_a_machine_that_lacked_it(board, published):
    laptop, desktop = board("laptop", "mine", "shop"), board("desktop", "mine", "shop")
    laptop.add("Ship", private=1)
    settle_boards(laptop, desktop)
    laptop.edit(1, private=0)
    desktop.edit(1, title="RUDE"), desktop.label(1, "RUDE"), desktop.remark(1, "RUDE")
    settle_boards(laptop, desktop)
    assert "Ship" in published("shop") and "RUDE" not in published("shop")


def test_a_record_that_is_shared_here_and_moved_there_stays_private(board, published):
    laptop, desktop = board("laptop", "mine", "blog"), board("desktop", "mine", "blog")
    laptop.add("Ship", private=1)
    settle_boards(laptop, desktop)
    laptop.edit(1, private=0), desktop.edit(1, scope="blog")
    settle_boards(laptop, desktop)
    assert laptop.column("private") == [1] and "Ship" not in published("blog")


def test_a_teammates_two_machines_that_each_share_one_project(board, published):
    ann = board("ann", "shop", "blog")
    laptop, desktop = board("laptop", "shop", "mine"), board("desktop", "blog", "mine")
    ann.add("Ship")
    ann.sync("shop"), laptop.sync("shop")
    ann.edit(1, scope="blog")
    ann.sync("blog"), desktop.sync("blog")
    laptop.edit(1, title="SHOP"), laptop.remark(1, "SHOP")
    desktop.edit(1, outcome="BLOG"), desktop.remark(1, "BLOG")
    settle_boards(laptop, desktop, ann)
    assert "SHOP" not in published("blog") and "BLOG" not in published("shop")
    assert laptop.visible() == {"Ship": "blog"}
    assert ann.column("text", "board_remarks") == ann.column("outcome") == ["BLOG"]


@pytest.mark.parametrize("seed", range(2 * int(os.environ.get("GHOSTPAW_TEST_SCALE", "1"))))
def test_any_edits_around_moves_stay_in_their_project(board, published, seed):
    chance = random.Random(seed)
    ann, desktop = board("ann", "shop", "blog", "mine"), board("desktop", "shop", "blog", "mine")
    everyone = (ann, desktop, board("bob", "shop", "blog"), board("cat", "shop"))
    ann.add("Ship")
    settle_boards(*everyone)
    projects_by_text = {}
    for number in range(70):
        copy = chance.choice(everyone)
        dice = chance.random()
        if dice < 0.12:
            scope = chance.choice(["shop", "blog"])
            ann.edit(1, scope=scope)
            for text in ann.column("title") + ann.column("name", "board_labels"):
                projects_by_text.setdefault(text, {"shop"}).add(scope)
        elif dice < 0.3 and copy.visible():
            text = f"<{number}>"
            projects_by_text[text] = set(copy.visible().values())
            copy.edit(1, title=text), copy.label(1, text)
        else:
            place = chance.choice(copy.places)
            copy.sync(place)
            for text, projects in projects_by_text.items():
                assert place in {"mine", *projects} or text not in published(place)
    settle_boards(*everyone)
    assert ann.visible() == desktop.visible() == everyone[2].visible()


@pytest.fixture
def make_machines(tmp_path):
    copies = []

    def make_machines(product):
        for name in ("laptop", "desktop"):
            copies.append(Copy(product, tmp_path / name / "file.db"))
            copies[-1].add_place("mine", str(tmp_path / "places/mine"), all=True)
            copies[-1].add_place("blog", str(tmp_path / "places/blog"), scope="blog")
        return copies

    yield make_machines
    for copy in copies:
        copy.db.close()


def sync_everywhere(*copies):
    for copy in (*copies, *copies):
        copy.package.sync(copy.db)


def test_a_correction_does_not_hand_on_what_was_left_behind(make_machines, published):
    laptop, desktop = make_machines("codex")
    laptop.remember("We deploy on Tuesdays", scope="shop", cues=["early"])
    sync_everywhere(laptop, desktop)
    laptop.move_belief(1, "blog")
    details = {"source": "explicit", "provenance": "SHOP", "cues": ["SHOP"], "files": ["SHOP.md"]}
    assert desktop.use("remember_belief", claim="We deploy on Tuesdays", scope="shop", **details)[
        "ok"
    ]
    sync_everywhere(laptop, desktop)
    reply = desktop.use("revise_belief", action="correct", beliefId=1, claim="We deploy daily")
    sync_everywhere(laptop, desktop)

    assert reply["ok"] and "daily" in published("blog") and "early" in published("blog")
    assert "SHOP" not in published("blog")
    assert "SHOP" in str(laptop.use("inspect_codex_item", beliefId=1))


def test_a_relayed_correction_does_not_end_a_moved_belief(make_machines, published, tmp_path):
    laptop, desktop = make_machines("codex")
    cat = Copy("codex", tmp_path / "cat/file.db")
    for copy in (desktop, cat):
        copy.add_place("shop", str(tmp_path / "places/shop"), scope="shop")
    laptop.remember("We deploy on Tuesdays", scope="shop")
    sync_everywhere(laptop, desktop, cat)
    laptop.move_belief(1, "blog")
    assert cat.use("revise_belief", action="correct", beliefId=1, claim="SHOP deploys daily")["ok"]
    cat.sync(), desktop.sync("shop"), laptop.sync("mine")
    assert [clash.field for clash in desktop.sync("mine").clashes] == ["endedAt"]
    sync_everywhere(laptop, desktop, cat)

    def active(copy, scope):
        return [belief.claim for belief in copy.list_beliefs(scope=scope)]

    for copy in (laptop, desktop):
        assert active(copy, "blog") == ["We deploy on Tuesdays"] and copy.doctor().healthy
    assert active(laptop, "shop") == active(cat, "shop") == ["SHOP deploys daily"]
    assert laptop.records() == desktop.records() and "SHOP" not in published("blog")
    cat.db.close()


def test_a_finish_that_loses_to_a_move_is_reported_and_can_be_repeated(make_machines, published):
    laptop, desktop = make_machines("questlog")
    laptop.create_quest("Ship", scope="shop")
    sync_everywhere(laptop, desktop)
    laptop.move_to_project("quest", 1, "blog"), desktop.finish_quest(1, "SHOP outcome")
    laptop.sync("mine")
    [clash] = desktop.sync("mine").clashes
    assert "SHOP outcome" in clash.lost and "Make the change again" in str(clash)
    assert "SHOP outcome" in str(
        desktop.use("inspect_questlog_item", target={"kind": "quest", "id": 1})
    )
    desktop.finish_quest(1, "Posted")
    sync_everywhere(laptop, desktop)
    assert laptop.get_quest_detail(1).outcome == "Posted" and "SHOP" not in published("blog")


def test_a_quest_that_stays_private_for_another_reason_has_not_moved(make_machines):
    laptop, desktop = make_machines("questlog")
    laptop.create_questline("Plans", quests=[{"title": "Ship"}], scope="blog", private=True)
    sync_everywhere(laptop, desktop)
    laptop.detach_quest_from_questline(1), desktop.finish_quest(1, "Shipped")
    sync_everywhere(laptop, desktop)
    assert laptop.get_quest_detail(1).outcome == "Shipped"


def test_an_occurrence_does_not_get_what_was_left_behind(make_machines, published):
    laptop, desktop = make_machines("questlog")
    laptop.create_repeatable_quest("Water", rrule="FREQ=DAILY", scope="shop", tags=["early"])
    sync_everywhere(laptop, desktop)
    laptop.move_to_project("repeatable_quest", 1, "blog")
    desktop.tag_repeatable_quest(1, ["SHOP"])
    desktop.replace_repeatable_quest_rewards(1, [{"kind": "gold", "name": "SHOP"}])
    sync_everywhere(laptop, desktop)
    assert desktop.spawn_occurrence(1).tags == ("early",)
    sync_everywhere(laptop, desktop)
    assert "SHOP" not in published("blog")


def test_a_removed_tag_stays_behind_however_often_its_quest_moves(tmp_path, published):
    ann, bob = (Copy("questlog", tmp_path / f"{name}/file.db") for name in ("ann", "bob"))
    ann.add_place("blog", str(tmp_path / "places/blog"), scope="blog")
    for copy in (ann, bob):
        copy.add_place("shop", str(tmp_path / "places/shop"), scope="shop")
    ann.create_quest("Ship", scope="shop", tags=["old", "kept"])
    ann.tag_quest(1, ["globex"])
    ann.untag_quest(1, ["globex"])
    for project in ("shop", "blog", "shop", "blog", "shop"):
        ann.move_to_project("quest", 1, project)
        if project == "blog":
            ann.untag_quest(1, ["old"])
        for copy in (ann, bob, ann, bob):
            copy.package.sync(copy.db)
        assert "globex" not in published("blog")
    assert bob.get_quest_detail(1, include_deleted=True).tags == ("kept",)
    for copy in (ann, bob):
        copy.db.close()
