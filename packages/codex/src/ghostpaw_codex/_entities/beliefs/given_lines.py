"""Telling from a brief's or a hook's text which beliefs it gives."""

import re

BETWEEN_RIVALS = " vs "
BETWEEN_NEAR = " | compare "
# The ids in "- [12, fading] A claim" and in "- [12, …] A claim vs [15, …] Another".
_ID_IN_LINE = rf"(?:^- |{BETWEEN_RIVALS}|{re.escape(BETWEEN_NEAR)})\[(\d+)[],]"


def ids_in_line(line: str) -> list[int]:
    """The beliefs in a list item: one, or a pair."""
    return [int(digits) for digits in re.findall(_ID_IN_LINE, line)]


def list_given_ids(text: str) -> list[int]:
    ids = []
    for line in text.splitlines():
        if line.startswith("- ["):
            ids += ids_in_line(line)
    return ids
