"""A user's script, which must pass `mypy --strict` against the installed wheels.

Each `type: ignore` marks a mistake that mypy has to find, as an unused one is an error.
"""

import sqlite3
from datetime import UTC, datetime
from typing import TYPE_CHECKING, assert_type

import ghostpaw_codex as codex
import ghostpaw_questlog as questlog
import ghostpaw_souls as souls

db = sqlite3.connect(":memory:")
codex.init_codex_tables(db)
questlog.init_questlog_tables(db)
souls.init_souls_tables(db)

belief = codex.write.remember(db, "The project uses pnpm", source="observed")
assert_type(belief, codex.Belief)
assert_type(codex.read.recall(db, "pnpm"), codex.Recall)
found: codex.Page[codex.RecalledBelief] = codex.read.recall(db, "pnpm")

quest = questlog.write.create_quest(db, "Upgrade pnpm", due_at=datetime.now(UTC))
assert_type(quest, questlog.Quest)
assert_type(questlog.write.claim_next_quest(db, assignee="me"), questlog.Quest | None)

soul = souls.write.create_soul(db, name="Ada", essence="Careful and brief.")
assert_type(souls.read.render_soul(db, soul.id), str)

for tool in (*codex.tools.codex_tools, *questlog.tools.questlog_tools, *souls.tools.souls_tools):
    assert_type(tool.name, str)

if TYPE_CHECKING:
    belief.claim = "Records are frozen"  # type: ignore[misc]
    codex.write.remember(db, "A claim", source="rumour")  # type: ignore[arg-type]
    questlog.write.create_quest(db, "A quest", deadline=None)  # type: ignore[call-arg]
    souls.write.create_soul(db, name="No essence")  # type: ignore[call-arg]
