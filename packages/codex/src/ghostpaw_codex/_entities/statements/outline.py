"""Turning a Markdown file into statements, each with all that it stands under."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ghostpaw_codex._entities.statements import memory_notes, non_statements, shapes
from ghostpaw_codex._entities.statements.file_patterns import ALWAYS_KEY, PATTERN_KEYS, format_label
from ghostpaw_codex._entities.statements.labels import Label, Style, close_lead_in, open_labels
from ghostpaw_codex._entities.statements.markup import Markup
from ghostpaw_codex._entities.statements.paragraphs import ASIDE, Report, split_paragraphs
from ghostpaw_codex._entities.statements.shapes import COLONS, SENTENCE_ENDS
from ghostpaw_codex._entities.statements.shell_commands import CommandGroup, find_command_groups
from ghostpaw_codex._schema.claim_context import clean_part, drop_file_title, join_claim
from ghostpaw_core import limits
from ghostpaw_core.transfer.front_matter import parse_front_matter, split_front_matter
from ghostpaw_core.transfer.markdown import Block, normalize_pasted_text, parse_blocks

LONGEST_PARAGRAPH = 600
_LONGEST_SCRIPT = 3 * LONGEST_PARAGRAPH
_COMMANDS_PER_CLAIM = 6
_MOST_LABELS_IN_A_ROW = 6
# What a paragraph can lead into.
_LED_KINDS = ("item", "row", "code")

_CHECKBOX = re.compile(r"\[([ xX])\] +")
_ONE_LINE_OF_CODE = re.compile(r"[\w./~][^\n`]{0,200}")


class Statement(NamedTuple):
    """`lines` are those that its own `text` was made of. It is reported at the first.

    `context` has all that it stands under, and `headings` what its provenance names of that.
    """

    lines: Sequence[int]
    text: str
    context: tuple[str, ...]
    headings: tuple[str, ...]
    is_command: bool = False

    @property
    def claim(self) -> str:
        return join_claim(self.context, self.text)


class _Level:
    """A section or a list item, as far as it has been read."""

    def __init__(self, inherited: Sequence[Label] = ()) -> None:
        # The item's own text, after what it stands under.
        self.inherited = inherited
        self.labels: list[Label] = []
        # The labels that nothing stands under yet.
        self.run: list[Label] = []
        # An item such as "- Never:", whose list goes on beside it.
        self.label_item: list[Label] = []

    def enter_content(self) -> list[Label]:
        """All that the next block stands under."""
        if self.run:
            self.labels = open_labels(self.labels, self.run)
            self.run = []
        return [*self.inherited, *self.labels, *self.label_item]


class Outline:
    """Reads a file's blocks in order. Whatever makes no statement is given to `report`.

    `verbatim` has the lines that are taken as they are, whatever stands around them. `patterns`
    name the files that the statements hold for, if not for all.
    """

    def __init__(
        self,
        text: str,
        file_name: str,
        report: Report,
        verbatim: Collection[int] = (),
        patterns: Sequence[str] = (),
    ) -> None:
        self._file_name = file_name
        self._report = report
        self._verbatim = verbatim
        self._patterns = patterns
        self._markup = Markup(text)
        self._body = split_front_matter(text)[1]
        self._fields = _read_front_matter(text)
        self._title = self._fields.get("name") or self._fields.get("title")
        self.memory_type = self._fields.get("type", "")
        self._levels: dict[int | None, _Level] = {None: _Level()}
        self._last_rule: Statement | None = None
        self._table_width = 0

    def statements(self) -> Iterator[Statement]:
        if note := self._read_memory_note():
            yield note
            return
        blocks = parse_blocks(self._markup.drop_tags(normalize_pasted_text(self._body)))
        self._report_what_blocks_omit()
        blocks = list(split_paragraphs(blocks, self._markup, self._report))
        for before, block, after in zip([None, *blocks], blocks, [*blocks[1:], None], strict=False):
            level = self._levels[_parent_line(block)]
            if block.kind != "item":
                level.label_item = []
            match block.kind:
                case "heading":
                    self._read_heading(block, after)
                case "paragraph":
                    yield from self._read_paragraph(block, before, after, level)
                case "item":
                    yield from self._read_item(block, after, level)
                case "row":
                    yield from self._read_row(block, before, level)
                case "html":
                    self._report(block.line, "A block of HTML.")
                case "code" if not (before and self._completing_code(before, block)):
                    yield from self._read_code(block, level)

    def _read_memory_note(self) -> Statement | None:
        """The whole file as one statement, if it is such a note."""
        if self._patterns or not memory_notes.is_memory_note(self._fields):
            return None
        text = memory_notes.join_note(self._fields["description"], self._body)
        if len(text) > limits.SENTENCE:
            self._report(1, "A note that is too long for one claim. Its lines are claims instead.")
            return None
        if not text:
            return None
        lines = [number for number, line in enumerate(self._body.split("\n"), 1) if line.strip()]
        return Statement(lines or [1], text, (), (self._fields["name"],))

    def _report_what_blocks_omit(self) -> None:
        if self._fields.keys() - {"name", "title", "type", ALWAYS_KEY, *PATTERN_KEYS}:
            self._report(1, "Front matter other than the name, the type and file patterns.")
        for number in self._markup.line_numbers:
            if self._markup.is_comment(number):
                self._report(number, "A comment.")
            linked_file = self._markup.linked_file(number)
            if linked_file and number not in self._verbatim:
                self._report(number, f"The linked file {linked_file}. Import it too.")

    def _read_heading(self, block: Block, after: Block | None) -> None:
        self._last_rule = None
        self._levels[None] = _Level()
        is_empty = after is None or len(after.headings) <= len(block.headings)
        if is_empty and shapes.is_sentence(block.text):
            self._report(block.line, "A heading with nothing under it.")

    def _read_paragraph(
        self, block: Block, before: Block | None, after: Block | None, level: _Level
    ) -> Iterator[Statement]:
        """A paragraph is a statement, or a label for what follows, or both."""
        text = " ".join(block.text.split())
        lines = self._markup.lines_of(block)
        style = self._style_of(block)
        has_next = bool(after and after.kind != "heading" and after.parent is block.parent)
        leads_in = bool(has_next and after and after.kind in _LED_KINDS)
        is_title = has_next and (style == Style.BOLD or text.endswith(COLONS))
        completion = self._completing_code(block, after)
        # The lines of one paragraph all stand under its first, if that is a label.
        goes_on = before and before.kind == "paragraph" and self._markup.adjoins(before, block)
        if not (level.run or goes_on or (is_title and not completion)):
            level.labels = close_lead_in(level.labels)

        if completion and after:
            all_lines = [*lines, *self._markup.lines_of(after)]
            is_command = bool(self._command_groups(after))
            yield from self._make_if_short(block, all_lines, f"{text} {completion}", is_command)
            return
        if not has_next and text.endswith(COLONS) and not shapes.is_sentence(text[:-1]):
            self._report(block.line, "A heading with nothing under it.")
            return
        if not (is_title or leads_in):
            yield from self._make_if_short(block, lines, text)
            return
        if after and self._says_something_itself(block, after):
            run = level.run
            labels = level.labels
            yield from self._make_if_short(block, lines, text)
            # The labels above it are yet to reach the list that it leads into.
            level.run = run
            level.labels = labels
        if len(level.run) == _MOST_LABELS_IN_A_ROW:
            # These are no nested titles any more. The outer ones and the last still hold.
            level.run = level.run[:-1]
            if before:
                self._report(before.line, "A heading with nothing under it.")
        level.run = [*level.run, Label(text, style)]

    def _says_something_itself(self, block: Block, after: Block) -> bool:
        """Whether a paragraph that leads into something also needs a claim of its own."""
        if after.kind == "code" and not self._command_groups(after):
            # No claim will hold it.
            if shapes.is_sentence(block.text.rstrip(":：")):
                return True
            self._report(block.line, "The words that introduce a code block.")
            return False
        if self._style_of(block) == Style.BOLD:
            # Of two bold lines in a row, the first may be a rule.
            return self._style_of(after) == Style.BOLD and shapes.is_sentence(block.text)
        return not shapes.is_label(block.text)

    def _style_of(self, block: Block) -> Style:
        if block.kind != "paragraph":
            return Style.PLAIN
        if self._markup.is_code_comment(block.line) and block.text.endswith(COLONS):
            return Style.BOLD
        if not self._markup.is_emphasized(block.line):
            return Style.PLAIN
        if block.text.endswith(COLONS):
            return Style.BOLD_WITH_COLON
        if block.text.endswith(SENTENCE_ENDS) and shapes.is_sentence(block.text):
            return Style.PLAIN
        return Style.BOLD

    def _read_item(self, block: Block, after: Block | None, level: _Level) -> Iterator[Statement]:
        text = _item_text(block)
        lines = self._markup.lines_of(block)
        if block.line in self._verbatim:
            self._levels[block.line] = _Level([Label(text, Style.PLAIN)])
            yield Statement(lines, text, (), block.headings)
            return
        if checkbox := _CHECKBOX.match(text):
            state = "To do" if checkbox[1] == " " else "Done"
            text = f"{state}: {text[checkbox.end() :]}"
        if text.endswith(COLONS):
            level.label_item = []
        label = Label(text, Style.PLAIN)
        self._levels[block.line] = _Level([*level.enter_content(), label])

        if after:
            if completion := self._completing_code(block, after):
                all_lines = [*lines, *self._markup.lines_of(after)]
                yield from self._make(block, all_lines, f"{text} {completion}", is_command=True)
                return
            has_children = after.parent is block and (
                after.kind != "code" or self._command_groups(after)
            )
            if has_children and shapes.is_label(text):
                return
            has_sibling = after.kind == "item" and after.parent is block.parent
            if has_sibling and text.endswith(COLONS) and not after.text.endswith(COLONS):
                level.label_item = [label]
                if shapes.is_label(text):
                    return
        if not self._skip_as_index_line(block):
            yield from self._make(block, lines, text)

    def _read_code(self, block: Block, level: _Level) -> Iterator[Statement]:
        """Commands that stand together are one claim, after the comment that says what they do."""
        level.enter_content()
        groups = self._command_groups(block)
        if not groups:
            self._report(block.line, "A code block.")
        first_line = self._markup.lines_of(block)[0]
        for purpose, commands in groups:
            for start in range(0, len(commands), _COMMANDS_PER_CLAIM):
                chunk = commands[start : start + _COMMANDS_PER_CLAIM]
                lines = [first_line + offset for command in chunk for offset in command.lines]
                text = ", ".join(f"`{command.text}`" for command in chunk)
                if purpose:
                    text = f"{purpose.rstrip('.:： ')}: {text}"
                if len(text) > _LONGEST_SCRIPT:
                    self._report(lines[0], "A script too long to be one claim.")
                else:
                    yield from self._make(block, lines, text, is_command=True)

    def _read_row(self, block: Block, before: Block | None, level: _Level) -> Iterator[Statement]:
        # The parser drops the cells that the line above the first row has no column for.
        if not (before and before.kind == "row" and before.line == block.line - 1):
            self._table_width = self._markup.count_cells(block.line - 1)
        if self._markup.count_cells(block.line) > self._table_width:
            level.enter_content()
            self._report(block.line, "A table row with more cells than its header.")
        else:
            yield from self._make_if_short(block, [block.line], block.text)

    def _make_if_short(
        self, block: Block, lines: Sequence[int], text: str, is_command: bool = False
    ) -> Iterator[Statement]:
        if len(text) <= LONGEST_PARAGRAPH:
            yield from self._make(block, lines, text, is_command)
            return
        self._levels[_parent_line(block)].enter_content()
        why = f"A {block.kind} of more than {LONGEST_PARAGRAPH} characters. Make it a list."
        self._report(lines[0], why)

    def _make(
        self, block: Block, lines: Sequence[int], text: str, is_command: bool = False
    ) -> Iterator[Statement]:
        context, headings = self._find_context(block)
        if problem := non_statements.non_statement_kind(text):
            self._report(lines[0], problem)
            return
        statement = Statement(lines, text, context, headings, is_command)
        if not ASIDE.match(text):
            self._last_rule = statement
        elif self._last_rule:
            rule = self._last_rule
            context = (*rule.context, clean_part(rule.text))
            statement = statement._replace(context=context, headings=rule.headings or context[:1])
        if len(text) <= limits.SENTENCE < len(statement.claim):
            self._report(lines[0], "A line that is too long for a claim, with what it is under.")
        else:
            yield statement

    def _find_context(self, block: Block) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """All that the block stands under, and the headings for its provenance."""
        labels = self._levels[_parent_line(block)].enter_content()
        headings = [*self._markup.tags_around(block.line), *block.headings]
        if self._title and self._title not in headings[:1]:
            headings.insert(0, self._title)
        shown = [*drop_file_title(headings, self._file_name)]
        if self._verbatim and headings[:1] == ["Memory"]:
            # Our own export's title and category stand above a line that was added to it.
            shown = headings[2:]
        if self._patterns:
            shown.insert(0, format_label(self._patterns))
            headings.insert(0, shown[0])
        context = tuple(filter(None, map(clean_part, shown + [label.text for label in labels])))
        headings += [label.text for label in labels if label.style == Style.BOLD]
        # `split_claim` looks for the context's first part in the provenance.
        if context and context[0] not in map(clean_part, headings):
            headings.append(context[0])
        return context, tuple(headings)

    def _command_groups(self, code: Block) -> list[CommandGroup]:
        return find_command_groups(code.text, self._markup.language_of(code))

    def _completing_code(self, block: Block, after: Block | None) -> str | None:
        """The one line of code that completes "Run the tests with:"."""
        if not after or after.kind != "code" or block.kind not in ("item", "paragraph"):
            return None
        if not block.text.endswith(COLONS):
            return None
        line = after.text.removeprefix("$ ")
        return f"`{line}`" if _ONE_LINE_OF_CODE.fullmatch(line) else None

    def _skip_as_index_line(self, item: Block) -> bool:
        """Whether the item only points to another file. If so, make sure that it is reported."""
        is_index_file = self._file_name.lower() == "memory.md"
        if not (is_index_file and self._markup.opens_with_file(item.line)):
            return self._markup.is_index_line(item.line)
        if not self._markup.linked_file(item.line):
            self._report(item.line, "A line of the index. Import its file too.")
        return True


def _parent_line(block: Block) -> int | None:
    if block.parent is None:
        return None
    return block.parent.line


def _read_front_matter(text: str) -> dict[str, str]:
    """The front matter's values by key. Those under `metadata` count as top-level ones."""
    values = {}
    for field in parse_front_matter(text):
        if field.key == "metadata":
            values.update({nested.key: nested.text for nested in field.fields})
        else:
            values[field.key] = field.text
    return values


def _item_text(item: Block) -> str:
    """The item on one line, without its lines of source code unless it has nothing else."""
    prose = [line for line in item.text.split("\n") if not non_statements.is_source_code(line)]
    text = " ".join(prose) or item.text
    return " ".join(text.split())
