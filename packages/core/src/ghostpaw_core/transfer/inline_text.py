"""The plain text of a Markdown block: its words, without emphasis and comments."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from markdown_it import MarkdownIt
from markdown_it.token import Token

HTML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
# A backslash and an ASCII punctuation mark (group 1), as in `\*`.
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
# An escape, or else a character that gives the parser work (group 1).
_ESCAPE_OR_MARKUP = re.compile(r"\\[!-/:-@\[-`{-~]|([*_`<\[\n])")
# A block with more isn't parsed, as that could take very long.
_MAX_MARKUP_CHARS = 2_000


class VerbatimLinkParser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        """An address stays as it was typed."""
        return url


_INLINE_PARSER = VerbatimLinkParser("commonmark", {"maxNesting": 10})


def plain_text(markdown: str) -> str:
    """Code keeps its backticks, and a link its address."""
    markup_count = sum(1 for markup in _ESCAPE_OR_MARKUP.findall(markdown) if markup)
    if markup_count > _MAX_MARKUP_CHARS:
        lines = [line.strip() for line in markdown.split("\n")]
        return _ESCAPE.sub(r"\1", "\n".join(lines))
    tokens = _INLINE_PARSER.parseInline(markdown)[0].children or []
    return _join_tokens(tokens).strip()


def _join_tokens(tokens: Sequence[Token]) -> str:
    text = ""
    # What to write at the end of each open link or emphasis.
    endings: list[str] = []
    for token, next_token in zip_longest(tokens, tokens[1:]):
        next_text = next_token.content if next_token else ""
        if token.type == "link_open":
            endings.append(_link_ending(token, next_text))
        elif token.nesting == 1:
            if _is_emphasis(token.markup, text[-1:], next_text):
                endings.append("")
            else:
                text += token.markup
                endings.append(token.markup)
        elif token.nesting == -1:
            text += endings.pop()
        else:
            text += _leaf_text(token)
    return text


def _leaf_text(token: Token) -> str:
    if token.type == "code_inline":
        return f"`{token.content}`"
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    if token.type == "html_inline" and HTML_COMMENT.match(token.content):
        return ""
    return token.content


def _link_ending(link: Token, label: str) -> str:
    """The address in parentheses, unless the label shows it already."""
    address = link.attrGet("href")
    if link.markup == "autolink" or address == label:
        return ""
    return f" ({address})"


def _is_emphasis(markup: str, previous_char: str, inner_text: str) -> bool:
    """Markdown also sees emphasis in `__init__.py`, `src/**/*.py` and `2*3*4`, which must stay."""
    starts_word = previous_char in ("", " ", "\n", "(")
    is_identifier = markup[0] == "_" and inner_text.isidentifier() and inner_text.islower()
    is_path = inner_text.startswith(("/", "."))
    return starts_word and not is_identifier and not is_path
