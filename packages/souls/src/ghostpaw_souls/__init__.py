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
    from ghostpaw_core.sync.reports import ChangedRecord, Copy, LeavingRecord, Place, SyncReport
    from ghostpaw_core.transfer import Diagnosis, ImportReport
    from ghostpaw_core.transfer.backups import Restored
    from ghostpaw_souls import ether, read, skills, soul, tools, write
    from ghostpaw_souls._changes.erasure import Erasure
    from ghostpaw_souls._changes.gate.evidence_check import NotReadyError
    from ghostpaw_souls._changes.lifecycle import FoundingTrait
    from ghostpaw_souls._changes.maintenance import Maintenance
    from ghostpaw_souls._changes.observing import Deposit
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
        import_files,
        list_places,
        remove_place,
        restore_backup,
        sync,
    )
    from ghostpaw_souls._entities.levels.level import Level
    from ghostpaw_souls._entities.levels.plans import Consolidation, LevelUpPlan, PlanValidation
    from ghostpaw_souls._entities.shards.observation import Observation
    from ghostpaw_souls._entities.shards.shard import Shard
    from ghostpaw_souls._entities.souls.soul_record import Soul
    from ghostpaw_souls._entities.themes.readiness import Readiness
    from ghostpaw_souls._entities.traits.trait import Trait
    from ghostpaw_souls._entities.versions.rendering import Rendering
    from ghostpaw_souls._entities.versions.version import Version
    from ghostpaw_souls._views.profile import SoulProfile
    from ghostpaw_souls._views.report.evidence_report import EvidenceReport
    from ghostpaw_souls._views.report.findings import (
        Lapses,
        ShardOwner,
        Theme,
        TraitSignal,
        Velocity,
    )
    from ghostpaw_souls._views.search import SearchHit
else:
    __getattr__, __dir__ = _lazy.lazy_exports(__name__)

__version__ = "0.3.0"

__all__ = [
    "KEEP",
    "ChangedRecord",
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
    "LeavingRecord",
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
    "ShardOwner",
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
    "import_files",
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
