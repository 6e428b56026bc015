"""The kind `fix`: a command that failed alike in several conversations, and what then worked."""

import shlex
import sqlite3
from datetime import datetime

from ghostpaw_codex._entities.guards.patterns import check_pattern
from ghostpaw_codex._history.file import History
from ghostpaw_codex._lessons.entries import Entry
from ghostpaw_codex._lessons.fix_patterns import (
    FixPattern,
    find_leading_words,
    list_failure_times,
    load_pattern,
    works_again,
)
from ghostpaw_codex._lessons.fix_wording import describe_case, describe_rule, summarize_error
from ghostpaw_codex._lessons.lesson import Evidence, Fix, Quote
from ghostpaw_core import clock
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.storage import fetch_column, fetch_value, in_json_list, json_list


def load_fix_evidence(history: History, entry: Entry) -> Evidence | None:
    pattern = load_pattern(history.db, entry.ids)
    if pattern is None:
        return None
    quotes = [
        Quote(case.turn_id, case.conversation, case.at, describe_case(case))
        for case in pattern.cases
    ]
    fix = _build_fix(history, entry, pattern)
    return Evidence(describe_rule(pattern), quotes, "observed", "procedure", fix)


def _build_fix(history: History, entry: Entry, pattern: FixPattern) -> Fix:
    told_times = _list_told_times(history.db, entry)
    acted_at = min(told_times, default=None)
    if entry.decision.status == "accepted":
        acted_at = entry.decision.settled_at
    failure_times = list_failure_times(history.db, pattern, entry.place_ids)
    failed_since = 0
    if acted_at:
        failed_since = sum(at > acted_at for at in failure_times)
    return Fix(
        failed=pattern.example.failed,
        error=summarize_error(pattern.example),
        worked=pattern.example.retried,
        guard=_propose_guard(pattern),
        works_again=works_again(history.db, pattern, entry.place_ids),
        acted_at=acted_at,
        failed_before=len(failure_times) - failed_since,
        told=len(told_times),
        stopped=_count_stops(history.codex_db, entry.decision.belief_id),
        failed_since=failed_since,
    )


def _list_told_times(db: sqlite3.Connection, entry: Entry) -> list[datetime]:
    sql = f"SELECT at FROM history_fix_tellings WHERE lesson_id {in_json_list()}"
    times: list[int] = fetch_column(db, sql, (json_list(entry.ids),))
    return [clock.from_ms(time_ms) for time_ms in times]


def _propose_guard(pattern: FixPattern) -> str | None:
    try:
        return check_pattern(shlex.join(find_leading_words(pattern)), "guard")
    except InvalidInputError:
        # It is too long, for example.
        return None


def _count_stops(codex_db: sqlite3.Connection, belief_id: int | None) -> int:
    """Those of the belief and of its successors."""
    sql = """WITH RECURSIVE versions (id) AS (
            SELECT ? UNION SELECT superseded_by FROM codex_beliefs JOIN versions USING (id))
        SELECT count(DISTINCT happened_at) FROM codex_guard_hits
        WHERE belief_id IN versions AND action != 'pass'"""
    count: int = fetch_value(codex_db, sql, (belief_id,))
    return count
