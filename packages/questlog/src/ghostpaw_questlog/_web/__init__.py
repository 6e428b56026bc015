"""The quest board: local pages for seeing, planning and finishing work."""

from ghostpaw_questlog._web import builders, list_pages, record_pages, sharing
from ghostpaw_questlog._web.site import site

# Importing these modules registers their pages and builders.
__all__ = ["builders", "list_pages", "record_pages", "sharing", "site"]
