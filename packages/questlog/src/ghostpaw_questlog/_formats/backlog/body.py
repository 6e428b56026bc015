"""The sections of a task's text. Newer files enclose each in comments, and older ones don't."""

import re
from typing import NamedTuple

from ghostpaw_core.text import one_line

_MARKER_LINE = re.compile(r"^<!-- [A-Z_:]+:(?:BEGIN|END) -->[ \t]*\n?", re.MULTILINE)
_DESCRIPTION_HEADING = re.compile(r"\A\s*## Description[ \t]*(?:\n|\Z)", re.IGNORECASE)
_FENCE = "```"
# Lines such as `author: @ann`, and then the text between two lines of `---`.
_COMMENT = re.compile(r"\s*+((?:\w++:.*+\n)*+)--- *\n((?s:.*?))\n--- *(?:\n|\Z)")
_AUTHOR = re.compile(r"^author: *(.+)", re.MULTILINE)


class Comment(NamedTuple):
    text: str
    author: str | None


class Body(NamedTuple):
    """`objective` has the description, the criteria, the plan and any section of the user's own."""

    objective: str
    notes: str
    comments: list[Comment]
    summary: str


def parse_body(text: str) -> Body:
    text, notes = _take_section(text, "Implementation Notes", "SECTION:NOTES")
    text, comments = _take_section(text, "Comments", "COMMENTS")
    text, summary = _take_section(text, "Final Summary", "SECTION:FINAL_SUMMARY")
    objective = _DESCRIPTION_HEADING.sub("", _MARKER_LINE.sub("", text)).strip()
    return Body(objective, notes, _parse_comments(comments), summary)


def _take_section(text: str, title: str, marker: str) -> tuple[str, str]:
    """The text without the section, and what the section says."""
    before, _, rest = text.partition(f"<!-- {marker}:BEGIN -->")
    section, end_marker, after = rest.partition(f"<!-- {marker}:END -->")
    if end_marker:
        before = before.rstrip().removesuffix(f"## {title}").rstrip()
        return f"{before}\n\n{after.lstrip()}", section.strip()
    other_lines: list[str] = []
    section_lines: list[str] = []
    lines = other_lines
    is_in_code = False
    is_enclosed = False
    for line in text.split("\n"):
        if line.lstrip().startswith(_FENCE):
            is_in_code = not is_in_code
        if _MARKER_LINE.match(line):
            is_enclosed = ":BEGIN" in line
        if line.startswith("## ") and not is_in_code and not is_enclosed:
            if one_line(line).lower() == f"## {title.lower()}":
                lines = section_lines
                continue
            lines = other_lines
        lines.append(line)
    return "\n".join(other_lines), "\n".join(section_lines).strip()


def _parse_comments(text: str) -> list[Comment]:
    """What isn't in Backlog.md's own form is one last comment."""
    comments = []
    position = 0
    while match := _COMMENT.match(text, position):
        author = _AUTHOR.search(match[1])
        comments.append(Comment(match[2].strip(), author[1].strip() if author else None))
        position = match.end()
    comments.append(Comment(text[position:].strip(), None))
    return [comment for comment in comments if comment.text]
