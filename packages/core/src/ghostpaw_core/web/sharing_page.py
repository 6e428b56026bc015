"""The one page on which a record is shared, made private or moved, after a look at the effect."""

from typing import Any

from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.merge.tables import read_layouts
from ghostpaw_core.records.paging import page_of
from ghostpaw_core.sync.team_view import find_top_record
from ghostpaw_core.web.sharing.audience import Audiences
from ghostpaw_core.web.sharing.preview import Previewer, list_teams_with_copy
from ghostpaw_core.web.sharing.terms import RecordName, SharingTerms
from ghostpaw_core.web.site import Site, Visit


def add_sharing_page(site: Site, terms: SharingTerms) -> None:
    """With this, the site's templates can use `ui.audience` and `ui.audience_control`."""
    site.sharing = terms

    @site.page("/sharing/{kind}/{record_id:int}", "sharing.html")
    def sharing(visit: Visit, kind: str, record_id: int) -> dict[str, Any]:
        return _read_page(visit, terms, RecordName(kind, record_id))


def _read_page(visit: Visit, terms: SharingTerms, record: RecordName) -> dict[str, Any]:
    audience = Audiences(terms, visit.db).find(*record)
    if audience is None:
        raise NotFoundError("There is no such record.", recovery="Check the address.")
    # A part goes wherever its record does.
    layouts = read_layouts(visit.db, terms.transfer.tables)
    record = RecordName(*find_top_record(visit.db, layouts, *record))
    previewer = Previewer(visit.site.product, terms, visit.db, record)
    target = visit.param("to")
    change = None
    if not audience.has_privacy:
        action = None
        deliveries = previewer.list_deliveries()
    elif target:
        action = "move"
        change = previewer.preview_change(terms.make_move_call(record, target))
        deliveries = change.deliveries
        if change.reply["ok"] and change.scope == audience.scope:
            # It is there already, as when someone has moved it since the page was opened.
            deliveries = previewer.list_deliveries()
    elif audience.is_private:
        action = "share"
        change = previewer.preview_change(terms.make_privacy_call(record, action))
        deliveries = change.deliveries
    else:
        action = "unshare"
        change = previewer.preview_change(terms.make_privacy_call(record, action))
        deliveries = previewer.list_deliveries()

    window = visit.window()
    referring_window = visit.window("referring")
    paged_deliveries = [
        (
            delivery.places,
            page_of(delivery.records, **window),
            page_of(delivery.referring, **referring_window),
        )
        for delivery in deliveries
    ]
    return {
        "record": record,
        "audience": audience,
        "action": action,
        "change": change,
        "deliveries": paged_deliveries,
        "teams_with_copy": list_teams_with_copy(visit.db, record),
    }
