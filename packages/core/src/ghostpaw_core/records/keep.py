"""The default of an argument for which `None` means "clear it"."""

from enum import Enum
from typing import Final


class Keep(Enum):
    KEEP = "keep"

    def __repr__(self) -> str:
        return "KEEP"


KEEP: Final = Keep.KEEP
