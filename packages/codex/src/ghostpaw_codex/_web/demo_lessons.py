"""The example's lessons, from invented conversations: fixes, a proposal and a guard at work."""

import sqlite3
from datetime import datetime, timedelta

from ghostpaw_codex import read, write
from ghostpaw_codex._history.file import open_history
from ghostpaw_codex._history.places import load_places
from ghostpaw_codex._lessons.learning.proposals import propose_lessons
from ghostpaw_codex._web.demo_history import DemoCommand, DemoTurn, add_conversation
from ghostpaw_core import clock
from ghostpaw_core.storage import atomic, insert

_NPM_ERROR = 'npm error Unsupported URL Type "workspace:": workspace:*'
# How many days ago, the task, and the packages that it needed.
_INSTALLS = (
    (17, "Validate the checkout form on the server too.", ("zod",)),
    (15, "Show delivery dates in the customer's time zone.", ("date-fns", "date-fns-tz")),
    (13, "Make thumbnails when a product photo is uploaded.", ("sharp",)),
    (12, "Let the warehouse download its pick list.", ("csv-stringify", "iconv-lite", "archiver")),
    (9, "Print a QR code on the return label.", ("qrcode", "pdfkit")),
    (5, "Limit how often a voucher can be tried.", ("rate-limiter-flexible",)),
)
_GUARD_SET_DAYS_AGO = 8
_STOPS_DAYS_AGO = (7.5, 5.01, 4.2, 4.1, 0.9)

_COMPOSE_ERROR = "bash: docker-compose: command not found"
_SERVICES = (
    (14, "Check that the cart survives a restart of the cache.", "redis"),
    (6, "Send me a test of the order confirmation.", "mailpit"),
    (2, "Why does a search for “Müsli” find nothing?", "search"),
)
_TEST_ERROR = "CACError: Unknown option `--runInBand`"
_TEST_RUNS = (
    (7, "The voucher tests fail now and then. Find out why.", "vouchers"),
    (4, "Add a test for shipping to Switzerland.", "shipping"),
)


def fill_demo_lessons(db: sqlite3.Connection, now: datetime) -> None:
    _add_guarded_fix(db, now)
    for days, task, service in _SERVICES:
        commands = [
            DemoCommand(f"docker-compose up -d {service}", _COMPOSE_ERROR),
            DemoCommand(f"docker compose up -d {service}"),
        ]
        turn = DemoTurn(task, f"I started {service}, and am looking into it.", commands)
        add_conversation(db, now - timedelta(days=days, hours=5), [turn])
    for days, task, subject in _TEST_RUNS:
        commands = [
            DemoCommand(f"vitest run {subject} --runInBand", _TEST_ERROR),
            DemoCommand(f"vitest run {subject}"),
        ]
        turn = DemoTurn(task, f"The {subject} tests pass now.", commands)
        add_conversation(db, now - timedelta(days=days, hours=3), [turn], client="codex-cli")
    _add_proposal(db, now)


def _add_guarded_fix(db: sqlite3.Connection, now: datetime) -> None:
    for days, task, packages in _INSTALLS:
        commands = [DemoCommand(f"npm install {package}", _NPM_ERROR) for package in packages]
        commands += [DemoCommand(f"pnpm install {package}") for package in packages]
        turn = DemoTurn(task, f"That works now. I added {', '.join(packages)}.", commands)
        add_conversation(db, now - timedelta(days=days), [turn])
    (fix,) = read.list_lessons(db, now=now)
    accepted = write.accept_lesson(
        db,
        fix.id,
        text="npm can't read this workspace, so dependencies are added with pnpm",
        before="npm install",
        now=now - timedelta(days=_GUARD_SET_DAYS_AGO),
    )
    with atomic(db):
        for days_ago in _STOPS_DAYS_AGO:
            insert(
                db,
                "codex_guard_hits",
                belief_id=accepted.belief_id,
                pattern="npm install",
                action="deny",
                happened_at=clock.to_ms(now - timedelta(days=days_ago)),
            )


def _add_proposal(db: sqlite3.Connection, now: datetime) -> None:
    turns = (
        DemoTurn(
            "The old gift cards can go from the catalogue.",
            "I would delete the 12 gift cards from the products table.",
        ),
        DemoTurn(
            "No, archive them. We never delete a product, since old invoices link to it.",
            "The 12 gift cards are archived, and no longer show in the shop.",
            [DemoCommand("pnpm catalogue archive --category gift-cards")],
        ),
    )
    conversation = add_conversation(db, now - timedelta(days=2, hours=1), turns)
    proposal = {
        "claim": "Products are archived and never deleted, as old invoices link to them",
        "category": "procedure",
        "turn_id": conversation.turn_ids[1],
        "quote": "We never delete a product, since old invoices link to it.",
    }
    with open_history(db) as history:
        propose_lessons(history, list(load_places(history.db)), [proposal])
