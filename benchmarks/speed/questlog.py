"""Questlog, in process: a log in daily use, and an unlock chain as long as the file."""

import sqlite3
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

_BARE_SEARCH = """SELECT q.id, q.title, snippet(questlog_quests_fts, -1, '[', ']', '…', 12)
    FROM questlog_quests_fts JOIN questlog_quests q ON q.id = questlog_quests_fts.rowid
    WHERE questlog_quests_fts MATCH ? ORDER BY rank"""
_BARE_INSERT = """INSERT INTO questlog_quests (title, objective, created_at, updated_at)
    VALUES (?1, ?1, 0, 0)"""


def measure(bench: Bench) -> None:
    path = bench.file("questlog", partial(_fill, bench))
    bench.facts["File"] = megabytes(path.stat().st_size)
    with closing(ghostpaw_questlog.connect(path)) as db:
        _search(bench, db)
        _views(bench, db)
        _writes(bench, db)
    _chains(bench)
    _plans(bench)
    questlog = ("questlog", "--db", path)
    bench.command("hook", *questlog, "hook", against="bare Python", target=4)
    for arguments in (["add", "Water the plants"], ["list"], ["today"]):
        bench.command(arguments[0], *questlog, *arguments, against="empty typer app", target=1.2)
    with processes.server(processes.command("questlog", "mcp", "--db", path)) as server:
        server.call("review_questlog", view="quests.available")
        bench.facts["Server's memory"] = megabytes(server.memory())
        bench.facts["Idle server's CPU"] = f"{server.idle_cpu():.0%}"


def _search(bench: Bench, db: sqlite3.Connection) -> None:
    for name, word, target in (
        ("search_questlog, one match", lambda n: f"ticket{n * 97 % bench.size}", 5),
        ("search_questlog, every quest", lambda n: "errand", 2),
    ):
        bench.time(
            name,
            lambda n, word=word: read.search_questlog(db, word(n), now=NOW),
            against=Baseline(
                "bare SQL", lambda n, word=word: db.execute(_BARE_SEARCH, [word(n)]).fetchall()
            ),
            target=target,
        )


def _views(bench: Bench, db: sqlite3.Connection) -> None:
    for view in VIEWS:
        bench.time(view, partial(_call, db, "review_questlog", view=view), target=1, repeats=40)
    bench.time("brief", lambda _: render_brief(db, now=NOW), target=1, repeats=40)


def _writes(bench: Bench, db: sqlite3.Connection) -> None:
    def bare(number: int) -> None:
        with db:
            db.execute(_BARE_INSERT, [bench.corpus.sentence(number)])

    def create(number: int) -> object:
        return write.create_quest(db, bench.corpus.sentence(number), now=NOW)

    bench.time("claim_next", partial(_call, db, "run_quest", action="claim_next"), target=1)
    bench.time("create_quest", create, against=Baseline("bare SQL", bare), target=5)


def _chains(bench: Bench) -> None:
    length = bench.size // 10
    for name, order in (("forwards", range(1, length)), ("backwards", range(length - 1, 0, -1))):

        def build(_: int, order: range = order) -> None:
            with closing(ghostpaw_questlog.connect(":memory:")) as db:
                for number in range(length):
                    write.create_quest(db, f"Step {number}", now=NOW)
                for number in order:
                    write.add_unlock(db, number, number + 1, now=NOW)

        bench.time(f"A chain a tenth as long, built {name}", build, repeats=3)


def _plans(bench: Bench) -> None:
    """Each quest waits for the whole layer before its own."""
    layered = [
        QuestInput(
            title=f"Step {n}",
            blocked_by=[f"Step {n // 10 * 10 - 10 + k}" for k in range(10) if n >= 10],
        )
        for n in range(1_000)
    ]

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


def _call(db: sqlite3.Connection, tool: str, _repeat: int, **given: object) -> object:
    handler = tools.get_questlog_tool_by_name(tool).handler
    return processes.succeeded(handler(db, given | {"now": NOW.isoformat()}))


def _fill(bench: Bench, path: Path) -> None:
    """Half the quests are in questlines; one in five is done, and one in fifty is in progress."""
    then = NOW - timedelta(days=30)
    with closing(ghostpaw_questlog.connect(path)) as db:
        for start in range(0, bench.size, PER_QUESTLINE):
            quests = [_quest(bench, number) for number in range(start, start + PER_QUESTLINE)]
            title = bench.corpus.sentence(start)[: limits.TITLE]
            if start // PER_QUESTLINE % 2:
                write.create_questline(db, title, quests=quests, now=then)
            else:
                write.settle_rumor(db, write.capture_rumor(db, title).id, quests=quests, now=then)
        for quest_id in range(5, bench.size, 5):
            write.finish_quest(db, quest_id, bench.corpus.sentence(quest_id), now=NOW)
        for quest_id in range(1, bench.size, 50):
            write.start_quest(db, quest_id, assignee="agent", now=NOW)
        for number in range(REPEATABLES):
            rule = RULES[number % len(RULES)]
            write.create_repeatable_quest(
                db, f"Duty {number}", rrule=rule, anchor_at=then, now=then
            )


def _quest(bench: Bench, number: int) -> QuestInput:
    sentence = bench.corpus.sentence(number)
    at = NOW + timedelta(hours=number * 7 % 2400 - 240)
    quest = QuestInput(
        title=sentence[: limits.TITLE],
        key=f"k{number}",
        objective=f"An errand, ticket{number}: {sentence}",
        priority=number % 5,
        tags=[f"area{number % 12}"],
    )
    if number % 3 == 0:
        quest["due_at"] = at
    elif number % 10 == 1:
        quest["scheduled_start_at"] = at
    elif number % 10 == 2:
        quest["not_before_at"] = at
    if number % 10 == 7:
        quest["blocked_by"] = [f"k{number - 1}"]
    return quest
