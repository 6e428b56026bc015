import pytest

from ghostpaw_codex import (
    InvalidStateError,
    NotFoundError,
    merge_projects,
    read,
    rename_project,
    write,
)
from ghostpaw_codex.tools import get_codex_tool_by_name
from tests.codex.history.support import stored_bytes
from tests.codex.lessons.support import REFUSAL, converse, hit_wrapper
from tests.core.projects.support import repository


def call(db, tool, **arguments):
    return get_codex_tool_by_name(tool).handler(db, arguments)


def test_an_accepted_lesson_is_a_private_belief_that_names_its_turn(db, shop):
    talks = hit_wrapper(shop, 2)
    (lesson,) = read.list_lessons(db)
    assert read.list_beliefs(db) == []
    write.accept_lesson(db, lesson.id, text="Run pytest without wrap")
    (belief,) = read.list_beliefs(db)
    assert belief.claim == "Run pytest without wrap"
    assert belief.scope
    assert belief.private
    assert belief.provenance == f"turn {lesson.quotes[0].turn_id} of conversation {talks[1].id}"
    hit_wrapper(shop, 1)
    assert read.list_lessons(db) == []
    with pytest.raises(InvalidStateError, match="accepted already"):
        write.drop_lesson(db, lesson.id)


def test_a_dropped_lesson_stays_dropped_after_erasing_and_reading_again(db, shop):
    hit_wrapper(shop, 2)
    write.drop_lesson(db, read.list_lessons(db)[0].id)
    write.turn_history_off(db, erase=True)
    assert b"unrecognized" not in stored_bytes(db)
    write.turn_history_on(db, scope="all")
    assert [lesson.status for lesson in read.list_lessons(db, status=None)] == ["dropped"]


def test_forgetting_a_conversation_takes_its_text_out(db, shop):
    hit_wrapper(shop, 2)
    talk = converse(shop, ("wrap pytest zanzibar", REFUSAL), "pytest zanzibar")
    assert "zanzibar" in str(read.list_lessons(db))
    write.forget_conversation(db, talk.id)
    assert read.list_lessons(db)[0].count == 2
    assert b"zanzibar" not in stored_bytes(db)


def test_another_project_can_neither_see_nor_settle_it_until_they_are_merged(db, shop, tmp_path):
    blog = repository(tmp_path / "blog", commit=False)
    hit_wrapper(blog, 2)
    hit_wrapper(shop, 1)
    (lesson,) = read.list_lessons(db, scope=str(blog))
    assert read.list_lessons(db) == []
    with pytest.raises(NotFoundError):
        write.accept_lesson(db, lesson.id)
    merge_projects(db, str(blog), str(shop))
    assert read.list_lessons(db)[0].count == 3
    assert write.drop_lesson(db, lesson.id).status == "dropped"


def test_a_project_that_only_history_knows_keeps_its_folder_when_renamed(db, shop):
    hit_wrapper(shop, 2)
    rename_project(db, read.list_lessons(db)[0].scope, "store")
    assert write.remember(db, "Prices are in cents").scope == "store"
    assert [lesson.scope for lesson in read.list_lessons(db)] == ["store"]


def test_an_agent_accepts_a_fix_and_then_its_guard_with_the_suggested_calls(db, shop):
    hit_wrapper(shop, 2)
    reply = call(db, "review_codex", view="lessons")
    for _ in range(2):
        step = reply["next"][0]
        reply = call(db, step["tool"], **step["suggestedInput"])
    assert [report.guard.pattern for report in read.list_guards(db)] == ["wrap pytest"]


def test_a_reworded_lesson_takes_no_other_text_into_codexs_file(db, shop):
    hit_wrapper(shop, 2)
    lesson = write.accept_lesson(db, read.list_lessons(db)[0].id, text="Run tests directly")
    call(db, "revise_belief", action="correct", beliefId=lesson.belief_id, before=lesson.fix.guard)
    assert call(db, "revise_belief", action="share", beliefId=lesson.belief_id)["ok"]
    stored = "".join(db.iterdump())
    assert "wrap pytest" in stored
    assert not any(text in stored for text in ("unrecognized", "tests/t", "Go on"))


def test_an_agent_gets_nothing_while_history_is_off(db, shop):
    hit_wrapper(shop, 2)
    (lesson,) = read.list_lessons(db)
    write.turn_history_off(db)
    assert not call(db, "review_codex", view="lessons")["ok"]
    assert not call(db, "revise_belief", action="accept_lesson", lessonId=lesson.id)["ok"]
