"""The front matter of a Markdown file, read as leniently as the programs that use it read it.

Much of it isn't valid YAML: `globs: **/*`, or a description with a colon. So it is only cut into
its top-level keys here, and each value stays as it was written.
"""

import re
from itertools import pairwise
from textwrap import dedent
from typing import NamedTuple

from ghostpaw_core.text import one_line
from ghostpaw_core.transfer.line_counter import LineCounter

# A line of `---`, YAML that starts with a key (group 1), and another line of `---`.
_FRONT_MATTER = re.compile(
    r"\A\s*+---[ \t]*\n"
    # Blank lines or comments may come first, but then the key must be in lower case. Otherwise
    # this is more likely a horizontal rule above a heading.
    r"((?:(?:[ \t]*\n|#.*\n)++(?=[a-z]))?+"
    r"[\w-]++[ \t]*:.*\n(?:.*\n)*?)"
    r"---[ \t]*(?:\n|\Z)"
)
# `name:` at the start of a line, `<example>` or `</example>`.
_KEY_OR_EXAMPLE_TAG = re.compile(r"^(?P<key>[\w-]++)[ \t]*:|<(?P<closing>/?)example>", re.MULTILINE)
# A subagent's description often runs on with examples, whose lines start with these words.
_EXAMPLE_LABELS = ("user", "assistant", "User", "Assistant", "Context", "Example", "Examples")


class FrontMatterField(NamedTuple):
    """`source_text` is all of the field's lines, and `value` what follows the colon."""

    key: str
    line: int
    source_text: str

    @property
    def value(self) -> str:
        return self.source_text.partition(":")[2]

    @property
    def text(self) -> str:
        """The value on one line, without comment lines or the quotes around it."""
        lines = [line for line in self.value.split("\n") if not line.lstrip().startswith("#")]
        text = one_line(" ".join(lines))
        is_quoted = len(text) > 1 and text[0] in "'\"" and text[-1] == text[0]
        if is_quoted:
            return text[1:-1]
        if text in ("null", "~"):
            return ""
        return text

    @property
    def fields(self) -> list["FrontMatterField"]:
        """The keys that are indented under this one."""
        _, _, further_lines = self.source_text.partition("\n")
        return _split_into_fields(dedent(further_lines), self.line + 1)


def split_front_matter(text: str) -> tuple[str, str]:
    """The YAML between the opening `---` lines, and the rest with its line numbers kept."""
    match = _FRONT_MATTER.match(text)
    if not match:
        return "", text
    blank_lines = "\n" * match[0].count("\n")
    return match[1], blank_lines + text[match.end() :]


def parse_front_matter(text: str) -> list[FrontMatterField]:
    """The top-level keys of a document's front matter, in lower case and in their order."""
    match = _FRONT_MATTER.match(text)
    if not match:
        return []
    first_line = LineCounter(text).line_at(match.start(1))
    return _split_into_fields(match[1], first_line)


def _split_into_fields(yaml: str, first_line: int) -> list[FrontMatterField]:
    counter = LineCounter(yaml, first_line)
    end_marker = ("", len(yaml))
    fields = []
    for (key, start), (_, end) in pairwise([*_find_keys(yaml), end_marker]):
        fields.append(FrontMatterField(key.lower(), counter.line_at(start), yaml[start:end]))
    return fields


def _find_keys(yaml: str) -> list[tuple[str, int]]:
    """Each key with its position.

    What stands between `<example>` and `</example>` is no key. But an example that is never
    closed must not hide a key such as `tools`.
    """
    examples_end = yaml.rfind("</example>")
    keys: list[tuple[str, int]] = []
    # They count only if the open example turns out never to be closed.
    keys_in_example: list[tuple[str, int]] = []
    is_in_example = False
    is_in_description = False
    for match in _KEY_OR_EXAMPLE_TAG.finditer(yaml):
        key = match["key"]
        if not key:
            is_in_example = not match["closing"]
            if is_in_example:
                keys.extend(keys_in_example)
            keys_in_example = []
            continue
        is_prose_among_examples = match.start() < examples_end and key[0].isupper()
        if is_in_description and (key in _EXAMPLE_LABELS or is_prose_among_examples):
            continue
        if is_in_example:
            keys_in_example.append((key, match.start()))
        else:
            keys.append((key, match.start()))
            is_in_description = key.lower() == "description"
    return keys + keys_in_example
