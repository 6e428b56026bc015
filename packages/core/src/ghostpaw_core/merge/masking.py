"""Secrets in entries. A team gets them masked, and a masked text never replaces the whole one."""

from functools import partial

from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.text.secrets import MASK, mask_secrets


def mask_entry(entry: Entry) -> set[str]:
    """Mask each secret in the entry's texts. Returns the columns that had one."""
    masked_columns = set()

    def mask_text(column: str, text: str) -> str:
        masked_text = mask_secrets(text)
        if masked_text != text:
            masked_columns.add(column)
        return masked_text

    for column in entry.layout.text_columns:
        if entry.values[column] is not None or entry.rivals:
            entry.convert_column(column, partial(mask_text, column))
    entry.lost = {(column, mask_text(column, text)) for column, text in entry.lost}
    return masked_columns


def is_masked_form(masked: object, whole: object) -> bool:
    """Whether `masked` is the text `whole`, with a mask in the place of some of it.

    This doesn't look for secrets, as another release may find other ones.
    """
    if not isinstance(masked, str) or not isinstance(whole, str):
        return False
    return _fits_around_masks(masked, whole) and not _fits_around_masks(whole, masked)


def without_masked_forms(lost: set[tuple[str, str]]) -> set[tuple[str, str]]:
    """An entry's lost texts, less those that are a masked form of another."""
    kept = set()
    for column, text in lost:
        if not any(name == column and is_masked_form(text, other) for name, other in lost):
            kept.add((column, text))
    return kept


def restore_secrets(theirs: Entry, ours: Entry) -> None:
    """Put our whole text back where a teammate has only changed another column of its field."""
    for columns in theirs.layout.spec.field_groups:
        differing = [name for name in columns if theirs.values[name] != ours.values[name]]
        masked = [
            name for name in differing if is_masked_form(theirs.values[name], ours.values[name])
        ]
        # If nothing else differs, a later edit has put the mask there on purpose.
        if masked != differing:
            for column in masked:
                theirs.convert_column(column, partial(_prefer_whole_text, ours.values[column]))


def _prefer_whole_text(whole: str, text: str) -> str:
    return whole if is_masked_form(text, whole) else text


def _fits_around_masks(masked: str, whole: str) -> bool:
    """Whether `masked` has masks, and the pieces around them come in `whole` in the same order."""
    if MASK not in masked:
        return False
    first, *middle, last = masked.split(MASK)
    if not whole.startswith(first):
        return False
    position = len(first)
    for piece in middle:
        start = whole.find(piece, position)
        if start < 0:
            return False
        position = start + len(piece)
    return whole[position:].endswith(last)
