"""Markdown as a run of blocks with their lines and headings, and text as safe Markdown."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from markdown_it.token import Token

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.transfer.front_matter import split_front_matter
from ghostpaw_core.transfer.inline_text import HTML_COMMENT, VerbatimLinkParser, plain_text

# A plain span of code (the group `code`), or else a character that Markdown may take for markup.
_CODE_OR_MARKUP = re.compile(
    r"(?P<code>(?<!`)`(?! )[^`<|]+(?<! )`(?!`))"
    r"|[\\`*\[\]<]"
    r"|(?<!\w)_|_(?![^\W_])"  # An underscore, unless it is within a word.
    r"|&(?=#?\w+;)"  # The start of an entity, such as `&amp;`.
    r"|^[-+#>~=|]"  # The start of a list, a heading, a quote, a fence or a table.
    r"|(?<=^\d)[.)]"  # The dot of a list that starts with `1.`.
)
# The start of a list with a longer number, such as `12.`, which a lookbehind can't match.
_LONG_LIST_NUMBER = re.compile(r"^(\d{2,})([.)])")
# No-break and typographic spaces.
_UNUSUAL_SPACE = re.compile("[\u00a0\u2002-\u200a\u202f\u3000]")
# An indent (group 1) and a bullet that Markdown doesn't know: `• Item` or `-Item`.
_PASTED_BULLET = re.compile(r"^([ \t]*)(?:[•◦▪‣●·–・][ \t]*|-(?=[A-Z][a-z]))", re.MULTILINE)

# These bound the parser's recursion, memory and time.
_MAX_LIST_DEPTH = 100
_MAX_TOKENS = 500_000
# A list and its item are a level each.
_LEVELS_PER_LIST = 2

# Its own limit on nesting drops text silently, so it is set above ours.
_BLOCK_PARSER = VerbatimLinkParser("commonmark", {"maxNesting": 3 * _MAX_LIST_DEPTH})
_BLOCK_PARSER.enable("table")
# Read as a link's definition, a line such as "[Note]: urgent" would vanish.
_BLOCK_PARSER.disable("reference")

_TEXT_OPENERS = ("paragraph_open", "heading_open")

BlockKind = Literal["heading", "item", "paragraph", "row", "code", "html"]


class Block(NamedTuple):
    """`parent` is the list item that the block stands in. A table's row is "Header: cell; …"."""

    kind: BlockKind
    line: int
    text: str
    headings: tuple[str, ...]
    parent: "Block | None"


def normalize_pasted_text(text: str) -> str:
    """The same lines, with pasted spaces and bullets as Markdown knows them."""
    text = _UNUSUAL_SPACE.sub(" ", text)
    return _PASTED_BULLET.sub(r"\1- ", text)


def parse_blocks(text: str) -> list[Block]:
    """The document in order, without front matter and comments. Line breaks stay in the text.

    Raises `InvalidInputError` for one that is nested too deeply or has too many blocks.
    """
    _, body = split_front_matter(text)
    tokens = _BoundedTokens()
    _BLOCK_PARSER.block.parse(body, _BLOCK_PARSER, {}, tokens)
    return [block for block in _BlockReader(tokens).read_blocks() if block.text]


def escape_markdown(text: str) -> str:
    """`text` on one line, in a form that `parse_blocks` and any renderer read back as that text.

    A plain span of code stays one.
    """
    escaped = _CODE_OR_MARKUP.sub(_escape_unless_code, one_line(text))
    return _LONG_LIST_NUMBER.sub(r"\1\\\2", escaped)


def _escape_unless_code(match: re.Match[str]) -> str:
    if match["code"]:
        return match["code"]
    return f"\\{match[0]}"


class _BoundedTokens(list[Token]):
    """Refuses a document as soon as it is too deep or too large, where the parser would go on."""

    def append(self, token: Token) -> None:
        if token.nesting == 1 and token.level > _LEVELS_PER_LIST * _MAX_LIST_DEPTH:
            raise self._error(f"Lists and quotes are nested more than {_MAX_LIST_DEPTH} deep.")
        if len(self) >= _MAX_TOKENS:
            raise self._error("The file has too many items, paragraphs or cells; split it.")
        super().append(token)

    def _error(self, problem: str) -> InvalidInputError:
        line = next(_line_of(token) for token in reversed(self) if token.map)
        return InvalidInputError(
            f"Line {line}: {problem}",
            recovery="Nothing was imported. Correct the file and try again.",
            details={"line": line},
        )


