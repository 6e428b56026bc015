"""The `history` commands. Each imports what it needs, so that other commands start no slower."""

import os
import sys
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from ghostpaw_codex._cli.commands import cli
from ghostpaw_core import clock, limits
from ghostpaw_core.errors import ClarificationError, InvalidInputError
from ghostpaw_core.projects import scope
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import Envelope, no_op, success

if TYPE_CHECKING:
    import sqlite3

group = typer.Typer(help="Your past conversations with any client. Off until you turn it on.")
cli.app.add_typer(group, name="history")

_FOREVER = "forever"

All = Annotated[bool, typer.Option("--all", help="Every project.")]
ConversationId = Annotated[
    str, typer.Argument(metavar="CONVERSATION", help="Its id, or the start of it.")
]
Limit = Annotated[int, typer.Option("--limit", "-n", help="How many to show.")]
Offset = Annotated[int, typer.Option(help="How many to skip.")]


@group.callback(invoke_without_command=True)
def _show_status_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        show_status()


@group.command("on")
def turn_on(
    all: All = False,
    keep_days: Annotated[
        int | None, typer.Option(help="Erase turns after so many days, in every project.")
    ] = None,
    earlier: Annotated[
        bool,
        typer.Option("--earlier", help="Also those from before this checkout, at its path."),
    ] = False,
) -> None:
    """Read the conversations of --scope or of --all, now and from now on."""
    from ghostpaw_codex._cli import history_replies
    from ghostpaw_codex._history.switching import turn_history_on
    from ghostpaw_codex._history.vectors import start_first_vectors
    from ghostpaw_core.cli.progress import ProgressLine

    with cli.open_database() as db:
        status = turn_history_on(
            db,
            scope=_chosen_scope(all),
            kept_days=keep_days,
            earlier=earlier,
            progress=ProgressLine(),
        )
        if status.turns:
            cli.prepare_model()
        start_first_vectors(db, status.turns)
    _show_and_exit(history_replies.build_status_reply(status), "status")


@group.command("off")
def turn_off(
    all: All = False,
    erase: Annotated[bool, typer.Option("--erase", help="Also erase what was read.")] = False,
) -> None:
    """Stop reading, everywhere or with --scope in one project, and offer to erase."""
    from ghostpaw_codex._cli import history_replies
    from ghostpaw_codex._history.file import find_history_file
    from ghostpaw_codex._history.status import get_history_status
    from ghostpaw_codex._history.switching import turn_history_off

    chosen_scope = _chosen_scope(all) or scope.ALL
    with cli.open_database() as db:
        if find_history_file(db) is None:
            cli.exit_with_summary(no_op("History is off, and has never been on."))
        if erase and not all and not cli.scope_flag:
            _refuse_to_erase_other_projects(db)
        erased = turn_history_off(db, scope=chosen_scope, erase=erase)
        status = get_history_status(db, scope=chosen_scope)
        if status.turns and _agrees_to_erase(history_replies.describe_stored(status, chosen_scope)):
            erased = turn_history_off(db, scope=chosen_scope, erase=True)
            status = get_history_status(db, scope=chosen_scope)
    cli.exit_with_summary(history_replies.build_off_reply(status, erased, chosen_scope))


@group.command("status")
def show_status(all: All = False) -> None:
    """Say whether history is on, what it holds, and whether each client is still read."""
    from ghostpaw_codex._cli import history_replies
    from ghostpaw_codex._history.status import get_history_status

    with cli.open_database() as db:
        status = get_history_status(db, scope=_chosen_scope(all))
    _show_and_exit(history_replies.build_status_reply(status), "status")


@group.command("search")
def search_turns(
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="A question or plain words.")],
    since: Annotated[str | None, typer.Option(help="Only turns from that day on.")] = None,
    until: Annotated[str | None, typer.Option(help="Only turns up to that day.")] = None,
    all: All = False,
    limit: Limit = 10,
    offset: Offset = 0,
) -> None:
    """Find turns by words and by meaning, best first."""
    from ghostpaw_codex._history.search.results import search_for_command
    from ghostpaw_codex.tools._turn_replies import build_search_reply

    with cli.open_database() as db:
        chosen_scope = _chosen_scope(all)
        first = clock.parse(since, "--since") if since else None
        last = clock.parse(until, "--until") if until else None
        cli.prepare_model()
        page = search_for_command(db, " ".join(query), (first, last), chosen_scope, limit, offset)
        reply = build_search_reply(db, page, chosen_scope, steps=[])
    _show_and_exit(reply, "matches")


