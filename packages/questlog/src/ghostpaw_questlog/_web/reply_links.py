"""The links below a reply, to the records that it is about."""

from typing import NamedTuple

from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.tools import Envelope
from ghostpaw_core.web import Visit
from ghostpaw_questlog._entities.shared.record_table import TABLES_BY_KIND

_MOST_LINKS = 4
# The pages' noun for each kind of record, and the path of its pages.
_NOUNS_AND_PATHS = {
    "quest": ("quest", "/quests"),
    "questline": ("questline", "/questlines"),
    "repeatable_quest": ("duty", "/repeatables"),
    "rumor": ("rumor", "/rumors"),
}


class RecordLink(NamedTuple):
    label: str
    path: str


def list_reply_links(visit: Visit, reply: Envelope, shown_path: str) -> list[RecordLink]:
    """None on the page of the reply's subject, and none to what was erased."""
    links = []
    for entity in reply["entities"][:_MOST_LINKS]:
        if entity["kind"] not in _NOUNS_AND_PATHS:
            continue
        try:
            TABLES_BY_KIND[entity["kind"]].fetch(visit.db, entity["id"], hidden=True)
        except NotFoundError:
            continue
        noun, folder = _NOUNS_AND_PATHS[entity["kind"]]
        links.append(RecordLink(f"Open {noun} #{entity['id']}", f"{folder}/{entity['id']}"))
    if links and links[0].path == shown_path:
        return []
    return links
