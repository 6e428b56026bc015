"""Beliefs as a hook's lines, under the keys by which a conversation gets each only once."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.given_lines import ids_in_line
from ghostpaw_codex._entities.pairs.conflicts import rivals_of
from ghostpaw_codex._entities.ties.file_checks import find_doubtful_ids
from ghostpaw_codex._views.recall.belief_lines import format_belief_line, format_belief_notes
from ghostpaw_codex._views.recall.loaded_lines import find_loaded_beliefs
from ghostpaw_codex._views.recall.open_pairs import find_open_pairs
from ghostpaw_codex._views.recall.pair_lines import format_pair_line
from ghostpaw_core.hooks.context import HookContext
from ghostpaw_core.projects import scope
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list, uids

# A belief whose line in the brief was cut shorter than this may be given again.
_ENOUGH_LINE_CHARS = 300


def lines_by_key(context: HookContext, beliefs: Sequence[Belief]) -> dict[str, str]:
    if not beliefs:
        return {}
    db = context.db
    ids = [belief.id for belief in beliefs]
    pairs_by_id = find_open_pairs(db, ids, context.now)
    for pairs in pairs_by_id.values():
        ids += [belief_id for pair in pairs for belief_id in pair.ids]
    changed = find_doubtful_ids(db, ids)
    authors = uids.authors_of(db, "belief", ids)
    rivals = rivals_of(db, ids, scope.resolve_for_reading(db, None), context.now)
    keys = _journal_keys(db, ids)
    loaded = find_loaded_beliefs(db, context.event) if pairs_by_id else {}

    def format_notes(belief: Belief) -> str:
        rival_ids = rivals.get(belief.id, ())
        return format_belief_notes(db, belief, changed, authors, rival_ids, is_dated=True)

    lines: dict[str, str] = {}
    # These come last, so that one belief's second pair can't crowd out another belief.
    further_lines: dict[str, str] = {}
    for belief in beliefs:
        # Another process may have erased it meanwhile.
        if belief.id not in keys:
            continue
        needs_own_line = True
        for index, pair in enumerate(pairs_by_id.get(belief.id, ())):
            pair_line = format_pair_line(pair, format_notes, loaded)
            if index == 0:
                lines.setdefault(_line_key(keys, pair.ids), pair_line.text)
                needs_own_line = not pair_line.is_whole
            else:
                further_lines.setdefault(_line_key(keys, pair.ids), pair_line.text)
        if needs_own_line:
            line = format_belief_line(db, belief, changed, authors, rivals.get(belief.id, ()))
            lines.setdefault(keys[belief.id], line)
    return lines | further_lines


def keys_in_brief(context: HookContext, brief: str) -> Iterable[str]:
    """The keys of the beliefs and pairs in the brief, which the hooks needn't repeat."""
    given = []
    for line in brief.splitlines():
        is_cut_short = line.endswith("…") and len(line) <= _ENOUGH_LINE_CHARS
        if line.startswith("- [") and not is_cut_short:
            given.append(ids_in_line(line))
    keys = _journal_keys(context.db, (belief_id for ids in given for belief_id in ids))
    return [_line_key(keys, ids) for ids in given]


def _line_key(keys: Mapping[int, str], ids: Iterable[int]) -> str:
    """A pair has a key of its own, as it is news even if one of its beliefs has been told."""
    return "+".join(keys.get(belief_id, "") for belief_id in ids)


def _journal_keys(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, str]:
    """Beliefs with the same claim share a key: the first id that had it. So no text is kept."""
    sql = f"""SELECT id, (SELECT min(id) FROM codex_beliefs WHERE claim_key = b.claim_key)
        FROM codex_beliefs b WHERE id {in_json_list()}"""
    rows = fetch_rows(db, sql, (json_list(ids),))
    return {belief_id: str(first_id) for belief_id, first_id in rows}
