"""What reaches a team and what doesn't: private records, erasures, moves, secrets, long texts."""

import json
import random
from itertools import permutations

import pytest

from ghostpaw_core.cli.sync_replies import sync_envelope
from ghostpaw_core.merge.masking import is_masked_form
from ghostpaw_core.merge.rules import MergeRules
from ghostpaw_core.merge.tables import read_layouts
from ghostpaw_core.storage.uids import key_of, lost_texts
from ghostpaw_core.sync import settings
from ghostpaw_core.sync.outgoing import collect_state
from ghostpaw_core.sync.state_file import line_hash
from ghostpaw_core.tools import erasure_warnings
from tests.core.sync.board import MAX_TITLE, SYNC, TABLES, TRANSFER, Board, settle_boards

TOKEN = "ghp_" + "aB3dE5fG7h" * 4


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


def test_a_private_record_reaches_only_the_users_own_machines(board, published):
    ann, desktop, bob = board("ann", "shop", "mine"), board("desktop", "mine"), board("bob", "shop")
    diary = ann.add("Diary", private=1)
    ann.remark(diary, "Dear diary")
    ann.label(diary, "diary")
    ann.add("Ship", after_id=diary)
    settle_boards(ann, desktop, bob)

    assert "iary" not in published("shop") and "private" not in published("shop")
    assert (bob.visible(), bob.column("after_id")) == ({"Ship": "shop"}, [None])
    assert ann.column("after_id") == [None, diary]
    assert desktop.column("private") == [1, 0]

    ann.edit(diary, private=0)
    settle_boards(ann, desktop, bob)
    assert bob.column("text", "board_remarks") == ["Dear diary"]
    assert desktop.column("private") == [0, 0]


def test_a_team_can_neither_change_nor_erase_a_private_record(board):
    ann, bob = board("ann", "shop"), board("bob", "shop")
    ann.add("One"), ann.add("Two")
    settle_boards(ann, bob)
    ann.edit(1, private=1), ann.edit(2, private=1)
    bob.edit(1, title="Bob's"), bob.remark(1, "Hello"), bob.erase(2)
    settle_boards(bob, ann)

    assert ann.visible() == {"One": "shop", "Two": "shop"}
    assert ann.column("text", "board_remarks") == []


def test_private_wins_between_the_users_machines(board):
    laptop, desktop = board("laptop", "mine"), board("desktop", "mine")
    laptop.add("Diary")
    settle_boards(laptop, desktop)
    laptop.edit(1, private=1)
    desktop.edit(1, private=1), desktop.edit(1, private=0)

    assert settle_boards(laptop, desktop) == []
    assert laptop.column("private") == desktop.column("private") == [1]


def test_a_line_that_does_not_say_leaves_a_record_private(board):
    ann = board("ann")
    ann.add("Diary", private=1)
    header, line = ann.export().splitlines()
    card = json.loads(line)
    del card["private"]
    ann.import_text(f"{header}\n{json.dumps(card | {'edits': {'*': [5]}})}")
    assert ann.column("private") == [1]


@pytest.mark.parametrize("leave", [{"scope": "blog"}, {"scope": None}, {"private": 1}])
@pytest.mark.parametrize("way", ["directly", "by sync", "by export"])
def test_a_record_that_is_erased_after_it_left_stays_for_the_team(board, leave, way):
    laptop, desktop = board("laptop", "shop", "mine"), board("desktop", "shop", "mine")
    bob = board("bob", "shop")
    laptop.remark(laptop.add("Ship"), "Soon")
    settle_boards(laptop, desktop, bob)
    laptop.edit(1, **leave)
    laptop.erase(1)
    if way == "by sync":
        laptop.sync("mine"), desktop.sync("mine"), desktop.sync("shop")
    if way == "by export":
        desktop.import_text(laptop.export()), desktop.sync("shop")
    settle_boards(laptop, desktop, bob)

    assert desktop.column("title") == []
    assert (bob.column("title"), bob.column("text", "board_remarks")) == (["Ship"], ["Soon"])
    assert bob.visible() == {}


