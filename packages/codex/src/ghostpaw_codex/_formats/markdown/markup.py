"""What the parser leaves out of its blocks, read from the file's own lines."""

import re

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

    def is_bold(self, number: int, text: str) -> bool:
        """Whether the line is just this text, in bold."""
        return self._line(number).strip() == f"**{text}**"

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

    def _line(self, number: int) -> str:
        return self._lines[number - 1]
