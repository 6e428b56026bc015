"""The pages of `ghostpaw-souls ui`."""

from ghostpaw_souls._web import (
    editing_pages,
    ether_pages,
    history_pages,
    overview_pages,
    sharing,
    sheet_pages,
)
from ghostpaw_souls._web.site import site

# Importing a module of views registers its pages.
__all__ = [
    "editing_pages",
    "ether_pages",
    "history_pages",
    "overview_pages",
    "sharing",
    "sheet_pages",
    "site",
]
