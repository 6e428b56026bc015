"""Markdown as a run of blocks with their lines and headings, and text as safe Markdown."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.transfer.front_matter import split_front_matter

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_MARKUP = r"[\\`*\[\]<]|(?<!\w)_|_(?![^\W_])|&(?=#?\w+;)|^[-+#>~=|]|(?<=^\d)[.)]"
_CODE_OR_MARKUP = re.compile(rf"(?P<code>(?<!`)`(?! )[^`<|]+(?<! )`(?!`))|{_MARKUP}")
_NUMBERED = re.compile(r"^(\d{2,})([.)])")
_ODD_SPACE = re.compile("[\u00a0\u2002-\u200a\u202f\u3000]")
_TYPED_BULLET = re.compile(r"^([ \t]*)(?:[•◦▪‣●·–・][ \t]*|-(?=[A-Z][a-z]))", re.MULTILINE)
_UNESCAPED_MARKUP = re.compile(r"\\[!-/:-@\[-`{-~]|([*_`<\[\n])")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")

# These bound the parser's recursion, memory and time. A list's level counts twice.
_DEEPEST_LIST = 100
_MOST_TOKENS = 500_000
_MOST_MARKUP_IN_A_BLOCK = 2_000


class Block(NamedTuple):
    """`parent` is the list item that the block stands in. A table's row is "Header: cell; …"."""

    kind: Literal["heading", "item", "paragraph", "row", "code", "html"]
    line: int
    text: str
    headings: tuple[str, ...]
    parent: "Block | None"


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        """An address stays as it was typed."""
        return url


class _Tokens(list[Token]):
    """Refuses a document as soon as it is too deep or too large, where the parser would go on."""

    def append(self, token: Token) -> None:
        if token.nesting == 1 and token.level > 2 * _DEEPEST_LIST:
            raise self._refusal(f"Lists and quotes are nested more than {_DEEPEST_LIST} deep.")
        if len(self) >= _MOST_TOKENS:
            raise self._refusal("The file has too many items, paragraphs or cells; split it.")
        super().append(token)

    def _refusal(self, problem: str) -> InvalidInputError:
        line = next(token.map[0] + 1 for token in reversed(self) if token.map)
        return InvalidInputError(
            f"Line {line}: {problem}",
            recovery="Nothing was imported. Correct the file and try again.",
            details={"line": line},
        )


# Read as a link's definition, a line such as "[Note]: urgent" would vanish.
_BLOCKS = (
    _Parser("commonmark", {"maxNesting": 3 * _DEEPEST_LIST}).enable("table").disable("reference")
)
_INLINE = _Parser("commonmark", {"maxNesting": 10})


def normalize_pasted_text(text: str) -> str:
    """The same lines, with pasted spaces and bullets as Markdown knows them."""
    return _TYPED_BULLET.sub(r"\1- ", _ODD_SPACE.sub(" ", text))


def parse_blocks(text: str) -> list[Block]:
    """The document in order, without front matter and comments. Line breaks stay in the text.

    Raises `InvalidInputError` for one that is nested too deeply or has too many blocks.
    """
    tokens = _Tokens()
    _BLOCKS.block.parse(split_front_matter(text)[1], _BLOCKS, {}, tokens)
    return [block for block in _walk(tokens) if block.text]


def escape_markdown(text: str) -> str:
    """`text` on one line, in a form that `parse_blocks` and any renderer read back as that text.

    A plain span of code stays one.
    """
    safe = _CODE_OR_MARKUP.sub(lambda found: found["code"] or f"\\{found[0]}", one_line(text))
    return _NUMBERED.sub(r"\1\\\2", safe)


def _walk(tokens: Sequence[Token]) -> Iterator[Block]:
    headings: dict[int, str] = {}
    # For each open list item, the one that its contents stand in.
    parents: list[Block | None] = [None]
    for at, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else 0
        place = (*headings.values(),), parents[-1]
        match token.type:
            case "list_item_open":
                is_opened = tokens[at + 1].type in ("paragraph_open", "heading_open")
                item = Block(
                    "item", line, _opening(*tokens[at + 1 : at + 3]) if is_opened else "", *place
                )
                parents.append(item if is_opened else parents[-1])
                yield item
            case "list_item_close":
                parents.pop()
            case "heading_open" | "paragraph_open" if (
                at and tokens[at - 1].type == "list_item_open"
            ):
                continue
            case "heading_open":
                level, text = int(token.tag[1:]), _text(tokens[at + 1])
                headings = {above: title for above, title in headings.items() if above < level}
                yield Block("heading", line, text, (*headings.values(),), parents[-1])
                headings[level] = text
            case "paragraph_open":
                yield Block("paragraph", line, _text(tokens[at + 1]), *place)
            case "fence" | "code_block":
                yield Block("code", line, token.content.rstrip(), *place)
            case "html_block":
                yield Block("html", line, _without_comments(token.content), *place)
            case "table_open":
                yield from (Block("row", *row, *place) for row in _rows(tokens, at))


def _without_comments(html: str) -> str:
    # Past the last close, each opening would be searched to the end in vain.
    closed, close, rest = html.rpartition("-->")
    return (_COMMENT.sub("", closed + close) + rest).strip()


def _opening(opener: Token, inline: Token) -> str:
    """An item's own text. "- # of retries is 3" is no heading of the document."""
    return f"{opener.markup} {_text(inline)}" if opener.markup.startswith("#") else _text(inline)


def _rows(tokens: Sequence[Token], start: int) -> Iterator[tuple[int, str]]:
    rows: list[tuple[int, list[str]]] = []
    for token in map(tokens.__getitem__, range(start, len(tokens))):
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            rows.append((token.map[0] + 1 if token.map else 0, []))
        elif token.type == "inline":
            rows[-1][1].append(_text(token))
    # A header is repeated in every row, so a long one would multiply the file.
    names = [clip(name, limits.TITLE) for name in rows[0][1]]
    for line, row in rows[1:]:
        cells = zip(names, row, strict=False)
        yield line, "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell)


def _text(inline: Token) -> str:
    """A block's words. Code keeps its backticks, and a link its address."""
    typed = inline.content
    if sum(map(bool, _UNESCAPED_MARKUP.findall(typed))) > _MOST_MARKUP_IN_A_BLOCK:
        return _ESCAPE.sub(r"\1", "\n".join(line.strip() for line in typed.split("\n")))
    return _inline(_INLINE.parseInline(typed)[0].children or []).strip()


def _inline(tokens: list[Token]) -> str:
    text = ""
    closers: list[str] = []
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token.nesting == 1:
            opener, closer = _wrapping(token, text[-1:], following)
            text += opener
            closers.append(closer)
        elif token.nesting == -1:
            text += closers.pop()
        elif token.type == "code_inline":
            text += f"`{token.content}`"
        elif token.type.endswith("break"):
            text += "\n"
        elif not (token.type == "html_inline" and _COMMENT.match(token.content)):
            text += token.content
    return text


def _wrapping(token: Token, before: str, following: Token | None) -> tuple[str, str]:
    inside = following.content if following else ""
    if token.type == "link_open":
        address = token.attrGet("href")
        return "", "" if token.markup == "autolink" or address == inside else f" ({address})"
    # Markdown also sees emphasis in `__init__.py`, `src/**/*.py` and `2*3*4`, which must stay.
    is_name = token.markup[0] == "_" and inside.isidentifier() and inside.islower()
    is_stress = before in " \n(" and not is_name and not inside.startswith(("/", "."))
    return ("", "") if is_stress else (token.markup, token.markup)
