"""The arguments that several commands share, and how a person names a record."""

import re
from typing import Annotated, Any, NamedTuple

import typer

from ghostpaw_core.cli import Cli
from ghostpaw_core.errors import InvalidInputError, UnsupportedTargetError
from ghostpaw_core.projects import scope
from ghostpaw_core.text import clip
from ghostpaw_questlog._entities.shared.record_table import Kind
from ghostpaw_questlog._views.lookup import find_by_id
from ghostpaw_questlog.tools._replies import QUOTE_CHARS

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
ForceEnd = Annotated[bool, typer.Option("--force", "-f", help="Although someone else holds it.")]

# Such as "12", "#12" or "r3".
_PREFIX_AND_ID = re.compile(r"#?([rli]?)([0-9]{1,15})")
_KINDS_BY_PREFIX = {prefix: kind for kind, prefix in PREFIXES.items() if prefix}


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


def parse_record_name(text: str, default_kind: Kind = "quest", *, cli: Cli) -> RecordName:
    """By its id, its key, or the id that it had in the program that it came from."""
    match = _PREFIX_AND_ID.fullmatch(text.strip().lower())
    if not match:
        return _find_by_other_id(cli, text, default_kind)
    prefix, digits = match.groups()
    return RecordName(_KINDS_BY_PREFIX.get(prefix, default_kind), int(digits))


def parse_questline_id(cli: Cli, text: str | None) -> int | None:
    if text is None:
        return None
    return parse_record_name(text, "questline", cli=cli).require_kind("questline").id


def passed_options(**fields: object) -> Any:
    """The fields whose option was given."""
    return {name: value for name, value in fields.items() if value is not None}


def _find_by_other_id(cli: Cli, text: str, preferred_kind: Kind) -> RecordName:
    with cli.open_database() as db:
        params = {"hidden": True, "scope": scope.resolve_for_reading(db, None)}
        keys = find_by_id(db, text.strip(), list(PREFIXES), params)
    # An imported epic may have become a quest and a questline. Two of one kind are ambiguous.
    ids_by_kind = dict(keys)
    if not keys or len(ids_by_kind) < len(keys):
        raise InvalidInputError(
            f"{clip(text, QUOTE_CHARS)!r} is not an id.",
            recovery="Give one such as 12 or r3; `list` and `search` show them.",
        )
    if preferred_kind in ids_by_kind:
        return RecordName(preferred_kind, ids_by_kind[preferred_kind])
    return RecordName(*keys[0])
