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
from ghostpaw_souls._formats import markdown
from ghostpaw_souls._identity.choices import chosen_soul
from ghostpaw_souls._identity.versions import Identity, identity_of

_YAML_WORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


def prompt(db: sqlite3.Connection, soul: str | None, now: datetime) -> Iterator[str]:
    yield _document(identity_of(db, chosen_soul(db, soul)))


def subagent(db: sqlite3.Connection, soul: str | None, now: datetime) -> Iterator[str]:
    chosen = chosen_soul(db, soul)
    identity = identity_of(db, chosen)
    description = one_line(identity.description) or markdown.stock_description(identity.name)
    name = markdown.agent_name(identity.name)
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
        read = markdown.parse(Source("", plain.encode()))
        listed = [trait["principle"] for trait in read.traits.values()]
        texts = read.name, read.description, read.essence
        if texts == (name, description, essence) and listed == principles:
            return f"{plain}\n"
    marked = f"{markdown.ESSENCE_START}\n{essence}\n{markdown.ESSENCE_END}"
    return f"{render_identity(name, description, marked, principles)}\n"
