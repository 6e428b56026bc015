"""The `ether` commands."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated

import typer

from ghostpaw_core.records.paging import Page
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import failure, list_reply, ref, success, to_json, warning
from ghostpaw_core.tools.envelope import Json
from ghostpaw_souls import ether
from ghostpaw_souls._cli.soul_commands import Limit, Skip, cli
from ghostpaw_souls.ether._refreshing import TIMEOUT_SECONDS
from ghostpaw_souls.ether._sources import DEFAULT_SOURCES
from ghostpaw_souls.tools import _manage as manage_tool
from ghostpaw_souls.tools import _search as search_tool
from ghostpaw_souls.tools._shared import open_ether

app = typer.Typer(help="Browse open system prompts, and found souls on them.", no_args_is_help=True)

SourceId = Annotated[str, typer.Argument(metavar="ID", help="The source's name.")]
EntryId = Annotated[int, typer.Argument(metavar="ENTRY", help="An id from `ether search`.")]

_SKIPPED_ROWS_SHOWN = 3


@app.command()
def refresh(
    source_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Default: all.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Fetch even if unchanged.")] = False,
    timeout: Annotated[float, typer.Option(help="Seconds for each source.")] = TIMEOUT_SECONDS,
) -> None:
    """Fetch the sources. If you have added none, the two public catalogues are."""
    from ghostpaw_souls._cli import layouts

    with _open_or_create_ether() as db, layouts.show_spinner("Refreshing the ether"):
        _register_wanted_defaults(db, source_id)
        if source_id is None:
            results = ether.refresh_all(db, force=force, timeout=timeout)
        else:
            results = [ether.refresh_source(db, source_id, force=force, timeout=timeout)]
    successes = [result for result in results if not result.error]
    errors = [result.error for result in results if result.error]
    lines = [_describe_refresh(result) for result in successes]
    warnings = [_skipped_rows_warning(result) for result in successes if result.skipped]
    data = {"sources": [to_json(result) | {"skipped": len(result.skipped)} for result in results]}
    if errors:
        envelope = failure(ether.SourceError("\n".join(errors + lines), details=data))
        if warnings:
            envelope["warnings"] = warnings
        cli.exit_with_summary(envelope)
    else:
        envelope = success(" ".join(lines), data, warnings=warnings)
        cli.exit_with_summary(envelope, lambda _: layouts.print_lines(lines))


@app.command()
def search(
    words: Annotated[list[str] | None, typer.Argument(metavar="[QUERY]")] = None,
    source: Annotated[str | None, typer.Option(help="Only this source's entries.")] = None,
    category: Annotated[str | None, typer.Option(help="Such as developer or agent.")] = None,
    limit: Limit = 20,
    skip: Skip = 0,
) -> None:
    """Find prompts by their words."""
    from ghostpaw_souls._cli import layouts

    query = " ".join(words) if words else None
    envelope = cli.run_action(
        search_tool.search_ether,
        query=query,
        source=source,
        category=category,
        limit=limit,
        cursor=skip,
    )
    cli.exit_with_summary(envelope, layouts.print_entries)


@app.command()
def show(entry_id: EntryId) -> None:
    """Print an entry's whole prompt."""
    from ghostpaw_souls._cli import layouts

    with cli.open_database() as souls, open_ether(souls) as db:
        entry = ether.get_entry(db, entry_id)

    def print_entry(_: Json) -> None:
        layouts.print_entry_heading(entry)
        cli.print_text(entry.prompt)

    cli.exit_with_summary(
        success(entry.name, entry, entities=[ref("ether_entry", entry.id)]), print_entry
    )


@app.command()
def manifest(
    entry_id: EntryId,
    name: Annotated[str | None, typer.Option(help="Default: the entry's.")] = None,
) -> None:
    """Found a soul on an entry's prompt."""
    cli.exit_with_summary(cli.run_action(manage_tool.manifest, entry_id=entry_id, name=name))


@app.command()
def add_source(
    source_id: SourceId,
    location: Annotated[
        str, typer.Argument(metavar="LOCATION", help="An HTTP(S) address or a file; CSV or JSON.")
    ],
) -> None:
    """Add a source, or give one a new location. Nothing is fetched yet."""
    cli.confirm_storing(location, "LOCATION")
    with _open_or_create_ether() as db:
        source = ether.register(db, source_id, location)
    cli.exit_with_summary(
        success(f"Registered {source.id}. `ether refresh` loads its prompts.", source)
    )


@app.command()
def remove_source(source_id: SourceId) -> None:
    """Remove a source and its entries. Souls that were manifested from it stay."""
    with _open_or_create_ether() as db:
        source = ether.remove_source(db, source_id)
    cli.exit_with_summary(
        success(f"Removed {source.id} and its {_format_entry_count(source.entry_count)}.", source)
    )


@app.command()
def sources() -> None:
    """List the sources, and how their last refresh went."""
    from ghostpaw_souls._cli import layouts

    with _open_or_create_ether() as db:
        page = Page(ether.list_sources(db))
    summary = f"{format_count(page.total, 'source')}."
    envelope = list_reply(summary, page, lambda source: {"kind": "ether_source"} | to_json(source))
    cli.exit_with_summary(envelope, layouts.print_sources)


@contextmanager
def _open_or_create_ether() -> Iterator[sqlite3.Connection]:
    with cli.open_database() as souls, closing(ether.connect(ether.path_beside(souls))) as db:
        yield db


def _register_wanted_defaults(db: sqlite3.Connection, source_id: str | None) -> None:
    """Someone who has sources of their own gets a public one only by naming it."""
    registered = {source.id for source in ether.list_sources(db)}
    if source_id is None and not registered:
        ether.register_defaults(db)
    elif source_id in DEFAULT_SOURCES and source_id not in registered:
        ether.register(db, source_id, DEFAULT_SOURCES[source_id])


def _describe_refresh(result: ether.Refresh) -> str:
    changes = "unchanged"
    if result.status == "updated":
        changes = f"{result.added:,} added, {result.changed:,} changed, {result.removed:,} removed"
    return f"{result.source_id}: {_format_entry_count(result.entry_count)} ({changes})."


def _skipped_rows_warning(result: ether.Refresh) -> Json:
    examples = " ".join(result.skipped[:_SKIPPED_ROWS_SHOWN])
    rows = format_count(len(result.skipped), "row")
    return warning("rows_skipped", f"{result.source_id}: skipped {rows}, such as {examples}")


def _format_entry_count(count: int) -> str:
    return format_count(count, "entry", "entries")