def test_an_erasure_in_the_project_reaches_its_team_through_another_machine(board, published):
    laptop, desktop = board("laptop", "mine"), board("desktop", "mine", "shop", "blog")
    bob = board("bob", "shop")
    laptop.add("Ship", scope="blog")
    laptop.edit(1, scope="shop")
    settle_boards(laptop, desktop, bob)
    laptop.erase(1)
    settle_boards(laptop, desktop, bob)

    assert bob.column("title") == []
    assert '"erased"' not in published("blog") and "shop" not in published("shop")


def test_a_sync_that_brings_only_a_departure_says_so(board):
    ann, bob = board("ann", "shop"), board("bob", "shop")
    ann.add("Ship")
    settle_boards(ann, bob)
    ann.edit(1, scope="acme")
    ann.sync()
    reply = sync_envelope([bob.sync()])
    assert reply["outcome"] == "success"
    assert "left the project: 1" in reply["summary"]


def test_a_record_that_has_left_is_hidden_until_it_returns(board, published):
    ann, bob, cat = (board(name, "shop") for name in ("ann", "bob", "cat"))
    ann.add("Ship")
    settle_boards(ann, bob, cat)
    for _ in range(2):
        ann.edit(1, scope="acme")
        assert ann.sync().sent == {"left": 1}
        [record] = bob.sync().changed_records
        assert (record.change, record.author, record.title) == ("left", "ann", "Ship")
        assert settle_boards(ann, bob, cat) == []
        assert bob.visible() == cat.visible() == {}
        assert "acme" not in published("shop")

        ann.edit(1, scope="shop")
        assert settle_boards(ann, bob, cat) == []
        assert ann.visible() == bob.visible() == cat.visible() == {"Ship": "shop"}


def test_a_restored_record_stays_with_its_team(board, published):
    ann, bob, late = board("ann", "shop", "blog"), board("bob", "shop"), board("late", "shop")
    ann.add("Ship")
    settle_boards(ann, bob, late)
    ann.edit(1, scope="blog")
    settle_boards(ann, bob)
    bob.edit(1, hidden_at=None)
    bob.remark(1, "For the shop")
    settle_boards(bob, late, ann, both := board("both", "shop", "blog"))

    assert bob.visible() == late.visible() == both.visible() == {"Ship": "shop"}
    assert "For the shop" not in published("blog")


def test_a_newcomer_hides_a_record_that_comes_after_the_word_that_it_left(board):
    ann, bob = board("ann", "shop"), board("bob", "shop")
    ann.add("Ship")
    settle_boards(ann, bob)
    ann.edit(1, scope=None)
    ann.sync()
    newcomer = board("newcomer", "shop")
    newcomer.sync()
    assert (newcomer.column("title"), newcomer.visible()) == (["Ship"], {})


@pytest.mark.parametrize("order", list(permutations(["shop", "blog"])))
@pytest.mark.parametrize("is_stepwise", [False, True])
def test_a_teammate_in_both_projects_follows_the_record(board, order, is_stepwise):
    ann, bob = board("ann", "shop", "blog"), board("bob", *order)
    shop_only, blog_only = board("shop_only", "shop"), board("blog_only", "blog")
    everyone = (ann, bob, shop_only, blog_only)
    ann.add("Ship")
    settle_boards(*everyone)
    for scope, title in (("blog", "Post"), ("shop", "Sell")):
        ann.edit(1, scope=scope, title=title)
        if is_stepwise:
            ann.sync(order[0]), bob.sync(order[0])
        assert settle_boards(*everyone) == []
        assert ann.visible() == bob.visible() == {title: scope}
        assert shop_only.visible() | blog_only.visible() == {title: scope}


def test_a_move_does_not_hide_the_record_on_the_movers_other_machine(board):
    laptop, desktop = board("laptop", "shop", "mine"), board("desktop", "shop", "mine")
    laptop.add("Ship")
    settle_boards(laptop, desktop)
    laptop.edit(1, private=1)
    laptop.sync("shop"), desktop.sync("shop"), desktop.sync("mine")

    assert settle_boards(laptop, desktop) == []
    assert laptop.visible() == desktop.visible() == {"Ship": "shop"}


