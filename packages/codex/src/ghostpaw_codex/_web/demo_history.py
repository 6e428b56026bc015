"""The example's conversations about the web shop. All of them are invented."""

import sqlite3
import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ghostpaw_codex import write
from ghostpaw_codex._history.example import store_example
from ghostpaw_codex._history.turn_beliefs import format_provenance
from ghostpaw_core import clock
from ghostpaw_core.clients import Step, StepKind
from ghostpaw_core.projects import scope

_PROJECT = "shop"
_MS_PER_STEP = 40_000


class DemoCommand(NamedTuple):
    """It has failed if it has an `error`."""

    text: str
    error: str = ""


class DemoTurn(NamedTuple):
    """The files are changed before the commands run."""

    typed: str
    reply: str
    commands: Sequence[DemoCommand] = ()
    files: Sequence[str] = ()
    kind: StepKind = "prompt"
    subject: str = ""


class DemoConversation(NamedTuple):
    id: str
    turn_ids: list[int]


def add_conversation(
    db: sqlite3.Connection,
    at: datetime,
    turns: Sequence[DemoTurn],
    *,
    client: str = "claude-code",
    branch: str = "main",
) -> DemoConversation:
    """Store a conversation in the example's project, and notice its failures and fixes."""
    conversation = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{at} {turns[0].typed}"))
    steps: list[Step] = []

    def add_step(kind: StepKind, text: str, subject: str = "", error: str = "") -> None:
        step = Step(
            kind,
            id=f"{conversation} {len(steps)}",
            conversation=conversation,
            at=clock.to_ms(at) + len(steps) * _MS_PER_STEP,
            branch=branch,
            text=text,
            subject=subject,
            has_failed=bool(error),
            exit_code=int(bool(error)),
            error=error,
        )
        steps.append(step)

    for turn in turns:
        add_step(turn.kind, turn.typed, subject=turn.subject)
        for file in turn.files:
            add_step("change", file)
        for command in turn.commands:
            add_step("command", command.text, error=command.error)
        add_step("reply", turn.reply)
    project = scope.resolve_for_writing(db, None) or _PROJECT
    return DemoConversation(conversation, store_example(db, client, project, steps))


_PAYMENT_RETRY = (
    DemoTurn(
        "Two customers were charged twice yesterday. Find out why.",
        "Both payments timed out after the provider had accepted them, and our retry sent them "
        "again. The provider can't tell the two calls apart, as we send no idempotency key.",
        [DemoCommand("rg -n retry src/payments"), DemoCommand("git log -5 -- src/payments")],
    ),
    DemoTurn(
        "Drop the retry around the payment call. A payment is never retried automatically.",
        "I removed the retry. After a timeout the order now stays pending until the provider's "
        "webhook arrives. The payment tests pass.",
        [
            DemoCommand(
                "pnpm test payments",
                "FAIL src/payments/charge.test.ts > retries after a timeout\n"
                "AssertionError: expected 1 call, to be 2",
            ),
            DemoCommand("pnpm test payments --update"),
        ],
        ["src/payments/charge.ts", "src/payments/charge.test.ts"],
    ),
    DemoTurn(
        "Open a pull request. Nothing goes to main without a review.",
        "The pull request is number 418.",
        [DemoCommand("git push -u origin HEAD"), DemoCommand("gh pr create --fill")],
        kind="rejection",
        subject="Bash: git push origin HEAD:main",
    ),
)
_DATABASE_UPGRADE = (
    DemoTurn(
        "Move the shop's database from PostgreSQL 15 to 17.",
        "The compose file now starts PostgreSQL 17. Should I run the migrations on staging?",
        [DemoCommand("docker compose up -d db"), DemoCommand("pnpm test db")],
        ["compose.yaml", "docs/setup.md"],
    ),
    DemoTurn(
        "On a copy of the data first, as before every release.",
        "All 64 migrations ran on last night's copy, in 41 seconds.",
        [DemoCommand("make db-copy"), DemoCommand("make migrate DB=copy")],
        kind="answer",
        subject="Should I run the migrations on staging?",
    ),
)
_GERMAN_EMAILS = (
    DemoTurn(
        "Translate the new refund email into German.",
        "The German email is ready. It starts with “Hallo, deine Erstattung ist unterwegs”.",
        files=["emails/de/refund.html"],
    ),
    DemoTurn(
        "We say Sie to customers, never du. And amounts are written as 1.234,50 €.",
        "It now starts with “Guten Tag, Ihre Erstattung ist unterwegs”, and the amount goes "
        "through the German number format.",
        [DemoCommand("pnpm test emails")],
        ["emails/de/refund.html", "src/emails/format.ts"],
    ),
)
_SLOW_EXPORT = (
    DemoTurn(
        "The order export takes four minutes for our largest customer. Why?",
        "The query reads the whole orders table:\n\n"
        "    Seq Scan on orders (rows=2140388)\n      Filter: (customer_id = $1)\n\n"
        "There is no index on customer_id. That is probably the cause, but I haven't tried one.",
        [DemoCommand("psql shop -f scripts/explain_export.sql")],
    ),
    DemoTurn(
        "Write the migration, but don't run it. Indexes on orders are always built concurrently.",
        "The migration builds the index concurrently, outside a transaction. I haven't run it.",
        [DemoCommand("pnpm lint migrations")],
        ["migrations/0065_index_orders_by_customer.sql"],
    ),
)


def fill_demo_history(db: sqlite3.Connection, now: datetime) -> None:
    add_conversation(db, now - timedelta(days=11, hours=2), _DATABASE_UPGRADE, branch="postgres-17")
    add_conversation(db, now - timedelta(days=10), _GERMAN_EMAILS, client="gemini", branch="")
    retry_at = now - timedelta(days=3, hours=4)
    retry = add_conversation(db, retry_at, _PAYMENT_RETRY, branch="double-charge")
    add_conversation(db, now - timedelta(days=1, hours=1), _SLOW_EXPORT, client="codex-cli")
    write.remember(
        db,
        "A payment is never retried automatically",
        source="explicit",
        category="procedure",
        provenance=format_provenance(retry.turn_ids[1], retry.id),
        private=True,
        now=retry_at + timedelta(hours=1),
    )
