"""A private record stays with its user: it reaches their own copies, and no team."""

from ghostpaw_questlog._entities.shared.checks import check_flag
from ghostpaw_questlog._entities.shared.plain_fields import plain

# The declaration of the field, which all four kinds of record have.
PRIVATE = plain(check_flag, required=True, load=bool)

# The values of the column `private`. Sharing a record shares only what `INHERITED` from it.
SHARED = 0
BY_CHOICE = 1
INHERITED = 2


def inherited_from(source_privacy: int) -> int:
    """The column of a new record that belongs to another."""
    if source_privacy:
        return INHERITED
    return SHARED
