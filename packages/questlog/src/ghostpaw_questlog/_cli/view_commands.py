"""The commands that show work."""

from collections.abc import Callable
from dataclasses import fields as dataclass_fields
from datetime import timedelta
from functools import partial
from sqlite3 import Connection
from typing import Annotated, Any

import typer

from ghostpaw_core import clock, limits
from ghostpaw_core.cli import Cli
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import snapshot
from ghostpaw_core.text import camel_case
from ghostpaw_core.tools import Envelope, ref, success
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog import read
from ghostpaw_questlog._cli.arguments import (
    AnyId,
    Assignee,
    MultiWordCommand,
    QuestlineOption,
    Tags,
    parse_questline_id,
    parse_record_name,
)
from ghostpaw_questlog._cli.output import show_layout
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
_ALIASES = {"done": "resolved", "next": "available", "recurring": "repeatables"}
_ALL = limits.MAX_INTEGER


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
            tag, view = [*(tag or ()), view[1:]], None
        filters = _filters(cli, tag, line, assignee)
        with cli.database() as db, snapshot(db):
            envelope = _review_view(db, _view(view or "active"), filters, limit)
            if view is None:
                envelope["data"]["recurring"] = _recurring(db, filters, limit)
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
        with cli.database() as db:
            if one_line:
                line = status_line(db, now)
                if cli.wants_json:
                    cli.show(success(line, {"line": line}))
                # Cron sends no mail for no output.
                print(line, end="\n" * bool(line))
                return
            overview = read.get_overview(db, limit=limit or None, now=now)
            labels = ProjectLabels(db)

            def row(record: Any) -> Json:
                is_quest = isinstance(record, Quest)
                return labels.row(record) | (claim_fields(record, now) if is_quest else {})

            data: Json = {
                name: {"items": page.map(row), "total": page.total}
                for name, page in _sections(overview).items()
            }
        rows = (item for section in data.values() for item in section["items"])
        entities = [ref(item["kind"], item["id"]) for item in rows if item["id"]]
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
        day = day_of(first_ms(first, "--from"))
        last = spoken_times.parse_when(end, "--to", now) if end else day + timedelta(days=days - 1)
        filters = _filters(cli, tag, line, assignee)
        with cli.database() as db, snapshot(db):
            envelope = _review_view(db, "agenda", filters | {"from_": first, "to": last}, limit)
            # What is overdue from the days shown is among them already.
            before = min(now, clock.start_of(first))
            late = read.list_overdue_quests(db, limit=0, now=before, **filters).total
        show_layout(cli, envelope, "agenda", clock.start_of(first), clock.end_of(last), late)

    @cli.app.command("show")
    def show_(record: AnyId) -> None:
        """Show a record with its notes, unlocks and rewards."""
        kind, record_id = parse_record_name(record, cli=cli)
        target: ItemTarget = {"kind": kind, "id": record_id}
        found = cli.run(
            inspect_tool.inspect, target=target, detail_level="full", include_deleted=True
        )
        show_layout(cli, found, "detail")

    @cli.app.command()
    def search(query: Annotated[list[str], typer.Argument()], limit: Limit = 20) -> None:
        """Find records by words in their text, outcome, notes or tags."""
        with cli.database() as db, snapshot(db):
            envelope = _join_pages(
                partial(search_tool.search, db, clock.now(), query=" ".join(query)), limit
            )
        if not cli.wants_json:
            envelope.pop("warnings", None)
        show_layout(cli, envelope, "matches", envelope["summary"])


def _sections(overview: Overview) -> dict[str, Page[Any]]:
    return {
        camel_case(field.name): getattr(overview, field.name)
        for field in dataclass_fields(overview)
    }


def _view(said: str) -> str:
    name = said.lower().replace("-", "_").removeprefix("quests.")
    return _VIEWS[limits.choice(_ALIASES.get(name, name), "view", _VIEWS)]


def _filters(
    cli: Cli, tags: list[str] | None, line: str | None, assignee: str | None
) -> dict[str, Any]:
    given = {"tag_names": tags, "questline_id": parse_questline_id(cli, line), "assignee": assignee}
    return {name: value for name, value in given.items() if value is not None}


def _review_view(db: Connection, view: str, filters: Any, limit: int) -> Envelope:
    return _join_pages(
        partial(review_tool.review, db, clock.now(), view=view, filters=filters), limit
    )


def _join_pages(fetch: Callable[..., Envelope], limit: int) -> Envelope:
    """One list from as many pages as it takes: a terminal has no need to save bytes."""
    wanted = limit or _ALL
    envelope = fetch(limit=min(wanted, 100))
    data = envelope["data"]
    while "nextCursor" in data and (left := wanted - len(data["items"])):
        more = fetch(limit=min(left, 100), cursor=int(data.pop("nextCursor")))
        envelope["entities"] += more["entities"]
        data |= more["data"] | {"items": data["items"] + more["data"]["items"]}
    return envelope


def _recurring(db: Connection, filters: dict[str, Any], limit: int) -> dict[str, Any]:
    """Each running repeatable as its due occurrences, or else as itself."""
    due = _review_view(db, "repeatables.due_anchors", filters, 0)["data"]["items"]
    shown = {item["repeatableQuestId"] for item in due}
    every = _review_view(db, "repeatables", filters, 0)["data"]["items"]
    rows = due + [item for item in every if "nextAt" in item and item["id"] not in shown]
    return {"items": rows[: limit or None], "total": len(rows)}
