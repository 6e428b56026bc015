"""Upgrade step: keys for the projects of formats 1 and 2, which went by paths and inodes.

Format 2 had these marks, which are read here and then deleted:

    repository  a repository's inode and creation time
    birth       that creation time alone
    clone       a `repository` together with an origin that it has had
    left        an origin that one of the project's repositories gave up for another
"""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ghostpaw_core.projects import first_origin, naming, registry
from ghostpaw_core.projects.checkout import Checkout, checkout_of, normalise_address
from ghostpaw_core.projects.checkout_ids import digest, ensure_repository_id, stand_in_for_id
from ghostpaw_core.projects.registry import Mark
from ghostpaw_core.projects.upgrade_claims import name_by_path
from ghostpaw_core.storage.queries import columns_of, fetch_column, fetch_rows, fetch_value

# A mark of no project. Products may share a file, and only the first one upgrades its projects.
_UPGRADED = ("format", "3")
_OLD_KINDS = ("repository", "birth", "clone", "left")
# Git writes these as it makes a repository, and never again.
_FILES_WRITTEN_ONCE = ("description", "hooks/pre-rebase.sample")

# A record's time of creation, and its uid.
RecordAge = tuple[int, int]


def upgrade_projects(db: sqlite3.Connection) -> None:
    """A post-migration step. It needs the records' uids, and the places as they were stored."""
    is_upgraded = registry.find_project_by_mark(db, *_UPGRADED) is not None
    for scope, _ in registry.team_places(db):
        registry.save_project(db, scope)
    for project in fetch_rows(db, "SELECT * FROM ghostpaw_projects ORDER BY id"):
        scope = project["scope"]
        has_keys = any(registry.marks_of(db, scope, kind) for kind in registry.KEY_KINDS)
        # Another product of this file may bring projects of format 1 later.
        if not is_upgraded or (not has_keys and naming.short_name(scope) is not None):
            _upgrade_project(db, project)
    if not is_upgraded:
        db.execute("INSERT INTO ghostpaw_project_marks VALUES (?, ?, '')", _UPGRADED)


def chosen_names(scope: str, former_names: Sequence[str], renamed_at: int) -> list[str]:
    """Of a project without an origin, the names that surely came from `--scope`, not a rename."""
    names = [scope, *former_names]
    if any(naming.short_name(name) is not None for name in names):
        return []
    if not renamed_at:
        return names
    return list(former_names) if len(former_names) == 1 else []


def derive_keys(names: Sequence[str], oldest_records: Iterable[RecordAge]) -> list[Mark]:
    """Keys on which copies agree that have synced the project, given each table's oldest record.

    The name is part of it, as one copy may have moved that record to another project.
    """
    given_names = [name for name in names if naming.short_name(name) is not None]
    name = min(given_names or names)
    return [("key", digest(name, uid)) for _, uid in oldest_records]


def _upgrade_project(db: sqlite3.Connection, project: sqlite3.Row) -> None:
    scope = project["scope"]
    names = [scope, *registry.marks_of(db, scope, "name")]
    checkouts = _find_checkouts(db, scope)
    origins = registry.marks_of(db, scope, "origin")
    if len(origins) > 1:
        kept = _choose_origins(db, scope, names, origins, checkouts)
        for origin in set(origins) - set(kept):
            registry.delete_mark(db, "origin", origin)
            registry.save_project(db, scope, [("former origin", origin)])
        if kept and registry.marks_of(db, scope, "left"):
            # A copy with no checkout can't choose an origin. It derives these keys, and follows.
            derived_keys = derive_keys(names, _oldest_records(db, scope))
            registry.save_project(db, scope, [("handed", key) for _, key in derived_keys])

    if not registry.marks_of(db, scope, "origin"):
        keys = []
        if not (origins or project["folder"]):
            keys = [
                ("chosen", name) for name in chosen_names(scope, names[1:], project["renamed_at"])
            ]
        keys = keys or derive_keys(names, _oldest_records(db, scope))
        registry.save_project(db, scope, keys or [("key", registry.random_key())])
    if not origins:
        _keep_folders(db, project, names, checkouts)
    registry.delete_marks(db, scope, *_OLD_KINDS)


