"""What an agent should know as it starts. This never loads a model."""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial

from ghostpaw_codex._entities.beliefs.belief import Belief, Category
from ghostpaw_codex._entities.beliefs.relative_time import find_relative_time
from ghostpaw_codex._entities.pairs.conflicts import Conflict, list_conflicts
from ghostpaw_codex._entities.ties.file_checks import find_changed_files
from ghostpaw_codex._entities.ties.tie import imported_lines
from ghostpaw_codex._schema.claim_context import shorten_context
from ghostpaw_codex._views.recall.for_brief import RULE_CATEGORIES, select_brief_beliefs
from ghostpaw_codex._views.recall.heading_groups import group_by_heading
from ghostpaw_core import clock
from ghostpaw_core.brief import LazyLines, Section, compose_brief
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import fetch_value, snapshot, uids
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
# About what is shown of a claim, after its notes.
_CLAIM_CHARS = 380
_SHORT_LINE_CHARS = 30
# The title, a heading and the last line.
_FRAME_CHARS = 160
_AUTHOR_CHARS = 40
_FILE_NAME_CHARS = 80
_RIVALS_NAMED = 3

# Lines of a lower rank get room first. The first few lines of a section rank a step ahead of the
# rest, so that one long section can't crowd out the others.
_FIRST_FEW = 3
_PINNED_RANK = 0
_FIRST_USER_RANK = 1
_USER_RANK = 2
_FIRST_AGENT_RANK = 3
_AGENT_RANK = 4
_IMPORTED_RULE_RANK = 5
_IMPORTED_REST_RANK = 6
_OUTDATED_RANK = 7


