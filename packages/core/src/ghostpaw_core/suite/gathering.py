"""What `search` and `week` share: asking each product, and making its texts fit to show."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TypeVar

from ghostpaw_core.errors import GhostPawError, StorageError
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.product.findings import Group, Item
from ghostpaw_core.projects import naming
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.text.secrets import mask_secrets

T = TypeVar("T")

_TEXT_CHARS = 400


def ask_products(
    products: Sequence[Product], ask: Callable[[Product, sqlite3.Connection], T]
) -> tuple[list[T], dict[str, str]]:
    """The answers, and by its name why a product's file couldn't be read."""
    answers = []
    problems = {}
    for product in products:
        try:
            with closing(product.connect()) as db:
                answers.append(ask(product, db))
        except StorageError as error:
            problems[product.name] = _describe_problem(error)
    return answers, problems


def _describe_problem(error: GhostPawError) -> str:
    return f"{error.message} {error.recovery}"


def name_current_project(db: sqlite3.Connection) -> str:
    match = scopes.match_scope(db, None)
    if not match.is_known:
        return naming.short_name(match.scope) or match.scope
    return scopes.display_name(db, match.scope)


def tidy_groups(db: sqlite3.Connection, groups: Iterable[Group]) -> list[Group]:
    """Without the empty groups. Each text is one short line without secrets."""
    return [
        replace(group, items=[_tidy_item(db, item) for item in group.items])
        for group in groups
        if group.total
    ]


def _tidy_item(db: sqlite3.Connection, item: Item) -> Item:
    item = replace(item, text=_tidy_text(item.text), notes=list(map(_tidy_text, item.notes)))
    if item.detail:
        item = replace(item, detail=_tidy_text(item.detail))
    if item.project:
        item = replace(item, project=scopes.display_name(db, item.project))
    return item


def _tidy_text(text: str) -> str:
    return clip(one_line(mask_secrets(text)), _TEXT_CHARS)
