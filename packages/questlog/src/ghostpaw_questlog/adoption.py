"""Opening a file of the npm package."""

from ghostpaw_core.storage import Predecessor

PREDECESSOR: Predecessor | None = None
