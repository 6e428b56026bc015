"""What an agent should know as it starts. This never loads a model."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from itertools import chain

from ghostpaw_codex._entities.beliefs.belief import Belief, Category
from ghostpaw_codex._entities.beliefs.relative_time import find_relative_time
from ghostpaw_codex._entities.pairs.conflicts import list_conflicts
from ghostpaw_codex._entities.ties.file_checks import find_doubtful_ids
from ghostpaw_codex._entities.ties.tie import imported_lines
from ghostpaw_codex._schema.claim_context import shorten_context
from ghostpaw_codex._views.recall.file_notes import describe_changed_files
from ghostpaw_codex._views.recall.for_brief import RULE_CATEGORIES, select_brief_beliefs
from ghostpaw_codex._views.recall.heading_groups import group_by_heading
from ghostpaw_codex._views.recall.open_pairs import OpenPair, find_open_pairs, pair_of
from ghostpaw_codex._views.recall.pair_lines import PairLine, format_pair_line
from ghostpaw_core import clock
from ghostpaw_core.brief import MAX_LINE_CHARS, LazyLines, Section, compose_brief, with_notes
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
_NEAR_HEADING = "Alike: the later may replace the earlier, or both may hold"
# About what is shown of a claim, after its notes.
_CLAIM_CHARS = 380
_SHORT_LINE_CHARS = 30
# The title, a heading and the last line.
_FRAME_CHARS = 160
_AUTHOR_CHARS = 40
_BRANCH_CHARS = 60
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
    A belief with an open pair is given in that pair's line, which takes its rank.
    """
    loaded = loaded or {}
    now = clock.now(now)
    most_lines = max(1, max_chars // _SHORT_LINE_CHARS)
    with snapshot(db):
        pinned, own, imported = select_brief_beliefs(db, most_lines, now, left_out=loaded)
        conflicts = list_conflicts(db, compare_pending=False, limit=_CONFLICTS_SHOWN, now=now)
        ids = [belief.id for page in (pinned, imported, *own.values()) for belief in page]
        pairs_by_id = find_open_pairs(db, ids, now)
        conflict_pairs = [pair_of(each.older, each.newer, is_conflict=True) for each in conflicts]
        pairs = {*conflict_pairs, *chain.from_iterable(pairs_by_id.values())}
        ids += [belief_id for pair in pairs for belief_id in pair.ids]
        changed = find_doubtful_ids(db, ids)
        places = imported_lines(db, (belief.id for belief in imported))
        authors = uids.authors_of(db, "belief", ids)
    format_line = partial(format_belief_line, db, changed=changed, authors=authors)
    format_notes = partial(format_belief_notes, db, changed=changed, authors=authors, is_dated=True)

    ranks = _rank_beliefs(pinned, own.values(), imported, changed)
    pair_lines = {pair: format_pair_line(pair, format_notes, loaded) for pair in pairs}
    pair_ranks = _rank_pairs(conflict_pairs, pairs_by_id, ranks, pair_lines)
    paired_ids = {
        belief_id for pair, line in pair_lines.items() if line.is_whole for belief_id in pair.ids
    }
    sections = [_pinned_section(pinned.map(format_line), max_chars)]
    for category, heading in _HEADINGS.items():
        beliefs = _drop_beliefs(own[category], paired_ids)
        own_ranks = [ranks[belief.id] for belief in beliefs]
        sections.append(Section(heading, LazyLines(beliefs, format_line), beliefs.total, own_ranks))
        if category == "fact":
            sections += _pair_sections(pair_ranks, pair_lines, conflicts.total)
    sections += _file_sections(_drop_beliefs(imported, paired_ids), places, changed, format_line)
    empty = "Nothing is remembered yet."
    if loaded:
        empty = "Nothing is remembered beyond your instruction files."
    compose = partial(
        compose_brief,
        "Codex: what is believed",
        sections,
        empty=f"{empty} Use remember_belief for what will matter later.",
        more="Find them with search_codex.",
    )
    return with_notes(compose, describe_changed_files(db, loaded), max_chars)


def format_belief_line(
    db: sqlite3.Connection,
    belief: Belief,
    changed: Collection[int],
    authors: Mapping[int, str],
    rivals: Sequence[int] = (),
) -> str:
    """A line such as "[12, inferred, fading] The claim", with secrets masked."""
    claim = shorten_context(mask_secrets(belief.current_claim), belief.provenance, _CLAIM_CHARS)
    line = f"{format_belief_notes(db, belief, changed, authors, rivals)} {one_line(claim)}"
    if not belief.would_replace:
        return line
    held = [f"[{old.id}] {one_line(mask_secrets(old.claim))}" for old in belief.would_replace]
    ending = f" | here still {' and '.join(held)}"
    return clip(line, max(MAX_LINE_CHARS // 2, MAX_LINE_CHARS - len(ending))) + ending


def format_belief_notes(
    db: sqlite3.Connection,
    belief: Belief,
    changed: Collection[int],
    authors: Mapping[int, str],
    rivals: Sequence[int] = (),
    *,
    is_dated: bool = False,
) -> str:
    """The id and the doubts. They come before the claim, because a line's end may be cut."""
    notes = [str(belief.id)]
    if belief.from_branch:
        notes.append(f"from branch {clip(one_line(belief.from_branch), _BRANCH_CHARS)}")
    if belief.source in ("distilled", "inferred"):
        notes.append(belief.source)
    if belief.strength != "strong":
        notes.append(belief.strength)
    if belief.id in changed:
        notes.append("source changed")
    if belief.id in authors:
        notes.append(f"by {clip(one_line(authors[belief.id]), _AUTHOR_CHARS)}")
    if find_relative_time(belief.claim):
        notes.append(f"said {clock.to_local(_first_stated_at(db, belief)):%Y-%m-%d}")
    elif is_dated:
        notes.append(f"{clock.to_local(_first_stated_at(db, belief)):%Y-%m-%d}")
    if rivals:
        rival_ids = " and ".join(str(rival) for rival in rivals[:_RIVALS_NAMED])
        notes.append(f"conflicts with {rival_ids}")
    return f"[{', '.join(notes)}]"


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


def _drop_beliefs(page: Page[Belief], ids: Collection[int]) -> Page[Belief]:
    kept = [belief for belief in page if belief.id not in ids]
    return Page(kept, page.total - (len(page) - len(kept)))


def _rank_beliefs(
    pinned: Page[Belief],
    own_pages: Iterable[Page[Belief]],
    imported: Page[Belief],
    changed: Collection[int],
) -> dict[int, int]:
    ranks = {belief.id: _PINNED_RANK for belief in pinned}
    for page in own_pages:
        for index, belief in enumerate(page):
            ranks[belief.id] = _rank_own_belief(belief, index, changed)
    for belief in imported:
        ranks[belief.id] = _rank_imported_belief(belief, changed)
    return ranks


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


def _rank_pairs(
    newest_conflicts: Sequence[OpenPair],
    pairs_by_id: Mapping[int, Sequence[OpenPair]],
    belief_ranks: Mapping[int, int],
    lines: Mapping[OpenPair, PairLine],
) -> dict[OpenPair, int]:
    """A pair gets room as early as either of its beliefs would."""
    ranks = {}
    for index, pair in enumerate(newest_conflicts):
        ranks[pair] = _FIRST_USER_RANK if index < _FIRST_FEW else _AGENT_RANK
    for belief_id, pairs in pairs_by_id.items():
        for pair in pairs:
            rank = belief_ranks[belief_id]
            if not lines[pair].is_whole:
                # The belief has a line of its own too, which mustn't fit without this one.
                rank = max(_PINNED_RANK, rank - 1)
            ranks[pair] = min(rank, ranks.get(pair, rank))
    return ranks


def _pair_sections(
    ranks: Mapping[OpenPair, int], lines: Mapping[OpenPair, PairLine], conflict_count: int
) -> list[Section]:
    def section(heading: str, pairs: Sequence[OpenPair], total: int) -> Section:
        texts = [lines[pair].text for pair in pairs]
        return Section(heading, texts, total, [ranks[pair] for pair in pairs])

    conflicts = [pair for pair in ranks if pair.is_conflict]
    near_pairs = [pair for pair in ranks if not pair.is_conflict]
    return [
        section("Open conflicts", conflicts, conflict_count),
        section(_NEAR_HEADING, near_pairs, len(near_pairs)),
    ]
