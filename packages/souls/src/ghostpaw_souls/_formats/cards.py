"""Character cards, versions 1 to 3, as JSON."""

import re
from typing import Any

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.transfer import ImportJob, Source
from ghostpaw_souls._formats.founding import Draft, found_souls

# The fields that make the essence, in its order, and what leads each in.
_ESSENCE = {
    "system_prompt": "",
    "description": "",
    "personality": "Personality: ",
    "scenario": "Scenario: ",
}
_ONLY_IN_CARDS = {"personality", "scenario", "first_mes", "mes_example", "system_prompt"}
_WRAPPING = ("spec", "spec_version", "data")
_MACRO = re.compile(r"\{\{\s*(char|user|original|//[^{}]*)\s*\}\}|<(bot|char|user)>", re.IGNORECASE)


def recognizes(source: Source) -> bool:
    card = _lowered(source.first_record)
    return (
        str(card.get("spec")).lower().startswith("chara_card")
        or not _ONLY_IN_CARDS.isdisjoint(_fields(card))
        or card.keys() == {"name", "description"}
    )


def load(job: ImportJob) -> None:
    drafts = []
    for line, card in job.source.records():
        with job.at(line):
            if not isinstance(card, dict):
                raise InvalidInputError("A character card must be a JSON object.")
            drafts.append(_draft(job, line, _fields(_lowered(card))))
    found_souls(job, drafts)


def _draft(job: ImportJob, line: int, fields: dict[str, Any]) -> Draft:
    name = one_line(limits.text(fields.pop("name", None) or "", "name", limits.TITLE))
    texts = {key: _expanded(_text(fields.pop(key, None), key), name) for key in _ESSENCE}
    essence = "\n\n".join(_ESSENCE[key] + text for key, text in texts.items() if text)
    if not essence:
        raise InvalidInputError(f"The card has no text in any of {', '.join(_ESSENCE)}.")
    for key, value in fields.items():
        if value and key not in _WRAPPING:
            job.cannot_map(line, f"The card's {clip(key, 60)} is no part of the prompt.")
    return Draft(line, name, "", essence, {})


def _fields(card: dict[str, Any]) -> dict[str, Any]:
    """Later versions keep their fields in `data`, and often repeat the first version's outside."""
    inner = card.get("data")
    data = _lowered(inner) if isinstance(inner, dict) else {}
    return card | {key: value for key, value in data.items() if value is not None}


def _lowered(record: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()}


def _text(value: object, field: str) -> str:
    if value is None or (isinstance(value, str) and not value.strip()):
        return ""
    return re.sub(r"\r\n?", "\n", limits.text(value, field, limits.LONG_TEXT))


def _expanded(text: str, name: str) -> str:
    """`{{original}}` stands for a chat program's own prompt, and `{{// …}}` is a comment."""
    meanings = {"char": name, "bot": name, "user": "the user"}
    return _MACRO.sub(lambda macro: meanings.get((macro[1] or macro[2]).lower(), ""), text).strip()
