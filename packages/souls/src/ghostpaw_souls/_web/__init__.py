"""The pages of `ghostpaw-souls ui`."""

from ghostpaw_souls._web import catalogue, history, roster, sheet, workshop
from ghostpaw_souls._web.site import site

# Importing a module of views registers its pages.
__all__ = ["catalogue", "history", "roster", "sheet", "site", "workshop"]
