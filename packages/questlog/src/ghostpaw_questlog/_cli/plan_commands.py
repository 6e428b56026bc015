"""The commands that create work and change its plan."""

from datetime import date
from sqlite3 import Connection
from typing import Annotated, Any, NoReturn

import typer

from ghostpaw_core import clock, limits
from ghostpaw_core.cli import Cli
from ghostpaw_core.errors import ClarificationError
from ghostpaw_questlog import read
from ghostpaw_questlog._changes.editing import (
    edit_quest,
    edit_repeatable,
    repeatable_fields_from_quest,
)
from ghostpaw_questlog._cli.arguments import (
    AnyId,
    Assignee,
    ForceEnd,
    Id,
    QuestlineOption,
    Tags,
    parse_questline_id,
    parse_record_name,
    passed_options,
)
from ghostpaw_questlog._cli.output import show_change
from ghostpaw_questlog._cli.phrases import MultiWordCommand
from ghostpaw_questlog._entities.claims.workers import Worker
from ghostpaw_questlog._entities.repeatables import spoken_rhythms
from ghostpaw_questlog._entities.shared import spoken_times
from ghostpaw_questlog._entities.shared.record_table import QUESTS, REPEATABLES
from ghostpaw_questlog._entities.shared.spoken_times import CLEAR_WORDS
from ghostpaw_questlog._entities.shared.typed_titles import split_title
from ghostpaw_questlog.tools import _capture as capture_tool
from ghostpaw_questlog.tools import _organize as organize_tool
from ghostpaw_questlog.tools import _repeat as repeat_tool
from ghostpaw_questlog.tools import _shape as shape_tool
from ghostpaw_questlog.tools._inputs import ItemTarget
from ghostpaw_questlog.tools._replies import RecordReply


def _option(*flags: str, metavar: str, about: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=about)


Due = Annotated[
    str | None, _option("--due", "-d", metavar="WHEN", about="friday, tomorrow 9:00, +3d, jan 5…")
]
Wait = Annotated[str | None, _option("--wait", metavar="WHEN", about="Not available until then.")]
At = Annotated[str | None, _option("--at", metavar="WHEN", about="A slot: friday 14:00-15:00…")]
Remind = Annotated[
    list[str] | None,
    _option("--remind", metavar="LENGTH", about="An alarm so long before, in calendar exports."),
]
Length = Annotated[str | None, _option("--for", metavar="LENGTH", about="45m, 1h30m…")]
Every = Annotated[
    str | None,
    _option(
        "--every", "--recur", metavar="RHYTHM", about="day, other week, mon,thu, eom, an RRULE…"
    ),
]
Priority = Annotated[
    int | None, _option("--priority", "-p", metavar="0-4", about="0 is highest. Default: 2.")
]
After = Annotated[list[str] | None, _option("--after", metavar="ID", about="A prerequisite.")]
Objective = Annotated[str | None, typer.Option(help="What done means. Default: the title.")]

# As an option's value, these clear its field.


def register(cli: Cli) -> None:
    @cli.app.command(cls=MultiWordCommand)
    def add(
        title: Annotated[list[str], typer.Argument(help="Needs no quotes; takes +tag, due:WHEN.")],
        due: Due = None,
        tag: Tags = None,
        priority: Priority = None,
        at: At = None,
        length: Length = None,
        wait: Wait = None,
        every: Every = None,
        after: After = None,
        line: QuestlineOption = None,
        assignee: Assignee = None,
        objective: Objective = None,
        rumor: Annotated[bool, typer.Option("--rumor", help="Only note it, as intake.")] = False,
        remind: Remind = None,
        private: Annotated[bool, typer.Option("--private", help="Keep it from the team.")] = False,
    ) -> None:
        """Add a quest, or with --every a recurring one."""
        title_text, tags, due = split_title(title, tag or [], due)
        fields = passed_options(
            title=title_text,
            objective=objective,
            priority=priority,
            assignee=assignee,
            questline_id=parse_questline_id(cli, line),
            tags=tags or None,
            blocked_by=_parse_quest_ids(cli, after) or None,
            **_parse_times(due, wait, at, length, remind),
        )
        if rumor:
            if every or len(fields) > 1:
                raise limits.invalid_field("--rumor", "takes only a title")
            show_change(
                cli,
                "Noted",
                cli.run_action(capture_tool.capture, title=title_text, private=private),
            )
        if every:
            repeatable = _repeatable_fields(fields, every, due, clock.to_local_date(clock.now()))
            show_change(
                cli,
                "Added",
                cli.run_action(repeat_tool.create, repeatable_quest=repeatable, private=private),
            )
        show_change(
            cli, "Added", cli.run_action(shape_tool.create_quest, quest=fields, private=private)
        )

    @cli.app.command(cls=MultiWordCommand)
    def edit(
        record: Id,
        title: Annotated[list[str] | None, typer.Argument(help="A new title.")] = None,
        due: Due = None,
        tag: Tags = None,
        untag: Annotated[list[str] | None, typer.Option(help="Take a tag off.")] = None,
        priority: Priority = None,
        at: At = None,
        length: Length = None,
        wait: Wait = None,
        every: Every = None,
        after: After = None,
        line: QuestlineOption = None,
        assignee: Assignee = None,
        objective: Objective = None,
        remind: Remind = None,
        force: ForceEnd = False,
    ) -> NoReturn:
        """Change a quest or a repeatable. `none` clears a time, --line or --assignee."""
        kind, record_id = parse_record_name(record, cli=cli).require_kind(
            "quest", "repeatable_quest"
        )
        title_text, tags, due = split_title(title or [], tag or [], due)
        fields = passed_options(title=title_text or None, objective=objective, priority=priority)
        if kind == "repeatable_quest" and not every:
            due, wait, at = _on_first_day(cli, record_id, [due, wait, at])
        fields |= _parse_times(due, wait, at, length, remind)
        fields |= _parse_changed_links(cli, after, assignee, line)
        if not (fields or tags or untag or every):
            raise ClarificationError("What should change? `edit --help` lists the options.")
        if every and kind == "quest":
            raise limits.invalid_field("--every", "is for a repeatable; `add --every` makes one")
        texts = [title_text, objective, assignee, *tags]
        cli.confirm_storing("\n".join(text for text in texts if text), "the change")
        untags = untag or []
        with cli.open_database() as db:
            reply = RecordReply(db)
            if kind == "quest":
                with shape_tool.warning_if_made_private(db, reply, QUESTS, record_id):
                    quest = edit_quest(
                        db,
                        record_id,
                        fields,
                        tags=tags,
                        untags=untags,
                        force=force,
                        worker=Worker.current(),
                    )
                if remind:
                    shape_tool.warn_of_silent_reminders(reply, [quest])
                envelope = reply.to_envelope(quest, "Changed")
            else:
                fields = _repeatable_fields(fields, every, due, _load_first_day(db, record_id))
                with shape_tool.warning_if_made_private(db, reply, REPEATABLES, record_id):
                    repeatable = edit_repeatable(db, record_id, fields, tags=tags, untags=untags)
                envelope = repeat_tool.repeatable_envelope(reply, repeatable, "Changed")
        show_change(cli, "Changed", envelope)

    @cli.app.command()
    def move(
        record: AnyId,
        project: Annotated[str, typer.Argument(help="A name, a folder such as `.`, or global.")],
        force: ForceEnd = False,
    ) -> None:
        """Move a record to another project, with all that belongs to it."""
        kind, record_id = parse_record_name(record, cli=cli)
        target: ItemTarget = {"kind": kind, "id": record_id}
        cli.exit_with_summary(
            cli.run_action(
                organize_tool.move_to_project, target=target, to_scope=project, force=force
            )
        )


