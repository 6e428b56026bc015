"""A private record stays with its user: it reaches their own copies, and no team."""

from ghostpaw_questlog._entities.shared.checks import check_flag
from ghostpaw_questlog._entities.shared.plain_fields import plain

# The declaration of the field, which all four kinds of record have.
PRIVATE = plain(check_flag, required=True, load=bool)
