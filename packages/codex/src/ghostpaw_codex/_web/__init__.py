"""The belief console: local pages for seeing and correcting what is believed."""

from ghostpaw_codex._web import (
    belief_pages,
    capture_page,
    guard_week,
    history_forms,
    history_pages,
    lesson_pages,
    list_page,
    pair_pages,
    review_pages,
    sharing,
)
from ghostpaw_codex._web.site import site

# Importing a module of views registers its pages.
__all__ = [
    "belief_pages",
    "capture_page",
    "guard_week",
    "history_forms",
    "history_pages",
    "lesson_pages",
    "list_page",
    "pair_pages",
    "review_pages",
    "sharing",
    "site",
]