@pytest.mark.parametrize("seed", range(4))
def test_any_moves_of_one_user_end_alike_for_everyone(board, seed):
    chance = random.Random(seed)
    ann, desktop = board("ann", "shop", "blog", "mine"), board("desktop", "shop", "blog", "mine")
    everyone = (ann, desktop, board("bob", "shop", "blog"), board("cat", "shop"))
    for title in "ABC":
        ann.add(title)
    for _ in range(60):
        if chance.random() < 0.25:
            ann.edit(chance.randint(1, 3), scope=chance.choice(["shop", "blog", None]))
        else:
            copy = chance.choice(everyone)
            copy.sync(chance.choice(copy.places))
    settle_boards(*everyone)

    cards = ann.visible()
    assert len(cards) == 3
    for copy in everyone[1:]:
        shown = {title for title in cards if cards[title] in copy.places or copy is desktop}
        assert copy.visible() == {title: cards[title] for title in shown}


@pytest.mark.parametrize("before", [{"scope": None}, {"private": 1}])
def test_a_record_that_comes_in_brings_only_its_present_wording(board, published, before):
    laptop, desktop = board("laptop", "mine", "shop"), board("desktop", "mine", "shop")
    laptop.add("Draft", **before)
    settle_boards(laptop, desktop)
    laptop.edit(1, title="Rude one"), desktop.edit(1, title="Rude two")
    settle_boards(laptop, desktop)
    [shown] = laptop.column("title")
    laptop.edit(1, scope="shop", private=0)
    settle_boards(laptop, desktop)

    assert published("shop").count("Rude") == published("shop").count(shown) == 2
    assert len(lost_texts(laptop.db, "card", 1)) == 1


def test_a_secret_goes_masked_and_its_writer_keeps_it(board, published):
    ann, desktop = board("ann", "shop", "mine"), board("desktop", "shop", "mine")
    bob = board("bob", "shop")
    ann.add("Rotate")
    settle_boards(ann, desktop, bob)
    ann.edit(1, state="done", outcome=f"It is {TOKEN} now")
    ann.remark(1, f"Use {TOKEN}")
    ann.label(1, TOKEN)
    assert ann.sync().held_back == [("card", 1)]
    desktop.sync("shop")
    assert settle_boards(ann, desktop, bob) == []
    assert (bob.column("state"), bob.column("outcome")) == (["done"], ["It is [masked] now"])
    assert bob.column("name", "board_labels") == []

    bob.edit(1, state="checked")
    assert settle_boards(bob, ann, desktop) == []
    for copy in (ann, desktop):
        assert copy.column("state || ': ' || outcome") == [f"checked: It is {TOKEN} now"]
        assert copy.column("text", "board_remarks") == [f"Use {TOKEN}"]
    assert TOKEN not in published("shop")


def test_a_secret_in_a_text_that_lost_is_masked_too(board, published):
    ann, bob = board("ann", "shop"), board("bob", "shop")
    ann.add("Rotate")
    settle_boards(ann, bob)
    (
        ann.edit(1, title=f"Use {TOKEN}"),
        bob.edit(1, title="Use the vault"),
        bob.edit(1, title="Vault"),
    )
    settle_boards(ann, bob)

    assert TOKEN not in published("shop")
    assert lost_texts(ann.db, "card", 1) == [("title", f"Use {TOKEN}")]
    assert lost_texts(bob.db, "card", 1) == [("title", "Use [masked]")]


@pytest.mark.parametrize(
    ("masked", "whole", "expected"),
    [
        ("a [masked] b [masked]", "a 1 b 2", True),
        ("a [masked] b [masked]", "a [masked] b 2", True),
        ("a [masked] b", "a 1 c", False),
        ("ab[masked]ba", "aba", False),
        ("[masked]", "[masked]", False),
        ("[masked]", "[masked][masked]", False),
    ],
)
def test_a_masked_form(masked, whole, expected):
    assert is_masked_form(masked, whole) is expected


def test_a_text_over_its_limit_is_refused_and_the_rest_arrives(board):
    ann, bob = board("ann", "shop"), board("bob", "shop")
    ann.remark(ann.add("x" * (MAX_TITLE + 1)), "Part of it")
    ann.add("Ship")
    ann.sync()

    [report] = SYNC.sync(bob.db)
    assert list(report.skipped.values()) == ["Line 2: title has 101 characters; the limit is 100."]
    assert bob.visible() == {"Ship": "shop"}
    assert bob.import_text(ann.export()).added
    assert not ann.import_text(ann.export()).added


