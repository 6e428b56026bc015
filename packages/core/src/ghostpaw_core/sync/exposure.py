"""Keeping a place for everything away from where a project's people can read it."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from ghostpaw_core.projects import registry
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.projects.checkout import Checkout, checkout_of
from ghostpaw_core.storage import fetch_column
from ghostpaw_core.sync import addresses, settings
from ghostpaw_core.sync.addresses import plain_address
from ghostpaw_core.sync.settings import StoredPlace


def describe_known_exposure(db: sqlite3.Connection, place: StoredPlace) -> str | None:
    """Why others can read the place, going by the file alone. This is cheap enough for any sync."""
    spellings = _all_spellings(place)
    for spelling in sorted(spellings):
        if project := registry.find_project_by_mark(db, "origin", spelling):
            return f"{place.address} belongs to the project {scopes.display_name(db, project)}."
    for team_place in settings.load_team_places(db):
        if _is_within(place, spellings, team_place):
            return f"{place.address} belongs to the team's place {team_place.name}."
    return None


def describe_exposure(db: sqlite3.Connection, place: StoredPlace) -> str | None:
    """Why others can read the place, going also by the remotes of the projects' repositories."""
    if reason := describe_known_exposure(db, place):
        return reason
    spellings = _all_spellings(place)
    if not spellings:
        return None
    for checkout in _project_checkouts(db):
        if plain_address(str(checkout.home)) in spellings:
            return f"{place.address} belongs to the repository at {checkout.home}."
        for name, remote in addresses.resolve_remotes(checkout).items():
            if not spellings.isdisjoint(map(plain_address, addresses.all_addresses(remote))):
                return f"{place.address} belongs to the remote {name} of {checkout.home}."
    return None


def _all_spellings(place: StoredPlace) -> set[str]:
    """With those of the repository on this machine that the place is in, and of its origin."""
    spellings = set(place.spellings)
    path = Path(place.address.removeprefix("file://"))
    if not path.is_absolute():
        return spellings
    if checkout := checkout_of(path.resolve()):
        spellings.add(plain_address(str(checkout.home)))
        if checkout.origin and checkout.store != checkout.home:
            spellings.add(checkout.origin)
    return spellings


def _is_within(place: StoredPlace, spellings: set[str], team_place: StoredPlace) -> bool:
    if team_place.via == "folder":
        return Path(place.address).is_relative_to(team_place.address)
    return not spellings.isdisjoint([*team_place.spellings, plain_address(team_place.address)])


def _project_checkouts(db: sqlite3.Connection) -> Iterator[Checkout]:
    """The caller's repository, and each that a project was seen in. Clones differ in remotes."""
    stored = fetch_column(db, "SELECT folder FROM ghostpaw_projects WHERE folder NOT NULL")
    stored.extend(registry.list_marks(db, "folder"))
    stores = set()
    for folder in [*scopes.caller_folders(), *map(Path, stored)]:
        checkout = checkout_of(folder)
        if checkout and checkout.store not in stores:
            stores.add(checkout.store)
            yield checkout
