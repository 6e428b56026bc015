"""What this process knows about whom it works for."""

import os

QUIET_VARIABLE = "GHOSTPAW_QUIET"

# Set once the process serves one agent over MCP, and so lasts as long as that agent does.
is_server = False
# Set where a person acts, who is no agent of the folder that the process runs in.
is_person = False


def wants(kind: str) -> bool:
    """Whether this kind of unasked help is on: `GHOSTPAW_QUIET` lists those that are off."""
    return kind not in os.environ.get(QUIET_VARIABLE, "").lower().replace(",", " ").split()
