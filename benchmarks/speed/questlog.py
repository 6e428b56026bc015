"""Questlog, in process: a log in daily use, and an unlock chain as long as the file."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from random import Random

import ghostpaw_questlog
from benchmarks.speed import processes
from benchmarks.speed.bench import Baseline, Bench, megabytes
from ghostpaw_core import limits
from ghostpaw_questlog import QuestInput, read, tools, write
from ghostpaw_questlog._brief import render_brief
from ghostpaw_questlog.tools._review import VIEWS

NOW = datetime(2027, 3, 15, 11, tzinfo=UTC)
RULES = ("FREQ=DAILY", "FREQ=WEEKLY;BYDAY=MO,TH", "FREQ=MONTHLY;BYMONTHDAY=-1", "FREQ=YEARLY")
REPEATABLES = 20
PER_QUESTLINE = 50
LAYER_SIZE = 10

_BARE_SEARCH = """SELECT q.id, q.title, snippet(questlog_quests_fts, -1, '[', ']', '…', 12)
    FROM questlog_quests_fts JOIN questlog_quests q ON q.id = questlog_quests_fts.rowid
    WHERE questlog_quests_fts MATCH ? ORDER BY rank"""
_BARE_INSERT = """INSERT INTO questlog_quests (title, objective, created_at, updated_at)
    VALUES (?1, ?1, 0, 0)"""


def measure(bench: Bench) -> None:
    path = bench.file("questlog", partial(_fill_log, bench))
    bench.facts["File"] = megabytes(path.stat().st_size)
    with closing(ghostpaw_questlog.connect(path)) as db:
        _measure_search(bench, db)
        _measure_views(bench, db)
        _measure_writes(bench, db)
    _measure_chains(bench)
    _measure_plans(bench)
    questlog = ("questlog", "--db", path)
    bench.command("hook", *questlog, "hook", against="bare Python", target=4)
    for arguments in (["add", "Water the plants"], ["list"], ["today"]):
        bench.command(arguments[0], *questlog, *arguments, against="empty typer app", target=1.2)
    with processes.server(processes.command("questlog", "mcp", "--db", path)) as server:
        server.call("review_questlog", view="quests.available")
        bench.facts["Server's memory"] = megabytes(server.memory())
        bench.facts["Idle server's CPU"] = f"{server.idle_cpu():.0%}"


def _measure_search(bench: Bench, db: sqlite3.Connection) -> None:
    def rare_word(repeat: int) -> str:
        # Stepping by a prime asks for another quest each time.
        return f"ticket{repeat * 97 % bench.size}"

    _time_search(bench, db, "search_questlog, one match", rare_word, target=5)
    _time_search(bench, db, "search_questlog, every quest", lambda _: "errand", target=2)


def _time_search(
    bench: Bench, db: sqlite3.Connection, name: str, word_for: Callable[[int], str], target: int
) -> None:
    def search(repeat: int) -> object:
        return read.search_questlog(db, word_for(repeat), now=NOW)

    def search_bare(repeat: int) -> object:
        return db.execute(_BARE_SEARCH, [word_for(repeat)]).fetchall()

    bench.time(name, search, against=Baseline("bare SQL", search_bare), target=target)


def _measure_views(bench: Bench, db: sqlite3.Connection) -> None:
    for view in VIEWS:
        bench.time(
            view, partial(_call_tool, db, "review_questlog", view=view), target=1, repeats=40
        )
    bench.time("brief", lambda _: render_brief(db, now=NOW), target=1, repeats=40)


def _measure_writes(bench: Bench, db: sqlite3.Connection) -> None:
    def insert_bare(number: int) -> None:
        with db:
            db.execute(_BARE_INSERT, [bench.corpus.sentence(number)])

    def create(number: int) -> object:
        return write.create_quest(db, bench.corpus.sentence(number), now=NOW)

    bench.time("claim_next", partial(_call_tool, db, "run_quest", action="claim_next"), target=1)
    bench.time("create_quest", create, against=Baseline("bare SQL", insert_bare), target=5)


def _measure_chains(bench: Bench) -> None:
    length = bench.size // 10
    for name, order in (("forwards", range(1, length)), ("backwards", range(length - 1, 0, -1))):

        def build(_: int, order: range = order) -> None:
            with closing(ghostpaw_questlog.connect(":memory:")) as db:
                for number in range(length):
                    write.create_quest(db, f"Step {number}", now=NOW)
                for number in order:
                    write.add_unlock(db, number, number + 1, now=NOW)

        bench.time(f"A chain a tenth as long, built {name}", build, repeats=3)


def _measure_plans(bench: Bench) -> None:
    """Each quest waits for the whole layer before its own."""
    layered = []
    for number in range(1_000):
        layer_start = number // LAYER_SIZE * LAYER_SIZE
        layer_before = range(max(layer_start - LAYER_SIZE, 0), layer_start)
        blockers = [f"Step {earlier}" for earlier in layer_before]
        layered.append(QuestInput(title=f"Step {number}", blocked_by=blockers))

    def create(quests: list[QuestInput], _: int) -> None:
        with closing(ghostpaw_questlog.connect(":memory:")) as db:
            write.create_questline(db, "Plan", quests=quests, now=NOW)

    bench.time(
        "A plan of 1,000 quests in layers of ten, shuffled",
        partial(create, Random(0).sample(layered, len(layered))),
        against=Baseline("in order", partial(create, layered)),
        target=1.5,
        repeats=5,
    )


def _call_tool(db: sqlite3.Connection, tool: str, _repeat: int, **fields: object) -> object:
    handler = tools.get_questlog_tool_by_name(tool).handler
    return processes.require_success(handler(db, fields | {"now": NOW.isoformat()}))


def _fill_log(bench: Bench, path: Path) -> None:
    """Half the quests are in questlines; one in five is done, and one in fifty is in progress."""
    month_ago = NOW - timedelta(days=30)
    with closing(ghostpaw_questlog.connect(path)) as db:
        for start in range(0, bench.size, PER_QUESTLINE):
            quests = [_make_quest(bench, number) for number in range(start, start + PER_QUESTLINE)]
            title = bench.corpus.sentence(start)[: limits.TITLE]
            if start // PER_QUESTLINE % 2:
                write.create_questline(db, title, quests=quests, now=month_ago)
            else:
                write.settle_rumor(
                    db, write.capture_rumor(db, title).id, quests=quests, now=month_ago
                )
        for quest_id in range(5, bench.size, 5):
            write.finish_quest(db, quest_id, bench.corpus.sentence(quest_id), now=NOW)
        for quest_id in range(1, bench.size, 50):
            write.start_quest(db, quest_id, assignee="agent", now=NOW)
        for number in range(REPEATABLES):
            rule = RULES[number % len(RULES)]
            write.create_repeatable_quest(
                db, f"Duty {number}", rrule=rule, anchor_at=month_ago, now=month_ago
            )


def _make_quest(bench: Bench, number: int) -> QuestInput:
    sentence = bench.corpus.sentence(number)
    # The times are scattered from 10 days ago to 90 days ahead.
    moment = NOW + timedelta(hours=number * 7 % (100 * 24), days=-10)
    quest = QuestInput(
        title=sentence[: limits.TITLE],
        key=f"k{number}",
        objective=f"An errand, ticket{number}: {sentence}",
        priority=number % 5,
        tags=[f"area{number % 12}"],
    )
    if number % 3 == 0:
        quest["due_at"] = moment
    elif number % 10 == 1:
        quest["scheduled_start_at"] = moment
    elif number % 10 == 2:
        quest["not_before_at"] = moment
    if number % 10 == 7:
        quest["blocked_by"] = [f"k{number - 1}"]
    return quest
