"""What the parser leaves out of its blocks, read from the file's own lines."""

import re
from functools import cached_property

from ghostpaw_codex._entities.statements.shapes import COLONS
from ghostpaw_core.transfer.markdown import Block

_FENCE = re.compile(r"(?:```|~~~)[`~]*\s*([\w+-]*)")
# "![alt](a.png)", also within a link.
_IMAGE = re.compile(r"\[?!\[[^\[\]]*\]\([^()]*\)(?:\]\([^()]*\))?")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_LINKED_FILE = re.compile(r"\[[^\[\]]*\]\(([^\s():#]+\.md)\)")
# A line of an index such as MEMORY.md: a link to a file, and a hint of what it holds.
_INDEX_LINE = re.compile(r"\s*[-*+]\s+\**\[[^\[\]]*\]\([^\s():#]+\.md\)\**\s*(?:[—–:-].*)?")
# "- See testing.md" or "1. [Testing](testing.md) has more".
_OPENS_WITH_FILE = re.compile(r"(?i)\W*(?:\d+\W+)?(?:see\W+)?(?:[^\[\]]*\]\()?[\w./-]+\.md\b")
# A line that is all bold or italic, perhaps after a sign or a number, and before a colon.
_EMPHASIZED = re.compile(
    r"[^\w*]{0,12}(?P<mark>\*{1,3}|_{1,3})(?![\s*_])(?:(?!(?P=mark)).)+(?P=mark)"
    r"(?: ?\([^()]*\))?\W{0,4}"
)
# `<h2>Never</h2>` or `<summary>Never</summary>`, which is read as a bold line.
_HTML_TITLE = re.compile(
    r"^[ \t]*(?:<details[^<>\n]*>)?(?:<(?:h[1-6]|summary|b|strong)\b[^<>\n]*>){1,3}"
    r"([^<>\n]+)(?:</\w+>){1,3}[ \t]*$",
    re.MULTILINE,
)
# Markdown reads nothing inside `<rules>` or `<details>` as a list, up to the next empty line.
_LONE_TAG = re.compile(r"^[ \t]*<(/?)([A-Za-z][\w-]*)(?: [^<>\n]*)?/?>[ \t]*$", re.MULTILINE)
# HTML's own, which only lay text out.
_LAYOUT_TAGS = ("details", "summary", "div", "p", "section", "center", "blockquote", "ul", "ol")
_MOST_TAGS = 10


class Markup:
    """A Markdown file as it was typed. Line numbers start at 1."""

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self.line_numbers = range(1, len(self._lines) + 1)

    def lines_of(self, block: Block) -> range:
        """The numbers of the block's lines, without a fence."""
        first = block.line
        if block.kind == "code" and _FENCE.search(self._line(block.line)):
            first += 1
        return range(first, first + block.text.count("\n") + 1)

    def language_of(self, code: Block) -> str:
        fence = _FENCE.search(self._line(code.line))
        if not fence:
            return ""
        return fence[1].lower()

    def has_only_images(self, block: Block) -> bool:
        lines = self._lines[block.line - 1 : block.line + block.text.count("\n")]
        return not _IMAGE.sub("", "".join(lines)).strip()

    def drop_tags(self, body: str) -> str:
        """The same lines, without the HTML that would hide them from the parser."""
        return _LONE_TAG.sub("", _HTML_TITLE.sub(r"**\1**", body))

    def tags_around(self, number: int) -> tuple[str, ...]:
        """The names of the tags such as `<never>` that enclose the line, from the outermost."""
        return self._tags_by_line.get(number, ())

    def is_emphasized(self, number: int) -> bool:
        """Whether the whole line is, as a title may be."""
        if number not in self.line_numbers:
            return False
        line = self._line(number).strip()
        return bool(_EMPHASIZED.fullmatch(line) or _HTML_TITLE.fullmatch(line))

    def is_unindented_label(self, number: int) -> bool:
        line = self._line(number)
        if line[:1].isspace() or line[:1].islower():
            return False
        return self.is_emphasized(number) or line.rstrip().endswith(COLONS)

    def adjoins(self, first: Block, second: Block) -> bool:
        """Whether no empty line is between the two."""
        return self.lines_of(first).stop == second.line

    def is_code_comment(self, number: int) -> bool:
        return self._line(number).lstrip().startswith("// ")

    def is_comment(self, number: int) -> bool:
        return self._line(number).startswith("<!--")

    def is_index_line(self, number: int) -> bool:
        return bool(_INDEX_LINE.fullmatch(self._line(number)))

    def opens_with_file(self, number: int) -> bool:
        return bool(_OPENS_WITH_FILE.match(self._line(number)))

    def linked_file(self, number: int) -> str | None:
        """The first Markdown file that the line links to."""
        link = _LINKED_FILE.search(self._line(number))
        if not link:
            return None
        return link[1]

    def count_cells(self, number: int) -> int:
        return len(_CELL_BORDER.split(self._line(number).strip().strip("|")))

    @cached_property
    def _tags_by_line(self) -> dict[int, tuple[str, ...]]:
        tags_by_line: dict[int, tuple[str, ...]] = {}
        open_tags: list[tuple[str, int]] = []
        for number, line in enumerate(self._lines, 1):
            tag = _LONE_TAG.fullmatch(line)
            if not tag or tag[2].lower() in _LAYOUT_TAGS:
                continue
            is_closing, name = tag.groups()
            if not is_closing:
                open_tags = [*open_tags[1 - _MOST_TAGS :], (name, number)]
            elif name in dict(open_tags):
                start = dict(open_tags)[name]
                open_tags = [opened for opened in open_tags if opened[1] < start]
                for inner in range(start, number):
                    tags_by_line[inner] = (name, *tags_by_line.get(inner, ()))
        return tags_by_line

    def _line(self, number: int) -> str:
        return self._lines[number - 1]
