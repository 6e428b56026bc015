"""A Markdown file as statements that each stand alone. What makes none is reported."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ghostpaw_codex._formats import context
from ghostpaw_codex._formats.context import COLONS, SENTENCE_ENDS
from ghostpaw_codex._formats.markdown import non_statements
from ghostpaw_codex._formats.markdown.shell_commands import CommandGroup, find_command_groups
from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob
from ghostpaw_core.transfer.front_matter import fields_of, split_front_matter
from ghostpaw_core.transfer.markdown import Block, normalize_pasted_text, parse_blocks

LONGEST_PARAGRAPH = 600
_COMMANDS_PER_CLAIM = 6

# Markdown reads nothing inside `<rules>` or `<details>` as a list, up to the next empty line.
_LONE_TAG = re.compile(r"^[ \t]*</?[A-Za-z][\w-]*(?: [^<>\n]*)?/?>[ \t]*$", re.MULTILINE)
_CHECKBOX = re.compile(r"\[([ xX])\] +")
_FENCE = re.compile(r"(?:```|~~~)[`~]*\s*([\w+-]*)")
_ONE_LINE_OF_CODE = re.compile(r"[\w./~][^\n`]{0,200}")
# A line of an index such as MEMORY.md: a link to a file, and a hint of what it holds.
_INDEX_LINE = re.compile(r"\s*[-*+]\s+\**\[[^\[\]]*\]\([^\s():#]+\.md\)\**\s*(?:[—–:-].*)?")
# In MEMORY.md itself, so is any line that opens with a file.
_POINTER = re.compile(r"(?i)\W*(?:\d+\W+)?(?:see\W+)?(?:[^\[\]]*\]\()?[\w./-]+\.md\b")
_LINKED_FILE = re.compile(r"\[[^\[\]]*\]\(([^\s():#]+\.md)\)")
_IMAGE = re.compile(r"\[?!\[[^\[\]]*\]\([^()]*\)(?:\]\([^()]*\))?")
# Such words, or a last one that leads on, make a sentence incomplete without its code.
_POINTS_AHEAD = re.compile(
    r"(?i)\b(?:this|these|following|follows|below|here|example|e\.g)\b|\b\w{1,4}[:：]$"
)
_WARNS = re.compile(
    r"(?i)\b(?:never|not|avoid|don['’]t)\b[^.]{0,60}\b(?:this|these|following|below)\b[^.]*\.?$"
)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
# Claude Code's memory files follow a rule with these two.
_ASIDE = re.compile(r"(?:why|how to apply):", re.IGNORECASE)


class Statement(NamedTuple):
    """`lines` are those that it was made of. It is reported at the first."""

    lines: Sequence[int]
    text: str
    headings: tuple[str, ...]
    is_command: bool = False


class _Level:
    """The document or a list item, as far as it has been read."""

    def __init__(self, text: str = "", inherited: str = "") -> None:
        self.text, self.inherited = text, inherited
        # A paragraph that introduces the list after it, or that serves as its heading.
        self.lead = ""
        self.title: tuple[str, ...] = ()
        # A list that a paragraph parts from the heading's first list may belong to either.
        self.is_parted = False


class Outline:
    """`verbatim` has the lines that are taken as they are, whatever stands around them."""

    def __init__(self, job: ImportJob, verbatim: Collection[int]) -> None:
        self._job, self._verbatim = job, verbatim
        self._lines = job.source.text.split("\n")
        self._body = split_front_matter(job.source.text)[1]
        self._front_matter = [
            each
            for field in fields_of(job.source.text)
            for each in (field.fields if field.key == "metadata" else [field])
        ]
        self._fields = {field.key: field.text for field in self._front_matter}
        self._name = tuple(filter(None, [self._fields.get("name") or self._fields.get("title")]))
        self.memory_type = self._fields.get("type", "")
        self._levels: dict[int | None, _Level] = {None: _Level()}
        self._rule = ""
        self._table_width = 0
        # The headings that have a list under them, and those that a paragraph has followed.
        self._with_lists: set[tuple[str, ...]] = set()
        self._with_prose: set[tuple[str, ...]] = set()
        self._has_listed = False

    def statements(self) -> Iterator[Statement]:
        found = parse_blocks(_LONE_TAG.sub("", normalize_pasted_text(self._body)))
        self._report_what_blocks_omit()
        self._with_lists = {each.headings for each in found if each.kind in ("item", "row")}
        neighbours = zip([None, *found], found, [*found[1:], None], strict=False)
        for before, block, after in self._job.track("Reading", list(neighbours)):
            level = self._levels[block.parent.line if block.parent else None]
            if block.kind not in ("item", "row"):
                level.lead, level.title = "", ()
                level.is_parted &= block.parent is not None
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
                case "code" if not (before and self._completion(before, block)):
                    yield from self._code(block, before, level)

    def _report_what_blocks_omit(self) -> None:
        if self._fields.keys() - {"name", "title", "type"}:
            self._job.cannot_map(1, "Front matter other than the name and the type.")
        for number, line in enumerate(self._lines, 1):
            if line.startswith("<!--"):
                self._job.cannot_map(number, "A comment.")
            if number not in self._verbatim and (link := _LINKED_FILE.search(line)):
                self._job.cannot_map(number, f"The linked file {link[1]}. Import it too.")

    def _heading(self, block: Block, after: Block | None) -> None:
        self._rule, self._has_listed = "", False
        is_empty = after is None or len(after.headings) <= len(block.headings)
        if is_empty and context.is_sentence(block.text):
            self._job.cannot_map(block.line, "A heading with nothing under it.")

    def _paragraph(self, block: Block, after: Block | None, level: _Level) -> Iterator[Statement]:
        *parts, (lines, last) = self._parts(block) or [(range(0), "")]
        for own_lines, text in parts:
            yield from self._short(block, own_lines, text, level)
        opens_list = after and after.kind in ("item", "row") and after.parent is block.parent
        if not last:
            return
        is_lead = last.endswith(COLONS) or _WARNS.search(last)
        # A lead with words of its own says what its list is.
        if opens_list and self._has_listed and not block.parent:
            level.is_parted = not (
                context.affirms(last)
                or context.forbidding_heading([last])
                or (is_lead and not context.is_generic(last))
            )
        if opens_list and is_lead:
            if not context.is_label(last):
                yield from self._short(block, lines, last, level)
            level.lead = self._as_context(block, last, level)
            level.title = (last,) if context.affirms(last) and not level.lead else ()
        elif opens_list and (context.is_label(last) or self._is_bold_title(lines[0], last)):
            level.title = (last,)
        elif after and (code := self._completion(block, after)):
            whole = [*lines, *self._lines_of(after)]
            yield from self._short(
                block, whole, f"{last} {code}", level, bool(self._recipes(after))
            )
        elif not (after and after.kind == "code" and _introduces(last)):
            yield from self._short(block, lines, last, level)
        elif self._recipes(after):
            return
        elif context.is_sentence(last[:-1]) and not _POINTS_AHEAD.search(last):
            yield from self._short(block, lines, last[:-1], level)
        else:
            self._job.cannot_map(lines[0], "The words that introduce a code block.")

    def _item(self, block: Block, after: Block | None, level: _Level) -> Iterator[Statement]:
        prose = (line for line in block.text.split("\n") if not non_statements.is_source_code(line))
        text, lines = " ".join((" ".join(prose) or block.text).split()), self._lines_of(block)
        if block.line in self._verbatim:
            self._levels[block.line] = _Level(text)
            yield Statement(lines, text, block.headings)
            return
        if box := _CHECKBOX.match(text):
            text = f"{'To do' if box[1] == ' ' else 'Done'}: {text[box.end() :]}"
        own = self._levels[block.line] = _Level(
            self._as_context(block, text, level), self._context(block, text, level)
        )
        own.title, own.is_parted, self._has_listed = level.title, level.is_parted, True
        has_more = (
            after and after.parent is block and (after.kind != "code" or self._recipes(after))
        )
        if after and (code := self._completion(block, after)):
            whole = [*lines, *self._lines_of(after)]
            yield from self._statement(block, whole, f"{text} {code}", level, is_command=True)
        elif not (has_more and context.is_label(text)) and not self._is_index_line(block):
            yield from self._statement(block, lines, text, level)

    def _code(self, block: Block, before: Block | None, level: _Level) -> Iterator[Statement]:
        """Commands that stand together are one claim, after the words that say what they do."""
        if not (recipes := self._recipes(block)):
            self._job.cannot_map(block.line, "A code block.")
        first, lead = self._lines_of(block)[0], self._lead_of_code(block, before, level)
        for purpose, commands in recipes:
            label = (
                context.join_context(lead, purpose)
                if purpose
                else clip(lead, 2 * context.LONGEST_LABEL)
            )
            for start in range(0, len(commands), _COMMANDS_PER_CLAIM):
                some = commands[start : start + _COMMANDS_PER_CLAIM]
                lines = [first + at for command in some for at in command.lines]
                code = ", ".join(f"`{command.text}`" for command in some)
                text = f"{label.rstrip('.:： ')}: {code}" if label else code
                if len(text) > 3 * LONGEST_PARAGRAPH:
                    self._job.cannot_map(lines[0], "A script too long to be one claim.")
                else:
                    yield Statement(lines, text, (*self._name, *block.headings), is_command=True)

    def _lead_of_code(self, block: Block, before: Block | None, level: _Level) -> str:
        if block.parent and before is block.parent:
            return level.text
        if before and before.kind == "paragraph":
            words = " ".join(before.text.split())
            # Without a "Never run this." before it, a command would pass for advice.
            if _introduces(words) or _WARNS.search(words):
                return context.join_context(self._context(before, words, level), words)
        if ban := context.forbidding_heading(block.headings):
            return "" if block.headings in self._with_lists else ban
        return "".join((*self._name, *block.headings)[-1:])

    def _row(self, block: Block, before: Block | None, level: _Level) -> Iterator[Statement]:
        # The parser drops the cells that the line above the first row has no column for.
        if not (before and before.kind == "row" and before.line == block.line - 1):
            self._table_width = _width(self._lines[block.line - 2])
        if _width(self._lines[block.line - 1]) > self._table_width:
            self._job.cannot_map(block.line, "A table row with more cells than its header.")
        else:
            yield from self._short(block, [block.line], block.text, level)

    def _short(
        self, block: Block, lines: Sequence[int], text: str, level: _Level, is_command: bool = False
    ) -> Iterator[Statement]:
        if len(text) <= LONGEST_PARAGRAPH:
            yield from self._statement(block, lines, text, level, is_command)
        else:
            why = f"A {block.kind} of more than {LONGEST_PARAGRAPH} characters. Make it a list."
            self._job.cannot_map(lines[0], why)

    def _statement(
        self, block: Block, lines: Sequence[int], text: str, level: _Level, is_command: bool = False
    ) -> Iterator[Statement]:
        if kind := non_statements.non_statement_kind(text) or self._doubt(block, text, level):
            self._job.cannot_map(lines[0], kind)
            return
        whole = context.join_context(self._context(block, text, level), text)
        if not _ASIDE.match(text):
            self._rule = whole
        yield Statement(lines, whole, (*self._name, *block.headings, *level.title), is_command)

    def _doubt(self, block: Block, text: str, level: _Level) -> str | None:
        """Under "Never", a first list or paragraph is forbidden. A later one may be its remedy."""
        if (
            level.is_parted
            and block.kind != "paragraph"
            and context.forbidding_heading(block.headings)
        ):
            doubt = "A list that its heading may or may not forbid. Give it its own heading."
            return None if context.stands_alone(text) else doubt
        if block.kind != "paragraph" or block.parent or block.headings in self._with_lists:
            return None
        outer = (block.headings[:at] for at in range(len(block.headings)))
        is_later = block.headings in self._with_prose or any(
            each in self._with_lists and context.forbidding_heading(each) for each in outer
        )
        self._with_prose.add(block.headings)
        if (
            is_later
            and context.forbidding_heading(block.headings)
            and not context.stands_alone(text)
        ):
            return "A paragraph that its heading may or may not forbid. Make it a list."
        return None

    def _context(self, block: Block, text: str, level: _Level) -> str:
        """What must go before the text for it to stand alone."""
        if _ASIDE.match(text) and self._rule:
            return self._rule
        if level.lead:
            return level.lead
        if block.parent and level.text:
            apart = context.is_sentence(block.parent.text) and context.is_sentence(text)
            # Without its parent, a reason or a remedy would be what the heading forbids.
            is_forbidden = context.forbidding_heading([level.inherited.split(" — ")[0]])
            return level.inherited if apart and not is_forbidden else level.text
        headings = (*(block.headings or self._name), *level.title)
        is_listed = block.kind != "paragraph" or block.headings not in self._with_lists
        passes_on = text.endswith(COLONS) and context.is_generic(text) and not context.affirms(text)
        return context.context_from_headings(
            text, headings, may_be_forbidden=is_listed or passes_on
        )

    def _as_context(self, block: Block, text: str, level: _Level) -> str:
        inherited = self._context(block, text, level)
        if context.is_label(text) and context.is_generic(text):
            return inherited
        return context.join_context(inherited, text)

    def _recipes(self, code: Block) -> list[CommandGroup]:
        fence = _FENCE.search(self._lines[code.line - 1])
        return find_command_groups(code.text, fence[1].lower() if fence else "")

    def _completion(self, block: Block, after: Block) -> str | None:
        """The one line of code that completes "Run the tests with:"."""
        if after.kind != "code" or block.kind not in ("item", "paragraph"):
            return None
        if not block.text.endswith(COLONS) or re.fullmatch(r"(?i)\W*examples?\W*", block.text):
            return None
        line = after.text.removeprefix("$ ")
        return f"`{line}`" if _ONE_LINE_OF_CODE.fullmatch(line) else None

    def _lines_of(self, block: Block) -> range:
        is_fenced = block.kind == "code" and _FENCE.search(self._lines[block.line - 1])
        first = block.line + bool(is_fenced)
        return range(first, first + block.text.count("\n") + 1)

    def _is_index_line(self, item: Block) -> bool:
        line = self._lines[item.line - 1]
        if self._job.source.name.lower() != "memory.md" or not _POINTER.match(line):
            return bool(_INDEX_LINE.fullmatch(line))
        if not _LINKED_FILE.search(line):
            self._job.cannot_map(item.line, "A line of the index. Import its file too.")
        return True

    def _parts(self, paragraph: Block) -> list[tuple[range, str]]:
        """A paragraph is one statement, unless its lines were plainly written one by one."""
        lines = [" ".join(line.split()) for line in paragraph.text.split("\n")]
        separate = len(lines) >= 3 and (
            all(line[:1].isupper() for line in lines)
            or all(line.endswith(SENTENCE_ENDS) for line in lines)
        )
        separate = separate or all(map(context.is_pair, lines))
        in_code = any(
            non_statements.is_source_code(line) or non_statements.unwrap_code_text(line)
            for line in lines
        )
        parts: list[tuple[range, str]] = []
        for number, line in enumerate(lines, paragraph.line):
            own = range(number, number + 1)
            if in_code and _is_prose(words := non_statements.unwrap_code_text(line) or line):
                parts.append((own, words))
            elif in_code:
                self._job.cannot_map(number, "A scrap of code.")
            elif separate or not parts or _ASIDE.match(line):
                parts.append((own, line))
            else:
                parts[-1] = (range(parts[-1][0].start, number + 1), f"{parts[-1][1]} {line}")
        return parts

    def _is_images(self, block: Block) -> bool:
        lines = self._lines[block.line - 1 : block.line + block.text.count("\n")]
        return not _IMAGE.sub("", "".join(lines)).strip()

    def _is_bold_title(self, line: int, text: str) -> bool:
        is_bold = self._lines[line - 1].strip() == f"**{text}**"
        is_title = context.word_count(text) <= 4 or bool(context.forbidding_heading([text]))
        return is_bold and is_title and not text.endswith(SENTENCE_ENDS)


def _introduces(text: str) -> bool:
    return text.endswith(COLONS) or context.is_label(text)


def _is_prose(line: str) -> bool:
    """Whether a line among source code is a sentence. A title in a comment isn't."""
    return (
        context.is_sentence(line)
        and not non_statements.is_source_code(line)
        and not _is_title(line)
    )


def _is_title(line: str) -> bool:
    return all(word[0].isupper() or not word.isalpha() or len(word) <= 3 for word in line.split())


def _width(row: str) -> int:
    return len(_CELL_BORDER.split(row.strip().strip("|")))
