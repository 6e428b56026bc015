"""How the pages share a belief."""

from ghostpaw_codex._database.exchange import SYNC
from ghostpaw_codex._web.site import site
from ghostpaw_core.web.sharing.terms import RecordKind, RecordName, SharingTerms, ToolCall
from ghostpaw_core.web.sharing_page import add_sharing_page


def _make_privacy_call(record: RecordName, action: str) -> ToolCall:
    return ToolCall("revise_belief", {"action": action, "beliefId": record.id})


def _make_move_call(record: RecordName, scope: str) -> ToolCall:
    return ToolCall("revise_belief", {"action": "move", "beliefId": record.id, "scope": scope})


_TERMS = SharingTerms(
    transfer=SYNC.transfer,
    kinds={"belief": RecordKind("belief", "/beliefs", "claim")},
    make_privacy_call=_make_privacy_call,
    make_move_call=_make_move_call,
    after_leaving="Their agents go on recalling what was synced, and get no later change.",
    labels={
        "tie": "tie to a file",
        "marks": "what to look for there",
        "dismissal": "kept apart",
        "dispute": "conflict",
        "belief_a": "with",
        "belief_b": "with",
        "other_id": "with",
    },
    flag_columns={"strict", "is_own_commit"},
)
add_sharing_page(site, _TERMS)
