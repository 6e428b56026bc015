"""The limits on the length of the texts that arrive from another copy."""

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.text.secrets import MASK


def find_long_texts(entry: Entry) -> set[tuple[str, str]]:
    """The column and the text of each of the entry's texts that is over its column's limit."""
    max_lengths = entry.layout.text_columns
    long_texts = set()
    for column, text in entry.list_texts():
        # A mask may be longer than the secret that it replaced.
        if len(text) > max_lengths[column] and len(text.replace(MASK, "*")) > max_lengths[column]:
            long_texts.add((column, text))
    return long_texts


def too_long_error(entry: Entry, column: str, text: str) -> InvalidInputError:
    layout = entry.layout
    problem = f"has {len(text):,} characters; the limit is {layout.text_columns[column]:,}"
    error = limits.invalid_field(layout.columns[column].json_name, problem)
    error.details["line"] = entry.line
    return error
