"""The names that we give projects, such as `shop-3fa9c1`, and their short forms."""

import re
import sqlite3
from itertools import count

from ghostpaw_core.projects import registry
from ghostpaw_core.projects.checkout_ids import digest
from ghostpaw_core.storage.queries import fetch_rows

# The group is the short name.
_GIVEN_NAME = re.compile(r"(.*)-[0-9a-f]{6}", re.DOTALL)
_SUFFIX_DIGITS = 6
LONGEST_SHORT_NAME = 100


def short_name(name: str) -> str | None:
    """`shop` for `shop-3fa9c1`, and None for a name without such a suffix."""
    parts = _GIVEN_NAME.fullmatch(name)
    return parts[1] if parts else None


def unused_name(db: sqlite3.Connection, short: str, seed: object) -> str:
    """A name that no project here has or had. The same seed gives the same one, while it's free."""
    for attempt in count():
        name = f"{short[:LONGEST_SHORT_NAME]}-{digest(seed, attempt)[:_SUFFIX_DIGITS]}"
        if registry.find_project(db, name) is None:
            break
    return name


def find_by_short_name(db: sqlite3.Connection, short: str) -> list[str]:
    """The projects named like `shop-3fa9c1`, given `shop`; else those that once were."""
    current_names = "SELECT scope AS mark, scope FROM ghostpaw_projects"
    earlier_names = "SELECT mark, scope FROM ghostpaw_project_marks WHERE kind = 'name'"
    for names in (current_names, earlier_names):
        # The last seven characters are the dash and the six hex digits.
        sql = f"SELECT * FROM ({names}) WHERE substr(mark, 1, length(mark) - 7) = ?"
        candidates = fetch_rows(db, sql, (short,))
        scopes = {scope for name, scope in candidates if _GIVEN_NAME.fullmatch(name)}
        if scopes:
            return sorted(scopes)
    return []
