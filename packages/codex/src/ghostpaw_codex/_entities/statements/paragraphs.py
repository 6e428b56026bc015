"""Splitting paragraphs into the texts that may each be a statement or a label."""

import re
from collections.abc import Callable, Iterator, Sequence

from ghostpaw_codex._entities.statements import non_statements, shapes
from ghostpaw_codex._entities.statements.markup import Markup
from ghostpaw_core.transfer.markdown import Block

# Is told the number of a line that makes no statement, and what it is.
Report = Callable[[int, str], None]

# Claude Code's memory files follow a rule with these two.
ASIDE = re.compile(r"(?:why|how to apply):", re.IGNORECASE)
_FEWEST_SEPARATE_LINES = 3
# A title leaves words up to this length in lower case, as "of" and "the".
_LONGEST_MINOR_WORD = 3


def split_paragraphs(blocks: Sequence[Block], markup: Markup, report: Report) -> Iterator[Block]:
    """The blocks, with a paragraph of its own for each such text."""
    for block, after in zip(blocks, [*blocks[1:], None], strict=False):
        if block.kind == "item" and after and after.parent is not block:
            yield from _split_item(block, markup)
        elif block.kind != "paragraph":
            yield block
        elif markup.has_only_images(block):
            report(block.line, "An image.")
        else:
            yield from _split_paragraph(block, markup, report)


def _split_item(item: Block, markup: Markup) -> Iterator[Block]:
    """Markdown joins a label to the item above it, unless an empty line is between them."""
    lines = item.text.split("\n")
    end = len(lines)
    while end > 1 and markup.is_unindented_label(item.line + end - 1):
        end -= 1
    if end == len(lines):
        yield item
        return
    yield item._replace(text="\n".join(lines[:end]))
    for number, line in enumerate(lines[end:], item.line + end):
        yield Block("paragraph", number, line, item.headings, None)


def _split_paragraph(paragraph: Block, markup: Markup, report: Report) -> list[Block]:
    """There is one part, unless the lines were plainly written one by one."""
    lines = [" ".join(line.split()) for line in paragraph.text.split("\n")]
    if any(_is_code_scrap(line) for line in lines):
        return _sentences_among_code(paragraph, lines, report)
    are_separate = _are_separate_statements(lines)
    parts: list[tuple[int, list[str]]] = []
    for number, line in enumerate(lines, paragraph.line):
        is_at_title = markup.is_emphasized(number) or markup.is_emphasized(number - 1)
        goes_on = line[:1].islower() and not markup.is_emphasized(number)
        if are_separate or not parts or ASIDE.match(line) or (is_at_title and not goes_on):
            parts.append((number, []))
        parts[-1][1].append(line)
    texts = [(number, "\n".join(part).strip()) for number, part in parts]
    return [paragraph._replace(line=number, text=text) for number, text in texts if text]


def _sentences_among_code(paragraph: Block, lines: list[str], report: Report) -> list[Block]:
    """Keep the lines that are prose or a label, and report the others."""
    parts = []
    for number, line in enumerate(lines, paragraph.line):
        text = non_statements.unwrap_code_text(line) or line
        is_label = text.endswith(shapes.COLONS) and not non_statements.is_source_code(text)
        if is_label or _is_prose(text):
            parts.append(paragraph._replace(line=number, text=text))
        elif line.startswith("// "):
            # A comment that is no sentence is a title.
            parts.append(paragraph._replace(line=number, text=f"{text}:"))
        else:
            report(number, "A scrap of code.")
    return parts


def _is_code_scrap(line: str) -> bool:
    return non_statements.is_source_code(line) or bool(non_statements.unwrap_code_text(line))


def _are_separate_statements(lines: list[str]) -> bool:
    if all(shapes.is_pair(line) for line in lines):
        return True
    if len(lines) < _FEWEST_SEPARATE_LINES:
        return False
    all_start_sentences = all(line[:1].isupper() for line in lines)
    return all_start_sentences or all(line.endswith(shapes.SENTENCE_ENDS) for line in lines)


def _is_prose(line: str) -> bool:
    """Whether a line among source code is a sentence. A title in a comment isn't."""
    return (
        shapes.is_sentence(line) and not non_statements.is_source_code(line) and not _is_title(line)
    )


def _is_title(line: str) -> bool:
    major_words = [
        word for word in line.split() if word.isalpha() and len(word) > _LONGEST_MINOR_WORD
    ]
    return all(word[0].isupper() for word in major_words)
