"""Markdown as a run of blocks with their lines and headings, and text as safe Markdown."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from ghostpaw_core.text import one_line
from ghostpaw_core.transfer.front_matter import split_front_matter

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_MARKUP = r"[\\`*\[\]<]|(?<!\w)_|_(?![^\W_])|&(?=#?\w+;)|^[-+#>~=|]|(?<=^\d)[.)]"
_CODE_OR_MARKUP = re.compile(rf"(?P<code>(?<!`)`(?! )[^`<|]+(?<! )`(?!`))|{_MARKUP}")
_NUMBERED = re.compile(r"^(\d{2,})([.)])")
_ODD_SPACE = re.compile("[\u00a0\u2002-\u200a\u202f\u3000]")
_TYPED_BULLET = re.compile(r"^([ \t]*)(?:[•◦▪‣●·–・][ \t]*|-(?=[A-Z][a-z]))", re.MULTILINE)
_OPENINGS = ("paragraph", "heading")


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


def as_meant(text: str) -> str:
    """The same lines, with pasted spaces and bullets as Markdown knows them."""
    return _TYPED_BULLET.sub(r"\1- ", _ODD_SPACE.sub(" ", text))


def blocks(text: str) -> list[Block]:
    """The document in order, without front matter and comments. Line breaks stay in the text."""
    # Read as a link's definition, a line such as "[Note]: urgent" would vanish.
    parser = _Parser("commonmark", {"maxNesting": 100}).enable("table").disable("reference")
    tokens = parser.parse(split_front_matter(text)[1])
    return [block for block in _walk(SyntaxTreeNode(tokens).children, {}, None) if block.text]


def escaped(text: str) -> str:
    """`text` on one line, in a form that `blocks` and any renderer read back as that text.

    A plain span of code stays one.
    """
    safe = _CODE_OR_MARKUP.sub(lambda found: found["code"] or f"\\{found[0]}", one_line(text))
    return _NUMBERED.sub(r"\1\\\2", safe)


def _walk(
    nodes: Sequence[SyntaxTreeNode], headings: dict[int, str], parent: Block | None
) -> Iterator[Block]:
    for node in nodes:
        line = node.map[0] + 1 if node.map else 0
        if node.type == "heading":
            level = int(node.tag[1:])
            for deeper in range(level, 7):
                headings.pop(deeper, None)
            yield Block("heading", line, _text(node), (*headings.values(),), parent)
            headings[level] = _text(node)
            continue
        under = (*headings.values(),)
        match node.type:
            case "list_item":
                opens = [each for each in node.children[:1] if each.type in _OPENINGS]
                item = Block("item", line, "".join(map(_opening, opens)), under, parent)
                yield item
                yield from _walk(node.children[len(opens) :], headings, item if opens else parent)
            case "paragraph":
                yield Block("paragraph", line, _text(node), under, parent)
            case "fence" | "code_block":
                yield Block("code", line, node.content.rstrip(), under, parent)
            case "html_block":
                yield Block("html", line, _COMMENT.sub("", node.content).strip(), under, parent)
            case "table":
                yield from (Block("row", *row, under, parent) for row in _rows(node))
            case _:
                yield from _walk(node.children, headings, parent)


def _opening(node: SyntaxTreeNode) -> str:
    """An item's own text. "- # of retries is 3" is no heading of the document."""
    return f"{node.markup} {_text(node)}" if node.markup.startswith("#") else _text(node)


def _rows(table: SyntaxTreeNode) -> Iterator[tuple[int, str]]:
    header, *body = (row for part in table.children for row in part.children)
    names = [_text(cell) for cell in header.children]
    for row in body:
        cells = zip(names, map(_text, row.children), strict=False)
        text = "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell)
        yield (row.map[0] + 1 if row.map else 0), text


def _text(node: SyntaxTreeNode) -> str:
    """A block's words. Code keeps its backticks, and a link its address."""
    inline = node.children[0].token
    return _inline(inline.children or []).strip() if inline else ""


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
