"""`ghostpaw week`."""

from datetime import date, datetime, timedelta
from typing import Annotated

import typer

from ghostpaw_core import clock, limits
from ghostpaw_core.cli.data_commands import AllProjects
from ghostpaw_core.cli.runner import bind
from ghostpaw_core.product.findings import WeekRequest
from ghostpaw_core.suite.app import Suite
from ghostpaw_core.suite.findings_reply import exit_with_findings

_DEFAULT_DAYS = 7
_MOST_DAYS = 3_660


def add_command(suite: Suite) -> None:
    suite.add_command("week", bind(show_week, suite), "Your work")


def show_week(
    suite: Suite,
    days: Annotated[
        int | None, typer.Option(min=1, max=_MOST_DAYS, help="How many, with today. Default: 7.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DAY", help="The first day, such as 2027-03-22.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000, help="The most in each list.")] = 10,
    all_projects: AllProjects = False,
) -> None:
    """Show what was learned, finished, stopped and given to agents, and about what that cost."""
    from ghostpaw_core.suite.layouts import describe_project, print_week
    from ghostpaw_core.suite.week import gather_week

    suite.use_json_if_piped()
    suite.follow_project(all_projects)
    now = clock.now()
    first_day = _choose_first_day(days, since, clock.to_local(now).date())
    week = gather_week(suite.products, WeekRequest(first_day, now, limit))
    summary = f"GhostPaw in {describe_project(week.project)}, {week.since} to {week.until}."
    exit_with_findings(suite, summary, week, week.unreadable, lambda: print_week(week))


def _choose_first_day(days: int | None, since: str | None, today: date) -> date:
    if since is None:
        return today - timedelta(days=(days or _DEFAULT_DAYS) - 1)
    if days is not None:
        raise typer.BadParameter("Give --days or --since, not both.")
    first_day = clock.parse(since, "--since")
    if isinstance(first_day, datetime):
        raise limits.invalid_field("--since", f"must be a day without a time, such as {today}")
    if first_day > today:
        raise limits.invalid_field("--since", "must not be after today")
    return first_day
