"""A search and a week on a terminal."""

from collections.abc import Sequence
from datetime import date

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ghostpaw_core import clock
from ghostpaw_core.cli.terminal import console, plain_text
from ghostpaw_core.product.findings import Group, Item
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.suite.search import SearchResult
from ghostpaw_core.suite.week import CHARS_PER_TOKEN, Cost, Week
from ghostpaw_core.text import format_count


def describe_project(project: str | None) -> str:
    if project == scopes.ALL:
        return "all projects"
    return project or "this project"


def print_search(result: SearchResult, summary: str) -> None:
    console().print(plain_text(summary, "bold"))
    for group in result.groups:
        console().print()
        _print_group(group, result.project, indent=0)
    if not result.groups and result.project != scopes.ALL:
        console().print(plain_text("--all searches every project.", "dim"))


def print_week(week: Week) -> None:
    period = f"{_name_day(week.since)} to {_name_day(week.until)}"
    console().print(plain_text(f"GhostPaw in {describe_project(week.project)}, {period}", "bold"))
    sections = [
        ("Learned", week.learned),
        ("Finished", week.finished),
        ("Stopped by a guard", week.stopped),
        ("Changed by teammates", week.teammates),
        ("Waiting for a decision", week.waiting),
        ("Given to agents", week.given),
    ]
    if week.given_known_since:
        start = _name_day(week.given_known_since)
        sections.append((f"Never given, as far as is known: since {start}", week.never_given))
    for heading, groups in sections:
        if groups:
            _print_section(heading, groups, week.project)
    if empty := [heading.lower() for heading, groups in sections[:6] if not groups]:
        console().print(plain_text(""))
        console().print(plain_text(f"Nothing {_join_with_or(empty)}.", "dim"))
    _print_costs(week)


def _join_with_or(parts: Sequence[str]) -> str:
    if len(parts) == 1:
        return parts[0]
    return f"{', '.join(parts[:-1])} or {parts[-1]}"


def _print_section(heading: str, groups: Sequence[Group], project: str | None) -> None:
    console().print()
    console().print(plain_text(heading, "bold green"))
    for group in groups:
        _print_group(group, project, indent=2)


def _print_group(group: Group, project: str | None, indent: int) -> None:
    title = plain_text(f"{group.title} ({group.total:,})", "bold")
    if group.command:
        title.append(f"  {group.command}", "not bold dim")
    console().print(Text(" " * indent) + title)
    grid = Table.grid(padding=(0, 2))
    grid.add_column(justify="right", style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for item in group.items:
        grid.add_row(str(item.id or ""), _format_item(item, project))
    if group.total > len(group.items):
        grid.add_row("", plain_text(f"and {group.total - len(group.items):,} more", "dim"))
    console().print(Padding(grid, (0, 0, 0, indent + 2), expand=False))


def _format_item(item: Item, project: str | None) -> Text:
    notes = list(item.notes)
    if item.times:
        notes.insert(0, format_count(item.times, "time"))
    if item.day:
        notes.append(_name_day(item.day))
    if project == scopes.ALL:
        notes.append(item.project or scopes.GLOBAL)
    text = plain_text(item.text)
    if notes:
        text += Text(" ") + plain_text(f"({', '.join(notes)})", "dim")
    if item.detail:
        text += Text("\n→ ") + plain_text(item.detail)
    return text


def _print_costs(week: Week) -> None:
    console().print()
    if not week.costs:
        console().print(plain_text("No brief or hook was counted in these days.", "dim"))
        return
    console().print(plain_text(f"Cost: about {week.estimated_tokens:,} tokens", "bold green"))
    for cost in week.costs:
        console().print(Text("  ") + plain_text(_describe_cost(cost)))
    note = f"An estimate, at {CHARS_PER_TOKEN} characters a token. Tools aren't counted."
    if week.counted_since and week.counted_since > week.since:
        note += f" The counts begin on {_name_day(week.counted_since)}."
    console().print(Padding(plain_text(note, "dim"), (0, 0, 0, 2), expand=False))


def _describe_cost(cost: Cost) -> str:
    answers = f"{format_count(cost.briefs, 'brief')} and {format_count(cost.hooks, 'hook')}"
    size = format_count(cost.brief_chars + cost.hook_chars, "character")
    return f"{cost.product}: {answers}, {size}"


def _name_day(day: date) -> str:
    return clock.day_name(day, clock.to_local(clock.now()).date(), near=False)
