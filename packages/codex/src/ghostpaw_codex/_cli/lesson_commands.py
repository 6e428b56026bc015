"""The `lessons` commands. Each imports what it needs, so that other commands start no slower."""

import shlex
from typing import Annotated, NoReturn

import typer

from ghostpaw_codex import read, write
from ghostpaw_codex._cli.commands import cli
from ghostpaw_codex._cli.history_commands import Limit, Offset
from ghostpaw_core import clock
from ghostpaw_core.tools import Envelope

group = typer.Typer(help="What history suggests keeping, until you accept or drop it.")
cli.app.add_typer(group, name="lessons")

_DEFAULT_LIMIT = 20

LessonId = Annotated[int, typer.Argument(metavar="ID", help="The lesson's id.")]
Settled = Annotated[bool, typer.Option("--settled", help="Also accepted and dropped ones.")]


@group.callback(invoke_without_command=True)
def _list_by_default(
    context: typer.Context,
    settled: Settled = False,
    limit: Limit = _DEFAULT_LIMIT,
    offset: Offset = 0,
) -> None:
    if context.invoked_subcommand is None:
        list_lessons(settled, limit, offset)


@group.command("list")
def list_lessons(
    settled: Settled = False, limit: Limit = _DEFAULT_LIMIT, offset: Offset = 0
) -> None:
    """List the lessons that wait for you, those from the most conversations first."""
    from ghostpaw_codex.tools._lesson_replies import build_lessons_reply

    with cli.open_database() as db:
        page = read.list_lessons(db, status=None if settled else "open", limit=limit, offset=offset)
    _show_and_exit(build_lessons_reply(page, cli.scope_flag), "list")


@group.command("accept")
def accept(
    lesson_id: LessonId,
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]", help="Your wording, in place of its own."),
    ] = None,
    before: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="Also guard this command.")
    ] = None,
) -> None:
    """Keep a lesson as a private belief. A fix then offers its guard."""
    from ghostpaw_codex.tools._lesson_replies import build_accepted_reply

    claim = " ".join(text) if text else None
    cli.confirm_storing(claim or "", "your wording")
    cli.confirm_storing(before or "", "the command to guard")
    with cli.open_database() as db:
        lesson = write.accept_lesson(db, lesson_id, text=claim, before=before)
        envelope = build_accepted_reply(db, lesson, clock.now())
    for step in envelope.get("next", ()):
        guard = step["suggestedInput"]
        words = ["ghostpaw-codex", "correct", str(guard["beliefId"]), "--before", *guard["before"]]
        if cli.db_path:
            words += ["--db", str(cli.db_path)]
        envelope["data"]["guardCommand"] = shlex.join(words)
    _show_and_exit(envelope, "accepted")


@group.command("drop")
def drop(lesson_id: LessonId) -> None:
    """Don't list or tell a lesson again."""
    from ghostpaw_codex.tools._lesson_replies import build_dropped_reply

    with cli.open_database() as db:
        lesson = write.drop_lesson(db, lesson_id)
    cli.exit_with_summary(build_dropped_reply(lesson))


@group.command("undo")
def undo(lesson_id: LessonId) -> None:
    """Let a settled lesson wait again, and take back the belief and guard that accepting made."""
    from ghostpaw_codex.tools._lesson_replies import build_undone_reply

    with cli.open_database() as db:
        undone = write.undo_lesson(db, lesson_id)
    cli.exit_with_summary(build_undone_reply(undone))


def _show_and_exit(envelope: Envelope, layout: str) -> NoReturn:
    def render(_: object) -> None:
        from ghostpaw_codex._cli import lesson_layouts

        lesson_layouts.LAYOUTS[layout](envelope)

    cli.exit_with_summary(envelope, render)