class _BlockReader:
    """Walks the parser's tokens, where a paragraph or a heading is followed by its text."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens = tokens
        # The headings above the current token, by level.
        self._headings: dict[int, str] = {}
        # For the document and each open list item, the parent of the blocks in it.
        self._parents: list[Block | None] = [None]

    def read_blocks(self) -> Iterator[Block]:
        for index, token in enumerate(self._tokens):
            match token.type:
                case "list_item_open":
                    yield self._open_item(index)
                case "list_item_close":
                    self._parents.pop()
                case "heading_open" if not self._is_text_of_item(index):
                    yield self._open_heading(index)
                case "paragraph_open" if not self._is_text_of_item(index):
                    yield self._make_block("paragraph", token, self._text_after(index))
                case "fence" | "code_block":
                    yield self._make_block("code", token, token.content.rstrip())
                case "html_block":
                    yield self._make_block("html", token, _without_comments(token.content))
                case "table_open":
                    yield from self._read_table(index)

    def _make_block(self, kind: BlockKind, token: Token, text: str) -> Block:
        headings = tuple(self._headings.values())
        return Block(kind, _line_of(token), text, headings, self._parents[-1])

    def _text_after(self, index: int) -> str:
        return plain_text(self._tokens[index + 1].content)

    def _is_text_of_item(self, index: int) -> bool:
        return index > 0 and self._tokens[index - 1].type == "list_item_open"

    def _open_item(self, index: int) -> Block:
        token = self._tokens[index]
        first_child = self._tokens[index + 1]
        if first_child.type not in _TEXT_OPENERS:
            # An item without text of its own is no parent: its blocks belong to the item above.
            self._parents.append(self._parents[-1])
            return self._make_block("item", token, "")
        text = self._text_after(index + 1)
        # "- # of retries is 3" is no heading of the document.
        if first_child.markup.startswith("#"):
            text = f"{first_child.markup} {text}"
        item = self._make_block("item", token, text)
        self._parents.append(item)
        return item

    def _open_heading(self, index: int) -> Block:
        token = self._tokens[index]
        level = int(token.tag.removeprefix("h"))
        self._headings = {above: text for above, text in self._headings.items() if above < level}
        heading = self._make_block("heading", token, self._text_after(index))
        self._headings[level] = heading.text
        return heading

    def _read_table(self, start: int) -> Iterator[Block]:
        # Each row's opening token, and its cells.
        rows: list[tuple[Token, list[str]]] = []
        for index in range(start, len(self._tokens)):
            token = self._tokens[index]
            if token.type == "table_close":
                break
            if token.type == "tr_open":
                cells: list[str] = []
                rows.append((token, cells))
            elif token.type == "inline":
                cells.append(plain_text(token.content))

        _, header_cells = rows[0]
        # A header is repeated in every row, so a long one would multiply the file's size.
        headers = [clip(cell, limits.TITLE) for cell in header_cells]
        for token, cells in rows[1:]:
            yield self._make_block("row", token, _format_row(headers, cells))


def _format_row(headers: Sequence[str], cells: Sequence[str]) -> str:
    parts = []
    for header, cell in zip(headers, cells, strict=False):
        if header and cell:
            parts.append(f"{header}: {cell}")
        elif cell:
            parts.append(cell)
    return "; ".join(parts)


def _line_of(token: Token) -> int:
    """The number of the token's first line, or 0 if the parser gave it none."""
    if not token.map:
        return 0
    return token.map[0] + 1


def _without_comments(html: str) -> str:
    # After the last `-->`, the pattern would search to the end in vain from each `<!--`.
    before, last_closing, rest = html.rpartition("-->")
    return (HTML_COMMENT.sub("", before + last_closing) + rest).strip()
