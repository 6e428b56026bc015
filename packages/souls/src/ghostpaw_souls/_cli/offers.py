"""What souls offers in `ghostpaw init`."""

import sqlite3

from ghostpaw_core.product.offers import Offer
from ghostpaw_core.storage import fetch_value

_NAME = "Assistant"
_ESSENCE = "You work with this user on their projects, and learn from their corrections."


def list_offers(db: sqlite3.Connection) -> list[Offer]:
    if fetch_value(db, "SELECT 1 FROM souls_souls LIMIT 1"):
        return []
    action = f"Create a first soul, {_NAME}, which gains traits from your feedback"
    return [Offer(action, [["create", _NAME, _ESSENCE]], is_local=True)]
