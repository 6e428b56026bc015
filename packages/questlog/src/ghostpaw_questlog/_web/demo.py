"""An example: two agents and a person run a web shop, some weeks into their log."""

import sqlite3
from datetime import date, datetime, time, timedelta
from functools import partial

from ghostpaw_core import clock
from ghostpaw_questlog import write
from ghostpaw_questlog._entities.quests.quest import QuestInput

_HOUR_SECONDS = 3600


class _Calendar:
    """Times by their distance in days from now."""

    def __init__(self, now: datetime) -> None:
        self._now = now

    def ago(self, days: float) -> datetime:
        return self._now - timedelta(days=days)

    def day(self, days_ahead: int) -> date:
        return clock.to_local(self._now).date() + timedelta(days=days_ahead)

    def at(self, days_ahead: int, hour: int, minute: int = 0) -> datetime:
        return datetime.combine(self.day(days_ahead), time(hour, minute), clock.zone())


def fill_demo(db: sqlite3.Connection, now: datetime) -> None:
    for add_records in (
        _add_checkout_questline,
        _add_database_questline,
        _add_single_quests,
        _add_repeatables,
        _add_rumors,
    ):
        add_records(db, _Calendar(now))


def _add_checkout_questline(db: sqlite3.Connection, calendar: _Calendar) -> None:
    """A rumor that became a questline, which is half done."""
    rumor = write.capture_rumor(
        db,
        "Customers give up at the payment step",
        details="Four in ten baskets are left on the last page, most of them on phones.",
        now=calendar.ago(16),
    )
    plan: list[QuestInput] = [
        {"key": "measure", "title": "Find out where phone users leave", "tags": ["research"]},
        {
            "key": "design",
            "title": "Sketch a one-page checkout",
            "blocked_by": ["measure"],
            "rewards": [{"kind": "treat", "name": "An afternoon off"}],
        },
        {
            "key": "build",
            "title": "Build the new payment form",
            "objective": "One page that takes cards and wallets, and works at 390 pixels wide.",
            "blocked_by": ["design"],
            "priority": 1,
            "due_at": calendar.day(3),
            "estimate_seconds": 12 * _HOUR_SECONDS,
            "tags": ["frontend"],
            "rewards": [{"kind": "points", "name": "Experience", "quantity": 250}],
        },
        {"key": "copy", "title": "Rewrite the card error messages", "tags": ["writing"]},
        {"title": "Release to a tenth of customers", "blocked_by": ["build", "copy"]},
    ]
    measure, design, build, *_ = write.settle_rumor(
        db,
        rumor.id,
        questline={
            "title": "Launch the new checkout",
            "description": "Fewer abandoned baskets before the next sale.",
            "due_at": calendar.day(12),
        },
        quests=plan,
        now=calendar.ago(14),
    ).quests
    write.finish_quest(db, measure.id, "Most leave at the billing address.", now=calendar.ago(9))
    write.finish_quest(
        db, design.id, "Agreed: wallets first, the address last.", now=calendar.ago(2)
    )
    write.start_quest(db, build.id, assignee="builder", now=calendar.ago(1.8))
    write.log_quest_effort(db, build.id, 7 * _HOUR_SECONDS + 30 * 60, now=calendar.ago(0.2))
    for days, note in (
        (1.1, "Cards work against the sandbox. Wallets need a verified domain."),
        (0.2, "The domain is verified. What is left is the retry after a declined card."),
    ):
        write.add_quest_note(db, build.id, note, author="builder", now=calendar.ago(days))


def _add_database_questline(db: sqlite3.Connection, calendar: _Calendar) -> None:
    """A questline that an abandoned prerequisite holds up."""
    audit, rehearse, _ = write.create_questline(
        db,
        "Move to the new database server",
        description="The old server's contract ends next month.",
        due_at=calendar.day(30),
        quests=[
            {"key": "audit", "title": "List the extensions in use"},
            {"key": "rehearse", "title": "Rehearse the move on staging", "blocked_by": ["audit"]},
            {
                "title": "Switch production over",
                "blocked_by": ["rehearse"],
                "scheduled_start_at": calendar.at(5, 22),
                "scheduled_end_at": calendar.at(5, 23, 30),
                "tags": ["ops"],
            },
        ],
        now=calendar.ago(12),
    ).quests
    write.finish_quest(
        db, audit.id, "Only pg_trgm, which the new server has.", now=calendar.ago(10)
    )
    write.abandon_quest(
        db, rehearse.id, "Staging's disk is too small for a copy.", now=calendar.ago(3)
    )


def _add_single_quests(db: sqlite3.Connection, calendar: _Calendar) -> None:
    add = partial(write.create_quest, db, now=calendar.ago(6))
    add("Renew the TLS certificate", due_at=calendar.day(-1), priority=0, tags=["ops"])
    add("Send the VAT return", due_at=calendar.day(0), priority=1, tags=["finance"])
    add(
        "Call the courier",
        scheduled_start_at=calendar.at(0, 15),
        scheduled_end_at=calendar.at(0, 15, 30),
    )
    add(
        "Fix the sign-in loop on Safari",
        due_at=calendar.at(2, 17),
        priority=1,
        tags=["bug", "frontend"],
    )
    add("Stocktaking at the warehouse", scheduled_start_at=calendar.day(4), priority=3)
    add("Order next season's catalogue", not_before_at=calendar.day(9), priority=3)
    add(
        "Meet the accountant",
        scheduled_start_at=calendar.at(-1, 10),
        scheduled_end_at=calendar.at(-1, 11),
    )


def _add_repeatables(db: sqlite3.Connection, calendar: _Calendar) -> None:
    backups = write.create_repeatable_quest(
        db,
        "Check that the backup restores",
        rrule="FREQ=DAILY;INTERVAL=3",
        anchor_at=calendar.day(-3),
        tags=["ops"],
        now=calendar.ago(4),
    )
    last = write.spawn_occurrence(db, backups.id, calendar.day(-3), now=calendar.ago(3))
    write.finish_quest(
        db, last.id, "Restored in 11 minutes.", assignee="keeper", now=calendar.ago(3)
    )
    write.create_repeatable_quest(
        db,
        "Plan the week",
        rrule="FREQ=WEEKLY",
        anchor_at=calendar.at(2, 9, 30),
        scheduled_start_offset_seconds=0,
        scheduled_end_offset_seconds=_HOUR_SECONDS,
        catch_up="none",
        now=calendar.ago(4),
    )
    write.create_repeatable_quest(
        db,
        "Pay the warehouse rent",
        rrule="FREQ=MONTHLY;BYMONTHDAY=-1",
        anchor_at=calendar.day(1),
        tags=["finance"],
        now=calendar.ago(4),
    )


def _add_rumors(db: sqlite3.Connection, calendar: _Calendar) -> None:
    gift_cards = write.capture_rumor(db, "Sell gift cards?", now=calendar.ago(8))
    write.dismiss_rumor(db, gift_cards.id, now=calendar.ago(7))
    for days, title, details in (
        (4, "The courier's terms change in spring", "Their letter mentions a fuel surcharge."),
        (1, "Search feels slow in the evenings", None),
        (0.1, "A customer asked for invoices as PDF", "The second such request this month."),
    ):
        write.capture_rumor(db, title, details=details, now=calendar.ago(days))
