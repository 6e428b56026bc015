"""What a product offers in `ghostpaw init`."""

import sqlite3
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.projects import scope
from ghostpaw_core.projects.checkout import checkout_of

_ORIGIN_SECONDS = 10


class Offer(NamedTuple):
    # What the user would get, as a phrase that starts with a verb.
    action: str
    # The arguments of each of the product's commands that a yes runs.
    commands: list[list[str]]
    # True if it sends nothing and reads no conversation. Only then does `--yes` accept it.
    is_local: bool = False


def find_project_top(db: sqlite3.Connection) -> Path | None:
    """The top of the current worktree, or else the project's folder. The home folder is none."""
    if checkout := checkout_of(Path.cwd()):
        top = checkout.top
    else:
        top = scope.working_folder(db, scope.current_scope(db)) or Path.cwd()
    if Path.home().resolve().is_relative_to(top.resolve()):
        return None
    return top


def offer_team_place(db: sqlite3.Connection, product_name: str) -> list[Offer]:
    """If teammates already sync this product through origin, and this project doesn't yet."""
    from ghostpaw_core.sync.carriers import run_git
    from ghostpaw_core.sync.settings import load_places

    places = load_places(db, product_name)
    project = scope.current_scope(db)
    if checkout_of(Path.cwd()) is None or any(one.scope == project for one in places if project):
        return []
    try:
        refs = f"refs/ghostpaw/{product_name}/*"
        if not run_git("ls-remote", "origin", refs, timeout=_ORIGIN_SECONDS):
            return []
    except GhostPawError:
        # There is no origin, or it can't be reached now.
        return []
    taken = {place.name for place in places}
    names = ["team", *(f"team-{number}" for number in range(2, len(places) + 2))]
    name = next(name for name in names if name not in taken)
    return [
        Offer(
            f"Sync this project's {product_name} records, unencrypted, with your team at origin",
            [["sync", "add", name, "origin"], ["sync", name]],
        )
    ]
