"""The replies about lessons, laid out for a person at a terminal."""

from collections.abc import Callable
from datetime import datetime

from rich.padding import Padding
from rich.text import Text

from ghostpaw_core import clock
from ghostpaw_core.cli.terminal import console, plain_text
from ghostpaw_core.text import format_count, one_line, printable
from ghostpaw_core.tools import Envelope
from ghostpaw_core.tools.envelope import Json


def _print_lessons(envelope: Envelope) -> None:
    items = envelope["data"]["items"]
    for item in items:
        _print_lesson(item)
    summary = envelope["summary"]
    if len(items) < envelope["data"]["total"]:
        summary = f"{len(items):,} of {summary}"
    if any("status" not in item for item in items):
        summary += " Settle one with `lessons accept ID [TEXT]` or `lessons drop ID`."
    console().print(plain_text(summary, "dim"))


def _print_lesson(item: Json) -> None:
    days = dict.fromkeys(_format_day(item[name]) for name in ("firstAt", "lastAt"))
    facts = [item["type"], format_count(item["count"], "conversation"), " to ".join(days)]
    facts.append(item["scope"])
    if "beliefId" in item:
        facts.append(f"accepted as belief {item['beliefId']}")
    elif "status" in item:
        facts.append(item["status"])
    console().print(plain_text(f"[{item['id']}] {one_line(item['text'])}", "bold"))
    _print_indented(", ".join(facts))
    if "fix" in item:
        _print_indented(_describe_counts(item["fix"]))
    if "suggestedGuard" in item:
        _print_indented(f"suggests a guard before `{item['suggestedGuard']}`")
    for quote in item["quotes"]:
        line = f"{_format_day(quote['at'])}, turn {quote['turnId']}: {one_line(quote['text'])}"
        _print_indented(line, "dim")
    console().print()


def _print_indented(line: str, style: str = "") -> None:
    console().print(Padding.indent(plain_text(line, style), 2))


def _describe_counts(fix: Json) -> str:
    counts = (
        f"failed before: {fix['failedBefore']:,}, told: {fix['told']:,}, "
        f"stopped: {fix['stopped']:,}, failed since: {fix['failedSince']:,}"
    )
    if "worksAgain" in fix:
        counts += "; the failing command has worked again"
    return counts


def _print_accepted(envelope: Envelope) -> None:
    data = envelope["data"]
    console().print(plain_text(envelope["summary"], "bold"))
    console().print(plain_text(data["belief"]["claim"]))
    for step in envelope.get("next", ()):
        console().print(plain_text(step["message"].replace("the user wants", "you want")))
        console().print(Text(printable(data["guardCommand"])), soft_wrap=True)


def _format_day(time: str) -> str:
    return f"{clock.to_local(datetime.fromisoformat(time)):%Y-%m-%d}"


LAYOUTS: dict[str, Callable[[Envelope], None]] = {
    "list": _print_lessons,
    "accepted": _print_accepted,
}
