"""The cells that stand beside or below a label, such as "Password": in Markdown, TSV or CSV."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_ROW = r"(?m)^[^\n|]*+\|.*"
_CELL = r"(?:\\\||[^|])+"
# The row under the header, as in `|---|:-:|`.
_DELIMITER_ROW = r"[\s|:>]*+-[\s|:-]*+"
# A cell with one value: in code, in quotes or bare, with any emphasis, and perhaps a remark.
_VALUE_CELL = r"""(?x)\s*+ (?P<emphasis>\*{1,3}|_{1,2}|)
    (?P<quote>[`"'])? (?P<secret> (?(quote) [^`"']{1,2000} | \S{1,2000}? ) ) (?(quote)(?P=quote))
    (?P=emphasis) (?(quote) .* | (?:\ \(.*)? \s*+ )"""
# An import makes a row into one line with its headers: "Setting: Password; Value: SECRET".
_FLATTENED_CELL = r"(?<=: )[^;]+"
# A column's name, as in "Password (old)". A call's first and last arguments have only one bracket.
_HEADER_CELL = r'"?[^\W\d][\w /.-]{0,60}(?:\([\w /.-]{1,30}\))?"?'
_MAX_LABEL_CHARS = 60


class LabelledCell(NamedTuple):
    label: re.Match[str]
    # It has the groups `secret` and `quote`, and positions in the whole text.
    value: re.Match[str]
    # Whether it is right beside the label, or in its column. A cell further on may be a remark.
    is_adjacent: bool


def find_labelled_cells(text: str, label_pattern: str) -> Iterator[LabelledCell]:
    """Each cell with one value that follows a label in its row, or has one as its header."""
    if "|" in text:
        yield from _find_in_tables(text, label_pattern)
    if "; " in text:
        yield from _find_in_flattened_rows(text, label_pattern)
    if "\t" in text:
        yield from _find_in_separated_values(text, label_pattern, "\t")
    for separator in ",;":
        if separator in text and "\n" in text:
            yield from _find_in_separated_values(text, label_pattern, separator)


def _find_in_separated_values(
    text: str, label_pattern: str, separator: str
) -> Iterator[LabelledCell]:
    """A table is a run of lines with equally many cells. Its first line may be a header."""
    quoted_cell = f'"(?:[^"]|"")*+"(?={separator}|$)'
    cell_pattern = re.compile(f"(?m)(?:^|(?<={separator}))(?:{quoted_cell}|[^{separator}]*)")
    header_labels: dict[int, re.Match[str]] = {}
    previous_count = 0
    for row in re.finditer(r"(?m)^[^\r\n]*", text):
        cells = list(cell_pattern.finditer(text, row.start(), row.end()))
        is_first_row = len(cells) != previous_count
        previous_count = len(cells)
        if len(cells) == 1:
            continue
        if is_first_row:
            header_labels = {}
            if _is_header(cells, row[0]):
                header_labels = _labels_by_column(cells, label_pattern)
        elif header_labels:
            yield from _find_in_row(cells, {}, header_labels)
        # A row of names and values. In a header, the next cell is only the next column's name.
        is_header = is_first_row and bool(header_labels) and len(cells) > 2
        if separator == "\t" and not is_header:
            yield from _find_in_row(cells, _labels_by_column(cells, label_pattern), {})


def _is_header(cells: list[re.Match[str]], row: str) -> bool:
    """With spaces after its separators, it may be a list of arguments, which has an indent."""
    if row.startswith(" "):
        return False
    return all(re.fullmatch(_HEADER_CELL, cell[0].removeprefix(" ")) for cell in cells)


def _find_in_flattened_rows(text: str, label_pattern: str) -> Iterator[LabelledCell]:
    for row in re.finditer(".+", text):
        if "; " in row[0]:
            cells = list(re.compile(_FLATTENED_CELL).finditer(text, row.start(), row.end()))
            yield from _find_in_row(cells, _labels_by_column(cells, label_pattern), {})


def _find_in_tables(text: str, label_pattern: str) -> Iterator[LabelledCell]:
    header_labels: dict[int, re.Match[str]] = {}
    previous_labels: dict[int, re.Match[str]] = {}
    previous_end = 0
    is_below_header = False
    for row in re.finditer(_ROW, text):
        if row.start() > previous_end + 1:
            header_labels = {}
            previous_labels = {}
            is_below_header = False
        previous_end = row.end()
        if re.fullmatch(_DELIMITER_ROW, row[0]):
            header_labels = previous_labels
            is_below_header = True
            continue

        cells = list(re.compile(_CELL).finditer(text, row.start(), row.end()))
        previous_labels = _labels_by_column(cells, label_pattern)
        # Any other line with a bar is more likely a shell's pipe.
        if is_below_header or row[0].rstrip().endswith("|"):
            yield from _find_in_row(cells, previous_labels, header_labels)


def _labels_by_column(cells: list[re.Match[str]], label_pattern: str) -> dict[int, re.Match[str]]:
    labels = {}
    for column, cell in enumerate(cells):
        content = cell[0].strip()
        if len(content) > _MAX_LABEL_CHARS:
            continue
        if label := re.search(label_pattern, content):
            labels[column] = label
    return labels


def _find_in_row(
    cells: list[re.Match[str]],
    row_labels: dict[int, re.Match[str]],
    header_labels: dict[int, re.Match[str]],
) -> Iterator[LabelledCell]:
    last_label = None
    for column, cell in enumerate(cells):
        adjacent_label = header_labels.get(column) or row_labels.get(column - 1)
        label = adjacent_label or last_label
        last_label = row_labels.get(column, last_label)
        if label is None:
            continue
        if value := re.compile(_VALUE_CELL).fullmatch(cell.string, cell.start(), cell.end()):
            yield LabelledCell(label, value, adjacent_label is not None)
