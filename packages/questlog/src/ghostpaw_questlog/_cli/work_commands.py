"""The commands for work as it happens."""

import sys
from typing import Annotated, Any

import typer

from ghostpaw_core import clock, limits
from ghostpaw_core.caller import Caller
from ghostpaw_core.cli import Cli
from ghostpaw_core.errors import ClarificationError
from ghostpaw_questlog._cli.arguments import AnyId, Assignee, ForceEnd, Id, parse_record_name
from ghostpaw_questlog._cli.output import show_change
from ghostpaw_questlog._cli.phrases import MultiWordCommand
from ghostpaw_questlog._entities.shared import spoken_times
from ghostpaw_questlog._entities.shared.times import When
from ghostpaw_questlog.tools import _repeat as repeat_tool
from ghostpaw_questlog.tools import _retire as retire_tool
from ghostpaw_questlog.tools import _run as run_tool

Text = Annotated[list[str] | None, typer.Argument(help="Needs no quotes.")]
Force = Annotated[bool, typer.Option("--force", "-f", help="Although it is blocked.")]
ForceFinish = Annotated[
    bool, typer.Option("--force", "-f", help="Although it is blocked, or someone else holds it.")
]
On = Annotated[str | None, typer.Option(metavar="WHEN", help="Another occurrence of a repeatable.")]


def register(cli: Cli) -> None:
    command = cli.app.command(cls=MultiWordCommand)

    @command
    def start(
        quest: Id,
        on: On = None,
        assignee: Assignee = None,
        force: Force = False,
        take_over: Annotated[bool, typer.Option("--take-over", help="From its holder.")] = False,
    ) -> None:
        """Start a quest, or a repeatable's current occurrence."""
        caller = Caller.PERSON if assignee is None else Caller.COMMAND
        fields = _target_fields(cli, quest, on)
        if take_over:
            fields["take_over_after_seconds"] = 0
        envelope = cli.run_action(
            run_tool.start, caller=caller, assignee=assignee, force=force, **fields
        )
        show_change(cli, "Started", envelope)

    @cli.app.command("done", cls=MultiWordCommand)
    def finish(
        quest: Id,
        outcome: Text = None,
        on: On = None,
        assignee: Assignee = None,
        force: ForceFinish = False,
    ) -> None:
        """Finish a quest, and say what came of it."""
        target = _target_fields(cli, quest, on)
        text = _text_or_ask(cli, outcome, "What came of it?")
        envelope = cli.run_action(
            run_tool.finish, assignee=assignee, force=force, outcome=text, **target
        )
        show_change(cli, "Done", envelope)

    @command
    def stop(quest: Id, assignee: Assignee = None, force: ForceEnd = False) -> None:
        """Give a started quest back."""
        target = _target_fields(cli, quest)
        envelope = cli.run_action(run_tool.release, assignee=assignee, force=force, **target)
        show_change(cli, "Stopped", envelope)

    @command
    def drop(
        quest: Id,
        outcome: Text = None,
        on: On = None,
        assignee: Assignee = None,
        force: ForceEnd = False,
    ) -> None:
        """Abandon a quest, and say why."""
        target = _target_fields(cli, quest, on)
        text = _text_or_ask(cli, outcome, "Why is it given up?")
        envelope = cli.run_action(
            run_tool.abandon, assignee=assignee, force=force, outcome=text, **target
        )
        show_change(cli, "Dropped", envelope)

    @command
    def note(quest: Id, text: Text = None, assignee: Assignee = None) -> None:
        """Add a note to a quest."""
        target = _target_fields(cli, quest)
        note_text = _text_or_ask(cli, text, "What should the note say?", "note")
        envelope = cli.run_action(run_tool.add_note, assignee=assignee, note=note_text, **target)
        show_change(cli, "Noted", envelope)

    @command
    def reopen(quest: Id) -> None:
        """Undo `done` or `drop`."""
        name = parse_record_name(quest, cli=cli).require_kind("quest")
        show_change(cli, "Reopened", cli.run_action(run_tool.reopen, quest_id=name.id))

    @command
    def skip(repeatable: Id, on: On = None) -> None:
        """Leave out a repeatable's due or next occurrence."""
        name = parse_record_name(repeatable, cli=cli).require_kind("repeatable_quest")
        occurrence_at = _parse_day(on)
        envelope = cli.run_action(
            repeat_tool.skip, repeatable_quest_id=name.id, occurrence_at=occurrence_at
        )
        show_change(cli, "Skipped", envelope)

    @command
    def hide(record: AnyId, force: ForceEnd = False) -> None:
        """Delete a record, in a way that `restore` undoes."""
        kind, record_id = parse_record_name(record, cli=cli)
        target: retire_tool.RetiredTarget = {"kind": kind, "id": record_id}
        show_change(cli, "Hidden", cli.run_action(retire_tool.hide, target=target, force=force))

    @command
    def restore(record: AnyId) -> None:
        """Bring a hidden record back."""
        kind, record_id = parse_record_name(record, cli=cli)
        show_change(
            cli,
            "Restored",
            cli.run_action(retire_tool.restore, target={"kind": kind, "id": record_id}),
        )


def _target_fields(cli: Cli, text: str, on: str | None = None) -> dict[str, Any]:
    kind, record_id = parse_record_name(text, cli=cli).require_kind("quest", "repeatable_quest")
    if kind == "repeatable_quest":
        return {"repeatable_quest_id": record_id, "occurrence_at": _parse_day(on)}
    if on is not None:
        raise limits.invalid_field("--on", "is for a repeatable, such as r3")
    return {"quest_id": record_id}


def _parse_day(text: str | None) -> When | None:
    if text is None:
        return None
    return spoken_times.parse_when(text, "--on", clock.now())


def _text_or_ask(cli: Cli, words: list[str] | None, question: str, field: str = "outcome") -> str:
    """The text that was typed. If there is none, a person at a terminal is asked for it."""
    if words:
        return " ".join(words)
    if sys.stdin.isatty() and not cli.is_piped:
        return str(typer.prompt(question, prompt_suffix=" "))
    raise ClarificationError(f"{question} Write the {field} after the id.", missing=[field])