def test_a_mask_does_not_take_a_text_over_its_limit(board):
    ann, bob = board("ann", "shop"), board("bob", "shop")
    ann.add("password=hunt3r ".ljust(MAX_TITLE, "x"))
    settle_boards(ann, bob)
    assert bob.column("length(title)") == [MAX_TITLE + 2]


def test_a_sync_names_what_a_teammate_changed(board):
    ann, bob = board("ann", "shop"), board("bob", "shop")
    for title in ("Edited", f"Noted {TOKEN}", "Erased", "Untouched"):
        ann.add(title)
    settle_boards(ann, bob)
    keys = [key_of(ann.db, "card", card_id) for card_id in (1, 2, 3)]
    bob.edit(1, state="done"), bob.label(1, "ok"), bob.remark(2, "Seen"), bob.erase(3)
    bob.remark(bob.add("New"), "Also new")
    bob.sync()

    assert [(r.id, r.key, r.change, r.author, r.title) for r in ann.sync().changed_records] == [
        (1, keys[0], "changed", "bob", "Edited"),
        (2, keys[1], "changed", "bob", "Noted [masked]"),
        (3, keys[2], "erased", "bob", None),
    ]


def test_the_texts_that_would_leave(board):
    ann = board("ann", "shop")
    ann.add("Sent"), ann.add("Diary", private=1)
    place = settings.get_place(ann.db, "board", "shop")
    layouts = read_layouts(ann.db, TABLES)
    known = set(map(line_hash, collect_state(ann.db, TRANSFER, layouts, place).body))
    ann.remark(ann.add("Ship"), f"Use {TOKEN}")

    texts = collect_state(ann.db, TRANSFER, layouts, place).texts(known)
    assert list(texts) == [("card", 3, ["Ship", "Use [masked]"])]


@pytest.mark.parametrize("leave", [{"scope": "blog"}, {"private": 1}])
def test_a_team_never_hears_of_a_record_that_left_before_it_was_sent(board, published, leave):
    ann = board("ann", "shop")
    ann.sync()
    ann.edit(ann.add("Diary"), **leave)
    assert ann.sync().sent == {}
    assert "card" not in published("shop")


def test_a_record_that_another_machine_sent_is_announced_as_gone(board):
    laptop, desktop = board("laptop", "mine", "shop"), board("desktop", "mine", "shop")
    bob = board("bob", "shop")
    laptop.add("Ship")
    laptop.sync("mine"), desktop.sync("mine")
    laptop.edit(1, private=1)
    laptop.sync("shop"), desktop.sync("shop"), bob.sync()
    assert laptop.sync("shop").sent == {"left": 1}
    bob.sync()
    assert bob.visible() == {}


@pytest.mark.parametrize("way", ["a teammate in both", "the mover's other machine"])
def test_a_note_for_the_old_project_does_not_reach_the_new_team(board, published, way):
    ann, desktop = board("ann", "mine", "shop", "blog"), board("desktop", "mine", "shop", "blog")
    bob, bob_desktop = board("bob", "shop", "blog"), board("bob_desktop", "blog")
    cat, dan = board("cat", "shop"), board("dan", "blog")
    everyone = (ann, desktop, bob, bob_desktop, cat, dan)
    ann.remark(ann.add("Ship"), "Before")
    settle_boards(*everyone)
    ann.edit(1, scope="blog")
    cat.remark(1, "For the shop")
    cat.sync()
    relay = bob if way == "a teammate in both" else desktop
    relay.sync("shop")
    bob_desktop.import_text(relay.export())
    settle_boards(*everyone)
    bob_desktop.import_text(relay.export())
    for number, copy in enumerate((ann, desktop, bob, bob_desktop)):
        copy.remark(1, f"After {number}")
    settle_boards(*everyone)

    assert "For the shop" not in published("blog") and "movedWith" not in published("blog")
    assert "For the shop" in relay.column("text", "board_remarks")
    texts = sorted(dan.column("text", "board_remarks"))
    assert texts == ["After 0", "After 1", "After 2", "After 3", "Before"]


def test_notes_go_along_through_a_machine_that_did_not_make_the_move(board):
    laptop, desktop = board("laptop", "mine"), board("desktop", "mine", "blog")
    dan = board("dan", "blog")
    laptop.remark(laptop.add("Ship"), "Before")
    settle_boards(laptop, desktop)
    laptop.edit(1, scope="blog")
    laptop.remark(1, "After")
    settle_boards(laptop, desktop, dan)
    assert dan.column("text", "board_remarks") == ["Before", "After"]


