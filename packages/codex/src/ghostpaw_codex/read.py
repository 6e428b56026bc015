"""Everything that reads beliefs. Each function takes the caller's connection first."""

from ghostpaw_codex.beliefs import list_beliefs
from ghostpaw_codex.conflicts import list_conflicts
from ghostpaw_codex.flags import get_belief_detail, list_flags
from ghostpaw_codex.health import get_status, get_trends
from ghostpaw_codex.lineage import get_belief_lineage
from ghostpaw_codex.log import list_log
from ghostpaw_codex.proximity import list_belief_proximity, list_claim_proximity
from ghostpaw_codex.recall import recall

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
