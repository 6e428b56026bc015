"""An AI agent's identity, which evolves from evidence."""

from ghostpaw_core import lazy as _lazy

TYPE_CHECKING = False  # Importing `typing` for it would take longer than all the rest.
if TYPE_CHECKING:
    from ghostpaw_core.errors import (
        ClarificationError,
        ConflictError,
        ConstraintError,
        GhostPawError,
        InvalidInputError,
        InvalidStateError,
        NotFoundError,
        StorageError,
    )
    from ghostpaw_core.errors import GhostPawError as SoulsError
    from ghostpaw_core.merge.rules import Clash
    from ghostpaw_core.projects.catalogue import Project
    from ghostpaw_core.records.keep import KEEP
    from ghostpaw_core.records.paging import Page
    from ghostpaw_core.storage.uids import find_by_key, key_of
    from ghostpaw_core.sync.reports import Copy, Place, SyncReport
    from ghostpaw_core.transfer import Diagnosis, ImportReport
    from ghostpaw_core.transfer.backups import Restored
    from ghostpaw_souls import ether, read, skills, soul, tools, write
    from ghostpaw_souls._database import (
        connect,
        init_souls_tables,
        list_projects,
        merge_projects,
        rename_project,
    )
    from ghostpaw_souls._database.exchange import (
        add_place,
        backup,
        doctor,
        drop_copy,
        export,
        import_file,
        list_places,
        remove_place,
        restore_backup,
        sync,
    )
    from ghostpaw_souls._evidence.gate import NotReadyError
    from ghostpaw_souls._evidence.observing import Deposit, Erasure, Maintenance, Observation
    from ghostpaw_souls._evidence.profile import SoulProfile
    from ghostpaw_souls._evidence.readiness import Readiness
    from ghostpaw_souls._evidence.search import SearchHit
    from ghostpaw_souls._evidence.shards import Shard
    from ghostpaw_souls._identity.levels import Level
    from ghostpaw_souls._identity.lifecycle import FoundingTrait
    from ghostpaw_souls._identity.plans import Consolidation, LevelUpPlan, PlanValidation
    from ghostpaw_souls._identity.rendering import Rendering
    from ghostpaw_souls._identity.roster import Soul
    from ghostpaw_souls._identity.traits import Trait
    from ghostpaw_souls._identity.versions import Version
    from ghostpaw_souls._report.evidence_report import EvidenceReport
    from ghostpaw_souls._report.records import Lapses, Theme, TraitSignal, Velocity
else:
    __getattr__, __dir__ = _lazy.lazy_exports(__name__)

__version__ = "0.3.0"

__all__ = [
    "KEEP",
    "ClarificationError",
    "Clash",
    "ConflictError",
    "Consolidation",
    "ConstraintError",
    "Copy",
    "Deposit",
    "Diagnosis",
    "Erasure",
    "EvidenceReport",
    "FoundingTrait",
    "GhostPawError",
    "ImportReport",
    "InvalidInputError",
    "InvalidStateError",
    "Lapses",
    "Level",
    "LevelUpPlan",
    "Maintenance",
    "NotFoundError",
    "NotReadyError",
    "Observation",
    "Page",
    "Place",
    "PlanValidation",
    "Project",
    "Readiness",
    "Rendering",
    "Restored",
    "SearchHit",
    "Shard",
    "Soul",
    "SoulProfile",
    "SoulsError",
    "StorageError",
    "SyncReport",
    "Theme",
    "Trait",
    "TraitSignal",
    "Velocity",
    "Version",
    "add_place",
    "backup",
    "connect",
    "doctor",
    "drop_copy",
    "ether",
    "export",
    "find_by_key",
    "import_file",
    "init_souls_tables",
    "key_of",
    "list_places",
    "list_projects",
    "merge_projects",
    "read",
    "remove_place",
    "rename_project",
    "restore_backup",
    "skills",
    "soul",
    "sync",
    "tools",
    "write",
]
