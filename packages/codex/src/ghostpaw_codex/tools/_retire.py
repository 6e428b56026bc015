"""The tool `retire_belief`."""

import sqlite3
from datetime import datetime
from typing import Annotated

from ghostpaw_codex import read, write
from ghostpaw_codex.tools._rows import belief_ref, mention_row
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import (
    PAGE_SIZE,
    Envelope,
    Id,
    Tool,
    erasure_warnings,
    success,
    suggest,
    warning,
)

_IDS_SHOWN = 100

tool = Tool(
    "retire_belief",
    description="Erase a belief and its earlier versions for good.",
    when_to_use="Use for secrets, and when asked to delete personal data.",
    when_not_to_use="If merely wrong or outdated, use revise_belief.",
    side_effects="destroys",
)


@tool.action()
def retire(
    db: sqlite3.Connection,
    now: datetime,
    *,
    belief_id: Id,
    dry_run: Annotated[bool, "Only show what would go"] = False,
    include_successors: Annotated[bool, "Erase its later versions too"] = False,
    spare_forgotten: Annotated[bool, "Keep those forgotten in its favour"] = False,
) -> Envelope:
    erasure = write.delete_belief(
        db,
        belief_id,
        include_successors=include_successors,
        spare_forgotten=spare_forgotten,
        dry_run=dry_run,
        now=now,
    )
    ids = list(dict.fromkeys([belief_id, *erasure.belief_ids]))
    count = format_count(len(ids), "belief")
    entities = map(belief_ref, ids[:_IDS_SHOWN])
    data = {"count": len(ids), "sparedId": erasure.spared_id}
    warnings = []
    if erasure.spared_id:
        message = f"Its later version, belief {erasure.spared_id}, stays and may say much the same."
        warnings.append(warning("successor_spared", message))
    if not dry_run:
        warnings += erasure_warnings(db)
        return success(f"Erased {count}.", data, entities=entities, warnings=warnings)
    affected = read.list_belief_details(db, sorted(ids[:PAGE_SIZE]), now=now)
    preview = {"dryRun": True, "beliefs": [mention_row(belief) for belief in affected]}
    erase_input = {
        "beliefId": belief_id,
        "includeSuccessors": include_successors or None,
        "spareForgotten": spare_forgotten or None,
    }
    return success(
        f"Would erase {count}. Nothing was changed.",
        data | preview | {"forgottenIds": erasure.forgotten_ids[:_IDS_SHOWN] or None},
        entities=entities,
        warnings=warnings,
        next=[suggest(tool.name, "Erase for good.", erase_input)],
    )
