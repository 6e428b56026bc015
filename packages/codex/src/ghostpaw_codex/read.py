"""Everything that reads beliefs or history. Each function takes the caller's connection first."""

from typing import TYPE_CHECKING

from ghostpaw_codex._entities.beliefs.filters import list_belief_files
from ghostpaw_codex._entities.beliefs.lineage import get_belief_lineage
from ghostpaw_codex._entities.beliefs.log import list_log
from ghostpaw_codex._entities.beliefs.queries import list_beliefs, list_pinned
from ghostpaw_codex._entities.guards.guard import list_waiting_guards
from ghostpaw_codex._entities.pairs.comparison_queue import count_uncompared
from ghostpaw_codex._entities.pairs.conflicts import list_conflicts
from ghostpaw_codex._entities.pairs.dismissed_pairs import list_dismissed_pairs
from ghostpaw_codex._entities.pairs.near_pairs import list_near_pairs
from ghostpaw_codex._entities.pairs.proximity import list_belief_proximity, list_claim_proximity
from ghostpaw_codex._entities.pairs.settlement import may_replace, propose_settlement
from ghostpaw_codex._views.recall.for_file import list_file_beliefs
from ghostpaw_codex._views.recall.search import recall
from ghostpaw_codex._views.review.flags import get_belief_detail, list_belief_details, list_flags
from ghostpaw_codex._views.review.health import get_status, get_trends
from ghostpaw_core.lazy import lazy_exports

# The tools import this module, and most calls need no history.
if TYPE_CHECKING:
    from ghostpaw_codex._history.guard_failures import list_guard_failures
    from ghostpaw_codex._history.guard_reports import list_guards
    from ghostpaw_codex._history.queries import list_conversations, list_file_turns, list_turns
    from ghostpaw_codex._history.search.results import get_turn_detail, search_history
    from ghostpaw_codex._history.status import get_history_status
    from ghostpaw_codex._lessons.listing import list_lessons
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = [
    "count_uncompared",
    "get_belief_detail",
    "get_belief_lineage",
    "get_history_status",
    "get_status",
    "get_trends",
    "get_turn_detail",
    "list_belief_details",
    "list_belief_files",
    "list_belief_proximity",
    "list_beliefs",
    "list_claim_proximity",
    "list_conflicts",
    "list_conversations",
    "list_dismissed_pairs",
    "list_file_beliefs",
    "list_file_turns",
    "list_flags",
    "list_guard_failures",
    "list_guards",
    "list_lessons",
    "list_log",
    "list_near_pairs",
    "list_pinned",
    "list_turns",
    "list_waiting_guards",
    "may_replace",
    "propose_settlement",
    "recall",
    "search_history",
]
