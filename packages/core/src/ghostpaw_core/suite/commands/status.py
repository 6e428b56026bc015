"""`ghostpaw status`."""

import sqlite3
from collections import Counter

from ghostpaw_core.cli import sync_replies
from ghostpaw_core.cli.data_commands import PANEL, AllProjects
from ghostpaw_core.cli.project_commands import format_record_counts
from ghostpaw_core.cli.runner import Runner, bind
from ghostpaw_core.hooks import quiet
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.projects import naming, registry, scope
from ghostpaw_core.setup.connections import describe_connection, list_connections
from ghostpaw_core.storage import file_of
from ghostpaw_core.suite.app import Suite
from ghostpaw_core.suite.replies import exit_with_replies, run_for_each
from ghostpaw_core.sync.reports import Place
from ghostpaw_core.tools import success, warning


def add_command(suite: Suite) -> None:
    suite.add_command("status", bind(show_status, suite), PANEL)


def show_status(suite: Suite, all_projects: AllProjects = False) -> None:
    """Show what this project holds, where it syncs, and which clients are connected."""
    suite.follow_project(all_projects)
    exit_with_replies(suite, run_for_each(suite, suite.products, _show_product))


def _show_product(cli: Runner) -> None:
    product = cli.product
    with cli.open_database() as db:
        project = scope.current_scope(db)
        name = _name_project(db, project)
        records = _count_records(db, product, project)
        summary = f"{format_record_counts(records).capitalize()} in all projects."
        data: dict[str, object] = {"project": name, "records": records}
        if project:
            global_records = _count_records(db, product, scope.GLOBAL)
            data["globalRecords"] = global_records
            summary = f"{name}: {format_record_counts(records)}."
            if global_records and project != scope.GLOBAL:
                summary += f" Global: {format_record_counts(global_records)}."
        file = file_of(db)
        places = _list_places(db, product, project)
        lines = [summary, f"In {file}."]
        for place in places:
            lines.extend(sync_replies.status_lines(db, place))

    connections = list_connections(product, file)
    used = [each for each in connections if each.connected or each.last_hook_at]
    lines.extend(f"{each.client}: {describe_connection(each)}." for each in used)
    if not used:
        lines.append("No client is connected.")
    warnings = []
    if quiet.is_project_quiet():
        warnings.append(warning("quiet", quiet.describe_quiet_project(product.command)))
    data["file"] = file
    data["places"] = [sync_replies.place_data(place) for place in places]
    data["clients"] = connections
    cli.exit_with_lines(success(summary, data, warnings=warnings), lines)


def _name_project(db: sqlite3.Connection, project: str | None) -> str:
    if project is None:
        return scope.ALL
    if registry.find_project(db, project):
        return scope.display_name(db, project)
    # This product has stored nothing there yet. The others show the short name.
    return naming.short_name(project) or project


def _count_records(db: sqlite3.Connection, product: Product, project: str | None) -> dict[str, int]:
    """By kind, in one project or in all."""
    counts: Counter[str] = Counter()
    if product.projects:
        for each in product.projects.list_projects(db):
            if project in (None, each.scope):
                counts.update(each.records)
    return dict(counts)


def _list_places(db: sqlite3.Connection, product: Product, project: str | None) -> list[Place]:
    """Those that the project's records go to."""
    if not product.sync:
        return []
    places = product.sync.list_places(db)
    return [place for place in places if project is None or place.scope in (None, project)]
