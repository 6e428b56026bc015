"""A Markdown file as statements that each stand alone. What makes none is reported."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ghostpaw_codex._formats import context
from ghostpaw_codex._formats.context import CLOSINGS, COLONS
from ghostpaw_core.transfer import ImportJob
from ghostpaw_core.transfer.front_matter import split_front_matter
from ghostpaw_core.transfer.markdown import Block, as_meant, blocks

LONGEST_PARAGRAPH = 600

_FIELD = re.compile(r"^[ \t]*(name|title|type|description):[ \t]*(.*)$", re.MULTILINE | re.I)
# Markdown reads nothing inside `<rules>` or `<details>` as a list, up to the next empty line.
_LONE_TAG = re.compile(r"^[ \t]*</?[A-Za-z][\w-]*(?: [^<>\n]*)?/?>[ \t]*$", re.MULTILINE)
_CHECKBOX = re.compile(r"\[([ xX])\] +")
_COMMAND = re.compile(r"(?:\$ )?([\w./~][^\n`]{0,200})")
_LINKED_FILE = re.compile(r"\[[^\[\]]*\]\(([^\s():#]+\.md)\)")
_IMAGE = re.compile(r"\[?!\[[^\[\]]*\]\([^()]*\)(?:\]\([^()]*\))?")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
# Claude Code's memory files follow a rule with these two.
_ASIDE = re.compile(r"(?:why|how to apply):", re.IGNORECASE)
_NO_CLAIMS = {
    "A line that includes another file. Import that file too.": re.compile(r"@\S+"),
    "Text that is struck out.": re.compile(r"~~[^~]+~~\.?"),
    "Data, not a statement.": re.compile(r'(?:\[\s*)?\{\s*".*'),
    "A line without words.": re.compile(r"[\W_]*"),
}


class Statement(NamedTuple):
    line: int
    text: str
    headings: tuple[str, ...]


class _Level:
    """The document or a list item, as far as it has been read."""

    def __init__(self, text: str = "", inherited: str = "") -> None:
        self.text, self.inherited = text, inherited
        # A paragraph that introduces the list after it, or that serves as its heading.
        self.lead = ""
        self.title: tuple[str, ...] = ()


class Outline:
    """`verbatim` has the lines that are taken as they are, whatever stands around them."""

    def __init__(self, job: ImportJob, verbatim: Collection[int]) -> None:
        self._job, self._verbatim = job, verbatim
        self._lines = job.source.text.split("\n")
        self._front_matter, self._body = split_front_matter(job.source.text)
        self._fields = {
            name.lower(): value.strip("\"' ") for name, value in _FIELD.findall(self._front_matter)
        }
        self._name = tuple(filter(None, [self._fields.get("name") or self._fields.get("title")]))
        self.memory_type = self._fields.get("type", "")
        self._levels: dict[int | None, _Level] = {None: _Level()}
        self._rule = ""
        self._table_width = 0

    def statements(self) -> Iterator[Statement]:
        found = blocks(_LONE_TAG.sub("", as_meant(self._body)))
        self._report_what_blocks_omit()
        neighbours = zip([None, *found], found, [*found[1:], None], strict=False)
        for before, block, after in self._job.track("Reading", list(neighbours)):
            level = self._levels[block.parent.line if block.parent else None]
            if block.kind not in ("item", "row"):
                level.lead, level.title = "", ()
            match block.kind:
                case "heading":
                    self._heading(block, after)
                case "paragraph" if self._is_images(block):
                    self._job.cannot_map(block.line, "An image.")
                case "paragraph":
                    yield from self._paragraph(block, after, level)
                case "item":
                    yield from self._item(block, after, level)
                case "row":
                    yield from self._row(block, before, level)
                case "html":
                    self._job.cannot_map(block.line, "A block of HTML.")
                case "code" if not (before and _command_after(before, block)):
                    self._job.cannot_map(block.line, "A code block.")

    def _report_what_blocks_omit(self) -> None:
        used = re.compile(r"\s*(?:(?:name|title|type):.*|metadata:)?\s*", re.IGNORECASE)
        if not all(map(used.fullmatch, self._front_matter.splitlines())):
            self._job.cannot_map(1, "Front matter other than the name and the type.")
        for number, line in enumerate(self._lines, 1):
            if line.startswith("<!--"):
                self._job.cannot_map(number, "A comment.")
            if number not in self._verbatim and (link := _LINKED_FILE.search(line)):
                self._job.cannot_map(number, f"The linked file {link[1]}. Import it too.")

    def _heading(self, block: Block, after: Block | None) -> None:
        self._rule = ""
        is_empty = after is None or len(after.headings) <= len(block.headings)
        if is_empty and context.is_sentence(block.text):
            self._job.cannot_map(block.line, "A heading with nothing under it.")

    def _paragraph(self, block: Block, after: Block | None, level: _Level) -> Iterator[Statement]:
        *parts, (line, last) = _parts(block)
        for number, text in parts:
            yield from self._short(block, number, text, level)
        opens_list = after and after.kind in ("item", "row") and after.parent is block.parent
        if opens_list and last.endswith(COLONS):
            if not context.is_label(last):
                yield from self._short(block, line, last, level)
            level.lead = self._as_context(block, last, level)
        elif opens_list and (context.is_label(last) or self._is_bold_title(line, last)):
            level.title = (last,)
        elif command := _command_after(block, after):
            yield from self._short(block, line, f"{last} `{command}`", level)
        elif last.endswith(COLONS) and after and after.kind == "code":
            self._job.cannot_map(line, "The words that introduce a code block.")
        else:
            yield from self._short(block, line, last, level)

    def _item(self, block: Block, after: Block | None, level: _Level) -> Iterator[Statement]:
        text = " ".join(block.text.split())
        if block.line in self._verbatim:
            self._levels[block.line] = _Level(text)
            yield Statement(block.line, text, block.headings)
            return
        if box := _CHECKBOX.match(text):
            text = f"{'To do' if box[1] == ' ' else 'Done'}: {text[box.end() :]}"
        own = self._levels[block.line] = _Level(
            self._as_context(block, text, level), self._context(block, text, level)
        )
        own.title = level.title
        if command := _command_after(block, after):
            text = f"{text} `{command}`"
        elif after and after.parent is block and after.kind != "code" and context.is_label(text):
            return
        yield from self._statement(block, block.line, text, level)

    def _row(self, block: Block, before: Block | None, level: _Level) -> Iterator[Statement]:
        # The parser drops the cells that the line above the first row has no column for.
        if not (before and before.kind == "row" and before.line == block.line - 1):
            self._table_width = _width(self._lines[block.line - 2])
        if _width(self._lines[block.line - 1]) > self._table_width:
            self._job.cannot_map(block.line, "A table row with more cells than its header.")
        else:
            yield from self._short(block, block.line, block.text, level)

    def _short(self, block: Block, line: int, text: str, level: _Level) -> Iterator[Statement]:
        if len(text) <= LONGEST_PARAGRAPH:
            yield from self._statement(block, line, text, level)
        else:
            why = f"A {block.kind} of more than {LONGEST_PARAGRAPH} characters. Make it a list."
            self._job.cannot_map(line, why)

    def _statement(self, block: Block, line: int, text: str, level: _Level) -> Iterator[Statement]:
        for what, pattern in _NO_CLAIMS.items():
            if pattern.fullmatch(text):
                self._job.cannot_map(line, what)
                return
        whole = context.joined(self._context(block, text, level), text)
        if not _ASIDE.match(text):
            self._rule = whole
        yield Statement(line, whole, (*self._name, *block.headings, *level.title))

    def _context(self, block: Block, text: str, level: _Level) -> str:
        """What must go before the text for it to stand alone."""
        if _ASIDE.match(text) and self._rule:
            return self._rule
        if level.lead:
            return level.lead
        if block.parent and level.text:
            apart = context.is_sentence(block.parent.text) and context.is_sentence(text)
            return level.inherited if apart else level.text
        return context.from_headings(text, (*(block.headings or self._name), *level.title))

    def _as_context(self, block: Block, text: str, level: _Level) -> str:
        inherited = self._context(block, text, level)
        if context.is_label(text) and context.is_generic(text):
            return inherited
        return context.joined(inherited, text)

    def _is_images(self, block: Block) -> bool:
        lines = self._lines[block.line - 1 : block.line + block.text.count("\n")]
        return not _IMAGE.sub("", "".join(lines)).strip()

    def _is_bold_title(self, line: int, text: str) -> bool:
        is_bold = self._lines[line - 1].strip() == f"**{text}**"
        return is_bold and context.size(text) <= 4 and not text.endswith(CLOSINGS)


def _parts(paragraph: Block) -> list[tuple[int, str]]:
    """A paragraph is one statement, unless its lines were plainly written one by one."""
    lines = [" ".join(line.split()) for line in paragraph.text.split("\n")]
    separate = len(lines) >= 3 and (
        all(line[:1].isupper() for line in lines) or all(line.endswith(CLOSINGS) for line in lines)
    )
    separate = separate or all(map(context.is_pair, lines))
    parts: list[tuple[int, str]] = []
    for number, line in enumerate(lines, paragraph.line):
        if separate or not parts or _ASIDE.match(line):
            parts.append((number, line))
        else:
            parts[-1] = (parts[-1][0], f"{parts[-1][1]} {line}")
    return parts


def _command_after(block: Block, after: Block | None) -> str | None:
    """The one line of code that completes "Run the tests with:"."""
    if not (after and after.kind == "code" and block.kind in ("item", "paragraph")):
        return None
    introduces = block.text.endswith(COLONS) and not re.fullmatch(
        r"(?i)\W*examples?\W*", block.text
    )
    found = _COMMAND.fullmatch(after.text)
    return found[1] if introduces and found else None


def _width(row: str) -> int:
    return len(_CELL_BORDER.split(row.strip().strip("|")))
