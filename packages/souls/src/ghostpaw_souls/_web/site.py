"""The site, on which the other modules register their pages."""

from pathlib import Path

from ghostpaw_core.web import GroupPages, Site
from ghostpaw_souls._entities.themes.pending_shards import MIN_SOURCES
from ghostpaw_souls._entities.themes.readiness import MIN_PENDING
from ghostpaw_souls._product import PRODUCT
from ghostpaw_souls._views.report.advice import describe_lapses
from ghostpaw_souls._web.demo import fill_demo
from ghostpaw_souls._web.sigil import draw_sigil
from ghostpaw_souls._web.wording import PAGE_WORDING

site = Site(
    PRODUCT,
    Path(__file__).parent,
    {"Roster": "/", "Search": "/search", "Ether": "/ether", "Maintenance": "/maintenance"},
    fill_demo,
    wording=PAGE_WORDING,
    group_pages={
        "soul": GroupPages("/souls/{id}", "/", "soul", "/search"),
        "trait": GroupPages("/traits/{id}", "/", "trait", "/search"),
        "observation": GroupPages("/shards/{id}", "/search", "shard", "/search"),
        "shard": GroupPages("/shards/{id}", "/search", "shard"),
    },
    helpers={
        "draw_sigil": draw_sigil,
        "min_pending": MIN_PENDING,
        "min_sources": MIN_SOURCES,
        "describe_lapses": describe_lapses,
    },
)
