"""The commands that create work and change its plan."""

import re
from datetime import datetime, timedelta
from sqlite3 import Connection
from typing import Annotated, Any, NoReturn

import typer

from ghostpaw_core import clock, limits
from ghostpaw_core.cli import Cli
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.storage import atomic
from ghostpaw_core.tools import Envelope
from ghostpaw_questlog import read, write
from ghostpaw_questlog._cli.arguments import Assignee, Id, Line, Phrased, Tags, line_id, name_of
from ghostpaw_questlog._cli.showing import show_change
from ghostpaw_questlog._intake import spoken
from ghostpaw_questlog._records.fields import is_day
from ghostpaw_questlog._records.inputs import QuestTimes
from ghostpaw_questlog._records.results import RepeatableQuest
from ghostpaw_questlog._recurrence.rule import never_skipping
from ghostpaw_questlog.tools import _capture as capture_tool
from ghostpaw_questlog.tools import _repeat as repeat_tool
from ghostpaw_questlog.tools import _shape as shape_tool
from ghostpaw_questlog.tools._replies import RecordReply


def _option(*flags: str, metavar: str, about: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=about)


Due = Annotated[
    str | None, _option("--due", "-d", metavar="WHEN", about="friday, tomorrow 9:00, +3d, jan 5…")
]
Wait = Annotated[str | None, _option("--wait", metavar="WHEN", about="Not available until then.")]
At = Annotated[str | None, _option("--at", metavar="WHEN", about="A slot in the calendar.")]
Length = Annotated[str | None, _option("--for", metavar="LENGTH", about="45m, 1h30m…")]
Every = Annotated[
    str | None,
    _option("--every", "--recur", metavar="RHYTHM", about="day, 2 weeks, mon,thu, eom, an RRULE…"),
]
Priority = Annotated[
    int | None, _option("--priority", "-p", metavar="0-4", about="0 is highest. Default: 2.")
]
After = Annotated[list[str] | None, _option("--after", metavar="ID", about="A prerequisite.")]
Objective = Annotated[str | None, typer.Option(help="What done means. Default: the title.")]

_TIMES = {"--due": "due_at", "--wait": "not_before_at", "--at": "scheduled_start_at"}
_NONE = ("none", "")


def register(cli: Cli) -> None:
    @cli.app.command(cls=Phrased)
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
        line: Line = None,
        assignee: Assignee = None,
        objective: Objective = None,
        rumor: Annotated[bool, typer.Option("--rumor", help="Only note it, as intake.")] = False,
    ) -> None:
        """Add a quest, or with --every a recurring one."""
        words, tags, due = _inline(title, tag or [], due)
        fields = _stated(
            title=words,
            objective=objective,
            priority=priority,
            assignee=assignee,
            questline_id=line_id(line),
            tags=tags or None,
            blocked_by=_quest_ids(after) or None,
            **_times(due, wait, at, length),
        )
        if rumor:
            if every or len(fields) > 1:
                raise limits.invalid("--rumor", "takes only a title")
            show_change(cli, "Noted", cli.run(capture_tool.capture, title=words))
        if every:
            show_change(
                cli,
                "Added",
                cli.run(repeat_tool.create, repeatable_quest=_rhythm(fields, every, due)),
            )
        show_change(cli, "Added", cli.run(shape_tool.create_quest, quest=fields))

    @cli.app.command(cls=Phrased)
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
        line: Line = None,
        assignee: Assignee = None,
        objective: Objective = None,
    ) -> NoReturn:
        """Change a quest or a repeatable. `none` clears a time, --line or --assignee."""
        kind, record_id = name_of(record).of_kind("quest", "repeatable_quest")
        words, tags, due = _inline(title or [], tag or [], due)
        fields = _stated(title=words or None, objective=objective, priority=priority)
        fields |= _times(due, wait, at, length) | _stated(blocked_by=_quest_ids(after) or None)
        if assignee is not None:
            fields["assignee"] = None if assignee in _NONE else assignee
        if line is not None:
            fields["questline_id"] = None if line in _NONE else line_id(line)
        if not (fields or tags or untag or every):
            raise ClarificationError("What should change? `edit --help` lists the options.")
        if every and kind == "quest":
            raise limits.invalid("--every", "is for a repeatable; `add --every` makes one")
        with cli.database() as db, atomic(db):
            if kind == "quest":
                envelope = _edit_quest(db, record_id, fields, tags, untag or [])
            else:
                changes = _rhythm(fields, every, due)
                envelope = _edit_repeatable(db, record_id, changes, tags, untag or [])
        show_change(cli, "Changed", envelope)


def _stated(**fields: object) -> Any:
    return {name: value for name, value in fields.items() if value is not None}


def _inline(
    words: list[str], tags: list[str], due: str | None
) -> tuple[str, list[str], str | None]:
    """Take Taskwarrior's `+tag` and `due:friday` out of a title. Within quotes they stay text."""
    title, tags = [], list(tags)
    for word in words:
        if re.fullmatch(r"\+[^\W\d]\S*", word):
            tags.append(word[1:])
        elif due is None and re.fullmatch(r"due:\S+", word):
            due = word.removeprefix("due:")
        else:
            title.append(word)
    return " ".join(title), tags, due


