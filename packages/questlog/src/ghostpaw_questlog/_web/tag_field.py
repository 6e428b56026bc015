"""Tags as every form takes them: between commas or on lines, and in quotes if one has a comma."""

import csv
from collections.abc import Iterable

from ghostpaw_core import limits

_MAX_CHARS = 100_000


def split_tags(text: str) -> list[str]:
    if not text.strip():
        return []
    lines = limits.text(text, "tags", _MAX_CHARS).splitlines()
    return [tag for row in csv.reader(lines, skipinitialspace=True) for tag in row if tag.strip()]


def join_tags(tags: Iterable[str]) -> str:
    return ", ".join(_quote_if_needed(tag) for tag in tags)


def _quote_if_needed(tag: str) -> str:
    if "," in tag or tag.startswith('"'):
        return '"' + tag.replace('"', '""') + '"'
    return tag
