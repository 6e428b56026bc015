"""The commands that list, rename and merge projects, and move their records."""

import sqlite3
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import typer

from ghostpaw_core.cli.data_commands import PANEL
from ghostpaw_core.cli.runner import Runner, bind
from ghostpaw_core.projects import registry, scope
from ghostpaw_core.projects.catalogue import (
    Project,
    ProjectCatalogue,
    get_existing_scope,
    get_target_scope,
)
from ghostpaw_core.storage import atomic
from ghostpaw_core.sync import settings
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import WriteReply, success, to_json, warning
from ghostpaw_core.tools.envelope import Json

ProjectName = Annotated[
    str, typer.Argument(help="A name that `projects` lists, or a folder such as `.`.")
]
ConfirmMove = Annotated[
    bool, typer.Option("--confirm", help="The user's yes, though others use the project.")
]
HELP = "List the projects with their counts; rename, move and merge them."


def add_commands(cli: Runner, catalogue: ProjectCatalogue) -> None:
    group = typer.Typer(help=HELP)
    group.callback(invoke_without_command=True)(bind(_list_by_default, cli, catalogue))
    group.command("list")(bind(list_projects, cli, catalogue))
    group.command("rename")(bind(rename_project, cli, catalogue))
    group.command("move")(bind(move_records, cli, catalogue))
    group.command("merge")(bind(merge_projects, cli, catalogue))
    cli.app.add_typer(group, name="projects", rich_help_panel=PANEL)


def _list_by_default(cli: Runner, catalogue: ProjectCatalogue, context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_projects(cli, catalogue)


def list_projects(cli: Runner, catalogue: ProjectCatalogue) -> None:
    """List the projects. This is the default."""
    cli.use_json_if_piped()
    with cli.open_database() as db:
        scope_here = scope.resolve_for_reading(db, ".")
        projects = list(catalogue.list_projects(db))
    items = []
    for project in projects:
        item = to_json(project)
        # None leaves a field out of the reply.
        item["earlierNames"] = project.earlier_names or None
        if project.scope == scope_here:
            item["here"] = True
        items.append(item)
    count = sum(project.scope != scope.GLOBAL for project in projects)
    envelope = success(f"{format_count(count, 'project')}.", {"items": items, "total": len(items)})
    cli.exit_with_data(envelope, render=print_projects)


def rename_project(
    cli: Runner, catalogue: ProjectCatalogue, project: ProjectName, name: str
) -> None:
    """Give a project another name. The old one keeps working."""
    with cli.open_database() as db:
        reply = WriteReply(db)
        renamed = catalogue.rename_project(db, project, name)
        summary = f"The project is called {renamed.name}."
        cli.exit_with_summary(
            reply.build_envelope(summary, f"No change. {summary}", data={"project": renamed})
        )


def move_records(
    cli: Runner,
    catalogue: ProjectCatalogue,
    project: ProjectName,
    into: ProjectName,
    confirm: ConfirmMove = False,
) -> None:
    """Move a project's records into another. They stay two projects."""
    from ghostpaw_core.merge.project_moves import move_all_records

    tables = cli.product.transfer.tables if cli.product.transfer else ()
    with cli.open_database() as db:
        reply = WriteReply(db)
        with atomic(db):
            catalogue.register_outside_projects(db, project, into)
            source = get_existing_scope(db, project)
            target_scope = get_target_scope(db, into)
            move_all_records(db, tables, source, target_scope, confirm=confirm)
        target = catalogue.get_project(db, target_scope)
        reply.warnings.extend(_warn_of_team_places(db, target))
        reply.warnings.extend(_warn_of_duplicates(db, catalogue, target))
        records = format_record_counts(target.records)
        summary = f"Moved the records of {project} into {target.name}, which has {records}."
        data = {"project": target}
        if catalogue.outside and (
            moved := catalogue.outside.move(db, source, target_scope, confirm)
        ):
            summary += f" {moved} moved too."
            cli.exit_with_summary(success(summary, data, warnings=reply.warnings))
        cli.exit_with_summary(reply.build_envelope(summary, "There is nothing to move.", data=data))


def merge_projects(
    cli: Runner, catalogue: ProjectCatalogue, project: ProjectName, into: ProjectName
) -> None:
    """Make two projects one, in every clone of either origin. This can't be undone."""
    with cli.open_database() as db:
        reply = WriteReply(db)
        merged = catalogue.merge_projects(db, project, into)
        reply.warnings.extend(_warn_of_team_places(db, merged))
        reply.warnings.extend(_warn_of_duplicates(db, catalogue, merged))
        origins = registry.origins_of(db, merged.scope)
        if len(origins) > 1:
            message = f"From now on, every clone of {' or '.join(origins)} is this project."
            reply.warnings.append(warning("origins_joined", message))
        records = format_record_counts(merged.records)
        summary = f"Merged {project} into {merged.name}, which has {records}."
        cli.exit_with_summary(
            reply.build_envelope(summary, "They are one project already.", data={"project": merged})
        )


def _warn_of_duplicates(
    db: sqlite3.Connection, catalogue: ProjectCatalogue, project: Project
) -> Iterator[Json]:
    if catalogue.describe_duplicates is None:
        return
    if message := catalogue.describe_duplicates(db, project.scope):
        yield warning("duplicates", message)


def _warn_of_team_places(db: sqlite3.Connection, merged: Project) -> Iterator[Json]:
    sending = set()
    stopped = set()
    for place in settings.load_team_places(db):
        if place.scope not in (merged.scope, *merged.earlier_names):
            continue
        if settings.has_unconfirmed_merge(db, place):
            stopped.add(place.name)
        else:
            sending.add(place.name)
    if sending:
        message = (
            f"The next sync sends all of {merged.name} to {' and '.join(sorted(sending))}. "
            "If some of it must stay here, move that out or `sync remove` first."
        )
        yield warning("project_is_shared", message)
    if stopped:
        message = (
            f"Nothing more is sent to {' and '.join(sorted(stopped))} until the user confirms, "
            "with `sync PLACE --confirm`. `sync --dry-run` shows what would leave."
        )
        yield warning("place_stopped", message)


def format_record_counts(records: Mapping[str, int]) -> str:
    if not records:
        return "no records"
    return ", ".join(format_count(count, kind) for kind, count in records.items())


def print_projects(data: Mapping[str, Any]) -> None:
    from ghostpaw_core.cli.terminal import print_rows

    if not data["items"]:
        print("Nothing is stored yet.")
        return
    rows = []
    for item in data["items"]:
        name = item["name"]
        if "here" in item:
            name += " (here)"
        records = format_record_counts(item["records"])
        where = item.get("origin") or item.get("folder", "")
        rows.append({"project": name, "records": records, "where": where})
    print_rows(rows)
