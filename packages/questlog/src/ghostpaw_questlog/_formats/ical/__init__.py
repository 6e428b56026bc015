"""iCalendar (RFC 5545), in and out."""

# Begins the properties that hold what the format has no place for.
OWN_PREFIX = "X-GHOSTPAW-"
