"""The front matter of a Markdown file, read as leniently as the programs that use it read it.

Much of it isn't valid YAML: `globs: **/*`, or a description with a colon. So it is only cut into
its top-level keys here, and each value stays as it was written.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from textwrap import dedent
from typing import NamedTuple

from ghostpaw_core.text import one_line

# After a blank line or a comment the key must be lower case, or this is a rule above a heading.
_FRONT_MATTER = re.compile(
    r"\A\s*+---[ \t]*\n((?:(?:[ \t]*\n|#.*\n)++(?=[a-z]))?+[\w-]++[ \t]*:.*\n(?:.*\n)*?)"
    r"---[ \t]*(?:\n|\Z)"
)
_KEY_OR_TAG = re.compile(r"^(?P<key>[\w-]++)[ \t]*:|<(?P<closing>/?)example>", re.MULTILINE)
# These lines belong to the examples with which a subagent's description runs on.
_IN_EXAMPLES = ("user", "assistant", "User", "Assistant", "Context", "Example", "Examples")


class Field(NamedTuple):
    """`written` is all of the field's lines, and `value` what follows the colon."""

    key: str
    line: int
    written: str

    @property
    def value(self) -> str:
        return self.written.partition(":")[2]

    @property
    def text(self) -> str:
        """The value on one line, without comment lines or the quotes around it."""
        lines = (line for line in self.value.split("\n") if not line.lstrip().startswith("#"))
        text = one_line(" ".join(lines))
        if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
            return text[1:-1]
        return "" if text in ("null", "~") else text

    @property
    def fields(self) -> list["Field"]:
        """The keys that are indented under this one."""
        return _cut(dedent(self.written.partition("\n")[2]), self.line + 1)


def split_front_matter(text: str) -> tuple[str, str]:
    """The YAML between the opening `---` lines, and the rest with its line numbers kept."""
    found = _FRONT_MATTER.match(text)
    if not found:
        return "", text
    return found[1], "\n" * found[0].count("\n") + text[found.end() :]


def fields_of(text: str) -> list[Field]:
    """The top-level keys of a document's front matter, in lower case and in their order."""
    found = _FRONT_MATTER.match(text)
    return _cut(found[1], text.count("\n", 0, found.start(1)) + 1) if found else []


def _cut(yaml: str, first_line: int) -> list[Field]:
    keys = list(_keys(yaml))
    fields, line, counted = [], first_line, 0
    for (key, start), (_, end) in pairwise([*keys, ("", len(yaml))]):
        line, counted = line + yaml.count("\n", counted, start), start
        fields.append(Field(key.lower(), line, yaml[start:end]))
    return fields


def _keys(yaml: str) -> Iterator[tuple[str, int]]:
    """Each key with its position. What stands in an `<example>` that is closed is no key."""
    last_closing, last_key = yaml.rfind("</example>"), ""
    inside: list[tuple[str, int]] | None = None
    for found in _KEY_OR_TAG.finditer(yaml):
        key, start = found["key"], found.start()
        is_between_examples = key and start < last_closing and key[0].isupper()
        if not key:
            # An example that another one follows unclosed must not hide a key such as `tools`.
            yield from () if found["closing"] else inside or ()
            inside = None if found["closing"] else []
        elif last_key == "description" and (key in _IN_EXAMPLES or is_between_examples):
            continue
        elif inside is None:
            last_key = key.lower()
            yield key, start
        else:
            inside.append((key, start))
    yield from inside or ()
