"""Writing one soul as a Markdown prompt, or as a Claude Code subagent."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from ghostpaw_core import storage
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.product.persona import render_identity
from ghostpaw_core.text import one_line
from ghostpaw_core.transfer import Source
from ghostpaw_souls._entities.souls.choices import resolve_soul
from ghostpaw_souls._entities.versions.version import Identity, load_identity
from ghostpaw_souls._formats import markdown

_YAML_WORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


def write_prompt(db: sqlite3.Connection, soul: str | None, now: datetime) -> Iterator[str]:
    yield _document(load_identity(db, resolve_soul(db, soul)))


def write_subagent(db: sqlite3.Connection, soul: str | None, now: datetime) -> Iterator[str]:
    chosen = resolve_soul(db, soul)
    identity = load_identity(db, chosen)
    description = one_line(identity.description) or markdown.default_description(identity.name)
    name = markdown.subagent_name(identity.name)
    # A JSON string is YAML too. Unquoted, a name such as 007 or no wouldn't be read as text.
    is_plain = name[0].isalpha() and name not in _YAML_WORDS
    yield f"---\nname: {name if is_plain else json.dumps(name)}\n"
    yield f"description: {json.dumps(description, ensure_ascii=False)}\n"
    yield (
        storage.scalar(db, "SELECT front_matter FROM souls_souls WHERE id = ?", (chosen.id,)) or ""
    )
    yield "---\n\n"
    yield _document(identity)


def _document(identity: Identity) -> str:
    """The prompt as it is rendered. Its essence is marked only if it would be misread otherwise."""
    name, description = one_line(identity.name), one_line(identity.description)
    principles = [one_line(trait.principle) for trait in identity.active_traits]
    essence = re.sub(r"\r\n?", "\n", identity.essence)
    plain = render_identity(name, description, essence, principles)
    with suppress(InvalidInputError):
        read = markdown.parse_prompt(Source("", plain.encode()))
        listed = [trait["principle"] for trait in read.traits.values()]
        texts = read.name, read.description, read.essence
        if texts == (name, description, essence) and listed == principles:
            return f"{plain}\n"
    marked = f"{markdown.ESSENCE_START}\n{essence}\n{markdown.ESSENCE_END}"
    return f"{render_identity(name, description, marked, principles)}\n"
