"""An AI agent's memory, as beliefs with source, certainty and lineage."""

from ghostpaw_codex import read, skills, soul, tools, write
from ghostpaw_codex.beliefs import Belief, Category, Relation
from ghostpaw_codex.capture import NewBelief
from ghostpaw_codex.conflicts import Conflict
from ghostpaw_codex.erasure import Erasure
from ghostpaw_codex.errors import CodexError
from ghostpaw_codex.flags import BeliefDetail, Flag, FlaggedBelief
from ghostpaw_codex.health import (
    Calibration,
    CategoryGrowth,
    CodexStatus,
    CodexTrends,
    RepeatedRevision,
)
from ghostpaw_codex.lineage import BeliefVersion
from ghostpaw_codex.log import LogEntry
from ghostpaw_codex.metrics import Source, Strength
from ghostpaw_codex.proximity import Dismissal, NearBelief
from ghostpaw_codex.recall import RecalledBelief
from ghostpaw_codex.schema import connect, init_codex_tables
from ghostpaw_codex.transfer import backup, doctor, export, import_file
from ghostpaw_codex.wording import Change
from ghostpaw_core.embeddings import download_model
from ghostpaw_core.errors import (
    ClarificationError,
    ConflictError,
    ConstraintError,
    InvalidInputError,
    InvalidStateError,
    NotFoundError,
    StorageError,
)
from ghostpaw_core.paging import Page
from ghostpaw_core.transfer import Diagnosis, ImportReport

__version__ = "0.1.0"

__all__ = [
    "Belief",
    "BeliefDetail",
    "BeliefVersion",
    "Calibration",
    "Category",
    "CategoryGrowth",
    "Change",
    "ClarificationError",
    "CodexError",
    "CodexStatus",
    "CodexTrends",
    "Conflict",
    "ConflictError",
    "ConstraintError",
    "Diagnosis",
    "Dismissal",
    "Erasure",
    "Flag",
    "FlaggedBelief",
    "ImportReport",
    "InvalidInputError",
    "InvalidStateError",
    "LogEntry",
    "NearBelief",
    "NewBelief",
    "NotFoundError",
    "Page",
    "RecalledBelief",
    "Relation",
    "RepeatedRevision",
    "Source",
    "StorageError",
    "Strength",
    "__version__",
    "backup",
    "connect",
    "doctor",
    "download_model",
    "export",
    "import_file",
    "init_codex_tables",
    "read",
    "skills",
    "soul",
    "tools",
    "write",
]
