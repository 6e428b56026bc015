"""Everything that reads beliefs. Each function takes the caller's connection first."""

from ghostpaw_codex._beliefs.lineage import get_belief_lineage
from ghostpaw_codex._beliefs.log import list_log
from ghostpaw_codex._beliefs.records import list_beliefs
from ghostpaw_codex._compare.conflicts import list_conflicts
from ghostpaw_codex._compare.proximity import list_belief_proximity, list_claim_proximity
from ghostpaw_codex._recall.query import recall
from ghostpaw_codex._review.flags import get_belief_detail, list_flags
from ghostpaw_codex._review.health import get_status, get_trends

__all__ = [
    "get_belief_detail",
    "get_belief_lineage",
    "get_status",
    "get_trends",
    "list_belief_proximity",
    "list_beliefs",
    "list_claim_proximity",
    "list_conflicts",
    "list_flags",
    "list_log",
    "recall",
]
