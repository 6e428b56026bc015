"""Turning a Markdown file into statements that each stand alone, and reporting the rest."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ghostpaw_codex._formats import context
from ghostpaw_codex._formats.context import COLONS, SENTENCE_ENDS
from ghostpaw_codex._formats.markdown import non_statements
from ghostpaw_codex._formats.markdown.markup import Markup
from ghostpaw_codex._formats.markdown.paragraphs import ASIDE, split_paragraph
from ghostpaw_codex._formats.markdown.shell_commands import CommandGroup, find_command_groups
from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob
from ghostpaw_core.transfer.front_matter import parse_front_matter, split_front_matter
from ghostpaw_core.transfer.markdown import Block, normalize_pasted_text, parse_blocks

LONGEST_PARAGRAPH = 600
_LONGEST_SCRIPT = 3 * LONGEST_PARAGRAPH
_COMMANDS_PER_CLAIM = 6
_MOST_TITLE_WORDS = 4
_LIST_KINDS = ("item", "row")

# Markdown reads nothing inside `<rules>` or `<details>` as a list, up to the next empty line.
_LONE_TAG = re.compile(r"^[ \t]*</?[A-Za-z][\w-]*(?: [^<>\n]*)?/?>[ \t]*$", re.MULTILINE)
_CHECKBOX = re.compile(r"\[([ xX])\] +")
_ONE_LINE_OF_CODE = re.compile(r"[\w./~][^\n`]{0,200}")
# A sentence that is incomplete without the code after it: "Run the following", "Start it with:".
_POINTS_AHEAD = re.compile(
    r"(?i)\b(?:this|these|following|follows|below|here|example|e\.g)\b|\b\w{1,4}[:：]$"
)
# "Never run these commands."
_WARNS_OF_WHAT_FOLLOWS = re.compile(
    r"(?i)\b(?:never|not|avoid|don['’]t)\b[^.]{0,60}\b(?:this|these|following|below)\b[^.]*\.?$"
)


class Statement(NamedTuple):
    """`lines` are those that it was made of. It is reported at the first."""

    lines: Sequence[int]
    text: str
    headings: tuple[str, ...]
    is_command: bool = False


class _Level:
    """The document or a list item, as far as it has been read."""

    def __init__(self, text: str = "", inherited: str = "") -> None:
        # The item's text with its context, and that context alone.
        self.text = text
        self.inherited = inherited
        # A paragraph that introduces the list after it, or that serves as its heading.
        self.lead = ""
        self.title: tuple[str, ...] = ()
        # A paragraph has interrupted the section's list, so the heading may no longer apply.
        self.is_after_break = False


class Outline:
    """Reads a file's blocks in order, and gives each statement the context that it needs.

    `verbatim` has the lines that are taken as they are, whatever stands around them.
    """

    def __init__(self, job: ImportJob, verbatim: Collection[int]) -> None:
        self._job = job
        self._verbatim = verbatim
        self._markup = Markup(job.source.text)
        self._body = split_front_matter(job.source.text)[1]
        self._fields = _read_front_matter(job.source.text)
        title = self._fields.get("name") or self._fields.get("title")
        # A tuple, as it goes before a block's headings.
        self._document_title = (title,) if title else ()
        self.memory_type = self._fields.get("type", "")
        self._levels: dict[int | None, _Level] = {None: _Level()}
        self._last_rule = ""
        self._table_width = 0
        # A section is known by its headings, from the outermost.
        self._sections_with_lists: set[tuple[str, ...]] = set()
        self._sections_with_prose: set[tuple[str, ...]] = set()
        self._section_has_items = False

    def statements(self) -> Iterator[Statement]:
        blocks = parse_blocks(_LONE_TAG.sub("", normalize_pasted_text(self._body)))
        self._report_what_blocks_omit()
        self._sections_with_lists = {
            block.headings for block in blocks if block.kind in _LIST_KINDS
        }
        neighbours = zip([None, *blocks], blocks, [*blocks[1:], None], strict=False)
        for before, block, after in self._job.with_progress("Reading", list(neighbours)):
            parent_line = block.parent.line if block.parent else None
            level = self._levels[parent_line]
            if block.kind not in _LIST_KINDS:
                level.lead = ""
                level.title = ()
                if block.parent is None:
                    level.is_after_break = False
            match block.kind:
                case "heading":
                    self._read_heading(block, after)
                case "paragraph" if self._markup.has_only_images(block):
                    self._job.cannot_map(block.line, "An image.")
                case "paragraph":
                    yield from self._read_paragraph(block, after, level)
                case "item":
                    yield from self._read_item(block, after, level)
                case "row":
                    yield from self._read_row(block, before, level)
                case "html":
                    self._job.cannot_map(block.line, "A block of HTML.")
                case "code" if not (before and self._completing_code(before, block)):
                    yield from self._read_code(block, before, level)

    def _report_what_blocks_omit(self) -> None:
        if self._fields.keys() - {"name", "title", "type"}:
            self._job.cannot_map(1, "Front matter other than the name and the type.")
        for number in self._markup.line_numbers:
            if self._markup.is_comment(number):
                self._job.cannot_map(number, "A comment.")
            linked_file = self._markup.linked_file(number)
            if linked_file and number not in self._verbatim:
                self._job.cannot_map(number, f"The linked file {linked_file}. Import it too.")

    def _read_heading(self, block: Block, after: Block | None) -> None:
        self._last_rule = ""
        self._section_has_items = False
        is_empty = after is None or len(after.headings) <= len(block.headings)
        if is_empty and context.is_sentence(block.text):
            self._job.cannot_map(block.line, "A heading with nothing under it.")

    def _read_paragraph(
        self, block: Block, after: Block | None, level: _Level
    ) -> Iterator[Statement]:
        parts = split_paragraph(self._job, block)
        if not parts:
            return
        for lines, text in parts[:-1]:
            yield from self._make_statement_if_short(block, lines, text, level)
        # Only the last part can introduce the next block.
        lines, text = parts[-1]
        if not text:
            return
        if after and after.kind in _LIST_KINDS and after.parent is block.parent:
            yield from self._read_text_before_list(block, lines, text, level)
        elif after and after.kind == "code":
            yield from self._read_text_before_code(block, lines, text, after, level)
        else:
            yield from self._make_statement_if_short(block, lines, text, level)

    def _read_text_before_list(
        self, block: Block, lines: range, text: str, level: _Level
    ) -> Iterator[Statement]:
        """The text may be the list's lead, its title, or a statement of its own."""
        is_lead = text.endswith(COLONS) or _WARNS_OF_WHAT_FOLLOWS.search(text)
        if self._section_has_items and not block.parent:
            describes_list = (
                context.affirms(text)
                or context.forbidding_heading([text])
                or (is_lead and not context.is_generic(text))
            )
            level.is_after_break = not describes_list
        if is_lead:
            if not context.is_label(text):
                yield from self._make_statement_if_short(block, lines, text, level)
            level.lead = self._context_for_children(block, text, level)
            if context.affirms(text) and not level.lead:
                level.title = (text,)
        elif context.is_label(text) or self._is_bold_title(lines[0], text):
            level.title = (text,)
        else:
            yield from self._make_statement_if_short(block, lines, text, level)

    def _read_text_before_code(
        self, block: Block, lines: range, text: str, code: Block, level: _Level
    ) -> Iterator[Statement]:
        """The text may be completed by the code, introduce it, or be a statement of its own."""
        has_commands = bool(self._command_groups(code))
        if completion := self._completing_code(block, code):
            all_lines = [*lines, *self._markup.lines_of(code)]
            yield from self._make_statement_if_short(
                block, all_lines, f"{text} {completion}", level, is_command=has_commands
            )
            return
        if not _is_introduction(text):
            yield from self._make_statement_if_short(block, lines, text, level)
            return
        if has_commands:
            # `_read_code` puts the text before the commands.
            return
        without_colon = text[:-1]
        if context.is_sentence(without_colon) and not _POINTS_AHEAD.search(text):
            yield from self._make_statement_if_short(block, lines, without_colon, level)
        else:
            self._job.cannot_map(lines[0], "The words that introduce a code block.")

    def _read_item(self, block: Block, after: Block | None, level: _Level) -> Iterator[Statement]:
        text = _item_text(block)
        lines = self._markup.lines_of(block)
        if block.line in self._verbatim:
            self._levels[block.line] = _Level(text)
            yield Statement(lines, text, block.headings)
            return
        if checkbox := _CHECKBOX.match(text):
            state = "To do" if checkbox[1] == " " else "Done"
            text = f"{state}: {text[checkbox.end() :]}"

        item_level = _Level(
            self._context_for_children(block, text, level), self._context_before(block, text, level)
        )
        item_level.title = level.title
        item_level.is_after_break = level.is_after_break
        self._levels[block.line] = item_level
        self._section_has_items = True

        if after:
            if completion := self._completing_code(block, after):
                all_lines = [*lines, *self._markup.lines_of(after)]
                yield from self._make_statement(
                    block, all_lines, f"{text} {completion}", level, is_command=True
                )
                return
            has_children = after.parent is block and (
                after.kind != "code" or self._command_groups(after)
            )
            if has_children and context.is_label(text):
                return
        if not self._skip_as_index_line(block):
            yield from self._make_statement(block, lines, text, level)

    def _read_code(self, block: Block, before: Block | None, level: _Level) -> Iterator[Statement]:
        """Commands that stand together are one claim, after the words that say what they do."""
        groups = self._command_groups(block)
        if not groups:
            self._job.cannot_map(block.line, "A code block.")
        first_line = self._markup.lines_of(block)[0]
        lead = self._lead_of_code(block, before, level)
        for purpose, commands in groups:
            if purpose:
                label = context.join_context(lead, purpose)
            else:
                label = clip(lead, 2 * context.LONGEST_LABEL)
            for start in range(0, len(commands), _COMMANDS_PER_CLAIM):
                chunk = commands[start : start + _COMMANDS_PER_CLAIM]
                lines = [first_line + offset for command in chunk for offset in command.lines]
                text = ", ".join(f"`{command.text}`" for command in chunk)
                if label:
                    text = f"{label.rstrip('.:： ')}: {text}"
                if len(text) > _LONGEST_SCRIPT:
                    self._job.cannot_map(lines[0], "A script too long to be one claim.")
                else:
                    yield Statement(
                        lines, text, (*self._document_title, *block.headings), is_command=True
                    )

    def _lead_of_code(self, block: Block, before: Block | None, level: _Level) -> str:
        if block.parent and before is block.parent:
            return level.text
        if before and before.kind == "paragraph":
            words = " ".join(before.text.split())
            # Without a "Never run this." before it, a command would pass for advice.
            if _is_introduction(words) or _WARNS_OF_WHAT_FOLLOWS.search(words):
                return context.join_context(self._context_before(before, words, level), words)
        if ban := context.forbidding_heading(block.headings):
            return "" if block.headings in self._sections_with_lists else ban
        headings = block.headings or self._document_title
        return headings[-1] if headings else ""

    def _read_row(self, block: Block, before: Block | None, level: _Level) -> Iterator[Statement]:
        # The parser drops the cells that the line above the first row has no column for.
        if not (before and before.kind == "row" and before.line == block.line - 1):
            self._table_width = self._markup.count_cells(block.line - 1)
        if self._markup.count_cells(block.line) > self._table_width:
            self._job.cannot_map(block.line, "A table row with more cells than its header.")
        else:
            yield from self._make_statement_if_short(block, [block.line], block.text, level)

    def _make_statement_if_short(
        self, block: Block, lines: Sequence[int], text: str, level: _Level, is_command: bool = False
    ) -> Iterator[Statement]:
        if len(text) <= LONGEST_PARAGRAPH:
            yield from self._make_statement(block, lines, text, level, is_command)
        else:
            why = f"A {block.kind} of more than {LONGEST_PARAGRAPH} characters. Make it a list."
            self._job.cannot_map(lines[0], why)

    def _make_statement(
        self, block: Block, lines: Sequence[int], text: str, level: _Level, is_command: bool = False
    ) -> Iterator[Statement]:
        problem = non_statements.non_statement_kind(text)
        if not problem:
            problem = self._ambiguity_warning(block, text, level)
        if problem:
            self._job.cannot_map(lines[0], problem)
            return
        claim = context.join_context(self._context_before(block, text, level), text)
        if not ASIDE.match(text):
            self._last_rule = claim
        yield Statement(
            lines, claim, (*self._document_title, *block.headings, *level.title), is_command
        )

    def _ambiguity_warning(self, block: Block, text: str, level: _Level) -> str | None:
        """A warning if it is unclear whether a heading such as "Never" applies to the text.

        It does apply to its first list or paragraph. A later one may say what to do instead.
        """
        if block.kind == "paragraph":
            if block.parent or block.headings in self._sections_with_lists:
                return None
            follows_prose = block.headings in self._sections_with_prose
            is_later = follows_prose or self._follows_forbidden_list(block)
            self._sections_with_prose.add(block.headings)
            warning = "A paragraph that its heading may or may not forbid. Make it a list."
        else:
            is_later = level.is_after_break
            warning = "A list that its heading may or may not forbid. Give it its own heading."
        if (
            is_later
            and context.forbidding_heading(block.headings)
            and not context.stands_alone(text)
        ):
            return warning
        return None

    def _follows_forbidden_list(self, block: Block) -> bool:
        """Whether a section around the block's own has a list under a forbidding heading."""
        for depth in range(len(block.headings)):
            section = block.headings[:depth]
            if section in self._sections_with_lists and context.forbidding_heading(section):
                return True
        return False

    def _context_before(self, block: Block, text: str, level: _Level) -> str:
        """What must go before the text for it to stand alone."""
        if ASIDE.match(text) and self._last_rule:
            return self._last_rule
        if level.lead:
            return level.lead
        if block.parent and level.text:
            are_sentences = context.is_sentence(block.parent.text) and context.is_sentence(text)
            # Under "Never", a reason or a remedy without its parent would read as forbidden.
            outermost_context = level.inherited.split(context.SEPARATOR)[0]
            if are_sentences and not context.forbidding_heading([outermost_context]):
                return level.inherited
            return level.text
        headings = (*(block.headings or self._document_title), *level.title)
        is_listed = block.kind != "paragraph" or block.headings not in self._sections_with_lists
        is_generic_lead = (
            text.endswith(COLONS) and context.is_generic(text) and not context.affirms(text)
        )
        return context.context_from_headings(
            text, headings, may_be_forbidden=is_listed or is_generic_lead
        )

    def _context_for_children(self, block: Block, text: str, level: _Level) -> str:
        inherited = self._context_before(block, text, level)
        if context.is_label(text) and context.is_generic(text):
            return inherited
        return context.join_context(inherited, text)

    def _command_groups(self, code: Block) -> list[CommandGroup]:
        return find_command_groups(code.text, self._markup.language_of(code))

    def _completing_code(self, block: Block, after: Block) -> str | None:
        """The one line of code that completes "Run the tests with:"."""
        if after.kind != "code" or block.kind not in ("item", "paragraph"):
            return None
        if not block.text.endswith(COLONS) or re.fullmatch(r"(?i)\W*examples?\W*", block.text):
            return None
        line = after.text.removeprefix("$ ")
        return f"`{line}`" if _ONE_LINE_OF_CODE.fullmatch(line) else None

    def _skip_as_index_line(self, item: Block) -> bool:
        """Whether the item only points to another file. If so, make sure that it is reported."""
        is_index_file = self._job.source.name.lower() == "memory.md"
        if not (is_index_file and self._markup.opens_with_file(item.line)):
            return self._markup.is_index_line(item.line)
        if not self._markup.linked_file(item.line):
            self._job.cannot_map(item.line, "A line of the index. Import its file too.")
        return True

    def _is_bold_title(self, line: int, text: str) -> bool:
        is_bold = self._markup.is_bold(line, text)
        is_short = context.word_count(text) <= _MOST_TITLE_WORDS
        is_title = is_short or bool(context.forbidding_heading([text]))
        return is_bold and is_title and not text.endswith(SENTENCE_ENDS)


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


def _is_introduction(text: str) -> bool:
    return text.endswith(COLONS) or context.is_label(text)
