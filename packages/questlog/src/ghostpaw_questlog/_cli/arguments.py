"""What the commands' arguments have in common: ids, unquoted text and unquoted times."""

import re
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperCommand

from ghostpaw_core import clock
from ghostpaw_core.errors import InvalidInputError, UnsupportedTargetError
from ghostpaw_core.text import clip
from ghostpaw_questlog._intake import spoken
from ghostpaw_questlog._records.results import Kind

PREFIXES: dict[Kind, str] = {"quest": "", "repeatable_quest": "r", "questline": "l", "rumor": "i"}

Id = Annotated[str, typer.Argument(metavar="ID", help="12 is a quest, and r3 a repeatable.")]
AnyId = Annotated[
    str,
    typer.Argument(
        metavar="ID", help="Quest 12, repeatable r3, questline l2 or rumor (intake) i4."
    ),
]
Tags = Annotated[list[str] | None, typer.Option("--tag", "-t", help="May be repeated.")]
Line = Annotated[str | None, typer.Option(metavar="ID", help="A questline, such as l2.")]
Assignee = Annotated[str | None, typer.Option("--assignee", "--as", metavar="NAME", help="Who.")]

_TIME_OPTIONS = ("--due", "-d", "--wait", "--at", "--on", "--from", "--to")
_RHYTHM_OPTIONS = ("--every", "--recur")
_LONGEST_PHRASE = 6


class Name(NamedTuple):
    """A record as a person names it."""

    kind: Kind
    id: int

    def of_kind(self, *kinds: Kind) -> "Name":
        if self.kind not in kinds:
            raise UnsupportedTargetError(
                f"{PREFIXES[self.kind]}{self.id} is a {self.kind.replace('_', ' ')}.",
                recovery=f"Name a {' or '.join(kinds).replace('_', ' ')}.",
            )
        return self


def name_of(text: str, bare: Kind = "quest") -> Name:
    found = re.fullmatch(r"#?([rli]?)([0-9]{1,15})", text.strip().lower())
    if not found:
        raise InvalidInputError(
            f"{clip(text, 60)!r} is not an id.",
            recovery="Give one such as 12 or r3; `list` and `search` show them.",
        )
    kinds = {prefix: kind for kind, prefix in PREFIXES.items()} | {"": bare}
    return Name(kinds[found[1]], int(found[2]))


def line_id(text: str | None) -> int | None:
    return None if text is None else name_of(text, "questline").of_kind("questline").id


class Phrased(TyperCommand):
    """Lets an option's time or rhythm run over several words: `--due tomorrow 9:00`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        joined, rest = [], list(args)
        while rest and rest[0] != "--":
            joined.append(word := rest.pop(0))
            if rest and word in (*_TIME_OPTIONS, *_RHYTHM_OPTIONS):
                size = _phrase_size(rest, _time if word in _TIME_OPTIONS else spoken.rrule)
                joined.append(" ".join(rest[:size]))
                del rest[:size]
        return super().parse_args(ctx, joined + rest)


def _time(text: str, option: str) -> object:
    return spoken.when(text, option, clock.now())


def _phrase_size(words: list[str], read: Callable[[str, str], object]) -> int:
    """How many words belong to an option. What looks like a time of day always does."""
    for size in range(min(len(words), _LONGEST_PHRASE), 1, -1):
        phrase = " ".join(words[:size])
        if "=" in phrase or any(word.startswith("-") for word in words[1:size]):
            continue
        try:
            read(re.sub(r"\b\d\d?:\d\d$", "12:00", phrase), "")
        except InvalidInputError:
            continue
        return size
    return 1
