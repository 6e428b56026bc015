"""What an agent should know as it starts. This never loads a model."""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from itertools import accumulate, chain

from ghostpaw_codex._entities.beliefs.belief import Belief, Category
from ghostpaw_codex._entities.pairs.conflicts import list_conflicts
from ghostpaw_codex._entities.ties.file_checks import find_doubtful_ids
from ghostpaw_codex._entities.ties.tie import imported_lines
from ghostpaw_codex._views.recall.belief_lines import (
    CLAIM_CHARS,
    format_belief_line,
    format_belief_notes,
)
from ghostpaw_codex._views.recall.brief_ranks import (
    PINNED_RANK,
    rank_beliefs,
    rank_imported_belief,
    rank_pairs,
)
from ghostpaw_codex._views.recall.file_notes import describe_changed_files
from ghostpaw_codex._views.recall.for_brief import select_brief_beliefs
from ghostpaw_codex._views.recall.heading_groups import group_by_heading
from ghostpaw_codex._views.recall.open_pairs import OpenPair, find_open_pairs, pair_of
from ghostpaw_codex._views.recall.pair_lines import PairLine, format_pair_line
from ghostpaw_core import clock
from ghostpaw_core.brief import LazyLines, Section, compose_brief, with_notes
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import snapshot, uids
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
_SHORT_LINE_CHARS = 30
# Beyond the lines that could fit, for when some are too long or share a line.
_SPARE_LINES = 20
# The title, a heading and the last line.
_FRAME_CHARS = 160
_FILE_NAME_CHARS = 80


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
        pages = (pinned, imported, *own.values())
        changed = find_doubtful_ids(db, (belief.id for page in pages for belief in page))
        ranks = rank_beliefs(pinned, own.values(), imported, changed)
        # Finding pairs is slow, so it is done only for beliefs that may get room.
        own = _keep_likely_to_fit(own, ranks, max_chars)
        ids = [belief.id for page in (pinned, imported, *own.values()) for belief in page]
        pairs_by_id = find_open_pairs(db, ids, now)
        conflict_pairs = [pair_of(each.older, each.newer, is_conflict=True) for each in conflicts]
        pairs = {*conflict_pairs, *chain.from_iterable(pairs_by_id.values())}
        ids += [belief_id for pair in pairs for belief_id in pair.ids]
        changed |= find_doubtful_ids(db, set(ids) - ranks.keys())
        places = imported_lines(db, (belief.id for belief in imported))
        authors = uids.authors_of(db, "belief", ids)
    format_line = partial(format_belief_line, db, changed=changed, authors=authors)
    format_notes = partial(format_belief_notes, db, changed=changed, authors=authors, is_dated=True)

    format_pair = partial(format_pair_line, format_notes=format_notes, loaded=loaded)
    best_first = sorted(pairs_by_id, key=ranks.__getitem__)
    ranked_pairs = [pair for belief_id in best_first for pair in pairs_by_id[belief_id]]
    pair_lines = {pair: format_pair(pair) for pair in conflict_pairs}
    pair_lines |= _format_pairs_until_full(ranked_pairs, format_pair, max_chars)
    pair_ranks = rank_pairs(conflict_pairs, pairs_by_id, ranks, pair_lines)
    paired_ids = _select_paired_ids(pairs, pair_lines)
    sections = [_pinned_section(pinned.map(format_line), max_chars)]
    for category, heading in _HEADINGS.items():
        beliefs = _drop_paired(own[category], paired_ids)
        own_ranks = [ranks[belief.id] for belief in beliefs]
        sections.append(Section(heading, LazyLines(beliefs, format_line), beliefs.total, own_ranks))
        if category == "fact":
            near_count = sum(not pair.is_conflict for pair in pairs)
            sections += _pair_sections(pair_ranks, pair_lines, conflicts.total, near_count)
    sections += _file_sections(_drop_paired(imported, paired_ids), places, changed, format_line)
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


def _pinned_section(lines: Page[str], max_chars: int) -> Section:
    """Where the pins alone overfill the brief, the longest are cut so that each keeps a line."""
    line_chars = _longest_line_that_fits(lines, max_chars)
    clipped = [clip(line, line_chars) for line in lines]
    return Section("Pinned", clipped, lines.total, [PINNED_RANK] * len(lines))


def _longest_line_that_fits(lines: Sequence[str], max_chars: int) -> int:
    """Short lines stay whole, and the others share the room that is left equally."""
    room = max_chars - _FRAME_CHARS - len("\n- ") * len(lines)
    for index, size in enumerate(sorted(len(line) for line in lines)):
        share = room // (len(lines) - index)
        if size > share:
            return max(share, _SHORT_LINE_CHARS)
        room -= size
    return max_chars


def _keep_likely_to_fit(
    own: Mapping[Category, Page[Belief]], ranks: Mapping[int, int], max_chars: int
) -> dict[Category, Page[Belief]]:
    """The beliefs whose claims alone would fill the brief, and a few more. All still count."""
    beliefs = [belief for category in _HEADINGS for belief in own[category]]
    beliefs.sort(key=lambda belief: ranks[belief.id])
    sizes = accumulate(min(len(belief.claim), CLAIM_CHARS) for belief in beliefs)
    fitting_count = sum(size <= max_chars for size in sizes)
    kept_ids = {belief.id for belief in beliefs[: fitting_count + _SPARE_LINES]}
    return {
        category: Page([belief for belief in page if belief.id in kept_ids], page.total)
        for category, page in own.items()
    }


def _format_pairs_until_full(
    pairs: Sequence[OpenPair], format_pair: Callable[[OpenPair], PairLine], room: int
) -> dict[OpenPair, PairLine]:
    lines = {}
    for pair in dict.fromkeys(pairs):
        if room < 0:
            break
        lines[pair] = format_pair(pair)
        room -= len(lines[pair].text)
    return lines


def _select_paired_ids(pairs: Collection[OpenPair], lines: Mapping[OpenPair, PairLine]) -> set[int]:
    """The beliefs that get no line of their own: a pair says it all, or none of theirs has room."""
    paired_ids = {belief_id for pair in pairs for belief_id in pair.ids}
    worded_ids = {belief_id for pair in lines for belief_id in pair.ids}
    whole_ids = {belief_id for pair in lines if lines[pair].is_whole for belief_id in pair.ids}
    return whole_ids | (paired_ids - worded_ids)


def _drop_paired(page: Page[Belief], ids: Collection[int]) -> Page[Belief]:
    kept = [belief for belief in page if belief.id not in ids]
    return Page(kept, page.total - (len(page) - len(kept)))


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
            belief.id: rank_imported_belief(belief, changed) * len(imported) + position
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


def _pair_sections(
    ranks: Mapping[OpenPair, int],
    lines: Mapping[OpenPair, PairLine],
    conflict_count: int,
    near_count: int,
) -> list[Section]:
    def section(heading: str, pairs: Sequence[OpenPair], total: int) -> Section:
        texts = [lines[pair].text for pair in pairs]
        return Section(heading, texts, total, [ranks[pair] for pair in pairs])

    conflicts = [pair for pair in ranks if pair.is_conflict]
    near_pairs = [pair for pair in ranks if not pair.is_conflict]
    return [
        section("Open conflicts", conflicts, conflict_count),
        section(_NEAR_HEADING, near_pairs, near_count),
    ]