def _quest_ids(names: list[str] | None) -> list[int]:
    return [name_of(one).of_kind("quest").id for each in names or () for one in each.split(",")]


def _times(due: str | None, wait: str | None, at: str | None, length: str | None) -> dict[str, Any]:
    now = clock.now()
    times: dict[str, Any] = {
        field: None if said.lower() in _NONE else spoken.when(said, option, now)
        for (option, field), said in zip(_TIMES.items(), (due, wait, at), strict=True)
        if said is not None
    }
    if length is not None:
        times["estimate_seconds"] = None if length in _NONE else spoken.seconds(length, "--for")
    return times


def _rhythm(fields: dict[str, Any], every: str | None, due: str | None) -> Any:
    """A repeatable's fields. Its first times are given, and later ones keep their distances."""
    if "blocked_by" in fields:
        raise limits.invalid("--after", "is for a single quest, not a recurring one")
    repeatable = {name: value for name, value in fields.items() if name not in _TIMES.values()}
    if every:
        rule = spoken.rrule(every, "--every")
        month_end = rule == "FREQ=MONTHLY" and "eom" in (due or "").lower().split()
        repeatable["rrule"] = spoken.MONTH_END if month_end else rule
    times = {name: fields[name] for name in _TIMES.values() if name in fields}
    if not times:
        return repeatable
    anchor = times.get("scheduled_start_at") or times.get("due_at")
    if anchor is None:
        raise limits.invalid("A recurring quest's times", "need --due or --at, for the first one")
    if every and "=" not in every:
        repeatable["rrule"] = never_skipping(repeatable["rrule"], _wall(anchor))
    all_day = all(is_day(moment) for moment in times.values() if moment)
    for name in _TIMES.values():
        moment = times.get(name)
        if moment and name == "due_at" and not all_day:
            moment = clock.end_of(moment)
        if name in times:
            offset = moment and (_wall(moment) - _wall(anchor)) // timedelta(seconds=1)
            repeatable[_offset_of(name)] = offset
    # A meeting that was missed isn't owed.
    catch_up = "latest" if times.get("due_at") else "none"
    return repeatable | {"anchor_at": anchor.isoformat(), "all_day": all_day, "catch_up": catch_up}


def _offset_of(time: str) -> str:
    return time.removesuffix("_at") + "_offset_seconds"


def _wall(moment: Any) -> datetime:
    return clock.local(clock.start_of(moment)).replace(tzinfo=None)


def _edit_quest(
    db: Connection, quest_id: int, fields: dict[str, Any], tags: list[str], untags: list[str]
) -> Envelope:
    reply = RecordReply(db)
    held = read.get_quest_detail(db, quest_id)
    times: Any = {name: fields.pop(name) for name in QuestTimes.__annotations__ if name in fields}
    start, old_start = times.get("scheduled_start_at"), held.scheduled_start_at
    if start and old_start and held.scheduled_end_at and not held.all_day:
        # A slot that is moved keeps its length.
        length = held.scheduled_end_at - old_start
        kept = not is_day(start) and "estimate_seconds" not in times
        times["scheduled_end_at"] = start + length if kept else None
    if times:
        write.plan_quest_time(db, quest_id, **times)
    if "objective" in fields:
        write.revise_quest_objective(db, quest_id, fields.pop("objective"))
    for prerequisite in fields.pop("blocked_by", ()):
        write.add_unlock(db, prerequisite, quest_id)
    if "questline_id" in fields:
        if (line := fields.pop("questline_id")) is None:
            write.detach_quest_from_questline(db, quest_id)
        else:
            write.move_quest_to_questline(db, quest_id, line)
    write.tag_quest(db, quest_id, tags)
    write.untag_quest(db, quest_id, untags)
    return reply.about(write.update_quest(db, quest_id, **fields), "Changed")


def _edit_repeatable(
    db: Connection, repeatable_id: int, changes: Any, tags: list[str], untags: list[str]
) -> Envelope:
    reply = RecordReply(db)
    write.tag_repeatable_quest(db, repeatable_id, tags)
    write.untag_repeatable_quest(db, repeatable_id, untags)
    changes.pop("catch_up", None)
    if "anchor_at" in changes:
        changes["anchor_at"] = clock.parse(changes["anchor_at"], "anchor_at")
        changes |= _moved(read.get_repeatable_quest_detail(db, repeatable_id), changes)
    changed = write.update_repeatable_quest(db, repeatable_id, **changes)
    return repeat_tool.reply_about(reply, changed, "Changed")


def _moved(held: RepeatableQuest, changes: Any) -> dict[str, int | None]:
    """A new first time moves all of a repeatable's times. Its slot keeps its length."""
    for option, time in _TIMES.items():
        if getattr(held, _offset_of(time)) is not None and _offset_of(time) not in changes:
            raise ClarificationError(
                f"It also has a {option} time. Give that too, or `{option} none`.", missing=[option]
            )
    start, end = held.scheduled_start_offset_seconds, held.scheduled_end_offset_seconds
    has_slot = changes.get("scheduled_start_offset_seconds") is not None
    kept = has_slot and changes["all_day"] == held.all_day and "estimate_seconds" not in changes
    return {"scheduled_end_offset_seconds": end - (start or 0) if end and kept else None}
