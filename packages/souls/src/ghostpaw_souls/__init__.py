"""An AI agent's identity, which evolves from evidence."""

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
from ghostpaw_souls import ether, read, skills, soul, tools, write
from ghostpaw_souls.database import connect, init_souls_tables
from ghostpaw_souls.errors import NotReadyError, SoulsError
from ghostpaw_souls.evidence.records import EvidenceReport, Theme, TraitSignal, Velocity
from ghostpaw_souls.levels import Level
from ghostpaw_souls.lifecycle import FoundingTrait
from ghostpaw_souls.observing import Deposit, Erasure, Maintenance, Observation
from ghostpaw_souls.plans import Consolidation, LevelUpPlan, PlanValidation
from ghostpaw_souls.profile import SoulProfile
from ghostpaw_souls.readiness import Readiness
from ghostpaw_souls.rendering import Rendering
from ghostpaw_souls.roster import Soul
from ghostpaw_souls.search import SearchHit
from ghostpaw_souls.shards import Shard
from ghostpaw_souls.traits import Trait
from ghostpaw_souls.transfer import backup, doctor, export, import_file
from ghostpaw_souls.versions import Version

__version__ = "0.1.0"

__all__ = [
    "ClarificationError",
    "ConflictError",
    "Consolidation",
    "ConstraintError",
    "Deposit",
    "Diagnosis",
    "Erasure",
    "EvidenceReport",
    "FoundingTrait",
    "ImportReport",
    "InvalidInputError",
    "InvalidStateError",
    "Level",
    "LevelUpPlan",
    "Maintenance",
    "NotFoundError",
    "NotReadyError",
    "Observation",
    "Page",
    "PlanValidation",
    "Readiness",
    "Rendering",
    "SearchHit",
    "Shard",
    "Soul",
    "SoulProfile",
    "SoulsError",
    "StorageError",
    "Theme",
    "Trait",
    "TraitSignal",
    "Velocity",
    "Version",
    "backup",
    "connect",
    "doctor",
    "ether",
    "export",
    "import_file",
    "init_souls_tables",
    "read",
    "skills",
    "soul",
    "tools",
    "write",
]
