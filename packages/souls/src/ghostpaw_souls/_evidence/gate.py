"""The gate that the tools put before a change of identity.

It opens on a theme that is unspent, and admits a change that rests on that theme.
"""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from ghostpaw_core import limits, storage
from ghostpaw_core.errors import ClarificationError, GhostPawError, InvalidStateError
from ghostpaw_core.text import clip, one_line
from ghostpaw_souls._evidence.readiness import Verdict, is_founding, weigh_soul
from ghostpaw_souls._evidence.sightings import Group
from ghostpaw_souls._identity.roster import Soul, changeable_soul, get_soul, short_name
from ghostpaw_souls._identity.versions import mark_forced

NO_THEME_ADVICE = (
    "If one of these is meant, give its shardIds; else observe first. Use force only if the owner "
    "asks for the change."
)
_NO_THEME = "a theme that this change is about"
_THEMES_OFFERED = 5
_IDS_OFFERED = 12


class NotReadyError(InvalidStateError):
    """The evidence doesn't yet allow a change of identity. `details["missing"]` says why."""

    recovery = (
        "Record what you see with observe_soul until the soul is ready. If its owner asks for "
        "the change now, repeat the call with force: true."
    )


class Caution(NamedTuple):
    code: str
    message: str


class Change(NamedTuple):
    """The sentences that a change brings, the shards that it cites, and the trait it rewords."""

    wording: Sequence[str] = ()
    shard_ids: Collection[int] = ()
    trait_id: int | None = None


@dataclass(slots=True)
class Passage:
    """A change at the gate. `missing` is empty if it may pass, and `after` is set on exit.

    `found` is the theme that the change is about, if it cited none. A soul that is being founded
    has no `verdict`.
    """

    before: Soul
    after: Soul
    verdict: Verdict | None = None
    missing: tuple[str, ...] = ()
    found: Group = ()
    cautions: list[Caution] = field(default_factory=list)

    @property
    def changed(self) -> bool:
        return self.after.version != self.before.version

    @property
    def to_cite(self) -> list[int]:
        """A second citation would fade a shard, which only the caller should decide."""
        return [shard.id for shard in self.found if shard.cited_by is None][-limits.BATCH :]


def approach(db: sqlite3.Connection, soul_id: int | str, change: Change, now: datetime) -> Passage:
    """Weigh a change against the evidence. That is slow, so it is done before the lock is taken."""
    soul = changeable_soul(db, soul_id)
    if is_founding(db, soul):
        return Passage(soul, soul)
    verdict = weigh_soul(db, soul, now)
    passage = Passage(soul, soul, verdict, verdict.readiness.missing)
    if verdict.readiness.ready and change.wording:
        _find_grounds(db, passage, verdict, change)
    return passage


@contextmanager
def gate(db: sqlite3.Connection, passage: Passage, *, force: bool) -> Iterator[None]:
    """Run a write in one transaction, and undo it if it changed a soul without the evidence.

    With `force` the change stays, marked in the history. A write that changes nothing passes.
    """
    with storage.atomic(db):
        weighed, soul = passage.before, changeable_soul(db, passage.before.id)
        if (soul.level, soul.last_attuned_at) != (weighed.level, weighed.last_attuned_at):
            passage.missing = (
                "an observation newer than the attunement that another writer just made",
            )
        passage.before = soul
        yield
        passage.after = get_soul(db, soul.id)
        if not passage.changed:
            passage.cautions.clear()
        elif passage.missing and not force:
            raise _refusal(passage)
        elif passage.missing:
            mark_forced(db, soul.id, after=soul.version)
            forced = f"Forced, and marked in the history. It lacked {'; '.join(passage.missing)}."
            passage.cautions.insert(0, Caution("gate_forced", forced))


def example_of(theme: Group) -> str:
    return theme[-1].content


def _find_grounds(
    db: sqlite3.Connection, passage: Passage, verdict: Verdict, change: Change
) -> None:
    from ghostpaw_souls._evidence import grounds

    if change.shard_ids:
        theme = grounds.cited_theme(verdict, change.shard_ids)
        if not theme:
            passage.missing = (_NO_THEME,)
        elif grounds.seems_unrelated(db, change.wording, theme):
            doubt = "The change seems to be about something else than its shards. If so, undo it."
            passage.cautions.append(Caution("theme_mismatch", doubt))
        return
    passage.found, certain = grounds.find_theme(db, verdict, change.wording, change.trait_id)
    if not certain:
        doubt = (
            "Without the model, it can't be checked that this change rests on the evidence. "
            "Cite the shards that it rests on, or undo it."
        )
        passage.cautions.append(Caution("theme_unchecked", doubt))
    elif not passage.found:
        passage.missing = (_NO_THEME,)


def _refusal(passage: Passage) -> GhostPawError:
    name, missing = short_name(passage.before), passage.missing
    if missing != (_NO_THEME,) or not passage.verdict:
        return NotReadyError(
            f"{name} is not ready to change. It needs {'; '.join(missing)}.",
            details={"missing": list(missing)},
        )
    themes = {tuple(s.id for s in theme): theme for theme in passage.verdict.open_themes}
    return ClarificationError(
        f"Which evidence does this change rest on? It matches no theme on which {name} is ready. "
        + NO_THEME_ADVICE,
        missing=["shardIds"],
        options=[
            {"shardIds": ids[-_IDS_OFFERED:], "example": clip(one_line(example_of(theme)), 120)}
            for ids, theme in list(themes.items())[:_THEMES_OFFERED]
        ],
    )
