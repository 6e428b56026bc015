"""Whether a copy may join a place by itself, or only once its user has confirmed that.

The header of a team's file lists the origins that the place holds, as hashes. A copy whose user has
confirmed lists those that it found there instead of its own, so the others accept it.
"""

import os
import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.projects import registry
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.sync import exposure
from ghostpaw_core.sync.settings import StoredPlace
from ghostpaw_core.sync.state_file import line_hash
from ghostpaw_core.tools.envelope import Json

# Is listed for a project that has no origin. An empty list says nothing.
_NO_ORIGIN = "none"
_OTHER_ORIGIN = "The copies there hold a project with another origin."
_UNKNOWN_ORIGIN = "It isn't this project's origin, and the copies there don't say which they hold."
_OTHER_CODE = "It is a repository with code, and isn't this project's origin."


@dataclass
class Doubts:
    """Why a place's user must be asked, and what a yes accepts."""

    reasons: list[str] = field(default_factory=list)
    is_about_address: bool = False
    origins: set[str] = field(default_factory=set)


def find_doubts(
    db: sqlite3.Connection,
    place: StoredPlace,
    headers: Iterable[Json],
    has_branches: Callable[[], bool],
) -> Doubts:
    """`headers` are those of the other copies' files. The place is asked only as far as needed."""
    doubts = Doubts()
    if not place.is_for_team:
        _doubt_place_for_everything(db, place, headers, doubts)
    elif place.scope and not _is_at_own_origin(db, place):
        _doubt_address(db, place, doubts)
        _doubt_contents(db, place, headers, has_branches, doubts)
    return doubts


def accept_doubts(db: sqlite3.Connection, place: StoredPlace, doubts: Doubts) -> None:
    if doubts.is_about_address:
        place.is_address_confirmed = True
    join_origins(db, place, doubts.origins)


def join_origins(db: sqlite3.Connection, place: StoredPlace, origins: set[str]) -> None:
    new_origins = origins - _accepted_origins(db, place)
    if not place.scope or not new_origins:
        return
    # The copies that took this one's files so far must go on taking them.
    if place.published_origins:
        new_origins.update(place.published_origins)
    place.joined_origins = sorted({*place.joined_origins, *new_origins})


def origins_to_publish(db: sqlite3.Connection, place: StoredPlace) -> list[str]:
    if not place.scope:
        return []
    return place.joined_origins or sorted(_own_origins(db, place))


def origins_in_header(header: Json) -> set[str]:
    origins = header.get("origins")
    if not isinstance(origins, list):
        return set()
    return {origin for origin in origins if isinstance(origin, str)}


def check_same_project(db: sqlite3.Connection, place: StoredPlace, header: Json) -> None:
    """Refuse a file that lists origins, of which this copy accepts none."""
    origins = origins_in_header(header)
    if place.scope and origins and origins.isdisjoint(_accepted_origins(db, place)):
        raise InvalidInputError(
            "It holds a project with another origin. If that is a fork of this one, "
            "its user joins with `sync PLACE --confirm`."
        )


def _doubt_place_for_everything(
    db: sqlite3.Connection, place: StoredPlace, headers: Iterable[Json], doubts: Doubts
) -> None:
    if place.is_address_confirmed:
        return
    reason = exposure.describe_known_exposure(db, place)
    if not reason and place.version is None and _are_all_for_team(place, headers):
        reason = f"{place.address} holds a team's files."
    if reason:
        doubts.reasons.append(reason)
        doubts.is_about_address = True


def _are_all_for_team(place: StoredPlace, headers: Iterable[Json]) -> bool:
    """False too if there are no files."""
    has_team_file = False
    for header in headers:
        if header.get("holds") == place.coverage:
            return False
        has_team_file = True
    return has_team_file


def _doubt_address(db: sqlite3.Connection, place: StoredPlace, doubts: Doubts) -> None:
    if place.is_address_confirmed:
        return
    for spelling in place.spellings:
        if project := registry.find_project_by_mark(db, "origin", spelling):
            name = scopes.display_name(db, project)
            doubts.reasons.append(f"{place.address} is the origin of another project, {name}.")
            doubts.is_about_address = True
            doubts.origins.add(_hash_origin(spelling))
            return


def _doubt_contents(
    db: sqlite3.Connection,
    place: StoredPlace,
    headers: Iterable[Json],
    has_branches: Callable[[], bool],
    doubts: Doubts,
) -> None:
    """One copy of the same project is enough: then the others are the strangers."""
    accepted = _accepted_origins(db, place)
    foreign: set[str] = set()
    has_files = False
    for header in headers:
        origins = origins_in_header(header)
        if origins & accepted:
            return
        foreign |= origins
        has_files = True
    if foreign:
        doubts.reasons.append(_OTHER_ORIGIN)
        doubts.origins |= foreign
        return
    if doubts.is_about_address or not _is_new_at_unknown_repository(db, place):
        return
    if has_files:
        doubts.reasons.append(_UNKNOWN_ORIGIN)
        doubts.is_about_address = True
    elif not _is_push_address_of_origin(db, place) and has_branches():
        doubts.reasons.append(_OTHER_CODE)
        doubts.is_about_address = True
        # Those whose origin it is are to accept this copy when they come.
        doubts.origins.update(_hash_origin(spelling) for spelling in place.spellings)


def _is_push_address_of_origin(db: sqlite3.Connection, place: StoredPlace) -> bool:
    return place.scope is not None and place.remote_url in registry.origins_of(db, place.scope)


def _is_new_at_unknown_repository(db: sqlite3.Connection, place: StoredPlace) -> bool:
    if place.via == "folder" or place.version or place.is_address_confirmed:
        return False
    return _own_origins(db, place) != {_NO_ORIGIN}


def _is_at_own_origin(db: sqlite3.Connection, place: StoredPlace) -> bool:
    if place.scope is None:
        return False
    return not set(place.spellings).isdisjoint(registry.origins_of(db, place.scope))


def _accepted_origins(db: sqlite3.Connection, place: StoredPlace) -> set[str]:
    return _own_origins(db, place) | set(place.joined_origins)


def _own_origins(db: sqlite3.Connection, place: StoredPlace) -> set[str]:
    if place.scope is None:
        return set()
    origins = set(registry.origins_of(db, place.scope))
    if not origins:
        return {_NO_ORIGIN}
    if _is_at_own_origin(db, place):
        # Teammates may reach this one repository by other names, such as an ssh alias of its host.
        # Only a copy whose origin is the place itself lists the path alone, so no fork matches it.
        for spelling in place.spellings:
            origins.add(spelling)
            origins.add(_without_host(spelling))
    return {_hash_origin(origin) for origin in origins}


def _without_host(plain_address: str) -> str:
    """`/acme/shop` for `example.org/acme/shop`. A path on this machine stays as it is."""
    _host, slash, path = plain_address.partition("/")
    return slash + path


def _hash_origin(origin: str) -> str:
    return line_hash(os.fsencode(origin)).hex()
