import subprocess

import pytest

from ghostpaw_codex import (
    ConflictError,
    InvalidInputError,
    InvalidStateError,
    NotFoundError,
    read,
    sync,
    write,
)
from ghostpaw_codex.tools import get_codex_tool_by_name
from ghostpaw_core.storage import file_of
from tests.codex.lessons.support import converse, hit_wrapper
from tests.core.projects.support import repository
from tests.core.sync.support import Copy
from tests.support import command

CLAIM = "Run pytest without wrap"


@pytest.fixture
def lesson(db, shop):
    hit_wrapper(shop, 2)
    return read.list_lessons(db)[0]


@pytest.fixture
def other(db, shop, lesson):
    for name in ("a", "b"):
        converse(shop, (f"wrap mypy {name}", "wrap: mypy is forbidden"), f"mypy {name}")
    return next(each for each in read.list_lessons(db) if each.id != lesson.id)


def waiting_ids(db):
    return [lesson.id for lesson in read.list_lessons(db)]


def run(*args):
    return subprocess.check_output([*command("codex"), *args], stderr=subprocess.STDOUT, text=True)


def patterns(db):
    return [report.guard.pattern for report in read.list_guards(db)]


def test_each_decision_can_be_undone_and_made_again(db, lesson, tmp_path):
    first = write.drop_lesson(db, lesson.id)
    with pytest.raises(NotFoundError):
        write.undo_lesson(db, lesson.id, scope=str(repository(tmp_path / "blog", commit=False)))
    assert write.undo_lesson(db, lesson.id).lesson == lesson
    for _ in range(2):
        write.accept_lesson(db, lesson.id, text=CLAIM, before="wrap  pytest")
        assert patterns(db) == ["wrap pytest"]
        with pytest.raises(ConflictError, match="accepted anew"):
            write.undo_lesson(db, lesson.id, settled_at=first.settled_at)
        undone = write.undo_lesson(db, lesson.id)
        assert (undone.erased_claim, undone.removed_guard) == (CLAIM, "wrap pytest")
        assert read.list_beliefs(db, include_history=True) == []
        assert waiting_ids(db) == [lesson.id]
    with pytest.raises(InvalidStateError, match="nothing to undo"):
        write.undo_lesson(db, lesson.id)


def test_a_belief_that_existed_loses_only_the_lessons_guard(db, lesson):
    held = write.remember(db, CLAIM, before="wrap tox")
    for before in (None, "wrap tox", "wrap pytest"):
        assert write.accept_lesson(db, lesson.id, text=CLAIM, before=before).belief_id == held.id
        assert set(patterns(db)) == {"wrap tox", before} - {None}
        assert write.undo_lesson(db, lesson.id).kept_because == "it existed before"
        assert patterns(db) == ["wrap tox"]


CHANGES = {
    "confirmed": write.confirm_belief,
    "shared": write.share_belief,
    "pinned": write.pin_belief,
    "corrected": lambda db, own: write.correct_belief(db, own, "Never use wrap"),
    "changed": lambda db, own: write.remember_and_compare(db, CLAIM, cues=["testing"]),
    "put in the place of another": lambda db, own: write.forget_belief(
        db, write.remember(db, "Always use wrap").id, successor_id=own
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_belief_that_was_changed_since_stays_and_the_reply_says_why(db, lesson, change):
    belief_id = write.accept_lesson(db, lesson.id, text=CLAIM, before="wrap").belief_id
    CHANGES[change](db, belief_id)
    assert write.undo_lesson(db, lesson.id).kept_because == f"it was {change} since"
    assert len(read.list_beliefs(db)) == 1
    assert patterns(db) == ["wrap"]
    assert waiting_ids(db) == [lesson.id]


def test_a_belief_of_two_lessons_stays(db, lesson, other):
    write.accept_lesson(db, lesson.id, text=CLAIM)
    write.accept_lesson(db, other.id, text=CLAIM)
    assert f"lesson {other.id}" in write.undo_lesson(db, lesson.id).kept_because
    assert len(read.list_beliefs(db)) == 1


def test_a_guard_that_a_later_lesson_asked_for_too_stays(db, lesson, other):
    write.remember(db, CLAIM)
    write.accept_lesson(db, lesson.id, text=CLAIM, before="wrap")
    write.accept_lesson(db, other.id, text=CLAIM, before="wrap")
    assert f"lesson {other.id}" in write.undo_lesson(db, lesson.id).kept_because
    assert patterns(db) == ["wrap"]

    write.accept_lesson(db, lesson.id, text=CLAIM, before="wrap pytest")
    assert write.undo_lesson(db, lesson.id).removed_guard == "wrap pytest"


def test_the_commands_guard_and_undo_and_show_all_of_the_erased_wording(db, lesson):
    wording = CLAIM + ", and nothing else" * 20 + ", Amen"
    accepted = run("lessons", "accept", str(lesson.id), wording, "--before", "wrap pytest")
    assert "It guards `wrap pytest`" in accepted
    assert patterns(db) == ["wrap pytest"]
    assert wording in " ".join(run("lessons", "undo", str(lesson.id)).split())
    assert read.list_beliefs(db, include_history=True) == []
    assert waiting_ids(db) == [lesson.id]


def test_a_refused_guard_accepts_nothing(db, lesson):
    with pytest.raises(InvalidInputError):
        write.accept_lesson(db, lesson.id, before="wrap | tail")
    assert read.list_beliefs(db) == []
    write.remember(db, CLAIM, scope="global")
    with pytest.raises(ConflictError, match="every project"):
        write.accept_lesson(db, lesson.id, text=CLAIM, before="wrap")
    assert patterns(db) == []
    assert waiting_ids(db) == [lesson.id]


def test_the_lesson_still_waits_if_its_belief_is_rolled_back(db, lesson):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    write.remember(db, f"The token is {token}")
    arguments = {"action": "accept_lesson", "lessonId": lesson.id, "claim": f"Use {token}"}
    assert not get_codex_tool_by_name("revise_belief").handler(db, arguments)["ok"]
    assert waiting_ids(db) == [lesson.id]


def test_a_synced_copy_loses_an_undone_belief_unless_it_has_confirmed_it(db, lesson, tmp_path):
    desk = Copy("codex", file_of(db))
    laptop = Copy("codex", tmp_path / "laptop" / "codex.db")
    for copy in (desk, laptop):
        copy.add_place("mine", str(tmp_path / "mine"), all=True)

    def beliefs_on_laptop():
        for copy in (desk, laptop, desk):
            sync(copy.db)
        return read.list_beliefs(laptop.db, scope="all")

    write.accept_lesson(db, lesson.id, text=CLAIM, before="wrap")
    assert len(beliefs_on_laptop()) == 1
    assert write.undo_lesson(db, lesson.id).erased_claim == CLAIM
    assert beliefs_on_laptop() == []
    write.accept_lesson(db, lesson.id, text=CLAIM)
    write.confirm_belief(laptop.db, beliefs_on_laptop()[0].id)
    beliefs_on_laptop()
    assert write.undo_lesson(db, lesson.id).kept_because == "it was confirmed since"


def test_a_lessons_guard_does_not_reach_a_team(db, shop, lesson, tmp_path):
    held = write.remember(db, CLAIM)
    Copy("codex", file_of(db)).add_place(
        "team", str(tmp_path / "team"), scope=held.scope, confirm=True
    )
    with pytest.raises(ConflictError, match="the team would get"):
        write.accept_lesson(db, lesson.id, text=CLAIM, before="wrap")
    assert patterns(db) == []
