"""What an agent should know as it starts. This never loads a model."""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial

from ghostpaw_codex._entities.beliefs.belief import Belief, Category
from ghostpaw_codex._entities.beliefs.queries import list_pinned
from ghostpaw_codex._entities.beliefs.relative_time import find_relative_time
from ghostpaw_codex._entities.pairs.conflicts import Conflict, list_conflicts
from ghostpaw_codex._entities.ties.file_checks import find_changed_files
from ghostpaw_codex._entities.ties.tie import imported_lines
from ghostpaw_codex._views.recall.for_brief import RULE_CATEGORIES, select_brief_beliefs
from ghostpaw_core import clock
from ghostpaw_core.brief import LazyLines, Section, compose_brief
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import scalar, snapshot, uids
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.text.secrets import mask_secrets

_HEADINGS: dict[Category, str] = {
    "preference": "Preferences",
    "procedure": "Procedures",
    "fact": "Facts",
    "capability": "Capabilities",
    "custom": "Other beliefs",
}
_CONFLICTS_SHOWN = 10
_CONFLICT_CLAIM_CHARS = 180
_SHORT_LINE_CHARS = 30
# The title, a heading and the last line.
_FRAME_CHARS = 160
# Who gets room first. The first few lines of a section go a step ahead, so that none starves.
_PINNED, _USERS, _AGENTS, _IMPORTED_RULES, _IMPORTED_REST, _OUTDATED = 0, 2, 4, 5, 6, 7
_FIRST_FEW = 3


def render_brief(db: sqlite3.Connection, max_chars: int, *, now: datetime | None = None) -> str:
    """The pinned beliefs, then the user's word, the agent's and what was imported, as Markdown."""
    now = clock.now(now)
    with snapshot(db):
        pinned = list_pinned(db, now=now)
        own, imported = select_brief_beliefs(db, max(1, max_chars // _SHORT_LINE_CHARS), now)
        pairs = list_conflicts(db, compare_pending=False, limit=_CONFLICTS_SHOWN, now=now)
        shown = [*pinned, *imported, *(belief for page in own.values() for belief in page)]
        changed = find_changed_files(db, (belief.id for belief in shown))
        places = imported_lines(db, (belief.id for belief in imported))
        authors = uids.authors_of(db, "belief", (belief.id for belief in shown))
    line = partial(belief_line, db, changed=changed, authors=authors)

    sections = [_pinned_section(pinned.map(line), max_chars)]
    for category, heading in _HEADINGS.items():
        found = own[category]
        ranks = [_rank(belief, at, changed) for at, belief in enumerate(found)]
        sections.append(Section(heading, LazyLines(found, line), found.total, ranks))
        if category == "fact":
            ranks = [_USERS - 1 if at < _FIRST_FEW else _AGENTS for at in range(len(pairs))]
            sections.append(
                Section("Open conflicts", pairs.map(_conflict_line), pairs.total, ranks)
            )
    sections += _file_sections(imported, places, changed, line)
    return compose_brief(
        "Codex: what is believed",
        sections,
        max_chars,
        empty="Nothing is remembered yet. Use remember_belief for what will matter later.",
        more="Find them with search_codex.",
    )


def belief_line(
    db: sqlite3.Connection,
    belief: Belief,
    changed: Collection[int],
    authors: Mapping[int, str],
    rivals: Sequence[int] = (),
) -> str:
    """What is in doubt comes before the claim, which may be cut. Secrets are masked."""
    notes: list[str] = [belief.source] if belief.source in ("distilled", "inferred") else []
    notes += [] if belief.strength == "strong" else [belief.strength]
    notes += ["source changed"] if belief.id in changed else []
    notes += [f"by {clip(one_line(authors[belief.id]), 40)}"] if belief.id in authors else []
    notes += [f"conflicts with {' and '.join(map(str, rivals[:3]))}"] if rivals else []
    if find_relative_time(belief.claim):
        notes.append(f"said {clock.local(_first_said(db, belief)):%Y-%m-%d}")
    return f"[{', '.join([str(belief.id), *notes])}] {one_line(mask_secrets(belief.claim))}"


def _first_said(db: sqlite3.Connection, belief: Belief) -> datetime:
    """A correction of its details alone doesn't move "tomorrow" to another day."""
    sql = """WITH RECURSIVE same (id, claim_key, created_at) AS (
            SELECT id, claim_key, created_at FROM codex_beliefs WHERE id = ?
            UNION SELECT b.id, b.claim_key, b.created_at FROM same JOIN codex_beliefs b
                ON b.claim_key = same.claim_key AND b.superseded_by = same.id
        ) SELECT min(created_at) FROM same"""
    first = scalar(db, sql, (belief.id,))
    return belief.created_at if first is None else clock.from_ms(first)


def _pinned_section(lines: Page[str], max_chars: int) -> Section:
    """Where the pins alone overfill the brief, the longest are cut so that each keeps a line."""
    room, sizes = max_chars - _FRAME_CHARS - len("\n- ") * len(lines), sorted(map(len, lines))
    longest = max_chars
    for done, size in enumerate(sizes):
        if size > (share := room // (len(sizes) - done)):
            longest = max(share, _SHORT_LINE_CHARS)
            break
        room -= size
    cut = [clip(line, longest) for line in lines]
    return Section("Pinned", cut, lines.total, [_PINNED] * len(lines))


def _rank(belief: Belief, position: int, changed: Collection[int]) -> int:
    if belief.source == "explicit":
        return _USERS - (position < _FIRST_FEW)
    return _IMPORTED_REST if belief.id in changed else _AGENTS - (position < _FIRST_FEW)


def _file_sections(
    imported: Page[Belief],
    places: dict[int, tuple[str, int]],
    changed: Collection[int],
    line: Callable[[Belief], str],
) -> Iterator[Section]:
    def place(belief: Belief) -> tuple[str, int]:
        return places.get(belief.id) or ((belief.provenance or "").split(" > ")[0], 0)

    def rank(belief: Belief) -> int:
        if belief.id in changed:
            return _OUTDATED
        return _IMPORTED_RULES if belief.category in RULE_CATEGORIES else _IMPORTED_REST

    by_file: dict[str, list[Belief]] = {}
    for belief in sorted(imported, key=lambda belief: (place(belief), belief.id)):
        by_file.setdefault(place(belief)[0], []).append(belief)
    for name, beliefs in by_file.items():
        lines = LazyLines(beliefs, line)
        heading = f"From {clip(one_line(mask_secrets(name)), 80)}"
        yield Section(heading, lines, len(lines), list(map(rank, beliefs)))
    yield Section("", [], imported.total - len(imported))


def _conflict_line(conflict: Conflict) -> str:
    pair = (conflict.older, conflict.newer)
    sides = (
        f"[{each.id}] {clip(mask_secrets(each.claim), _CONFLICT_CLAIM_CHARS)}" for each in pair
    )
    return " vs ".join(sides)