def _load_first_day(db: Connection, repeatable_id: int) -> date:
    return clock.to_local_date(read.get_repeatable_quest_detail(db, repeatable_id).anchor_at)


def _on_first_day(cli: Cli, repeatable_id: int, phrases: list[str | None]) -> list[str | None]:
    """Times of day alone keep a repeatable's days, so they are put on the first of those."""
    times = [phrase for phrase in phrases if phrase and phrase.lower() not in CLEAR_WORDS]
    if not times or not all(map(spoken_times.names_no_day, times)):
        return phrases
    with cli.open_database() as db:
        first_day = _load_first_day(db, repeatable_id)
    return [f"{first_day:%b %d %Y} {phrase}" if phrase in times else phrase for phrase in phrases]


def _parse_changed_links(
    cli: Cli, after: list[str] | None, assignee: str | None, line: str | None
) -> dict[str, Any]:
    """The prerequisites, assignee and questline that `edit` was told to set or clear."""
    fields: dict[str, Any] = {}
    if after:
        fields["blocked_by"] = _parse_quest_ids(cli, after)
    if assignee in CLEAR_WORDS:
        fields["assignee"] = None
    elif assignee is not None:
        fields["assignee"] = assignee
    if line in CLEAR_WORDS:
        fields["questline_id"] = None
    elif line is not None:
        fields["questline_id"] = parse_questline_id(cli, line)
    return fields


def _parse_quest_ids(cli: Cli, values: list[str] | None) -> list[int]:
    """Each value of the option may name several quests, between commas."""
    quest_ids = []
    for value in values or ():
        for name in value.split(","):
            quest_ids.append(parse_record_name(name, cli=cli).require_kind("quest").id)
    return quest_ids


def _parse_times(
    due: str | None, wait: str | None, at: str | None, length: str | None, remind: list[str] | None
) -> dict[str, Any]:
    """The time fields of a quest, for the options that were given."""
    now = clock.now()
    times: dict[str, Any] = {}
    for option, field, text in (("--due", "due_at", due), ("--wait", "not_before_at", wait)):
        if text is not None:
            times[field] = spoken_times.parse_when_or_none(text, option, now)
    if at is not None and at.lower() in CLEAR_WORDS:
        times["scheduled_start_at"] = None
    elif at is not None:
        start, end = spoken_times.parse_slot(at, "--at", now)
        times["scheduled_start_at"] = start
        if end is not None:
            times["scheduled_end_at"] = end
    if length in CLEAR_WORDS:
        times["estimate_seconds"] = None
    elif length is not None:
        times["estimate_seconds"] = spoken_times.parse_length(length, "--for")
    if remind:
        times["reminders"] = [
            spoken_times.parse_length(text, "--remind")
            for text in remind
            if text not in CLEAR_WORDS
        ]
    return times


def _repeatable_fields(
    fields: dict[str, Any], every: str | None, due: str | None, first_day: date
) -> Any:
    if "blocked_by" in fields:
        raise limits.invalid_field("--after", "is for a single quest, not a recurring one")
    if not every:
        return repeatable_fields_from_quest(fields, every, is_spoken=True, first_day=first_day)
    rule = spoken_rhythms.parse_rhythm(every, "--every")
    is_due_at_month_end = due is not None and "eom" in due.lower().split()
    if rule == "FREQ=MONTHLY" and is_due_at_month_end:
        rule = spoken_rhythms.MONTH_END
    return repeatable_fields_from_quest(
        fields, rule, is_spoken="=" not in every, first_day=first_day
    )
