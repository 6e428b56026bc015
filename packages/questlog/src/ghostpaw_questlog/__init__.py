"""An AI agent's tasks and calendar, in one model."""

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
    from ghostpaw_core.errors import GhostPawError as QuestlogError
    from ghostpaw_core.merge.rules import Clash
    from ghostpaw_core.projects.catalogue import Project
    from ghostpaw_core.records.keep import KEEP
    from ghostpaw_core.records.paging import Page
    from ghostpaw_core.storage.uids import find_by_key, key_of
    from ghostpaw_core.sync.reports import ChangedRecord, Copy, LeavingRecord, Place, SyncReport
    from ghostpaw_core.transfer import Diagnosis, ImportReport
    from ghostpaw_core.transfer.backups import Restored
    from ghostpaw_questlog import markers, read, skills, soul, tools, write
    from ghostpaw_questlog._changes.erasure import Erasure
    from ghostpaw_questlog._database import (
        connect,
        init_questlog_tables,
        list_projects,
        merge_projects,
        rename_project,
    )
    from ghostpaw_questlog._database.exchange import (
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
    from ghostpaw_questlog._entities.claims.claim import Claim
    from ghostpaw_questlog._entities.claims.workers import Worker
    from ghostpaw_questlog._entities.questlines.questline import (
        Progress,
        Questline,
        QuestlineDetail,
        QuestlineInput,
    )
    from ghostpaw_questlog._entities.quests.quest import (
        Note,
        Quest,
        QuestDetail,
        QuestInput,
        QuestRef,
        QuestState,
        Succession,
    )
    from ghostpaw_questlog._entities.repeatables.repeatable import (
        CatchUp,
        Occurrence,
        RepeatableQuest,
        RepeatableQuestDetail,
    )
    from ghostpaw_questlog._entities.rewards.reward import Reward, RewardInput, RewardTemplate
    from ghostpaw_questlog._entities.rumors.rumor import (
        Rumor,
        RumorDetail,
        RumorOutputs,
        RumorState,
        Settlement,
    )
    from ghostpaw_questlog._views.latest_changes import Change
    from ghostpaw_questlog._views.overview import Overview
    from ghostpaw_questlog._views.search import SearchHit
else:
    __getattr__, __dir__ = _lazy.lazy_exports(__name__)

__version__ = "0.3.0"

__all__ = [
    "KEEP",
    "CatchUp",
    "Change",
    "ChangedRecord",
    "Claim",
    "ClarificationError",
    "Clash",
    "ConflictError",
    "ConstraintError",
    "Copy",
    "Diagnosis",
    "Erasure",
    "GhostPawError",
    "ImportReport",
    "InvalidInputError",
    "InvalidStateError",
    "LeavingRecord",
    "NotFoundError",
    "Note",
    "Occurrence",
    "Overview",
    "Page",
    "Place",
    "Progress",
    "Project",
    "Quest",
    "QuestDetail",
    "QuestInput",
    "QuestRef",
    "QuestState",
    "Questline",
    "QuestlineDetail",
    "QuestlineInput",
    "QuestlogError",
    "RepeatableQuest",
    "RepeatableQuestDetail",
    "Restored",
    "Reward",
    "RewardInput",
    "RewardTemplate",
    "Rumor",
    "RumorDetail",
    "RumorOutputs",
    "RumorState",
    "SearchHit",
    "Settlement",
    "StorageError",
    "Succession",
    "SyncReport",
    "Worker",
    "__version__",
    "add_place",
    "backup",
    "connect",
    "doctor",
    "drop_copy",
    "export",
    "find_by_key",
    "import_file",
    "import_files",
    "init_questlog_tables",
    "key_of",
    "list_places",
    "list_projects",
    "markers",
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
