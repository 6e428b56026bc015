"""An AI agent's memory, as beliefs with source, certainty and lineage."""

from ghostpaw_core import lazy as _lazy

TYPE_CHECKING = False  # Importing `typing` for it would take longer than all the rest.
if TYPE_CHECKING:
    from ghostpaw_codex import read, skills, soul, tools, write
    from ghostpaw_codex._changes.drafts import Details, NewBelief
    from ghostpaw_codex._changes.erasure import Erasure
    from ghostpaw_codex._changes.write_result import Written
    from ghostpaw_codex._database import (
        connect,
        init_codex_tables,
        list_projects,
        merge_projects,
        rename_project,
    )
    from ghostpaw_codex._database.exchange import (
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
    from ghostpaw_codex._entities.beliefs.belief import Belief, Category
    from ghostpaw_codex._entities.beliefs.lineage import BeliefVersion
    from ghostpaw_codex._entities.beliefs.log import LogEntry
    from ghostpaw_codex._entities.beliefs.metrics import Source, Strength
    from ghostpaw_codex._entities.branches import HeldClaim
    from ghostpaw_codex._entities.guards.guard import Guard
    from ghostpaw_codex._entities.pairs.conflicts import Conflict
    from ghostpaw_codex._entities.pairs.decisions import Dismissal
    from ghostpaw_codex._entities.pairs.dismissed_pairs import DismissedPair
    from ghostpaw_codex._entities.pairs.near_pairs import NearPair
    from ghostpaw_codex._entities.pairs.proximity import NearBelief
    from ghostpaw_codex._entities.pairs.relations import Neighbour, Relation
    from ghostpaw_codex._entities.pairs.settlement import Settlement
    from ghostpaw_codex._history.erasure import ErasedHistory
    from ghostpaw_codex._history.guard_failures import GuardFailures, GuardPeriod
    from ghostpaw_codex._history.guard_reports import GuardReport
    from ghostpaw_codex._history.status import ClientHistory, HistoryStatus
    from ghostpaw_codex._history.turn import (
        Command,
        Conversation,
        FoundTurn,
        Turn,
        TurnDetail,
        TurnKind,
    )
    from ghostpaw_codex._lessons.lesson import Fix, Lesson, LessonStatus, Quote
    from ghostpaw_codex._lessons.undoing import UndoneLesson
    from ghostpaw_codex._views.recall.search import Recall, RecalledBelief
    from ghostpaw_codex._views.review.flags import BeliefDetail, Flag, FlaggedBelief
    from ghostpaw_codex._views.review.health import (
        Calibration,
        CategoryGrowth,
        CodexStatus,
        CodexTrends,
        RepeatedRevision,
    )
    from ghostpaw_core.embeddings import download_model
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
    from ghostpaw_core.errors import GhostPawError as CodexError
    from ghostpaw_core.merge.rules import Clash
    from ghostpaw_core.projects.catalogue import Project
    from ghostpaw_core.records.keep import KEEP
    from ghostpaw_core.records.paging import Page
    from ghostpaw_core.storage.uids import find_by_key, key_of
    from ghostpaw_core.sync.reports import ChangedRecord, Copy, LeavingRecord, Place, SyncReport
    from ghostpaw_core.text.differences import Change
    from ghostpaw_core.transfer import Diagnosis, ImportReport
    from ghostpaw_core.transfer.backups import Restored
else:
    __getattr__, __dir__ = _lazy.lazy_exports(__name__)

__version__ = "0.3.0"

__all__ = [
    "KEEP",
    "Belief",
    "BeliefDetail",
    "BeliefVersion",
    "Calibration",
    "Category",
    "CategoryGrowth",
    "Change",
    "ChangedRecord",
    "ClarificationError",
    "Clash",
    "ClientHistory",
    "CodexError",
    "CodexStatus",
    "CodexTrends",
    "Command",
    "Conflict",
    "ConflictError",
    "ConstraintError",
    "Conversation",
    "Copy",
    "Details",
    "Diagnosis",
    "Dismissal",
    "DismissedPair",
    "ErasedHistory",
    "Erasure",
    "Fix",
    "Flag",
    "FlaggedBelief",
    "FoundTurn",
    "GhostPawError",
    "Guard",
    "GuardFailures",
    "GuardPeriod",
    "GuardReport",
    "HeldClaim",
    "HistoryStatus",
    "ImportReport",
    "InvalidInputError",
    "InvalidStateError",
    "LeavingRecord",
    "Lesson",
    "LessonStatus",
    "LogEntry",
    "NearBelief",
    "NearPair",
    "Neighbour",
    "NewBelief",
    "NotFoundError",
    "Page",
    "Place",
    "Project",
    "Quote",
    "Recall",
    "RecalledBelief",
    "Relation",
    "RepeatedRevision",
    "Restored",
    "Settlement",
    "Source",
    "StorageError",
    "Strength",
    "SyncReport",
    "Turn",
    "TurnDetail",
    "TurnKind",
    "UndoneLesson",
    "Written",
    "__version__",
    "add_place",
    "backup",
    "connect",
    "doctor",
    "download_model",
    "drop_copy",
    "export",
    "find_by_key",
    "import_file",
    "import_files",
    "init_codex_tables",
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
