"""Every change to a questlog. Each function is all or nothing, also across processes."""

from ghostpaw_questlog._changes.claiming import claim_next_quest
from ghostpaw_questlog._changes.hiding import (
    restore_quest,
    restore_questline,
    restore_repeatable_quest,
    restore_rumor,
    soft_delete_quest,
    soft_delete_questline,
    soft_delete_repeatable_quest,
    soft_delete_rumor,
)
from ghostpaw_questlog._changes.moving import move_to_project
from ghostpaw_questlog._changes.tagging import (
    replace_quest_tags,
    replace_repeatable_quest_tags,
    tag_quest,
    tag_repeatable_quest,
    untag_quest,
    untag_repeatable_quest,
)
from ghostpaw_questlog._intake.rumors import (
    capture_rumor,
    dismiss_rumor,
    reopen_rumor,
    settle_rumor,
    update_rumor,
)
from ghostpaw_questlog._quests.effort import log_quest_effort
from ghostpaw_questlog._quests.lifecycle import (
    abandon_quest,
    abandon_quest_and_spawn_followups,
    add_quest_note,
    finish_quest,
    release_quest,
    reopen_quest,
    start_quest,
)
from ghostpaw_questlog._quests.planning import (
    create_quest,
    detach_quest_from_questline,
    move_quest_to_questline,
    plan_quest_time,
    revise_quest_objective,
    update_quest,
)
from ghostpaw_questlog._quests.questlines import (
    archive_questline,
    create_questline,
    unarchive_questline,
    update_questline,
)
from ghostpaw_questlog._quests.rewards import (
    add_quest_reward,
    claim_quest_reward,
    remove_quest_reward,
    replace_repeatable_quest_rewards,
    restore_quest_reward,
    update_quest_reward,
)
from ghostpaw_questlog._quests.unlocks import add_unlock, remove_unlock, replace_unlocks
from ghostpaw_questlog._recurrence.repeatables import (
    archive_repeatable_quest,
    create_repeatable_quest,
    resume_repeatable_quest,
    update_repeatable_quest,
)
from ghostpaw_questlog._recurrence.spawning import (
    skip_occurrence,
    spawn_due_repeatable_quests,
    spawn_occurrence,
    unskip_occurrence,
)

__all__ = [
    "abandon_quest",
    "abandon_quest_and_spawn_followups",
    "add_quest_note",
    "add_quest_reward",
    "add_unlock",
    "archive_questline",
    "archive_repeatable_quest",
    "capture_rumor",
    "claim_next_quest",
    "claim_quest_reward",
    "create_quest",
    "create_questline",
    "create_repeatable_quest",
    "detach_quest_from_questline",
    "dismiss_rumor",
    "finish_quest",
    "log_quest_effort",
    "move_quest_to_questline",
    "move_to_project",
    "plan_quest_time",
    "release_quest",
    "remove_quest_reward",
    "remove_unlock",
    "reopen_quest",
    "reopen_rumor",
    "replace_quest_tags",
    "replace_repeatable_quest_rewards",
    "replace_repeatable_quest_tags",
    "replace_unlocks",
    "restore_quest",
    "restore_quest_reward",
    "restore_questline",
    "restore_repeatable_quest",
    "restore_rumor",
    "resume_repeatable_quest",
    "revise_quest_objective",
    "settle_rumor",
    "skip_occurrence",
    "soft_delete_quest",
    "soft_delete_questline",
    "soft_delete_repeatable_quest",
    "soft_delete_rumor",
    "spawn_due_repeatable_quests",
    "spawn_occurrence",
    "start_quest",
    "tag_quest",
    "tag_repeatable_quest",
    "unarchive_questline",
    "unskip_occurrence",
    "untag_quest",
    "untag_repeatable_quest",
    "update_quest",
    "update_quest_reward",
    "update_questline",
    "update_repeatable_quest",
    "update_rumor",
]
