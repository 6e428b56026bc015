from ghostpaw_codex import read, write
from ghostpaw_codex._cli.search_part import search_codex
from ghostpaw_codex._cli.week_part import gather_week
from ghostpaw_core import clock
from ghostpaw_core.product.findings import WeekRequest
from tests.codex.lessons.support import hit_wrapper


def count_by_kind(db, section):
    now = clock.now()
    sections = gather_week(db, WeekRequest(clock.to_local(now).date(), now, 10), None)
    return {group.kind: group.total for group in getattr(sections, section) if group.total}


def test_a_lesson_waits_and_is_then_learned(db, shop):
    hit_wrapper(shop, 2)
    assert count_by_kind(db, "waiting") == {"lesson": 1}
    write.accept_lesson(db, read.list_lessons(db)[0].id)
    assert count_by_kind(db, "waiting") == {}
    assert count_by_kind(db, "learned") == {"belief": 1, "accepted_lesson": 1}


def test_history_is_searched_only_while_it_is_on(db, shop):
    hit_wrapper(shop, 2)
    assert search_codex(db, "pytest", 5, clock.now())[-1].items
    write.turn_history_off(db)
    assert [group.kind for group in search_codex(db, "pytest", 5, clock.now())] == ["belief"]
    assert count_by_kind(db, "waiting") == {}
