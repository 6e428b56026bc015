"""The brief: the identity that an agent takes on as it starts."""

import os
import sqlite3

from ghostpaw_core import brief as briefs
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.text import clip, counted, one_line
from ghostpaw_souls._identity.rendering import fit_soul
from ghostpaw_souls._identity.roster import SOUL_VARIABLE, Soul, called, get_soul, list_souls

BRIEF_CHARS = 9_000

_SEE_ALL = "inspect_souls_item gives all of it."


def brief(db: sqlite3.Connection, max_chars: int, soul_name: str | None = None) -> str:
    """The identity of the named soul, else of `GHOSTPAW_SOUL`, else of the only active one.

    With several souls and no name, it lists them. A wrong `soul_name` raises `NotFoundError`, but
    a wrong variable is only reported, since it must not stop an agent from starting.
    """
    if soul_name is not None:
        return _identity(db, get_soul(db, soul_name), max_chars)
    if configured := os.environ.get(SOUL_VARIABLE, "").strip():
        try:
            return _identity(db, get_soul(db, configured), max_chars)
        except NotFoundError as error:
            return _roster(db, f"{SOUL_VARIABLE}: {error.message} The active souls", max_chars)
    souls = list_souls(db, limit=2)
    if len(souls) == 1:
        return _identity(db, souls[0], max_chars)
    return _roster(db, f"Choose one with --soul or {SOUL_VARIABLE}", max_chars)


def _identity(db: sqlite3.Connection, soul: Soul, max_chars: int) -> str:
    if soul.dormant:
        return clip(f"# Souls\nThe soul {called(soul)} is dormant; awaken it to use it.", max_chars)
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
    kept = clip(bare.text, room)
    return kept + _note(traits, len(bare.text) - len(kept) + 1)


def _note(traits: int, characters: int = 0) -> str:
    parts = [
        f"The essence was cut: {characters:,} characters left out." if characters else "",
        f"{counted(traits, 'trait')} left out." if traits else "",
    ]
    return f"\n\n[{' '.join(filter(None, parts))} {_SEE_ALL}]"


def _roster(db: sqlite3.Connection, heading: str, max_chars: int) -> str:
    souls = list_souls(db, limit=briefs.lines_that_could_fit(max_chars))
    lines = [f"{called(soul)} (level {soul.level}) {soul.description}" for soul in souls]
    return briefs.compose(
        "Souls",
        [briefs.Section(one_line(heading), lines, souls.total)],
        max_chars,
        empty="No soul is active yet. manage_soul creates one.",
        more="review_souls lists them.",
    )
