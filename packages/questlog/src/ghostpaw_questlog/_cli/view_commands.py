"""The commands that show work."""

from collections.abc import Callable
from dataclasses import fields as dataclass_fields
from datetime import datetime, timedelta
from functools import partial
from sqlite3 import Connection
from typing import Annotated, Any

import typer

from ghostpaw_core import clock, limits
from ghostpaw_core.cli import Cli
from ghostpaw_core.storage import snapshot
from ghostpaw_core.text import camel_case
from ghostpaw_core.tools import Envelope, ref, success
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog import read
from ghostpaw_questlog._cli.arguments import (
    AnyId,
    Assignee,
    QuestlineOption,
    Tags,
    parse_questline_id,
    parse_record_name,
    passed_options,
)
from ghostpaw_questlog._cli.output import show_layout
from ghostpaw_questlog._cli.phrases import MultiWordCommand
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.shared import spoken_times
from ghostpaw_questlog._entities.shared.times import day_of, first_ms
from ghostpaw_questlog._views.overview import Overview
from ghostpaw_questlog._views.status import status_line
from ghostpaw_questlog.tools import _inspect as inspect_tool
from ghostpaw_questlog.tools import _review as review_tool
from ghostpaw_questlog.tools import _search as search_tool
from ghostpaw_questlog.tools._inputs import ItemTarget
from ghostpaw_questlog.tools._rows import ProjectLabels, claim_fields

Limit = Annotated[int, typer.Option("--limit", "-n", min=0, help="Rows to show; 0 for all.")]

_VIEWS = {name.removeprefix("quests."): name for name in review_tool.VIEWS}
_VIEW_ALIASES = {"done": "resolved", "next": "available", "recurring": "repeatables"}
_ROWS_PER_CALL = 100


def register(cli: Cli) -> None:
    @cli.app.command("list")
    def list_(
        view: Annotated[
            str | None, typer.Argument(help=f"{', '.join(_VIEWS)}. Default: all that is active.")
        ] = None,
        tag: Tags = None,
        line: QuestlineOption = None,
        assignee: Assignee = None,
        limit: Limit = 50,
    ) -> None:
        """List unresolved work, most pressing first; or one view."""
        if view and view.startswith("+"):
            # `list +home` is Taskwarrior's way to filter by a tag.
            tag = [*(tag or ()), view.removeprefix("+")]
            view = None
        filters = _parse_filters(cli, tag, line, assignee)
        with cli.open_database() as db, snapshot(db):
            envelope = _review_view(db, _parse_view(view or "active"), filters, limit)
            if view is None:
                envelope["data"]["recurring"] = _list_recurring(db, filters, limit)
        show_layout(cli, envelope, "listing", envelope["summary"])

    @cli.app.command()
    def today(
        limit: Limit = 10,
        one_line: Annotated[
            bool,
            typer.Option(
                "--one-line",
                "--oneline",
                "--short",
                "-1",
                help="For a prompt, status line or cron.",
            ),
        ] = False,
    ) -> None:
        """What is in progress, overdue, planned for today and next up."""
        now = clock.now()
        with cli.open_database() as db:
            if one_line:
                _print_status_line(cli, status_line(db, now))
                return
            overview = read.get_overview(db, limit=limit or None, now=now)
            data = _overview_data(db, overview, now)
        rows = [row for section in data.values() for row in section["items"]]
        # An occurrence has no id.
        entities = [ref(row["kind"], row["id"]) for row in rows if row["id"]]
        show_layout(cli, success("Where things stand today.", data, entities=entities), "today")

    @cli.app.command(cls=MultiWordCommand)
    def agenda(
        start: Annotated[str, typer.Option("--from", metavar="WHEN", help="First day.")] = "today",
        end: Annotated[str | None, typer.Option("--to", metavar="WHEN", help="Last day.")] = None,
        days: Annotated[int, typer.Option(min=1, max=3_660, help="Instead of --to.")] = 7,
        tag: Tags = None,
        line: QuestlineOption = None,
        assignee: Assignee = None,
        limit: Limit = 200,
    ) -> None:
        """The coming days, with what is scheduled, due or recurs on each."""
        now = clock.now()
        first = spoken_times.parse_when(start, "--from", now)
        first_day = day_of(first_ms(first, "--from"))
        if end:
            last = spoken_times.parse_when(end, "--to", now)
        else:
            last = first_day + timedelta(days=days - 1)
        filters = _parse_filters(cli, tag, line, assignee)
        with cli.open_database() as db, snapshot(db):
            envelope = _review_view(db, "agenda", filters | {"from_": first, "to": last}, limit)
            # What is overdue from the days shown is among them already.
            before = min(now, clock.start_of(first))
            overdue_count = read.list_overdue_quests(db, limit=0, now=before, **filters).total
        show_layout(
            cli, envelope, "agenda", clock.start_of(first), clock.end_of(last), overdue_count
        )

    @cli.app.command("show")
    def show_(record: AnyId) -> None:
        """Show a record with its notes, unlocks and rewards."""
        kind, record_id = parse_record_name(record, cli=cli)
        target: ItemTarget = {"kind": kind, "id": record_id}
        envelope = cli.run_action(
            inspect_tool.inspect, target=target, detail_level="full", include_deleted=True
        )
        show_layout(cli, envelope, "detail")

    @cli.app.command()
    def search(query: Annotated[list[str], typer.Argument()], limit: Limit = 20) -> None:
        """Find records by words in their text, outcome, notes or tags."""
        with cli.open_database() as db, snapshot(db):
            envelope = _join_pages(
                partial(search_tool.search, db, clock.now(), query=" ".join(query)), limit
            )
        if not cli.wants_json:
            envelope.pop("warnings", None)
        show_layout(cli, envelope, "matches", envelope["summary"])


