"""Rules that hold only for some files, as `paths:`, `globs:` or `applyTo:` in front matter says.

Such a rule's claim starts with its patterns, as in "For files `src/**/*.ts` — Use zod". So it is
never shown without them, and no stored tie can fall out of step with it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ghostpaw_core.transfer.front_matter import FrontMatterField, parse_front_matter

LABEL_START = "For files `"
# As Claude Code, Cursor and Copilot name them, in lower case.
PATTERN_KEYS = ("paths", "globs", "applyto")
ALWAYS_KEY = "alwaysapply"
# Ends the provenance of a line whose patterns aren't in its own file.
INHERITED_PLACE = "imported by the rule for those files"
# The patterns of a rule in one of these start at the folder that holds it.
CLIENT_FOLDERS = (".claude", ".cursor", ".github", ".windsurf")

_EVERY_FILE = ("*", "**", "**/*", "**/**")
_LABEL = r"For files `[^`]+`(?:, `[^`]+`)*"
_QUOTED_PATTERN = r"`([^`]+)`"
_NESTED_RULE = rf"([^/~].*)/(?:{'|'.join(map(re.escape, CLIENT_FOLDERS))})/"
# One pattern of a list. A comma in braces doesn't end it.
_LISTED_PATTERN = r"(?:[^,{]|\{(?:[^{}]|\{[^{}]*+\})*+\}|\{)++"
_COMMENT = r"(?:^|\s)#.*"
_INNER_BRACES = r"\{([^{}]*)\}"
# Beyond these, a pattern could hold up a hook.
_MOST_ALTERNATIVES = 1_000
_MOST_WILDCARDS = 8


def read_file_patterns(text: str, path: str) -> tuple[str, ...]:
    """There are none if the file's rules hold everywhere. `path` is the file's in its project."""
    patterns: list[str] = []
    for field in parse_front_matter(text):
        if field.key == ALWAYS_KEY and field.text.lower().startswith("true"):
            return ()
        if field.key in PATTERN_KEYS:
            patterns.extend(_split_patterns(field))
    if nested := re.match(_NESTED_RULE, path):
        patterns = _move_into_folder(patterns, nested[1])
    has_exceptions = any(pattern.startswith("!") for pattern in patterns)
    if not has_exceptions and any(pattern in _EVERY_FILE for pattern in patterns):
        return ()
    return tuple(dict.fromkeys(patterns))


def find_inherited_patterns(provenance: str | None) -> tuple[str, ...]:
    """The patterns that a line has from the rule that imports its file."""
    label = re.search(_LABEL, provenance or "")
    if not label or INHERITED_PLACE not in str(provenance):
        return ()
    return tuple(re.findall(_QUOTED_PATTERN, label[0]))


def _move_into_folder(patterns: Sequence[str], folder: str) -> list[str]:
    """The patterns of a subfolder's rules, as seen from the top of the project."""
    moved = []
    for pattern in patterns:
        sign = "!" if pattern.startswith("!") else ""
        path = pattern.removeprefix("!")
        if "/" not in path.rstrip("/") and path != "**":
            path = f"**/{path}"
        moved.append(f"{sign}{folder}/{path.removeprefix('/')}")
    return moved


def format_label(patterns: Sequence[str]) -> str:
    return LABEL_START + "`, `".join(patterns) + "`"


def find_label(claim: str, provenance: str | None) -> str:
    """The claim's "For files …", which is empty if it holds for all."""
    label = re.match(_LABEL, claim)
    if not label:
        return ""
    if " … " in claim and provenance:
        # A claim has a long label without its middle.
        label = re.search(_LABEL, provenance) or label
    return label[0]


def applies_to_file(claim: str, provenance: str | None, path: str) -> bool:
    """Whether the claim's patterns match a path from the project's top, as in `.gitignore`."""
    is_match = False
    for index, pattern in enumerate(re.findall(_QUOTED_PATTERN, find_label(claim, provenance))):
        is_exception = pattern.startswith("!")
        if _matches(pattern.removeprefix("!"), path):
            is_match = not is_exception
        elif is_exception and index == 0:
            is_match = True
    return is_match


def _split_patterns(field: FrontMatterField) -> Iterator[str]:
    """A list in either of YAML's forms, or one text with commas. An unquoted `*.ts` is no YAML."""
    lines = [re.sub(_COMMENT, "", line).strip() for line in field.value.split("\n")]
    text = ",".join(line.removeprefix("- ") for line in lines if line not in ("", "-"))
    is_list = text.startswith("[") and text.endswith("]")
    if is_list:
        text = text[1:-1]
    for item in re.findall(_LISTED_PATTERN, text):
        pattern = item.strip(" \t'\"“”‘’`").removeprefix("./")
        if pattern not in ("", "null", "~", "|", "|-", ">", ">-"):
            yield pattern


@lru_cache(maxsize=1024)
def _matches(pattern: str, path: str) -> bool:
    from pathspec import GitIgnoreSpec

    alternatives = [
        alternative
        for alternative in _expand_braces(pattern)
        if len(re.findall(r"\*+", alternative)) <= _MOST_WILDCARDS
    ]
    try:
        return GitIgnoreSpec.from_lines(alternatives).match_file(path)
    except (ValueError, re.error):
        # As in the clients, a malformed pattern matches nothing.
        return False


def _expand_braces(pattern: str) -> list[str]:
    """`*.{ts,tsx}` gives `*.ts` and `*.tsx`."""
    expanded: list[str] = []
    waiting = [pattern]
    while waiting and len(expanded) < _MOST_ALTERNATIVES:
        current = waiting.pop()
        braces = re.search(_INNER_BRACES, current)
        if not braces:
            expanded.append(current)
            continue
        for choice in braces[1].split(","):
            waiting.append(current[: braces.start()] + choice.strip() + current[braces.end() :])
    return expanded
