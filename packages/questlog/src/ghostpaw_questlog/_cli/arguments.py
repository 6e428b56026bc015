"""What the commands' arguments have in common: ids, unquoted text and unquoted times."""

import re
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperCommand

from ghostpaw_core import clock
from ghostpaw_core.cli import Cli
from ghostpaw_core.errors import InvalidInputError, UnsupportedTargetError
from ghostpaw_core.projects import scope
from ghostpaw_core.text import clip
from ghostpaw_questlog._entities.repeatables import spoken_rhythms
from ghostpaw_questlog._entities.shared import spoken_times
from ghostpaw_questlog._entities.shared.calendar_words import is_only_about_time
from ghostpaw_questlog._entities.shared.record_table import Kind
from ghostpaw_questlog._views.lookup import find_by_id

PREFIXES: dict[Kind, str] = {"quest": "", "repeatable_quest": "r", "questline": "l", "rumor": "i"}

Id = Annotated[str, typer.Argument(metavar="ID", help="12 is a quest, and r3 a repeatable.")]
AnyId = Annotated[
    str,
    typer.Argument(
        metavar="ID", help="Quest 12, repeatable r3, questline l2 or rumor (intake) i4."
    ),
]
Tags = Annotated[list[str] | None, typer.Option("--tag", "-t", help="May be repeated.")]
QuestlineOption = Annotated[str | None, typer.Option(metavar="ID", help="A questline, such as l2.")]
Assignee = Annotated[str | None, typer.Option("--assignee", "--as", metavar="NAME", help="Who.")]

_TIME_OPTIONS = ("--due", "-d", "--wait", "--at", "--on", "--from", "--to")
_RHYTHM_OPTIONS = ("--every", "--recur")
_LONGEST_PHRASE = 10
# A word such as 9:00, 25:00, 5pm or 14:00-15:00 belongs to the time before it, readable or not.
# These may also begin a title, so they count as a time only if no more words follow.
_VAGUE_TIME = re.compile(r"(?:at|by|@|to|until|till|-) \d\d?")
_LINKING_WORDS = ("on", "the", "and", "&", "of", "in", "each", "every")
_CLOCK_WORD = re.compile(r"\d\d?(?:[:h]\d\d|(?:[-–.]\d\d?)?[ap]m\b).*", re.IGNORECASE)


class RecordName(NamedTuple):
    """A record as a person names it."""

    kind: Kind
    id: int

    def require_kind(self, *kinds: Kind) -> "RecordName":
        if self.kind not in kinds:
            raise UnsupportedTargetError(
                f"{PREFIXES[self.kind]}{self.id} is a {self.kind.replace('_', ' ')}.",
                recovery=f"Name a {' or '.join(kinds).replace('_', ' ')}.",
            )
        return self


def parse_record_name(text: str, bare: Kind = "quest", *, cli: Cli) -> RecordName:
    """By its id, its key, or the id that it had in the program that it came from."""
    found = re.fullmatch(r"#?([rli]?)([0-9]{1,15})", text.strip().lower())
    if not found:
        with cli.database() as db:
            seen = {"hidden": True, "scope": scope.for_reading(db, None)}
            keys = find_by_id(db, text.strip(), list(PREFIXES), seen)
        # An epic may have become a quest and a questline.
        if len(keys) == len(dict(keys)) > 0:
            return RecordName(*next((each for each in keys if each[0] == bare), keys[0]))
        raise InvalidInputError(
            f"{clip(text, 60)!r} is not an id.",
            recovery="Give one such as 12 or r3; `list` and `search` show them.",
        )
    kinds = {prefix: kind for kind, prefix in PREFIXES.items()} | {"": bare}
    return RecordName(kinds[found[1]], int(found[2]))


def parse_questline_id(cli: Cli, text: str | None) -> int | None:
    return (
        None
        if text is None
        else parse_record_name(text, "questline", cli=cli).require_kind("questline").id
    )


class MultiWordCommand(TyperCommand):
    """Lets an option's time or rhythm run over several words: `--due tomorrow 9:00`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        joined, rest = [], list(args)
        while rest and rest[0] != "--":
            word, equals, value = rest[0].partition("=")
            if equals and word in (*_TIME_OPTIONS, *_RHYTHM_OPTIONS) and word.startswith("--"):
                rest[:1] = word, value
            joined.append(word := rest.pop(0))
            if rest and word in (*_TIME_OPTIONS, *_RHYTHM_OPTIONS):
                size = _phrase_size(
                    rest, _time if word in _TIME_OPTIONS else spoken_rhythms.parse_rhythm
                )
                joined.append(" ".join(rest[:size]))
                del rest[:size]
        return super().parse_args(ctx, joined + rest)


def split_title(
    words: list[str], tags: list[str], due: str | None
) -> tuple[str, list[str], str | None]:
    """Take Taskwarrior's `+tag` and `due:next monday` out of a title. In quotes they stay text."""
    title, tags, rest = [], list(tags), list(words)
    while rest:
        size = 1
        if re.fullmatch(r"\+[^\W\d]\S*", rest[0]):
            tags.append(rest[0][1:])
        elif due is None and rest[0].startswith("due:") and _is_due_alone(rest[0][4:]):
            rest[0] = rest[0][4:]
            size = _phrase_size(rest, _time)
            due = " ".join(rest[:size])
        else:
            title.append(rest[0])
        del rest[:size]
    return " ".join(title), tags, due


def _is_due_alone(said: str) -> bool:
    """Whether this is one word, or a time in quotes, and so no title that begins with "due:"."""
    return bool(re.fullmatch(r"\S+", said)) or (said[:1].isalnum() and _reads(said, _time))


def _time(text: str, option: str) -> object:
    return spoken_times.parse_slot(text, option, clock.now())


def _reads(phrase: str, read: Callable[[str, str], object]) -> bool:
    try:
        read(phrase, "")
    except InvalidInputError:
        return False
    return True


def _phrase_size(words: list[str], read: Callable[[str, str], object]) -> int:
    """How many words belong to an option. What looks like a time always does, so that it is read
    or refused, and doesn't end up in the title.
    """
    options = (at for at, word in enumerate(words) if at and re.match(r"-.|\+\D|.*=", word))
    most = 1 if "=" in words[0] else min(next(options, len(words)), _LONGEST_PHRASE)
    sizes = (size for size in range(most, 1, -1) if words[size - 1].lower() not in _LINKING_WORDS)
    size = next((size for size in sizes if _reads(" ".join(words[:size]), read)), 1)
    rest = " ".join(words[size:most])
    if _VAGUE_TIME.fullmatch(rest.lower()) or is_only_about_time(rest):
        return most
    for joint in ([], ["at"], ["-"], ["to"], ["until"]):
        end = size + len(joint)
        if end < most and words[size:end] == joint and _CLOCK_WORD.fullmatch(words[end]):
            return end + 1
    return size