def test_a_note_is_sent_if_its_machine_learned_of_the_record_before_the_move(board):
    laptop, desktop = board("laptop", "mine", "blog"), board("desktop", "blog", "mine")
    dan = board("dan", "blog")
    laptop.edit(laptop.add("Ship"), scope="blog")
    laptop.sync("blog"), laptop.sync("mine"), desktop.sync("blog")
    desktop.remark(1, "For the blog")
    desktop.sync("mine")
    settle_boards(laptop, desktop, dan)
    assert dan.column("text", "board_remarks") == ["For the blog"]


@pytest.mark.parametrize("leave", [{"scope": "blog"}, {"private": 1}])
@pytest.mark.parametrize("is_desktop_first", [False, True])
def test_a_teams_erasure_spares_a_record_that_left_on_another_machine(
    board, leave, is_desktop_first
):
    laptop, desktop = board("laptop", "mine"), board("desktop", "mine", "shop")
    bob = board("bob", "shop")
    laptop.remark(laptop.add("Ship"), "Soon")
    laptop.label(1, "urgent")
    settle_boards(laptop, desktop, bob)
    laptop.edit(1, **leave)
    bob.erase(1)
    bob.sync(), desktop.sync("shop")
    if is_desktop_first:
        desktop.sync("mine")
    settle_boards(laptop, desktop, bob)

    for copy in (laptop, desktop):
        assert list(copy.visible()) == ["Ship"]
        assert copy.column("text", "board_remarks") == ["Soon"]
        assert copy.column("name", "board_labels") == ["urgent"]
    assert bob.column("title") == []


@pytest.mark.parametrize("before", [{"scope": "blog"}, {"private": 1}])
def test_a_teams_erasure_holds_against_a_state_from_before_the_record_came_in(board, before):
    laptop, desktop = board("laptop", "mine"), board("desktop", "mine", "shop")
    bob = board("bob", "shop")
    laptop.remark(laptop.add("Ship"), "Soon")
    laptop.edit(1, **before)
    old_export = laptop.export()
    settle_boards(laptop, desktop)
    desktop.edit(1, scope="shop", private=0)
    desktop.sync("shop"), bob.sync()
    bob.erase(1)
    bob.sync(), desktop.sync("shop")
    desktop.import_text(old_export)
    settle_boards(desktop, laptop, bob)
    laptop.import_text(old_export)

    for copy in (laptop, desktop):
        assert copy.column("title") == copy.column("text", "board_remarks") == []


@pytest.mark.parametrize("leave", [{"scope": "blog"}, {"private": 1}])
def test_an_erasure_says_once_what_a_team_keeps(board, leave):
    ann, bob = board("ann", "shop"), board("bob", "shop")
    ann.add("Kept"), ann.add("Erased for all"), ann.add("Erased by the team")
    settle_boards(ann, bob)
    ann.add("Never sent")
    key = key_of(ann.db, "card", 1)
    for card_id in (1, 3, 4):
        ann.edit(card_id, **leave)
    bob.erase(3)
    settle_boards(bob, ann)
    for card_id in (1, 2, 3, 4):
        ann.erase(card_id)

    [warning] = erasure_warnings(ann.db)
    assert warning["message"].startswith(f"The team of shop keeps {key}: ")
    assert erasure_warnings(ann.db) == []


def test_old_lines_are_upgraded_together_and_private_ones_are_not_taken(board, monkeypatch):
    ann, bob = board("ann", "shop"), board("bob", "shop")
    ann.remark(ann.add("Pinned"), "pin")
    ann.add("Ship")
    ann.sync()

    def upgrade_lines(rules, lines, version):
        pinned = {line["cardId"] for line in lines if line.get("text") == "pin"}
        for line in lines:
            if line["uid"] in pinned:
                line["private"] = 1
        return []

    monkeypatch.setattr(MergeRules, "upgrade_lines", upgrade_lines)
    monkeypatch.setattr(type(TRANSFER.schema), "version", property(lambda schema: 2))
    bob.sync()
    assert (bob.column("title"), bob.column("text", "board_remarks")) == (["Ship"], [])
