"""The gate that the tools put before a change of identity.

It opens on a theme that is unspent, and admits a change that rests on that theme.
"""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from ghostpaw_core import storage
from ghostpaw_core.errors import ClarificationError, GhostPawError, InvalidStateError
from ghostpaw_core.messages import Message, join, term
from ghostpaw_core.text import clip, one_line
from ghostpaw_souls._entities.souls.soul_record import Soul, get_active_soul, get_soul, short_name
from ghostpaw_souls._entities.themes.pending_shards import ShardGroup
from ghostpaw_souls._entities.themes.quoting import find_quotable_text
from ghostpaw_souls._entities.themes.readiness import Assessment, assess_soul, is_being_founded
from ghostpaw_souls._entities.versions.version import mark_versions_forced

_NO_THEME_ADVICE = Message(
    "name_theme_or_force",
    "If one of these is meant, give its shardIds; else observe first. Use force only if the owner "
    "asks for the change.",
)
_WEAK_THEME_ADVICE = Message(
    "observe_theme_or_force",
    "Observe more of it, or name one of these. Use force only if the owner asks for the change.",
)
_WHICH_SHARDS = Message(
    "name_same_shards",
    "Which evidence does this change rest on? These only sound alike. Give as shardIds just those "
    "that show its one mistake; if none recurs, observe first.",
)
_SEEMS_UNRELATED = Message(
    "theme_mismatch",
    "The change seems to be about something else than its {shards}. If so, undo it.",
    shards=term("shards"),
)
_CANNOT_CHECK = Message(
    "theme_unchecked",
    "Without the model, it can't be checked that this change rests on the evidence. "
    "Cite the {shards} that it rests on, or undo it.",
    shards=term("shards"),
)
_NO_THEME = "a theme that this change is about"
_THEMES_OFFERED = 5
_IDS_OFFERED = 12
_EXAMPLE_CHARS = 120
_SHARDS_QUOTED = 12
_QUOTES_PER_THEME = 6


class NotReadyError(InvalidStateError):
    """The evidence doesn't yet allow a change of identity. `details["missing"]` says why."""

    recovery = Message(
        "observe_or_force",
        "Record what you see with observe_soul until the soul is ready. If its owner asks for "
        "the change now, repeat the call with force: true.",
    )


class GateWarning(NamedTuple):
    code: str
    message: str


class ProposedChange(NamedTuple):
    """The sentences that a change brings, the shards that it cites, and the trait it rewords."""

    sentences: Sequence[str] = ()
    shard_ids: Collection[int] = ()
    trait_id: int | None = None


@dataclass(slots=True)
class GateCheck:
    """A change at the gate. `missing` is empty if it may pass.

    `matched_theme` is the theme that the change is about, if it cited none. `options` are the
    open themes to offer if it rests on none, and `suggested_themes` stand in where none is open.
    A soul that is being founded has no `assessment`. `enforce_gate` sets `soul_after` once the
    write is done.
    """

    soul_before: Soul
    soul_after: Soul
    assessment: Assessment | None = None
    missing: tuple[str, ...] = ()
    matched_theme: ShardGroup = ()
    options: Sequence[ShardGroup] = ()
    suggested_themes: Sequence[ShardGroup] = ()
    warnings: list[GateWarning] = field(default_factory=list)

    @property
    def has_changed(self) -> bool:
        return self.soul_after.version != self.soul_before.version


def check_evidence(
    db: sqlite3.Connection, soul_id: int | str, change: ProposedChange, now: datetime
) -> GateCheck:
    """Weigh a change against the evidence. That is slow, so it is done before the lock is taken."""
    soul = get_active_soul(db, soul_id)
    if is_being_founded(db, soul):
        return GateCheck(soul, soul)
    assessment = assess_soul(db, soul, now)
    check = GateCheck(soul, soul, assessment, assessment.readiness.missing)
    if not change.sentences:
        return check
    if change.shard_ids:
        _check_named_shards(db, check, assessment, change)
    else:
        _match_theme(db, check, assessment, change)
    return check


