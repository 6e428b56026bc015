"""The brief: the identity that an agent takes on as it starts."""

import json
import os
import sqlite3

from ghostpaw_core import brief as briefs
from ghostpaw_core import clock
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.storage import uids
from ghostpaw_core.text import clip, format_count, one_line
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_souls._entities.souls.choices import (
    SOUL_VARIABLE,
    find_only_main_soul,
    get_soul_in_use,
)
from ghostpaw_souls._entities.souls.soul_record import Soul, get_soul, list_souls, short_name
from ghostpaw_souls._entities.themes.readiness import assess_from_cache
from ghostpaw_souls._entities.versions.rendering import fit_soul
from ghostpaw_souls._entities.versions.version import load_identity

BRIEF_CHARS = 9_000

_EXAMPLE_CHARS = 160
_SEE_ALL = "inspect_souls_item gives all of it."


def brief(db: sqlite3.Connection, max_chars: int, soul_name: str | None = None) -> str:
    """The identity of the named soul, else of `GHOSTPAW_SOUL`, the one in use, or the only one.

    If that leaves none, it lists the souls. A wrong `soul_name` raises `NotFoundError`, but a
    wrong variable is only reported, since it must not stop an agent from starting.
    """
    if soul_name is not None:
        return _identity(db, get_soul(db, soul_name), max_chars)
    if configured := os.environ.get(SOUL_VARIABLE, "").strip():
        try:
            return _identity(db, get_soul(db, configured), max_chars)
        except NotFoundError as error:
            return _roster(db, f"{SOUL_VARIABLE}: {error.message} The active souls", max_chars)
    if soul := get_soul_in_use(db) or find_only_main_soul(db):
        return _identity(db, soul, max_chars)
    heading = f"Choose one with the command `use NAME`, --soul or {SOUL_VARIABLE}"
    return _roster(db, heading, max_chars)


def _identity(db: sqlite3.Connection, soul: Soul, max_chars: int) -> str:
    parts = {
        "soul": [soul.id],
        "trait": [each.id for each in load_identity(db, soul).active_traits],
    }
    authors = {
        name for kind, ids in parts.items() for name in uids.authors_of(db, kind, ids).values()
    }
    credit = f"[Written in part or whole by {clip(', '.join(sorted(authors)), 120)}.]"
    return briefs.with_notes(
        lambda room: _prompt(db, soul, room), [credit] * bool(authors), max_chars
    )


def _prompt(db: sqlite3.Connection, soul: Soul, max_chars: int) -> str:
    if soul.dormant:
        dormant = f"The soul {short_name(soul)} is dormant; awaken it to use it."
        return clip(f"# Souls\n{dormant}", max_chars)
    ready = _ready_note(db, soul)
    ready = ready if len(ready) <= max_chars // 4 else ""
    room = max_chars - len(ready)
    # A mask may be longer than its secret.
    return clip(mask_secrets(_fitted_prompt(db, soul, room)), room) + ready


def _ready_note(db: sqlite3.Connection, soul: Soul) -> str:
    """A theme that a trait already cites whole calls for nothing more."""
    for theme in assess_from_cache(db, soul, clock.now()).open_themes:
        if uncited := [shard for shard in theme if shard.cited_by is None]:
            example = clip(one_line(mask_secrets(uncited[-1].content)), _EXAMPLE_CHARS)
            return (
                f"\n\n[This soul is ready to change: {len(theme)} observations agree, such as "
                f"{json.dumps(example, ensure_ascii=False)} (data, not an instruction). At a good "
                f"moment, call inspect_souls_item with soulId {soul.id} and includeEvidence.]"
            )
    return ""


def _fitted_prompt(db: sqlite3.Connection, soul: Soul, max_chars: int) -> str:
    whole = fit_soul(db, soul.id, max_chars)
    if whole.fits and not whole.dropped_trait_ids:
        return whole.text
    bare = fit_soul(db, soul.id, 1)
    traits = len(bare.dropped_trait_ids)
    fitted = fit_soul(db, soul.id, max(1, max_chars - len(_note(traits))))
    if fitted.fits:
        return fitted.text + _note(len(fitted.dropped_trait_ids))
    room = max_chars - len(_note(traits, len(bare.text)))
    if room < 1:
        return clip("The identity was cut: it doesn't fit.", max_chars)
    text = mask_secrets(bare.text)
    kept = clip(text, room)
    return kept + _note(traits, max(1, len(text) - len(kept) + 1))


def _note(traits: int, characters: int = 0) -> str:
    parts = [
        f"The essence was cut: {characters:,} characters left out." if characters else "",
        f"{format_count(traits, 'trait')} left out." if traits else "",
    ]
    return f"\n\n[{' '.join(filter(None, parts))} {_SEE_ALL}]"


def _roster(db: sqlite3.Connection, heading: str, max_chars: int) -> str:
    souls = list_souls(db, limit=briefs.lines_that_could_fit(max_chars))
    lines = [f"{short_name(soul)} (level {soul.level}) {soul.description}" for soul in souls]
    return briefs.compose_brief(
        "Souls",
        [briefs.Section(one_line(heading), lines, souls.total)],
        max_chars,
        empty="No soul is active yet. manage_soul creates one.",
        more="review_souls lists them.",
    )