def _print_status_line(cli: Cli, line: str) -> None:
    if cli.wants_json:
        cli.exit_with_summary(success(line, {"line": line}))
    # An empty line isn't printed, so that cron sends no mail.
    if line:
        print(line)


def _overview_data(db: Connection, overview: Overview, now: datetime) -> Json:
    """Each section of the overview, as rows and their total."""
    labels = ProjectLabels(db)

    def to_row(record: Any) -> Json:
        row = labels.row(record)
        if isinstance(record, Quest):
            row |= claim_fields(record, now)
        return row

    data: Json = {}
    for field in dataclass_fields(overview):
        page = getattr(overview, field.name)
        data[camel_case(field.name)] = {"items": page.map(to_row), "total": page.total}
    return data


def _parse_view(text: str) -> str:
    name = text.lower().replace("-", "_").removeprefix("quests.")
    return _VIEWS[limits.choice(_VIEW_ALIASES.get(name, name), "view", _VIEWS)]


def _parse_filters(
    cli: Cli, tags: list[str] | None, line: str | None, assignee: str | None
) -> dict[str, Any]:
    questline_id = parse_questline_id(cli, line)
    return dict(passed_options(tag_names=tags, questline_id=questline_id, assignee=assignee))


def _review_view(db: Connection, view: str, filters: Any, limit: int) -> Envelope:
    return _join_pages(
        partial(review_tool.review, db, clock.now(), view=view, filters=filters), limit
    )


def _join_pages(fetch: Callable[..., Envelope], limit: int) -> Envelope:
    """One list from as many pages as it takes: a terminal has no need to save bytes."""
    max_rows = limit or limits.MAX_INTEGER
    envelope = fetch(limit=min(max_rows, _ROWS_PER_CALL))
    data = envelope["data"]
    while "nextCursor" in data and len(data["items"]) < max_rows:
        rows = data["items"]
        cursor = int(data.pop("nextCursor"))
        next_page = fetch(limit=min(max_rows - len(rows), _ROWS_PER_CALL), cursor=cursor)
        envelope["entities"] += next_page["entities"]
        data.update(next_page["data"])
        data["items"] = rows + next_page["data"]["items"]
    return envelope


def _list_recurring(db: Connection, filters: dict[str, Any], limit: int) -> dict[str, Any]:
    """Each running repeatable as its due occurrences, or else as itself."""
    due = _review_view(db, "repeatables.due_anchors", filters, limit=0)["data"]["items"]
    due_ids = {row["repeatableQuestId"] for row in due}
    repeatables = _review_view(db, "repeatables", filters, limit=0)["data"]["items"]
    rows = due + [row for row in repeatables if "nextAt" in row and row["id"] not in due_ids]
    return {"items": rows[: limit or None], "total": len(rows)}
