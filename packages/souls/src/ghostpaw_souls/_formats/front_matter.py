"""What the front matter of a prompt or a subagent file says about its soul."""

from itertools import islice
from typing import NamedTuple

from ghostpaw_core.text import clip, one_line
from ghostpaw_core.transfer import Source
from ghostpaw_core.transfer.front_matter import FrontMatterField, parse_front_matter

_ONLY_IN_SUBAGENTS = {"tools", "disallowedtools"}
_IDENTITY_FILES = ("soul.md", "identity.md")
_QUOTE_AND_BLOCK_MARKS = ("'", '"', "|", ">")
# YAML parses `key: value` into eight events: a stream, a document and a mapping start, then come
# the key and the value, and then the three end.
_YAML_EVENT_COUNT = 8
_VALUE_EVENT_INDEX = 4


class FrontMatter(NamedTuple):
    """`other_fields` are the fields beside the name and the description."""

    name: str
    description: str
    other_fields: list[FrontMatterField]
    is_subagent: bool


def read_front_matter(source: Source) -> FrontMatter:
    fields: dict[str, FrontMatterField] = {}
    for field in parse_front_matter(source.text):
        if field.key in fields:
            raise source.error(field.line, f"The front matter has {clip(field.key, 60)} twice.")
        fields[field.key] = field
    is_subagent = _is_subagent_file(source, fields)
    name_key = "name" if "name" in fields else "title"
    name = _field_text(source, fields.pop(name_key, None))
    description = _field_text(source, fields.pop("description", None))
    return FrontMatter(name, description, list(fields.values()), is_subagent)


def _is_subagent_file(source: Source, fields: dict[str, FrontMatterField]) -> bool:
    if any(key in fields for key in _ONLY_IN_SUBAGENTS):
        return True
    if source.name.lower() in _IDENTITY_FILES:
        return False
    return "name" in fields and "description" in fields


def _field_text(source: Source, field: FrontMatterField | None) -> str:
    if field is None:
        return ""
    if field.value.lstrip().startswith(_QUOTE_AND_BLOCK_MARKS):
        return _parse_yaml_value(source, field)
    # A plain value often holds a colon, which YAML refuses and Claude Code accepts.
    return field.text


def _parse_yaml_value(source: Source, field: FrontMatterField) -> str:
    import yaml

    # Unlike `yaml.load`, `yaml.parse` makes no dates and builds no nested values.
    try:
        parser = yaml.parse(f"value: {field.value}", yaml.BaseLoader)
        events = list(islice(parser, _YAML_EVENT_COUNT))
        if isinstance(events[-1], yaml.StreamEndEvent):
            return one_line(events[_VALUE_EVENT_INDEX].value)
        cause = "more follows it"
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        cause = getattr(error, "problem", None) or "it has a character that YAML doesn't allow"
    # A subagent's description with examples is often not valid YAML, and is taken as written.
    if "<example>" in field.value:
        return one_line(field.value).lstrip("|>+- ")
    raise source.error(field.line, f"This value is not valid YAML: {cause}.")
