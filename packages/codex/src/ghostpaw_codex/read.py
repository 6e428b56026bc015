"""Everything that reads beliefs. Each function takes the caller's connection first."""

from ghostpaw_codex._entities.beliefs.lineage import get_belief_lineage
from ghostpaw_codex._entities.beliefs.log import list_log
from ghostpaw_codex._entities.beliefs.queries import list_beliefs, list_pinned
from ghostpaw_codex._entities.pairs.comparison_queue import count_uncompared
from ghostpaw_codex._entities.pairs.conflicts import list_conflicts
from ghostpaw_codex._entities.pairs.proximity import list_belief_proximity, list_claim_proximity
from ghostpaw_codex._entities.pairs.settlement import may_replace, propose_settlement
from ghostpaw_codex._views.recall.for_file import list_file_beliefs
from ghostpaw_codex._views.recall.search import recall
from ghostpaw_codex._views.review.flags import get_belief_detail, list_belief_details, list_flags
from ghostpaw_codex._views.review.health import get_status, get_trends

__all__ = [
    "count_uncompared",
    "get_belief_detail",
    "get_belief_lineage",
    "get_status",
    "get_trends",
    "list_belief_details",
    "list_belief_proximity",
    "list_beliefs",
    "list_claim_proximity",
    "list_conflicts",
    "list_file_beliefs",
    "list_flags",
    "list_log",
    "list_pinned",
    "may_replace",
    "propose_settlement",
    "recall",
]
