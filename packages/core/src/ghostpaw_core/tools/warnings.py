"""The warnings that the tools of every product may give."""

import sqlite3

from ghostpaw_core import notices
from ghostpaw_core.projects.scope import display_name
from ghostpaw_core.storage import erasure, erasure_pending, find_npm_copy
from ghostpaw_core.storage.copies import copies_before_restore
from ghostpaw_core.storage.team_records import take_keys_kept_by_teams
from ghostpaw_core.tools.envelope import Envelope, Json, add_warning, warning

_MAX_COPIES_NAMED = 3
_MAX_KEYS_NAMED = 10


def erasure_warnings(db: sqlite3.Connection) -> list[Json]:
    """Where erased text may still be found. Call after the erasure's transaction."""
    warnings = []
    if erasure_pending(db):
        message = notices.message_of(erasure.DELAY_CODE) or erasure.DELAY_MESSAGE
        warnings.append(warning(erasure.DELAY_CODE, message))
    if copy := find_npm_copy(db):
        message = (
            f"The copy of the npm package's database at {copy} may still hold it; delete that."
        )
        warnings.append(warning("backup_copy_exists", message))
    for copy in copies_before_restore(db)[-_MAX_COPIES_NAMED:]:
        message = f"What a restore replaced, at {copy}, may still hold it; delete that."
        warnings.append(warning("backup_copy_exists", message))
    for scope, keys in take_keys_kept_by_teams(db).items():
        warnings.append(_warn_that_team_keeps(display_name(db, scope), keys))
    return warnings


def _warn_that_team_keeps(project: str | None, keys: list[str]) -> Json:
    names = ", ".join(keys[:_MAX_KEYS_NAMED])
    if len(keys) > _MAX_KEYS_NAMED:
        names += f" and {len(keys) - _MAX_KEYS_NAMED:,} more"
    message = (
        f"The team of {project} keeps {names}: it was synced there before it moved or became "
        "private, so this erasure doesn't reach them. A teammate can erase it by that key."
    )
    return warning("team_keeps_copy", message)


def warn_of_missing_model(envelope: Envelope) -> None:
    from ghostpaw_core.embeddings import fallback_notice

    if notice := fallback_notice():
        add_warning(envelope, "model_unavailable", notice)
