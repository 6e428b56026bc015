"""The envelopes of the `history` commands."""

from typing import Any

from ghostpaw_codex._history.erasure import ErasedHistory
from ghostpaw_codex._history.status import HistoryStatus, list_problems
from ghostpaw_core.projects.scope import ALL
from ghostpaw_core.records.paging import Page
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import Envelope, success, to_json, warning


def build_status_reply(status: HistoryStatus) -> Envelope:
    if status.is_on:
        summary = f"History is on. It holds {_count(status.conversations, status.turns)}."
    elif status.turns:
        summary = f"History is off. It still holds {_count(status.conversations, status.turns)}."
    else:
        summary = "History is off. `ghostpaw-codex --scope . history on` turns it on here."
    if status.earlier_conversations:
        summary += (
            f" Kept apart: {format_count(status.earlier_conversations, 'conversation')} from "
            "before the checkout at that path was made, perhaps of another repository. If it is "
            "the same one, `ghostpaw-codex --scope . history on --earlier` there takes them in."
        )
    warnings = [warning(code, message) for code, message in list_problems(status)]
    return success(summary, status, warnings=warnings)


def build_page_reply(page: Page[Any], noun: str) -> Envelope:
    summary = f"{format_count(page.total, noun)}."
    if len(page) < page.total:
        summary = f"{len(page):,} of {summary}"
    # Most of a turn's fields are empty, and an agent pays for each.
    items = [
        {name: value for name, value in to_json(record).items() if value not in ("", [])}
        for record in page
    ]
    return success(summary, {"items": items, "total": page.total})


def build_off_reply(status: HistoryStatus, erased: ErasedHistory, scope: str) -> Envelope:
    summary = "History is off." if scope == ALL else "History is off in this project."
    if erased.turns:
        summary += f" Erased {_count(erased.conversations, erased.turns)}."
    if status.turns:
        flag = "--all" if scope == ALL else "the same --scope"
        summary += (
            f" It still holds {_count(status.conversations, status.turns)}."
            f" To erase them, run `history off --erase` with {flag}."
        )
    data = {"erased": erased, "conversations": status.conversations, "turns": status.turns}
    return success(summary, data)


def build_forget_reply(erased: ErasedHistory) -> Envelope:
    summary = f"Forgot the conversation, with {format_count(erased.turns, 'turn')}."
    if erased.shared_turns:
        summary += f" A fork or its original shared {erased.shared_turns:,}, and has lost them too."
    return success(f"{summary} The client's own files are unchanged.", erased)


def describe_stored(status: HistoryStatus, scope: str) -> str:
    whose = "all projects" if scope == ALL else "this project"
    return f"the {_count(status.conversations, status.turns)} of {whose}"


def describe_keeping(days: int | None) -> str:
    if days is None:
        return "Turns are kept until you erase them."
    return f"Turns are kept for {format_count(days, 'day')}."


def _count(conversations: int, turns: int) -> str:
    return f"{format_count(conversations, 'conversation')} with {format_count(turns, 'turn')}"
