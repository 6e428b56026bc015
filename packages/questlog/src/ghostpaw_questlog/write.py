"""Every change to a questlog. Each function is all or nothing, also across processes."""

from ghostpaw_questlog._changes.erasure import erase_record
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
from ghostpaw_questlog._changes.next_quest import claim_next_quest
from ghostpaw_questlog._changes.sharing import share_record, unshare_record
from ghostpaw_questlog._changes.tagging import (
    replace_quest_tags,
    replace_repeatable_quest_tags,
    tag_quest,
    tag_repeatable_quest,
    untag_quest,
    untag_repeatable_quest,
)
from ghostpaw_questlog._entities.questlines.questline_writes import (
    archive_questline,
    create_questline,
    unarchive_questline,
    update_questline,
)
from ghostpaw_questlog._entities.quests.effort import log_quest_effort
from ghostpaw_questlog._entities.quests.lifecycle import (
    abandon_quest,
    abandon_quest_and_spawn_followups,
    finish_quest,
    release_quest,
    reopen_quest,
    start_quest,
)
from ghostpaw_questlog._entities.quests.notes import add_quest_note
from ghostpaw_questlog._entities.quests.planning import (
    create_quest,
    detach_quest_from_questline,
    move_quest_to_questline,
    plan_quest_time,
    revise_quest_objective,
    update_quest,
)
from ghostpaw_questlog._entities.quests.unlocks import add_unlock, remove_unlock, replace_unlocks
from ghostpaw_questlog._entities.repeatables.repeatable_writes import (
    archive_repeatable_quest,
    create_repeatable_quest,
    resume_repeatable_quest,
    update_repeatable_quest,
)
from ghostpaw_questlog._entities.repeatables.spawning import (
    skip_occurrence,
    spawn_due_repeatable_quests,
    spawn_occurrence,
    unskip_occurrence,
)
from ghostpaw_questlog._entities.rewards.quest_rewards import (
    add_quest_reward,
    claim_quest_reward,
    remove_quest_reward,
    restore_quest_reward,
    update_quest_reward,
)
from ghostpaw_questlog._entities.rewards.reward_templates import replace_repeatable_quest_rewards
from ghostpaw_questlog._entities.rumors.rumor_writes import (
    capture_rumor,
    dismiss_rumor,
    reopen_rumor,
    settle_rumor,
    update_rumor,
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
    "erase_record",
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
    "share_record",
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
    "unshare_record",
    "unskip_occurrence",
    "untag_quest",
    "untag_repeatable_quest",
    "update_quest",
    "update_quest_reward",
    "update_questline",
    "update_repeatable_quest",
    "update_rumor",
]
