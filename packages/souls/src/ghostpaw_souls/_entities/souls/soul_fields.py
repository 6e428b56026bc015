"""The checks of a soul's fields, and the columns that are derived from them."""

import re

from ghostpaw_core import limits, storage
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.text.words import fold
from ghostpaw_souls._entities.labels import fold_label
from ghostpaw_souls._schema.tables import DESCRIPTION_CHARS

MAX_TRAIT_LIMIT = 50


def soul_text_columns(name: str, description: str, essence: str) -> dict[str, str]:
    """A soul's texts, with the columns that are derived from them."""
    return {
        "name": name,
        "name_key": fold_label(name),
        "description": description,
        "essence": essence,
        "terms": storage.extra_terms(name, description, essence),
    }


def make_slug(text: str) -> str:
    return "-".join(re.findall(r"\w+", fold(text))) or "soul"


def check_name(name: str) -> str:
    return limits.text(name, "name", limits.TITLE)


def check_description(description: str) -> str:
    if description == "":
        return ""
    return limits.text(description, "description", DESCRIPTION_CHARS)


def check_essence(essence: str) -> str:
    return limits.text(essence, "essence", limits.LONG_TEXT)


def check_slug(text: str) -> str:
    # In a slug's spelling a secret would no longer be recognised, and so reach a team.
    return make_slug(mask_secrets(limits.text(text, "slug", limits.TITLE)))


def check_trait_limit(trait_limit: int) -> int:
    return limits.integer(trait_limit, "trait_limit", 1, MAX_TRAIT_LIMIT)
