"""The site, on which the other modules register their pages."""

from pathlib import Path

from ghostpaw_core.web import Site
from ghostpaw_souls._evidence.readiness import MIN_PENDING
from ghostpaw_souls._evidence.sightings import MIN_SOURCES
from ghostpaw_souls._product import PRODUCT
from ghostpaw_souls._report.advice import lapses_in_words
from ghostpaw_souls._web.demo import fill_demo
from ghostpaw_souls._web.sigil import sigil_of
from ghostpaw_souls._web.wording import in_page_words

site = Site(
    PRODUCT,
    Path(__file__).parent,
    {"Roster": "/", "Search": "/search", "Ether": "/ether", "Maintenance": "/maintenance"},
    fill_demo,
    reword=in_page_words,
    helpers={
        "sigil_of": sigil_of,
        "min_pending": MIN_PENDING,
        "min_sources": MIN_SOURCES,
        "lapses_in_words": lapses_in_words,
    },
)
