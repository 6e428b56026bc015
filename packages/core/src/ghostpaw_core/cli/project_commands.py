"""The commands that list, rename and merge projects."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from ghostpaw_core.cli.data_commands import PANEL
from ghostpaw_core.cli.runner import Runner
from ghostpaw_core.projects import scope
from ghostpaw_core.projects.catalogue import ProjectCatalogue
from ghostpaw_core.sync.settings import team_places
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import WriteReply, success, to_json, warning

Name = Annotated[str, typer.Argument(help="A name that `projects` lists, or a folder such as `.`.")]


def register(cli: Runner, catalogue: ProjectCatalogue) -> None:
    group = typer.Typer(help="List the projects with their counts; rename and merge them.")
    cli.app.add_typer(group, name="projects", rich_help_panel=PANEL)

    @group.callback(invoke_without_command=True)
    def default(context: typer.Context) -> None:
        if context.invoked_subcommand is None:
            list_projects()

    @group.command("list")
    def list_projects() -> None:
        """List the projects. This is the default."""
        cli.wants_json = cli.piped
        with cli.database() as db:
            here = scope.for_reading(db, ".")
            items = [
                to_json(each)
                | {"earlierNames": each.earlier_names or None, "here": each.scope == here or None}
                for each in catalogue.list_projects(db)
            ]
        named = sum(item["scope"] != scope.GLOBAL for item in items)
        data = {"items": items, "total": len(items)}
        cli.reply(success(f"{format_count(named, 'project')}.", data), render=_print_projects)

    @group.command()
    def rename(project: Name, name: str) -> None:
        """Give a project another name. The old one keeps working."""
        with cli.database() as db:
            reply, renamed = WriteReply(db), catalogue.rename_project(db, project, name)
            said = f"The project is called {renamed.name}."
            cli.show(reply.of(said, f"No change. {said}", data={"project": renamed}))

    @group.command()
    def merge(project: Name, into: Name) -> None:
        """Move all of a project into another. This can't be undone."""
        with cli.database() as db:
            reply, merged = WriteReply(db), catalogue.merge_projects(db, project, into)
            said = f"Merged {project} into {merged.name}, which has {_counts(merged.records)}."
            if places := team_places(db, [merged.scope, *merged.earlier_names]):
                leaving = f"The next sync sends all of {merged.name} to {' and '.join(places)}."
                advice = "If some of it must stay here, move that out or `sync remove` first."
                reply.warnings.append(warning("project_is_shared", f"{leaving} {advice}"))
            cli.show(reply.of(said, "They are one project already.", data={"project": merged}))


def _counts(records: Mapping[str, int]) -> str:
    return ", ".join(format_count(count, kind) for kind, count in records.items()) or "no records"


def _print_projects(data: Mapping[str, Any]) -> None:
    from ghostpaw_core.cli.terminal import print_rows

    if not data["items"]:
        print("Nothing is stored yet.")
        return
    print_rows(
        [
            {
                "project": item["name"] + " (here)" * ("here" in item),
                "records": _counts(item["records"]),
                "where": item.get("origin") or item.get("folder", ""),
            }
            for item in data["items"]
        ]
    )
