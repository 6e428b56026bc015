"""The setting that switches kinds of unasked help off."""

import os

QUIET_VARIABLE = "GHOSTPAW_QUIET"


def is_help_enabled(kind: str) -> bool:
    """Whether this kind of unasked help is on. `GHOSTPAW_QUIET` lists those that are off."""
    switched_off = os.environ.get(QUIET_VARIABLE, "").lower().replace(",", " ").split()
    return kind not in switched_off
