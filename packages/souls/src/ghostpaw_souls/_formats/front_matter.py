"""The YAML that opens a subagent file or a prompt."""

import re
from typing import NamedTuple

from ghostpaw_core.text import one_line
from ghostpaw_core.transfer import Source

_KEY = re.compile(r"^([\w-]+)[ \t]*:", re.MULTILINE)


class Field(NamedTuple):
    line: int
    value: str


def fields_of(source: Source, front_matter: str) -> dict[str, Field]:
    """Each top-level key in lower case, with its value as written."""
    line = source.text.count("\n", 0, source.text.index(front_matter)) + 1
    pieces = _KEY.split(front_matter)
    line += pieces[0].count("\n")
    fields: dict[str, Field] = {}
    for key, value in zip(pieces[1::2], pieces[2::2], strict=True):
        if key.lower() in fields:
            raise source.error(line, f"The front matter has {key} twice.")
        fields[key.lower()] = Field(line, value)
        line += value.count("\n")
    return fields


def text_of(source: Source, field: Field | None) -> str:
    """A value as text on one line.

    Only a quoted or block value goes through YAML. Plain ones often hold a colon, which YAML
    refuses and Claude Code accepts.
    """
    if field is None:
        return ""
    if not field.value.lstrip().startswith(("'", '"', "|", ">")):
        lines = (line for line in field.value.split("\n") if not line.lstrip().startswith("#"))
        plain = one_line(" ".join(lines))
        return "" if plain in ("null", "~") else plain
    import yaml

    try:
        return one_line(str(yaml.safe_load(f"value: {field.value}")["value"]))
    except yaml.YAMLError as error:
        cause = getattr(error, "problem", None) or "it has a control character"
        raise source.error(field.line, f"This value is not valid YAML: {cause}.") from None
