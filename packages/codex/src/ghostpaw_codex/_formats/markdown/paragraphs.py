"""Splitting a paragraph into the texts that may each be a statement."""

import re

from ghostpaw_codex._formats import context
from ghostpaw_codex._formats.markdown import non_statements
from ghostpaw_core.transfer import ImportJob
from ghostpaw_core.transfer.markdown import Block

# Claude Code's memory files follow a rule with these two.
ASIDE = re.compile(r"(?:why|how to apply):", re.IGNORECASE)
_FEWEST_SEPARATE_LINES = 3
# A title leaves words up to this length in lower case, as "of" and "the".
_LONGEST_MINOR_WORD = 3


def split_paragraph(job: ImportJob, paragraph: Block) -> list[tuple[range, str]]:
    """Each text with its lines. There is one, unless the lines were plainly written one by one."""
    lines = [" ".join(line.split()) for line in paragraph.text.split("\n")]
    if any(_is_code_scrap(line) for line in lines):
        return _sentences_among_code(job, lines, paragraph.line)
    are_separate = _are_separate_statements(lines)
    parts: list[tuple[range, str]] = []
    for number, line in enumerate(lines, paragraph.line):
        if are_separate or not parts or ASIDE.match(line):
            parts.append((range(number, number + 1), line))
        else:
            numbers, text = parts[-1]
            parts[-1] = (range(numbers.start, number + 1), f"{text} {line}")
    return parts


def _sentences_among_code(
    job: ImportJob, lines: list[str], first_line: int
) -> list[tuple[range, str]]:
    """Keep the lines that are prose, and report the others."""
    parts = []
    for number, line in enumerate(lines, first_line):
        text = non_statements.unwrap_code_text(line) or line
        if _is_prose(text):
            parts.append((range(number, number + 1), text))
        else:
            job.cannot_map(number, "A scrap of code.")
    return parts


def _is_code_scrap(line: str) -> bool:
    return non_statements.is_source_code(line) or bool(non_statements.unwrap_code_text(line))


def _are_separate_statements(lines: list[str]) -> bool:
    if all(context.is_pair(line) for line in lines):
        return True
    if len(lines) < _FEWEST_SEPARATE_LINES:
        return False
    all_start_sentences = all(line[:1].isupper() for line in lines)
    return all_start_sentences or all(line.endswith(context.SENTENCE_ENDS) for line in lines)


def _is_prose(line: str) -> bool:
    """Whether a line among source code is a sentence. A title in a comment isn't."""
    return (
        context.is_sentence(line)
        and not non_statements.is_source_code(line)
        and not _is_title(line)
    )


def _is_title(line: str) -> bool:
    major_words = [
        word for word in line.split() if word.isalpha() and len(word) > _LONGEST_MINOR_WORD
    ]
    return all(word[0].isupper() for word in major_words)