def _keep_folders(
    db: sqlite3.Connection, project: sqlite3.Row, names: list[str], checkouts: list[Checkout]
) -> None:
    """Let the folders of a project without an origin go on leading to it."""
    scope = project["scope"]
    for checkout in checkouts:
        repository_id = ensure_repository_id(checkout.store)
        if repository_id is None:
            if stand_in := stand_in_for_id(checkout.store):
                registry.save_project(db, scope, [("no id", stand_in)])
        elif not registry.find_project_by_mark(db, "id", repository_id):
            registry.save_project(db, scope, [("id", repository_id)])
            first_origin.record_checkout(db, scope, checkout.store, repository_id)
    if project["is_repository"]:
        return
    if project["folder"]:
        registry.save_project(db, scope, [("plain", project["folder"])])
    elif _was_written_here(db, scope):
        path_names = [name for name in names if naming.short_name(name) is not None]
        registry.save_project(db, scope, [("unclaimed", name) for name in path_names])


def _find_checkouts(db: sqlite3.Connection, scope: str) -> list[Checkout]:
    """The project's repositories that are still where they were seen."""
    checkouts = {}
    for folder in registry.marks_of(db, scope, "folder"):
        with suppress(OSError):
            checkout = checkout_of(Path(folder))
            if checkout and _project_by_inode(db, checkout.store) == scope:
                checkouts[checkout.store] = checkout
    return list(checkouts.values())


def _project_by_inode(db: sqlite3.Connection, store: Path) -> str | None:
    created_ns = 0
    for name in _FILES_WRITTEN_ONCE:
        if (store / name).exists():
            created_ns = (store / name).stat().st_mtime_ns
            break
    repository = f"{store.stat().st_ino}:{created_ns}"
    if scope := registry.find_project_by_mark(db, "repository", repository):
        return scope
    if not created_ns:
        return None
    # Restoring a folder, or mounting it anew, changes its inode and keeps this time.
    return registry.find_project_by_mark(db, "birth", str(created_ns))


def _choose_origins(
    db: sqlite3.Connection,
    scope: str,
    names: list[str],
    origins: list[str],
    checkouts: list[Checkout],
) -> list[str]:
    """Of several origins, those that keep the records."""
    seen_here = {mark.partition(" ")[2] for mark in registry.marks_of(db, scope, "clone")}
    left = set(registry.marks_of(db, scope, "left"))
    if not left:
        # The user merged those that were seen here. Others may have come by an equal path.
        return [origin for origin in origins if origin in seen_here]

    of_team = [
        normalise_address(address, Path.home())
        for project, address in registry.team_places(db)
        if project == scope
    ]
    of_first_folder = [
        checkout.origin for checkout in checkouts if name_by_path(checkout.home) in names
    ]
    in_use = [checkout.origin for checkout in checkouts]
    latest = sorted(seen_here - left)
    for candidate in (*of_team, *of_first_folder, *latest, *in_use):
        if candidate in origins:
            return [str(candidate)]
    return []


def _oldest_records(db: sqlite3.Connection, scope: str) -> list[RecordAge]:
    oldest: list[RecordAge] = []
    for table, kind in _tracked_tables(db):
        created_at = "created_at" if "created_at" in columns_of(db, table) else "0"
        sql = f"""SELECT {created_at}, uid FROM {table} JOIN ghostpaw_uids AS uids USING (id)
            WHERE uids.kind = ? AND scope = ? ORDER BY 1, 2 LIMIT 1"""
        oldest.extend((time, uid) for time, uid in fetch_rows(db, sql, (kind, scope)))
    return oldest


def _was_written_here(db: sqlite3.Connection, scope: str) -> bool:
    """A record that came by a sync has an author. Its project's path is another machine's."""
    for table, kind in _tracked_tables(db):
        sql = f"""SELECT 1 FROM {table} JOIN ghostpaw_uids AS uids USING (id)
            WHERE uids.kind = ? AND scope = ? AND uids.author IS NULL"""
        if fetch_value(db, sql, (kind, scope)):
            return True
    return False


def _tracked_tables(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """Each scoped table with the kind of its records, which its trigger for uids names."""
    kinds = fetch_column(db, "SELECT DISTINCT kind FROM ghostpaw_uids")
    sql = "SELECT sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ?"
    tables = []
    for table in registry.scoped_tables(db):
        triggers = " ".join(fetch_column(db, sql, (table,)))
        for kind in kinds:
            if f"INTO ghostpaw_uids VALUES ('{kind}'," in triggers:
                tables.append((table, kind))
    return tables
