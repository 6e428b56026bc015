"""What an agent should know as it starts. This never loads a model."""

import sqlite3

from ghostpaw_codex._beliefs.records import Belief, Category, list_beliefs
from ghostpaw_codex._compare import conflicts
from ghostpaw_codex._compare.conflicts import Conflict
from ghostpaw_core import clock
from ghostpaw_core.brief import Section, compose, lines_that_could_fit
from ghostpaw_core.storage import snapshot
from ghostpaw_core.text import clip

_CONFLICTS_SHOWN = 10
_CONFLICT_CLAIM_CHARS = 180


def render_brief(db: sqlite3.Connection, max_chars: int) -> str:
    """The strongest beliefs in scope by category, and the open conflicts, as Markdown."""
    now, limit = clock.now(), lines_that_could_fit(max_chars)

    def section(heading: str, category: Category) -> Section:
        found = list_beliefs(db, category=category, order="strongest", limit=limit, now=now)
        return Section(heading, found.map(_belief_line), found.total)

    with snapshot(db):
        pairs = conflicts.list_known(db, scope=None, limit=_CONFLICTS_SHOWN, offset=0, now=now)
        sections = [
            section("Preferences", "preference"),
            section("Procedures", "procedure"),
            section("Facts", "fact"),
            Section("Open conflicts", pairs.map(_conflict_line), pairs.total),
            section("Capabilities", "capability"),
            section("Other beliefs", "custom"),
        ]
    return compose(
        "Codex: what is believed",
        sections,
        max_chars,
        empty="Nothing is remembered yet. Use remember_belief for what will matter later.",
        more="Find them with search_codex.",
    )


def _belief_line(belief: Belief) -> str:
    """A guess or a neglected belief says so, before the claim, which may be cut."""
    doubts: list[str] = [belief.source] if belief.source in ("distilled", "inferred") else []
    doubts += [] if belief.strength == "strong" else [belief.strength]
    return f"[{', '.join([str(belief.id), *doubts])}] {belief.claim}"


def _conflict_line(conflict: Conflict) -> str:
    pair = (conflict.older, conflict.newer)
    return " vs ".join(f"[{each.id}] {clip(each.claim, _CONFLICT_CLAIM_CHARS)}" for each in pair)