def render_brief(
    db: sqlite3.Connection,
    max_chars: int,
    *,
    now: datetime | None = None,
    loaded: Mapping[int, str] | None = None,
) -> str:
    """The pinned beliefs, then the user's word, the agent's and what was imported, as Markdown.

    `loaded` has the beliefs that the client loads by itself, and where. They are left out.
    """
    loaded = loaded or {}
    now = clock.now(now)
    most_lines = max(1, max_chars // _SHORT_LINE_CHARS)
    with snapshot(db):
        pinned, own, imported = select_brief_beliefs(db, most_lines, now, left_out=loaded)
        conflicts = list_conflicts(db, compare_pending=False, limit=_CONFLICTS_SHOWN, now=now)
        ids = [belief.id for page in (pinned, imported, *own.values()) for belief in page]
        changed = find_changed_files(db, ids)
        places = imported_lines(db, (belief.id for belief in imported))
        authors = uids.authors_of(db, "belief", ids)
    format_line = partial(format_belief_line, db, changed=changed, authors=authors)

    sections = [_pinned_section(pinned.map(format_line), max_chars)]
    for category, heading in _HEADINGS.items():
        beliefs = own[category]
        ranks = [_rank_own_belief(belief, index, changed) for index, belief in enumerate(beliefs)]
        sections.append(Section(heading, LazyLines(beliefs, format_line), beliefs.total, ranks))
        if category == "fact":
            sections.append(_conflict_section(conflicts, loaded))
    sections += _file_sections(imported, places, changed, format_line)
    empty = "Nothing is remembered yet."
    if loaded:
        empty = "Nothing is remembered beyond your instruction files."
    return compose_brief(
        "Codex: what is believed",
        sections,
        max_chars,
        empty=f"{empty} Use remember_belief for what will matter later.",
        more="Find them with search_codex.",
    )


def format_belief_line(
    db: sqlite3.Connection,
    belief: Belief,
    changed: Collection[int],
    authors: Mapping[int, str],
    rivals: Sequence[int] = (),
) -> str:
    """A line such as "[12, inferred, fading] The claim", with secrets masked.

    The doubts come before the claim, because the line's end may be cut.
    """
    notes = [str(belief.id)]
    if belief.source in ("distilled", "inferred"):
        notes.append(belief.source)
    if belief.strength != "strong":
        notes.append(belief.strength)
    if belief.id in changed:
        notes.append("source changed")
    if belief.id in authors:
        notes.append(f"by {clip(one_line(authors[belief.id]), _AUTHOR_CHARS)}")
    if rivals:
        rival_ids = " and ".join(str(rival) for rival in rivals[:_RIVALS_NAMED])
        notes.append(f"conflicts with {rival_ids}")
    if find_relative_time(belief.claim):
        notes.append(f"said {clock.to_local(_first_stated_at(db, belief)):%Y-%m-%d}")
    claim = shorten_context(mask_secrets(belief.claim), belief.provenance, _CLAIM_CHARS)
    return f"[{', '.join(notes)}] {one_line(claim)}"


def _first_stated_at(db: sqlite3.Connection, belief: Belief) -> datetime:
    """When the earliest version with the same claim was made: the day "tomorrow" counts from."""
    sql = """WITH RECURSIVE same (id, claim_key, created_at) AS (
            SELECT id, claim_key, created_at FROM codex_beliefs WHERE id = ?
            UNION SELECT b.id, b.claim_key, b.created_at FROM same JOIN codex_beliefs b
                ON b.claim_key = same.claim_key AND b.superseded_by = same.id
        ) SELECT min(created_at) FROM same"""
    earliest_ms: int | None = fetch_value(db, sql, (belief.id,))
    if earliest_ms is None:
        return belief.created_at
    return clock.from_ms(earliest_ms)


def _pinned_section(lines: Page[str], max_chars: int) -> Section:
    """Where the pins alone overfill the brief, the longest are cut so that each keeps a line."""
    line_chars = _longest_line_that_fits(lines, max_chars)
    clipped = [clip(line, line_chars) for line in lines]
    return Section("Pinned", clipped, lines.total, [_PINNED_RANK] * len(lines))


def _longest_line_that_fits(lines: Sequence[str], max_chars: int) -> int:
    """Short lines stay whole, and the others share the room that is left equally."""
    room = max_chars - _FRAME_CHARS - len("\n- ") * len(lines)
    for index, size in enumerate(sorted(len(line) for line in lines)):
        share = room // (len(lines) - index)
        if size > share:
            return max(share, _SHORT_LINE_CHARS)
        room -= size
    return max_chars


def _rank_own_belief(belief: Belief, index: int, changed: Collection[int]) -> int:
    if belief.source == "explicit":
        return _FIRST_USER_RANK if index < _FIRST_FEW else _USER_RANK
    if belief.id in changed:
        return _IMPORTED_REST_RANK
    return _FIRST_AGENT_RANK if index < _FIRST_FEW else _AGENT_RANK


def _rank_imported_belief(belief: Belief, changed: Collection[int]) -> int:
    if belief.id in changed:
        return _OUTDATED_RANK
    if belief.category in RULE_CATEGORIES:
        return _IMPORTED_RULE_RANK
    return _IMPORTED_REST_RANK


def _file_sections(
    imported: Page[Belief],
    places: dict[int, tuple[str, int]],
    changed: Collection[int],
    format_line: Callable[[Belief], str],
) -> Iterator[Section]:
    """A section for each file that beliefs were imported from, in the order of its lines."""

    def file_and_line(belief: Belief) -> tuple[str, int]:
        if belief.id in places:
            return places[belief.id]
        file_name, _, _ = (belief.provenance or "").partition(" > ")
        return file_name, 0

    by_file: dict[str, list[Belief]] = {}
    for belief in sorted(imported, key=lambda belief: (file_and_line(belief), belief.id)):
        file_name, _ = file_and_line(belief)
        by_file.setdefault(file_name, []).append(belief)
    for file_name, beliefs in by_file.items():
        title = f"From {clip(one_line(mask_secrets(file_name)), _FILE_NAME_CHARS)}"
        # Within a rank, lines get room in the file's order, whichever group they are in.
        ranks = {
            belief.id: _rank_imported_belief(belief, changed) * len(imported) + position
            for position, belief in enumerate(beliefs)
        }
        for heading, group in group_by_heading(beliefs, len(f"\n\n## {title}: ")):
            name = title
            if heading:
                name += f": {one_line(mask_secrets(heading))}"
            group_ranks = [ranks[belief.id] for belief in group]
            yield Section(name, LazyLines(group, format_line), len(group), group_ranks)
    # A section without lines, so that the brief also counts the beliefs that weren't loaded.
    yield Section("", [], imported.total - len(imported))


def _conflict_section(conflicts: Page[Conflict], loaded: Mapping[int, str]) -> Section:
    ranks = [
        _FIRST_USER_RANK if index < _FIRST_FEW else _AGENT_RANK for index in range(len(conflicts))
    ]
    lines = conflicts.map(lambda conflict: _conflict_line(conflict, loaded))
    return Section("Open conflicts", lines, conflicts.total, ranks)


def _conflict_line(conflict: Conflict, loaded: Mapping[int, str]) -> str:
    sides = []
    for belief in (conflict.older, conflict.newer):
        text = shorten_context(mask_secrets(belief.claim), belief.provenance, _CONFLICT_CLAIM_CHARS)
        if belief.id in loaded:
            text = f"the line at {loaded[belief.id]}"
        sides.append(f"[{belief.id}] {clip(mask_secrets(text), _CONFLICT_CLAIM_CHARS)}")
    return " vs ".join(sides)
