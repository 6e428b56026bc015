"""Character cards, versions 1 to 3 and the form before them, as JSON or inside a PNG."""

import re
from typing import Any

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.transfer import ImportJob, Source
from ghostpaw_souls._formats import png
from ghostpaw_souls._formats.macros import Macros
from ghostpaw_souls._formats.soul_import import ParsedSoul, import_souls

# The fields that make the essence, in its order, and what leads each in.
_ESSENCE = {
    "system_prompt": "",
    "description": "",
    "personality": "Personality: ",
    "scenario": "Scenario: ",
}
_ONLY_IN_CARDS = {"personality", "scenario", "first_mes", "mes_example", "system_prompt"}
_WRAPPING = ("spec", "spec_version", "data")
_OLDER_NAMES = {"char_name": "name", "char_persona": "description", "world_scenario": "scenario"}
# WebP, JPEG and the ZIP of a .charx file, in which cards are also published.
_OTHER_CONTAINERS = re.compile(rb"RIFF....WEBP|\xff\xd8\xff|PK\x03\x04", re.DOTALL)


def recognizes(source: Source) -> bool:
    if source.data.startswith(png.SIGNATURE) or _OTHER_CONTAINERS.match(source.data):
        return True
    card = _lowered(source.first_record)
    return (
        "char_name" in card
        or str(card.get("spec")).lower().startswith("chara_card")
        or not _ONLY_IN_CARDS.isdisjoint(_fields(card))
        or card.keys() == {"name", "description"}
    )


def load(job: ImportJob) -> None:
    if _OTHER_CONTAINERS.match(job.source.data):
        raise InvalidInputError(
            f"{job.source.name} is a WebP, JPEG or ZIP file, from which no card is read.",
            recovery="Save the card as PNG or JSON.",
        )
    source = (
        png.extract_card(job.source) if job.source.data.startswith(png.SIGNATURE) else job.source
    )
    drafts = []
    for line, card in source.records():
        with job.at(line):
            if not isinstance(card, dict):
                raise InvalidInputError("A character card must be a JSON object.")
            drafts.append(_draft(job, line, _fields(_lowered(card))))
    import_souls(job, drafts)


def _draft(job: ImportJob, line: int, fields: dict[str, Any]) -> ParsedSoul:
    name = one_line(limits.text(fields.pop("name", None) or "", "name", limits.TITLE))
    macros = Macros(
        one_line(_text(fields.pop("nickname", None), "nickname"))[: limits.TITLE] or name
    )
    texts = {key: macros.expand(_text(fields.pop(key, None), key)) for key in _ESSENCE}
    essence = "\n\n".join(_ESSENCE[key] + text for key, text in texts.items() if text)
    if not essence:
        raise InvalidInputError(f"The card has no text in any of {', '.join(_ESSENCE)}.")
    if macros.draw_count:
        drawn = "A soul's prompt stays the same, so each random, pick and roll was drawn once."
        job.warn(line, "drawn_once", drawn)
    for key, value in fields.items():
        if value and key not in _WRAPPING:
            job.cannot_map(line, f"The card's {clip(key, 60)} is no part of the prompt.")
    return ParsedSoul(line, name, "", essence, {})


def _fields(card: dict[str, Any]) -> dict[str, Any]:
    """Later versions keep their fields in `data`, and often repeat the first version's outside."""
    inner = card.get("data")
    data = _lowered(inner) if isinstance(inner, dict) else {}
    fields = card | {key: value for key, value in data.items() if value is not None}
    for old, new in _OLDER_NAMES.items():
        if old in fields and fields.get(new) in (None, "", fields[old]):
            fields[new] = fields.pop(old)
    # Programs that write both forms repeat the persona as the personality.
    return {key: value for key, value in fields.items() if not _repeats(key, value, fields)}


def _repeats(key: str, value: object, fields: dict[str, Any]) -> bool:
    return key in _OLDER_NAMES and value in (fields.get(each) for each in _ESSENCE)


def _lowered(record: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()}


def _text(value: object, field: str) -> str:
    if value is None or (isinstance(value, str) and not value.strip()):
        return ""
    return re.sub(r"\r\n?", "\n", limits.text(value, field, limits.LONG_TEXT))
