"""`ghostpaw projects`: one list, and each change in every product."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import typer

from ghostpaw_core.cli import project_commands
from ghostpaw_core.cli.data_commands import PANEL
from ghostpaw_core.cli.project_commands import ConfirmMove, ProjectName
from ghostpaw_core.cli.runner import Runner, bind
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.projects import scope
from ghostpaw_core.suite.app import Suite
from ghostpaw_core.suite.project_lookup import KnownProject, look_up_project, name_in_product
from ghostpaw_core.suite.replies import (
    Reply,
    combine_replies,
    exit_with_replies,
    exit_with_status,
    print_replies,
    run_for_each,
)
from ghostpaw_core.text import format_count
from ghostpaw_core.tools.envelope import Json


def add_command(suite: Suite) -> None:
    group = typer.Typer(help=project_commands.HELP)
    group.callback(invoke_without_command=True)(bind(_list_by_default, suite))
    group.command("list")(bind(list_projects, suite))
    group.command("rename")(bind(rename_project, suite))
    group.command("move")(bind(move_records, suite))
    group.command("merge")(bind(merge_projects, suite))
    suite.app.add_typer(group, name="projects", rich_help_panel=PANEL)


def _list_by_default(suite: Suite, context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_projects(suite)


def list_projects(suite: Suite) -> None:
    """List the projects. This is the default."""
    replies = _run_with_projects(suite, suite.products, project_commands.list_projects, [])
    items = _merge_listings(replies)
    failures = [reply for reply in replies if not reply.envelope["ok"]]
    if suite.is_piped:
        envelope = combine_replies(replies)
        envelope["data"] |= {"items": items, "total": len(items)}
        if not failures:
            count = sum(item["scope"] != scope.GLOBAL for item in items)
            envelope["summary"] = f"{format_count(count, 'project')}."
        suite.exit_with_data(envelope)
    if items or not failures:
        project_commands.print_projects({"items": items})
    print_replies(failures)
    exit_with_status(replies)


def _merge_listings(replies: Sequence[Reply]) -> list[Json]:
    """One item for each project, with all products' counts, the largest first."""
    items: dict[str, Json] = {}
    for reply in replies:
        for item in reply.envelope["data"].get("items", ()):
            earlier = items.get(item["scope"], {"records": {}})
            records = Counter(earlier["records"]) + Counter(item["records"])
            items[item["scope"]] = item | earlier | {"records": dict(records)}
    # A short name may mean one project in one product, and another in the next.
    name_counts = Counter(item["name"] for item in items.values())
    for item in items.values():
        if name_counts[item["name"]] > 1:
            item["name"] = item["scope"]
    return sorted(items.values(), key=lambda item: -sum(item["records"].values()))


def rename_project(suite: Suite, project: ProjectName, name: str) -> None:
    """Give a project another name. The old one keeps working."""
    rename = partial(project_commands.rename_project, name=name)
    projects = [look_up_project(suite, project)]
    exit_with_replies(suite, _run_with_projects(suite, suite.products, rename, projects))


def move_records(
    suite: Suite, project: ProjectName, into: ProjectName, confirm: ConfirmMove = False
) -> None:
    """Move a project's records into another. They stay two projects."""
    projects = [look_up_project(suite, project), look_up_project(suite, into)]
    move = partial(project_commands.move_records, confirm=confirm)
    replies = _run_with_projects(suite, suite.products, move, projects)
    asking = [reply.product for reply in replies if reply.needs_confirmation]
    if not (asking and suite.may_ask):
        exit_with_replies(suite, replies)
    print_replies(replies)
    if not typer.confirm("Or confirm now?"):
        exit_with_status(replies)
    confirmed = _run_with_projects(suite, asking, partial(move, confirm=True), projects)
    print_replies(confirmed)
    exit_with_status([*confirmed, *(reply for reply in replies if not reply.needs_confirmation)])


def merge_projects(suite: Suite, project: ProjectName, into: ProjectName) -> None:
    """Make two projects one, in every clone of either origin. This can't be undone."""
    projects = [look_up_project(suite, project), look_up_project(suite, into)]
    merge = project_commands.merge_projects
    exit_with_replies(suite, _run_with_projects(suite, suite.products, merge, projects))


def _run_with_projects(
    suite: Suite,
    products: Sequence[Product],
    command: Callable[..., None],
    projects: Sequence[KnownProject],
) -> list[Reply]:
    """Call `command(cli, catalogue, *names)`, with each product's own names for the projects."""

    def run_command(cli: Runner) -> None:
        if catalogue := cli.product.projects:
            names = [name_in_product(cli, project) for project in projects]
            command(cli, catalogue, *names)

    return run_for_each(suite, products, run_command)
