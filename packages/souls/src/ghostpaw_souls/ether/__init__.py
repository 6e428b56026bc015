"""The ether: a disposable catalogue of open system prompts, from which souls can be manifested.

It lives in a file of its own, and nothing is fetched until a refresh is asked for.
"""

from ghostpaw_souls.ether._catalogue_file import connect, init_ether_tables, path_beside
from ghostpaw_souls.ether._entries import Entry, count_entries, get_entry, search
from ghostpaw_souls.ether._manifesting import manifest
from ghostpaw_souls.ether._refreshing import Refresh, refresh_all, refresh_source
from ghostpaw_souls.ether._sources import (
    Source,
    SourceError,
    get_source,
    list_sources,
    register,
    register_defaults,
    remove_source,
)

__all__ = [
    "Entry",
    "Refresh",
    "Source",
    "SourceError",
    "connect",
    "count_entries",
    "get_entry",
    "get_source",
    "init_ether_tables",
    "list_sources",
    "manifest",
    "path_beside",
    "refresh_all",
    "refresh_source",
    "register",
    "register_defaults",
    "remove_source",
    "search",
]
