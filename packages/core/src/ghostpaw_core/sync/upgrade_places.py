"""The upgrade step for a git place of 0.2.0, which wasn't bound to an address.

It runs at the place's first sync and not in a migration, as it has to ask the repository.
"""

from dataclasses import replace
from pathlib import Path

from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.sync import addresses, locations
from ghostpaw_core.sync.carriers import UnreachableError
from ghostpaw_core.sync.settings import StoredPlace


def is_unbound(place: StoredPlace) -> bool:
    return place.via != "folder" and not place.spellings


def bind_place(place: StoredPlace, scratch: Path, *, may_prompt: bool, confirm: bool) -> str | None:
    """Bind the place to its address, or return the reason why its user must confirm that."""
    if not place.repository:
        locations.bind_to_location(place, locations.locate_address(place.address))
        return None

    # Only the remote's name was stored, and its folder may hold another repository by now.
    location = _locate_stored_remote(Path(place.repository), place.address)
    if not confirm:
        candidate = replace(place)
        locations.bind_to_location(candidate, location)
        carrier = locations.open_carrier(candidate, scratch, may_prompt=may_prompt)
        if place.copy not in carrier.list_versions():
            return (
                f"The remote {place.address} of {place.repository} leads to {location.address}, "
                "where this copy has never published."
            )
    locations.bind_to_location(place, location)
    return None


def _locate_stored_remote(folder: Path, name: str) -> locations.Location:
    remote = None
    if checkout := checkout_of(folder):
        remote = addresses.resolve_remotes(checkout).get(name)
    if remote is None:
        raise UnreachableError(f"{folder} has no remote {name} any more.")
    # 0.2.0 ignored `pushurl`, so the team's files are at the address that is fetched from.
    return locations.locate_remote(remote._replace(push=(remote.fetch,)), folder)
