"""The quest board: local pages for seeing, planning and finishing work."""

from ghostpaw_questlog.web import builders, lists, records
from ghostpaw_questlog.web.board import site

# Importing these modules registers their pages and builders.
__all__ = ["builders", "lists", "records", "site"]
