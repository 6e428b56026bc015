"""Writing one soul as a Markdown prompt, or as a Claude Code subagent."""

import json
import sqlite3
from collections.abc import Iterator
from datetime import datetime

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.product.persona import render_identity
from ghostpaw_core.text import one_line
from ghostpaw_core.transfer import Source
from ghostpaw_souls._entities.souls.choices import resolve_soul
from ghostpaw_souls._entities.versions.version import Identity, load_identity
from ghostpaw_souls._formats import markdown
from ghostpaw_souls._formats.soul_import import load_front_matter, normalize_line_ends

# YAML reads these as booleans or null.
_YAML_WORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


def write_prompt(db: sqlite3.Connection, soul: str | None, now: datetime) -> Iterator[str]:
    identity = load_identity(db, resolve_soul(db, soul))
    yield _render_document(identity)


def write_subagent(db: sqlite3.Connection, soul: str | None, now: datetime) -> Iterator[str]:
    record = resolve_soul(db, soul)
    identity = load_identity(db, record)
    description = one_line(identity.description) or markdown.default_description(identity.name)
    name = markdown.subagent_name(identity.name)
    # A JSON string is YAML too. Unquoted, a name such as 007 or no wouldn't be read as text.
    if not name[0].isalpha() or name in _YAML_WORDS:
        name = json.dumps(name)
    yield f"---\nname: {name}\n"
    yield f"description: {json.dumps(description, ensure_ascii=False)}\n"
    yield load_front_matter(db, record.id) or ""
    yield "---\n\n"
    yield _render_document(identity)


def _render_document(identity: Identity) -> str:
    """The prompt. Its essence is marked only if an import would otherwise misread it."""
    name = one_line(identity.name)
    description = one_line(identity.description)
    essence = normalize_line_ends(identity.essence)
    principles = [one_line(trait.principle) for trait in identity.active_traits]
    prompt = render_identity(name, description, essence, principles)
    if _parse_back(prompt) != (name, description, essence, principles):
        marked_essence = f"{markdown.ESSENCE_START}\n{essence}\n{markdown.ESSENCE_END}"
        prompt = render_identity(name, description, marked_essence, principles)
    return f"{prompt}\n"


def _parse_back(prompt: str) -> tuple[str, str, str, list[str]] | None:
    """The name, description, essence and principles that an import would read, if it accepts it."""
    try:
        parsed = markdown.parse_prompt(Source("", prompt.encode()))
    except InvalidInputError:
        return None
    return parsed.name, parsed.description, parsed.essence, parsed.principles
