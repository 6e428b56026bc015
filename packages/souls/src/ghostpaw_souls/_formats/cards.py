"""Character cards, versions 1 to 3 and the form before them, as JSON or inside a PNG."""

import re
from typing import Any

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.transfer import ImportJob, Source
from ghostpaw_souls._formats import png
from ghostpaw_souls._formats.macros import Macros
from ghostpaw_souls._formats.soul_import import ParsedSoul, import_souls, normalize_line_ends

# The fields that make the essence, in its order, each with the label that goes before its text.
_ESSENCE_FIELDS = {
    "system_prompt": "",
    "description": "",
    "personality": "Personality: ",
    "scenario": "Scenario: ",
}
_ONLY_IN_CARDS = {"personality", "scenario", "first_mes", "mes_example", "system_prompt"}
_WRAPPER_FIELDS = ("spec", "spec_version", "data")
_OLDER_FIELD_NAMES = {
    "char_name": "name",
    "char_persona": "description",
    "world_scenario": "scenario",
}
# WebP, JPEG and the ZIP of a .charx file, in which cards are also published.
_OTHER_CONTAINERS = re.compile(rb"RIFF....WEBP|\xff\xd8\xff|PK\x03\x04", re.DOTALL)


def recognizes(source: Source) -> bool:
    if source.data.startswith(png.SIGNATURE) or _OTHER_CONTAINERS.match(source.data):
        return True
    card = _with_lowercase_keys(source.first_record)
    return (
        "char_name" in card
        or str(card.get("spec")).lower().startswith("chara_card")
        or not _ONLY_IN_CARDS.isdisjoint(_card_fields(card))
        or card.keys() == {"name", "description"}
    )


def holds_card(source: Source) -> bool:
    """Of the files that are recognized, most pictures hold none."""
    return source.looks_like_json or png.has_card(source)


def load(job: ImportJob) -> None:
    if _OTHER_CONTAINERS.match(job.source.data):
        raise InvalidInputError(
            f"{job.source.name} is a WebP, JPEG or ZIP file, from which no card is read.",
            recovery="Save the card as PNG or JSON.",
        )
    source = job.source
    if source.data.startswith(png.SIGNATURE):
        source = png.extract_card(source)
    parsed_souls = []
    for line, card in source.records():
        with job.at_line(line):
            if not isinstance(card, dict):
                raise InvalidInputError("A character card must be a JSON object.")
            fields = _card_fields(_with_lowercase_keys(card))
            parsed_souls.append(_parse_card(job, line, fields))
    import_souls(job, parsed_souls)


def _parse_card(job: ImportJob, line: int, fields: dict[str, Any]) -> ParsedSoul:
    """Take the soul's texts out of `fields`, and report the fields that are left over."""
    name = one_line(limits.text(fields.pop("name", None) or "", "name", limits.TITLE))
    nickname = one_line(_read_text(fields.pop("nickname", None), "nickname"))
    macros = Macros(nickname[: limits.TITLE] or name)
    paragraphs = []
    for key, label in _ESSENCE_FIELDS.items():
        text = macros.expand(_read_text(fields.pop(key, None), key))
        if text:
            paragraphs.append(label + text)
    if not paragraphs:
        raise InvalidInputError(f"The card has no text in any of {', '.join(_ESSENCE_FIELDS)}.")
    if macros.draw_count:
        message = "A soul's prompt stays the same, so each random, pick and roll was drawn once."
        job.warn(line, "drawn_once", message)
    for key, value in fields.items():
        if value and key not in _WRAPPER_FIELDS:
            job.cannot_map(line, f"The card's {clip(key, 60)} is no part of the prompt.")
    return ParsedSoul(line, name, description="", essence="\n\n".join(paragraphs), traits={})


def _card_fields(card: dict[str, Any]) -> dict[str, Any]:
    """The fields of a card of any version, in one dictionary and under their current names."""
    fields = dict(card)
    # Versions 2 and 3 keep their fields in `data`, and often repeat version 1's outside it.
    if isinstance(card.get("data"), dict):
        for key, value in _with_lowercase_keys(card["data"]).items():
            if value is not None:
                fields[key] = value
    for old_name, new_name in _OLDER_FIELD_NAMES.items():
        if old_name in fields and fields.get(new_name) in (None, "", fields[old_name]):
            fields[new_name] = fields.pop(old_name)
    # Programs that write both forms repeat the persona as the personality.
    essence_texts = [fields.get(key) for key in _ESSENCE_FIELDS]
    for old_name in _OLDER_FIELD_NAMES:
        if old_name in fields and fields[old_name] in essence_texts:
            del fields[old_name]
    return fields


def _with_lowercase_keys(record: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()}


def _read_text(value: object, field: str) -> str:
    if value is None or (isinstance(value, str) and not value.strip()):
        return ""
    return normalize_line_ends(limits.text(value, field, limits.LONG_TEXT))
