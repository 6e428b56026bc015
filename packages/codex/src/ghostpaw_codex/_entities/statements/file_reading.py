"""The claims that a text file makes. An import and a look at the file must read it alike."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from ghostpaw_codex._entities.statements.file_patterns import read_file_patterns
from ghostpaw_codex._schema.claim_keys import claim_key
from ghostpaw_core.errors import InvalidInputError

if TYPE_CHECKING:
    from ghostpaw_codex._entities.statements.outline import Statement

_EXPORT_COMMENT = re.compile(r"<!-- codex (\{[^<>]*\}) -->\s*$")


def find_export_comments(text: str) -> dict[int, str]:
    """By its line's number, the JSON that our own export ends a line with."""
    comments = {}
    for number, line in enumerate(text.split("\n"), 1):
        if match := _EXPORT_COMMENT.search(line):
            comments[number] = match[1]
    return comments


@lru_cache(maxsize=64)
def read_statements(
    text: str, path: str, inherited_patterns: tuple[str, ...] = ()
) -> "dict[str, Statement]":
    """By their claims' keys, in the file's order. A file that an import would refuse has none."""
    from ghostpaw_codex._entities.statements.outline import Outline

    file_name = path.rpartition("/")[2]
    patterns = read_file_patterns(text, path) or inherited_patterns
    comments = find_export_comments(text)
    outline = Outline(text, file_name, lambda line, what: None, comments, patterns)
    statements: dict[str, Statement] = {}
    try:
        for statement in outline.statements():
            statements.setdefault(claim_key(statement.claim), statement)
    except InvalidInputError:
        return {}
    return statements
