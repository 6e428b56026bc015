"""One search over all products. Scores of different kinds can't be compared, so it has none."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_core import limits
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.product.findings import Group
from ghostpaw_core.suite.gathering import ask_products, name_current_project, tidy_groups


@dataclass(frozen=True, kw_only=True)
class SearchResult:
    project: str | None
    groups: Sequence[Group]
    unreadable: Mapping[str, str]


def search_products(
    products: Sequence[Product], query: str, limit: int, now: datetime
) -> SearchResult:
    query = limits.text(query, "query", limits.SENTENCE)
    groups = []

    def add_groups(product: Product, db: sqlite3.Connection) -> str:
        groups.extend(search_product(product, db, query, limit, now))
        return name_current_project(db)

    names, unreadable = ask_products(products, add_groups)
    return SearchResult(project=next(iter(names), None), groups=groups, unreadable=unreadable)


def search_product(
    product: Product, db: sqlite3.Connection, query: str, limit: int, now: datetime
) -> list[Group]:
    if not product.search_part:
        return []
    return tidy_groups(db, product.search_part(db, query, limit, now))
