"""Gathering what the products did in some days. Nothing here prints."""

import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from operator import attrgetter

from ghostpaw_core import clock
from ghostpaw_core.hooks.journal import open_journal
from ghostpaw_core.hooks.usage import DailyCost, Usage
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.product.findings import GivenRecords, Sections, WeekRequest, select_visible
from ghostpaw_core.storage import file_of
from ghostpaw_core.suite.gathering import ask_products, name_current_project, tidy_groups
from ghostpaw_core.suite.team_week import group_team_changes

# The usual figure for English. Each model's tokenizer gives another.
CHARS_PER_TOKEN = 4


@dataclass(frozen=True, kw_only=True)
class Cost:
    """What one product's briefs and its other hooks gave. A silent hook doesn't count."""

    product: str
    briefs: int
    brief_chars: int
    hooks: int
    hook_chars: int
    estimated_tokens: int


@dataclass(kw_only=True)
class Week(Sections):
    """`never_given` holds since `given_known_since`, and `costs` are known from `counted_since`."""

    since: date
    until: date
    project: str | None = None
    given_known_since: date | None = None
    counted_since: date | None = None
    costs: list[Cost] = field(default_factory=list)
    estimated_tokens: int = 0
    unreadable: Mapping[str, str] = field(default_factory=dict)


def gather_week(products: Sequence[Product], request: WeekRequest) -> Week:
    """For the current project."""
    week = Week(since=request.since, until=clock.to_local(request.now).date())

    _, week.unreadable = ask_products(
        products, lambda product, db: add_product_to_week(week, product, db, request)
    )
    return week


def add_product_to_week(
    week: Week, product: Product, db: sqlite3.Connection, request: WeekRequest
) -> None:
    with open_journal(file_of(db), create=False) as journal:
        _add_product(week, product, db, journal.usage, request)
    week.estimated_tokens = sum(cost.estimated_tokens for cost in week.costs)


def _add_product(
    week: Week, product: Product, db: sqlite3.Connection, usage: Usage, request: WeekRequest
) -> None:
    costs = select_visible(db, usage.list_costs(), attrgetter("project"))
    given = None
    if costs and request.with_given:
        given = _collect_given(db, usage, costs, request.since)
    part = Sections()
    if product.week_part:
        part = product.week_part(db, request, given)
    part.teammates += group_team_changes(product, db, usage.list_team_changes(), request)

    week.project = week.project or name_current_project(db)
    for section in fields(Sections):
        getattr(week, section.name).extend(tidy_groups(db, getattr(part, section.name)))
    if not costs:
        return
    first_day = date.fromisoformat(min(cost.day for cost in costs))
    week.counted_since = min(first_day, week.counted_since or first_day)
    if part.never_given:
        week.given_known_since = first_day
    if recent_costs := [cost for cost in costs if cost.day >= request.since.isoformat()]:
        week.costs.append(_sum_costs(product.name, recent_costs))


def _collect_given(
    db: sqlite3.Connection, usage: Usage, costs: Sequence[DailyCost], since: date
) -> GivenRecords:
    all_givings = usage.list_givings()
    times: Counter[int] = Counter()
    for giving in select_visible(db, all_givings, attrgetter("project")):
        if giving.day >= since.isoformat():
            times[giving.uid] += giving.times
    return GivenRecords(
        times_in_period=times,
        # A global record that only another project gets is still of use.
        ever_given=frozenset(giving.uid for giving in all_givings),
        loaded_by_client=frozenset(usage.list_loaded_uids()),
        clients=frozenset(cost.client for cost in costs if cost.client),
    )


def _sum_costs(product_name: str, costs: Sequence[DailyCost]) -> Cost:
    briefs = [cost for cost in costs if cost.kind == "start"]
    hooks = [cost for cost in costs if cost.kind != "start"]
    return Cost(
        product=product_name,
        briefs=sum(cost.times for cost in briefs),
        brief_chars=sum(cost.chars for cost in briefs),
        hooks=sum(cost.times for cost in hooks),
        hook_chars=sum(cost.chars for cost in hooks),
        estimated_tokens=round(sum(cost.chars for cost in costs) / CHARS_PER_TOKEN),
    )
