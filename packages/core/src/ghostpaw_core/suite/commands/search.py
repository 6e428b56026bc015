"""`ghostpaw search`."""

from typing import Annotated

import typer

from ghostpaw_core import clock
from ghostpaw_core.cli.data_commands import AllProjects
from ghostpaw_core.cli.runner import bind
from ghostpaw_core.suite.app import Suite
from ghostpaw_core.suite.findings_reply import exit_with_findings
from ghostpaw_core.text import format_count


def add_command(suite: Suite) -> None:
    suite.add_command("search", bind(search, suite), "Your work")


def search(
    suite: Suite,
    query: Annotated[list[str], typer.Argument(help="A question, or plain words.")],
    limit: Annotated[int, typer.Option(min=1, max=100, help="The most of each kind.")] = 5,
    all_projects: AllProjects = False,
) -> None:
    """Search everything that is kept for this project, and show the matches by kind."""
    from ghostpaw_core.suite.layouts import describe_project, print_search
    from ghostpaw_core.suite.search import search_products

    suite.use_json_if_piped()
    suite.follow_project(all_projects)
    result = search_products(suite.products, " ".join(query), limit, clock.now())
    matches = format_count(sum(group.total for group in result.groups), "match", "matches")
    summary = f"{matches} in {describe_project(result.project)}."
    exit_with_findings(
        suite, summary, result, result.unreadable, lambda: print_search(result, summary)
    )
