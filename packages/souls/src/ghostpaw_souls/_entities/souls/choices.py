"""Which soul an agent takes on: the one chosen for its project, else the default."""

import sqlite3
from datetime import datetime

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import ClarificationError, NotFoundError
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.settings import read_setting
from ghostpaw_souls._entities.current_project import scope_or_current_folder
from ghostpaw_souls._entities.souls.soul_record import Soul, get_active_soul, get_soul, list_souls

SOUL_VARIABLE = "GHOSTPAW_SOUL"

_LATEST_ONLY = "ORDER BY created_at DESC, id DESC LIMIT 1"
_LATEST_CHOICE_SQL = (
    f"SELECT soul_id, created_at FROM souls_choices WHERE scope IS ? {_LATEST_ONLY}"
)
_MAX_OPTIONS = 20


def use_soul(
    db: sqlite3.Connection,
    soul_id: int | str | None,
    *,
    scope: str | None = None,
    now: datetime | None = None,
) -> bool:
    """Make a soul a project's identity, which its brief then gives. False if it was already.

    The project is `scope`, else `GHOSTPAW_SCOPE`, else the current folder's. The scope "global"
    sets the default for projects that have no soul of their own. `None` for a soul undoes a choice.

    Raises:
        NotFoundError: `soul_id` names no soul.
        InvalidStateError: The soul is dormant.
    """
    now_ms = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        chosen_id = None
        if soul_id is not None:
            chosen_id = get_active_soul(db, soul_id).id
        stored_scope = scopes.resolve_for_writing(db, scope_or_current_folder(db, scope))
        current_id = None
        created_at = now_ms
        latest = storage.fetch_row(db, _LATEST_CHOICE_SQL, (stored_scope,))
        if latest is not None:
            current_id = latest["soul_id"]
            # The new row must be the latest, even if a wrong clock dated the last one.
            created_at = max(now_ms, latest["created_at"] + 1)
        if chosen_id == current_id:
            return False
        storage.insert(
            db, "souls_choices", scope=stored_scope, soul_id=chosen_id, created_at=created_at
        )
        return True


def get_soul_in_use(db: sqlite3.Connection, *, scope: str | None = None) -> Soul | None:
    """The soul that `use_soul` chose for a project, else the default, if there is one.

    The project is `scope`, else `GHOSTPAW_SCOPE`, else the current folder's.
    """
    if not storage.fetch_value(db, "SELECT 1 FROM souls_choices LIMIT 1"):
        return None
    scope = scope_or_current_folder(db, scope)
    project_scope = scopes.resolve_for_reading(db, scope) or scopes.GLOBAL
    project_choice_sql = f"""SELECT soul_id FROM souls_choices
        WHERE scope NOT NULL AND {scopes.visible_sql()} {_LATEST_ONLY}"""
    soul_id = storage.fetch_value(db, project_choice_sql, {"scope": project_scope})
    if not soul_id:
        soul_id = storage.fetch_value(db, _LATEST_CHOICE_SQL, (None,))
    if not soul_id:
        return None
    return get_soul(db, soul_id)


def list_scopes_using(db: sqlite3.Connection, soul_id: int) -> list[str | None]:
    """The stored scopes whose soul this is. None stands for the default."""
    sql = "SELECT DISTINCT scope FROM souls_choices WHERE soul_id = ? ORDER BY scope"
    past_scopes = storage.fetch_column(db, sql, (soul_id,))
    return [
        scope
        for scope in past_scopes
        if storage.fetch_value(db, _LATEST_CHOICE_SQL, (scope,)) == soul_id
    ]


def find_only_main_soul(db: sqlite3.Connection) -> Soul | None:
    """The only active soul that isn't a subagent. Those are for one kind of task."""
    sql = "SELECT id FROM souls_souls WHERE retired_at IS NULL AND subagent IS NOT 1 LIMIT 2"
    soul_ids = storage.fetch_column(db, sql)
    if len(soul_ids) != 1:
        return None
    return get_soul(db, soul_ids[0])


def find_project_soul(db: sqlite3.Connection, scope: str | None = None) -> Soul | None:
    """The active soul that a brief gives: the configured one, the one in use, or the only one."""
    name = configured_soul_name()
    if name:
        try:
            soul: Soul | None = get_soul(db, name)
        except NotFoundError:
            return None
    else:
        soul = get_soul_in_use(db, scope=scope) or find_only_main_soul(db)
    if soul is None or soul.dormant:
        return None
    return soul


def require_project_soul(db: sqlite3.Connection, scope: str | None) -> Soul:
    soul = find_project_soul(db, scope)
    if soul:
        return soul
    names = [soul.name for soul in list_souls(db, limit=_MAX_OPTIONS)]
    if not names:
        raise NotFoundError("No soul is active.", recovery="Create one, or awaken a dormant one.")
    raise ClarificationError(
        "Which soul was observed? This project uses no active one.",
        missing=["soulIds"],
        options=names,
    )


def resolve_soul(db: sqlite3.Connection, name: str | None) -> Soul:
    """The named soul, else that of `GHOSTPAW_SOUL`, else the one in use, else the only one."""
    name = name or configured_soul_name()
    if name:
        return get_soul(db, name)
    soul_in_use = get_soul_in_use(db)
    if soul_in_use:
        return soul_in_use
    souls = list_souls(db, limit=_MAX_OPTIONS)
    if not souls:
        raise NotFoundError("No soul is active.", recovery="Create one, or name a dormant one.")
    if len(souls) > 1:
        raise ClarificationError(
            f"Which soul? Name it with --soul or {SOUL_VARIABLE}.",
            missing=["soul"],
            options=[soul.name for soul in souls],
        )
    return souls[0]


def configured_soul_name() -> str:
    """The setting `soul`, or "" if it isn't set."""
    return read_setting("soul")
