"""The pages of `ghostpaw-souls ui`."""

from ghostpaw_souls.web import catalogue, history, roster, sheet, workshop  # noqa: F401
from ghostpaw_souls.web.declaration import site

__all__ = ["site"]
