"""A text that was written before word of a move came doesn't move with its record.

Each state of a record holds only texts that were meant for the project that it is in. So where two
states meet across a move, the texts of the one that has made the move hold. Those that only the
other has become lost texts, which the user can read and no team gets. An edit that
needs another record, such as giving way to a successor, stays behind too. All else merges as usual.
"""

from ghostpaw_core.merge.entries import Entry, FieldConflict, Values
from ghostpaw_core.merge.masking import is_masked_form
from ghostpaw_core.merge.moved_parts import latest_move
from ghostpaw_core.merge.tables import PRIVATE


def set_aside_unmoved_texts(merged: Entry, ours: Entry, theirs: Entry) -> list[FieldConflict]:
    """Change `merged`, the merge of the two. Returns a conflict for each edit that is left out."""
    moved = _find_moved_state(merged, ours, theirs)
    if moved is None:
        return []
    _keep_private_if_shared_elsewhere(merged, moved)
    conflicts = []
    for name in merged.layout.fields:
        unmoved_texts = _find_unmoved_texts(merged, moved, name)
        if unmoved_texts or _needs_unmoved_record(merged, moved, name):
            merged.lost |= unmoved_texts
            conflicts.append(_take_field(merged, moved, name))
    return conflicts


def _find_moved_state(merged: Entry, ours: Entry, theirs: Entry) -> Entry | None:
    """The one that has made the move, or None if there is no move between them."""
    if merged.layout.is_link:
        # Its text is its key, which both have.
        return None
    if merged.layout.owner:
        if latest_move(ours) == latest_move(theirs):
            return None
        return max(ours, theirs, key=latest_move)
    if ours.values.get("scope") != theirs.values.get("scope"):
        return ours if ours.values["scope"] == merged.values["scope"] else theirs
    if _is_private(ours) != _is_private(theirs):
        return ours if _is_private(ours) == _is_private(merged) else theirs
    return None


def _is_private(entry: Entry) -> bool:
    """A product may have several values for it. A change between those is no move."""
    return bool(entry.values.get(PRIVATE))


def _keep_private_if_shared_elsewhere(merged: Entry, moved: Entry) -> None:
    """One copy moved the record while another shared it, which was for the old project's team."""
    if PRIVATE not in merged.values or merged.values[PRIVATE]:
        return
    if moved.values[PRIVATE] or latest_move(moved) < latest_move(merged):
        merged.values[PRIVATE] = 1
        # Not from the clock: every copy that makes this change gives it the same stamp.
        merged.edits.setdefault(PRIVATE, {})[max(merged.seen_stamps(PRIVATE)) + 1] = None
        merged.rivals.pop(PRIVATE, None)


def _find_unmoved_texts(merged: Entry, moved: Entry, name: str) -> set[tuple[str, str]]:
    moved_texts = [text for _, text in _list_written_texts(moved, name)]
    return {
        (column, text)
        for column, text in _list_written_texts(merged, name)
        if not any(_is_same_text(text, moved_text) for moved_text in moved_texts)
    }


def _needs_unmoved_record(merged: Entry, moved: Entry, name: str) -> bool:
    """Whether an edit that the mover didn't know refers to a record, in a group of columns.

    The new team would get the group without its reference, such as an end without the successor.
    """
    columns = merged.layout.fields[name]
    if len(columns) == 1:
        return False
    for rival in merged.candidates(name):
        if rival.stamp in moved.seen_stamps(name):
            continue
        for column, value in zip(columns, rival.values, strict=True):
            if value is not None and column in merged.layout.references:
                return True
    return False


def _list_written_texts(entry: Entry, name: str) -> list[tuple[str, str]]:
    """The column and the text of all that someone wrote in the field, also in its rivals."""
    layout = entry.layout
    texts = []
    for rival in entry.candidates(name):
        for column, value in zip(layout.fields[name], rival.values, strict=True):
            if value and column in layout.written_columns:
                texts.append((column, value))
    return texts


def _is_same_text(first: str, second: str) -> bool:
    return first == second or is_masked_form(first, second) or is_masked_form(second, first)


def _take_field(merged: Entry, moved: Entry, name: str) -> FieldConflict:
    """The other edits then count as unseen, so they still hold where they were made."""
    columns = merged.layout.fields[name]
    kept: Values = {column: moved.values[column] for column in columns}
    sides = [dict(zip(columns, rival.values, strict=True)) for rival in merged.candidates(name)]
    merged.values.update(kept)
    merged.edits.pop(name, None)
    merged.rivals.pop(name, None)
    if name in moved.edits:
        merged.edits[name] = dict(moved.edits[name])
    if name in moved.rivals:
        merged.rivals[name] = list(moved.rivals[name])
    return FieldConflict(name, kept, [side for side in sides if side != kept], crosses_move=True)
