"""What the front matter of a prompt or a subagent file says about its soul."""

from itertools import islice
from typing import NamedTuple

from ghostpaw_core.text import clip, one_line
from ghostpaw_core.transfer import Source
from ghostpaw_core.transfer.front_matter import Field, fields_of

_ONLY_IN_SUBAGENTS = {"tools", "disallowedtools"}
_IDENTITY_FILES = ("soul.md", "identity.md")
# A stream, a document and a mapping, each opened and closed, around one key and its value.
_EVENTS = 8


class FrontMatter(NamedTuple):
    """`other_fields` are the fields beside the name and the description."""

    name: str
    description: str
    other_fields: list[Field]
    is_subagent: bool


def read_front_matter(source: Source) -> FrontMatter:
    fields: dict[str, Field] = {}
    for field in fields_of(source.text):
        if fields.setdefault(field.key, field) is not field:
            raise source.error(field.line, f"The front matter has {clip(field.key, 60)} twice.")
    is_described = fields.keys() >= {"name", "description"}
    is_subagent = not _ONLY_IN_SUBAGENTS.isdisjoint(fields) or (
        is_described and source.name.lower() not in _IDENTITY_FILES
    )
    name = _text_of(source, fields.pop("name" if "name" in fields else "title", None))
    description = _text_of(source, fields.pop("description", None))
    return FrontMatter(name, description, list(fields.values()), is_subagent)


def _text_of(source: Source, field: Field | None) -> str:
    """Only a quoted or block value goes through YAML.

    Plain ones often hold a colon, which YAML refuses and Claude Code accepts.
    """
    if field is None or not field.value.lstrip().startswith(("'", '"', "|", ">")):
        return field.text if field else ""
    import yaml

    # Parsed, and not loaded: nothing is made a date, and nothing nests.
    try:
        events = list(islice(yaml.parse(f"value: {field.value}", yaml.BaseLoader), _EVENTS))
        if isinstance(events[-1], yaml.StreamEndEvent):
            return one_line(events[4].value)
        cause = "more follows it"
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        cause = getattr(error, "problem", None) or "it has a character that YAML doesn't allow"
    if "<example>" in field.value:
        return one_line(field.value).lstrip("|>+- ")
    raise source.error(field.line, f"This value is not valid YAML: {cause}.")
