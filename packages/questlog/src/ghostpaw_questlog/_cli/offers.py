"""What questlog offers in `ghostpaw init`."""

import sqlite3

from ghostpaw_core.product.offers import Offer, offer_team_place


def list_offers(db: sqlite3.Connection) -> list[Offer]:
    return offer_team_place(db, "questlog")
