"""Which project a folder belongs to."""

import os
import re
import sqlite3
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ghostpaw_core.projects import registry
from ghostpaw_core.projects.registry import Mark
from ghostpaw_core.projects.repository import Checkout, checkout_of
from ghostpaw_core.storage.queries import rows, scalar

FOLDER_NAME = re.compile(r"(.*)-[0-9a-f]{6}", re.DOTALL)
_MOST_FOLDERS_SEARCHED = 20_000
_NEVER_WORKED_IN = ("node_modules", "__pycache__", ".git", ".venv")


@dataclass
class ProjectMatch:
    """A folder's project, and what the file has yet to learn about it.

    `parts` are projects that turn out to be this one, such as a subfolder's from release 0.1.0.
    """

    scope: str
    is_known: bool
    parts: list[str] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    values: dict[str, object] = field(default_factory=dict)

    @property
    def has_news(self) -> bool:
        return bool(self.parts or self.marks or self.values)

    def record(self, db: sqlite3.Connection) -> None:
        registry.enter(db, self.scope, self.marks, **self.values)
        for part in self.parts:
            registry.absorb(db, part, self.scope)


def name_by_path(folder: Path, salt: str = "") -> str:
    """A short name that still tells two folders called `app` apart."""
    from hashlib import sha256

    digest = sha256(os.fsencode(f"{folder}{salt}")).hexdigest()
    return f"{_storable(folder.name)[:100]}-{digest[:6]}"


def recognise(db: sqlite3.Connection, folder: Path) -> ProjectMatch:
    """This only reads. `folder` is a resolved path, which need not exist."""
    checkout = checkout_of(folder)
    if checkout and checkout.is_intact:
        return _in_repository(db, folder, checkout)
    # A server may outlive its folder's name, and a worktree that of its main folder.
    gone = [each for each in (folder, *folder.parents) if not os.path.exists(each)]
    for place in [checkout.top, checkout.store] if checkout else gone:
        if scope := registry.find_project_by_mark(db, "folder", _storable(place)):
            return ProjectMatch(scope, is_known=True)
    known = registry.find(db, name := name_by_path(folder))
    news: dict[str, object] = {} if known and known["folder"] else {"folder": _storable(folder)}
    return ProjectMatch(known["scope"] if known else name, known is not None, values=news)


def _in_repository(db: sqlite3.Connection, folder: Path, checkout: Checkout) -> ProjectMatch:
    origin, birth = checkout.origin, str(checkout.birth)
    # A deleted repository's inode is soon given to another, but not with its time of birth.
    own = f"{checkout.store.stat().st_ino}:{birth}"
    by_itself = registry.find_project_by_mark(db, "repository", own) or _moved_here(
        db, checkout, origin
    )
    by_origin = registry.find_project_by_mark(db, "origin", origin and _storable(origin))
    earlier = _earlier_origins(db, by_itself, own) if origin and not by_origin else []
    # Another clone has taken the project on to a new origin, so their common one was a template.
    is_apart = earlier and all(
        registry.find_project_by_mark(db, "left", each) == by_itself for each in earlier
    )
    if is_apart:
        scope = _new_name(db, checkout, f"{own}{origin}")
    else:
        scope = by_origin or by_itself or _new_name(db, checkout, own)
    known = registry.find(db, scope)
    seen = ProjectMatch(scope, known is not None)
    if by_itself not in (None, scope) and not registry.marks_of(db, by_itself, "origin"):
        seen.parts.append(by_itself)
    marks = [("repository", own), ("origin", origin), ("clone", origin and f"{own} {origin}")]
    marks += [] if is_apart else [("left", each) for each in earlier]
    marks += [] if registry.find_project_by_mark(db, "birth", birth) else [("birth", birth)]
    marks += [("folder", str(checkout.top)), ("folder", str(checkout.store))]
    for kind, mark in marks:
        if mark and registry.find_project_by_mark(db, kind, mark := _storable(mark)) != scope:
            seen.marks.append((kind, mark))
    is_elsewhere = not (known and known["is_repository"] and os.path.isdir(known["folder"] or ""))
    if seen.marks or is_elsewhere:
        seen.values = {"folder": _storable(checkout.home), "is_repository": 1}
    is_searched = known and ("repository", own) not in seen.marks
    _find_parts(
        db, seen, folder, checkout, known["searched_through"] if known and is_searched else 0
    )
    return seen


def _earlier_origins(db: sqlite3.Connection, scope: str | None, own: str) -> list[str]:
    """Those of the project's origins that this repository has had."""
    origins = registry.marks_of(db, scope, "origin") if scope else []
    return [each for each in origins if registry.find_project_by_mark(db, "clone", f"{own} {each}")]


def _moved_here(db: sqlite3.Connection, checkout: Checkout, origin: str | None) -> str | None:
    """The project of a repository that came from another disk. A copy leaves the first behind."""
    scope = (
        registry.find_project_by_mark(db, "birth", str(checkout.birth)) if checkout.birth else None
    )
    if scope is None or (origin and registry.marks_of(db, scope, "origin")):
        return None
    stores = (Checkout(Path(each), Path(each)) for each in registry.marks_of(db, scope, "folder"))
    stays = any(each.store != checkout.store and each.birth == checkout.birth for each in stores)
    return None if stays else scope


def _new_name(db: sqlite3.Connection, checkout: Checkout, salt: str) -> str:
    """The name that its main folder has by path, unless an earlier repository there took it."""
    holder = registry.find(db, name := name_by_path(checkout.home))
    if holder and holder["is_repository"]:
        return name_by_path(checkout.home, salt)
    return str(holder["scope"]) if holder else name


def _find_parts(
    db: sqlite3.Connection, seen: ProjectMatch, folder: Path, checkout: Checkout, after: int
) -> None:
    """Find the projects that were named by the path of one of the repository's folders."""
    sql = "SELECT id, scope, folder FROM ghostpaw_projects WHERE NOT is_repository AND scope != ?"
    loose = [each for each in rows(db, sql, (seen.scope,)) if FOLDER_NAME.fullmatch(each["scope"])]
    if not loose:
        return
    names = {name_by_path(folder), name_by_path(checkout.top)}
    if unsearched := [each for each in loose if each["id"] > after]:
        wanted = {each["scope"][:-7] for each in unsearched if not each["folder"]}
        placed = (Path(each["folder"]) for each in unsearched if each["folder"])
        inside = [each for each in placed if (checkout_of(each) or (0, 0))[1] == checkout.store]
        names |= set(map(name_by_path, [*inside, *_folders_named(wanted, checkout)]))
        seen.values["searched_through"] = scalar(db, "SELECT max(id) FROM ghostpaw_projects")
    seen.parts += [each["scope"] for each in loose if each["scope"] in names]


def _folders_named(names: set[str], checkout: Checkout) -> Iterator[Path]:
    """Shallow ones first. Links and other repositories aren't entered."""
    tops = checkout.worktrees if names else set()
    waiting = deque(tops)
    for _ in range(_MOST_FOLDERS_SEARCHED):
        if not waiting:
            break
        folder = waiting.popleft()
        if folder not in tops and os.path.lexists(folder / ".git"):
            continue
        if folder.name[:100] in names:
            yield folder
        with suppress(OSError), os.scandir(folder) as entries:
            waiting += (
                folder / entry.name
                for entry in entries
                if entry.is_dir(follow_symlinks=False) and entry.name not in _NEVER_WORKED_IN
            )


def _storable(path: Path | str) -> str:
    return os.fsencode(path).decode(errors="replace")
