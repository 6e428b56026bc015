"""The upgrade step for a git place of 0.2.0, which wasn't bound to an address.

It runs at the place's first sync and not in a migration, as it has to ask the repository.
"""

import sqlite3
from dataclasses import replace
from pathlib import Path

from ghostpaw_core.projects import registry
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.sync import addresses, exposure, locations
from ghostpaw_core.sync.addresses import plain_address, without_credentials
from ghostpaw_core.sync.carriers import UnreachableError
from ghostpaw_core.sync.settings import StoredPlace


def is_unbound(place: StoredPlace) -> bool:
    return place.via != "folder" and not place.spellings


def bind_place(
    db: sqlite3.Connection, place: StoredPlace, scratch: Path, *, may_prompt: bool, confirm: bool
) -> str | None:
    """Bind the place to its address, or return the reason why its user must confirm that."""
    if place.repository:
        location = _locate_stored_remote(Path(place.repository), place.address)
    else:
        location = locations.locate_address(place.address)
    if not confirm:
        bound_place = replace(place)
        locations.bind_to_location(bound_place, location)
        if doubt := _describe_wrong_address(db, bound_place):
            return doubt
        # Only the remote's name was stored, and its folder may hold another repository by now.
        if place.repository:
            carrier = locations.open_carrier(db, bound_place, scratch, may_prompt=may_prompt)
            if place.copy not in carrier.list_versions():
                return (
                    f"The remote {place.address} of {place.repository} leads to "
                    f"{location.address}, where this copy has never published."
                )
    locations.bind_to_location(place, location)
    return None


def _describe_wrong_address(db: sqlite3.Connection, place: StoredPlace) -> str | None:
    """Why `sync add` wouldn't give the place this address."""
    if not place.is_for_team:
        return exposure.describe_exposure(db, place)
    folder = _find_project_folder(db, place)
    if folder is None:
        return None
    return _describe_other_push_address(folder, place)


def _find_project_folder(db: sqlite3.Connection, place: StoredPlace) -> Path | None:
    if place.scope is None:
        return next(scopes.caller_folders(), None)
    return scopes.working_folder(db, registry.current_name(db, place.scope))


def _describe_other_push_address(folder: Path, place: StoredPlace) -> str | None:
    """0.2.0 ignored `pushurl`, so its user may have meant the place to be at a fork."""
    checkout = checkout_of(folder)
    if checkout is None:
        return None
    for name, remote in addresses.resolve_remotes(checkout).items():
        push_addresses = {plain_address(address) for address in remote.push}
        is_fetched_from = plain_address(remote.fetch) in place.spellings
        if is_fetched_from and push_addresses.isdisjoint(place.spellings):
            return (
                f"This place is at {place.address}, but the remote {name} pushes to "
                f"{without_credentials(remote.push[0])}. To sync there instead, remove the place "
                "and add it again."
            )
    return None


def _locate_stored_remote(folder: Path, name: str) -> locations.Location:
    remote = None
    if checkout := checkout_of(folder):
        remote = addresses.resolve_remotes(checkout).get(name)
    if remote is None:
        raise UnreachableError(f"{folder} has no remote {name} any more.")
    # 0.2.0 ignored `pushurl`, so the team's files are at the address that is fetched from.
    return locations.locate_remote(remote._replace(push=(remote.fetch,)), folder)
