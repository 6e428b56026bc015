"""Tags as every form takes them: between commas or on lines, and in quotes if one has a comma."""

import csv
from collections.abc import Iterable

from ghostpaw_core import limits


def split_tags(text: str) -> list[str]:
    lines = limits.text(text, "tags", 100_000).splitlines() if text.strip() else ()
    return [tag for row in csv.reader(lines, skipinitialspace=True) for tag in row if tag.strip()]


def join_tags(tags: Iterable[str]) -> str:
    return ", ".join(_quoted(tag) if "," in tag or tag.startswith('"') else tag for tag in tags)


def _quoted(tag: str) -> str:
    return '"' + tag.replace('"', '""') + '"'