@group.command("list")
def list_conversations(all: All = False, limit: Limit = 20, offset: Offset = 0) -> None:
    """List the conversations, the latest first."""
    from ghostpaw_codex._cli import history_replies
    from ghostpaw_codex._history import queries

    with cli.open_database() as db:
        page = queries.list_conversations(db, scope=_chosen_scope(all), limit=limit, offset=offset)
    _show_and_exit(history_replies.build_page_reply(page, "conversation"), "conversations")


@group.command("show")
def show_conversation(
    conversation: ConversationId,
    all: All = False,
    limit: Annotated[int | None, typer.Option("--limit", "-n", help="How many turns.")] = None,
    offset: Offset = 0,
) -> None:
    """Show a conversation's turns."""
    from ghostpaw_codex._cli import history_replies
    from ghostpaw_codex._history.queries import list_turns

    with cli.open_database() as db:
        page = list_turns(db, conversation, scope=_chosen_scope(all), limit=limit, offset=offset)
    _show_and_exit(history_replies.build_page_reply(page, "turn"), "conversation")


@group.command("file")
def show_file_turns(
    path: Annotated[str, typer.Argument(help="The file's path, or the end of it.")],
    all: All = False,
    limit: Limit = 20,
    offset: Offset = 0,
) -> None:
    """List the turns that changed a file, the latest first."""
    from ghostpaw_codex._cli import history_replies
    from ghostpaw_codex._history.queries import list_file_turns

    # The shell may be below the project's top.
    if os.path.lexists(path) or path.startswith(("./", "../")):
        path = os.path.abspath(path)  # noqa: PTH100
    with cli.open_database() as db:
        page = list_file_turns(db, path, scope=_chosen_scope(all), limit=limit, offset=offset)
    _show_and_exit(history_replies.build_page_reply(page, "turn"), "turns")


@group.command("forget")
def forget(conversation: ConversationId) -> None:
    """Erase a conversation from history's file, and never read it again."""
    from ghostpaw_codex._cli import history_replies
    from ghostpaw_codex._history.switching import forget_conversation

    with cli.open_database() as db:
        erased = forget_conversation(db, conversation)
    cli.exit_with_summary(history_replies.build_forget_reply(erased))


@group.command("keep")
def set_kept_days(
    days: Annotated[str, typer.Argument(help=f"A number of days, or {_FOREVER}.")],
) -> None:
    """Set how long every project's turns are kept. Older ones are erased now."""
    from ghostpaw_codex._cli import history_replies
    from ghostpaw_codex._history.switching import set_history_days

    if days != _FOREVER and not days.isdecimal():
        raise limits.invalid_field("DAYS", f"must be a number of days, or {_FOREVER}")
    kept_days = None if days == _FOREVER else int(days)
    with cli.open_database() as db:
        turns = set_history_days(db, kept_days)
    summary = history_replies.describe_keeping(kept_days)
    if turns:
        summary += f" Erased {format_count(turns, 'older turn')}."
    cli.exit_with_summary(success(summary, {"keptDays": kept_days, "erasedTurns": turns}))


def _chosen_scope(is_for_all: bool) -> str | None:
    """What the flags say. With None, the library goes by the variable."""
    if not is_for_all:
        return cli.scope_flag
    if cli.scope_flag not in (None, scope.ALL):
        raise InvalidInputError("Give --scope or --all, not both.")
    return scope.ALL


def _refuse_to_erase_other_projects(db: "sqlite3.Connection") -> None:
    if scope.current_scope(db):
        raise ClarificationError(
            "Erase this project's history, or all of it? Give `--scope .` or `--all`.",
            missing=["scope"],
        )


def _agrees_to_erase(what: str) -> bool:
    if cli.is_piped or not sys.stdin.isatty():
        return False
    return typer.confirm(f"History is off. Erase {what}?")


def _show_and_exit(envelope: Envelope, layout: str) -> NoReturn:
    def render(_: object) -> None:
        from ghostpaw_codex._cli import history_layouts

        history_layouts.LAYOUTS[layout](envelope)

    cli.exit_with_summary(envelope, render)