@contextmanager
def enforce_gate(db: sqlite3.Connection, check: GateCheck, *, force: bool) -> Iterator[None]:
    """Run a write in one transaction, and undo it if it changed a soul without the evidence.

    With `force` the change stays, marked in the history. A write that changes nothing passes.
    """
    with storage.atomic(db):
        # The evidence was checked before the lock, so another writer may have spent it since.
        checked_soul = check.soul_before
        soul = get_active_soul(db, checked_soul.id)
        if soul.level != checked_soul.level or soul.last_attuned_at != checked_soul.last_attuned_at:
            check.options = ()
            check.suggested_themes = ()
            check.missing = (
                "an observation newer than the attunement that another writer just made",
            )
        check.soul_before = soul
        yield
        check.soul_after = get_soul(db, soul.id)
        if not check.has_changed:
            check.warnings.clear()
        elif check.missing and not force:
            raise _refusal_error(db, check)
        elif check.missing:
            mark_versions_forced(db, soul.id, after=soul.version)
            template = "Forced, and marked in the history. It lacked {needs}."
            message = Message("gate_forced", template, needs=join(check.missing, "; "))
            check.warnings.insert(0, GateWarning("gate_forced", message))


def _check_named_shards(
    db: sqlite3.Connection, check: GateCheck, assessment: Assessment, change: ProposedChange
) -> None:
    from ghostpaw_souls._changes.gate import theme_matching

    named = [shard for shard in assessment.pending if shard.id in change.shard_ids]
    check.missing = tuple(theme_matching.missing_for_named_shards(db, assessment, named))
    check.options = assessment.open_themes
    if not check.missing and theme_matching.seems_unrelated(db, change.sentences, named):
        check.warnings.append(GateWarning("theme_mismatch", _SEEMS_UNRELATED))


def _match_theme(
    db: sqlite3.Connection, check: GateCheck, assessment: Assessment, change: ProposedChange
) -> None:
    """Record in `check` the theme that the change rests on, or that it has none."""
    from ghostpaw_souls._changes.gate import theme_matching

    if not assessment.readiness.ready:
        check.suggested_themes = theme_matching.list_suggested_themes(db, assessment)
        return
    check.options = assessment.open_themes
    check.matched_theme, is_certain = theme_matching.find_theme(
        db, assessment, change.sentences, change.trait_id
    )
    if not is_certain:
        check.warnings.append(GateWarning("theme_unchecked", _CANNOT_CHECK))
    elif not check.matched_theme:
        check.missing = (_NO_THEME,)


def _refusal_error(db: sqlite3.Connection, check: GateCheck) -> GhostPawError:
    """A question if there are themes that a change could rest on, else `NotReadyError`."""
    name = short_name(check.soul_before)
    if check.options:
        return _which_theme_error(db, name, check)
    if check.suggested_themes:
        return _which_shards_error(check.suggested_themes)
    template = "{name} is not ready to change. It needs {needs}."
    return NotReadyError(
        Message("not_ready", template, name=name, needs=join(check.missing, "; ")),
        details={"missing": list(check.missing)},
    )


def _which_shards_error(themes: Sequence[ShardGroup]) -> ClarificationError:
    """Likeness is a guess, so each shard is quoted, and no group is offered to be taken unread."""
    shards = [shard for theme in themes for shard in theme[-_QUOTES_PER_THEME:]]
    options = [
        {"shardIds": [shard.id], "example": clip(one_line(shard.content), _EXAMPLE_CHARS)}
        for shard in shards[:_SHARDS_QUOTED]
    ]
    return ClarificationError(_WHICH_SHARDS, missing=["shardIds"], options=options)


def _which_theme_error(db: sqlite3.Connection, name: str, check: GateCheck) -> ClarificationError:
    # A verdict and a tag may hold the same shards. They are offered once.
    themes_by_ids = {tuple(shard.id for shard in theme): theme for theme in check.options}
    options = []
    for shard_ids, theme in list(themes_by_ids.items())[:_THEMES_OFFERED]:
        option: dict[str, object] = {"shardIds": shard_ids[-_IDS_OFFERED:]}
        example = find_quotable_text(db, theme)
        if example:
            option["example"] = clip(one_line(example), _EXAMPLE_CHARS)
        options.append(option)
    if check.missing == (_NO_THEME,):
        question = "Which evidence does this change rest on?"
        text = join([question, f"It matches no theme on which {name} is ready.", _NO_THEME_ADVICE])
    else:
        template = "That theme can't carry a change yet. It needs {needs}."
        lack = Message("theme_not_open", template, needs=join(check.missing, "; "))
        text = join([lack, _WEAK_THEME_ADVICE])
    return ClarificationError(text, missing=["shardIds"], options=options)
