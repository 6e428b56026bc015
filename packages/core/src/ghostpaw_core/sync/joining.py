"""The checks before a place is added."""

import sqlite3
from pathlib import Path
from tempfile import TemporaryDirectory

from ghostpaw_core.errors import ClarificationError, ConflictError, InvalidInputError
from ghostpaw_core.sync import admission, exposure, preview, settings, state_file
from ghostpaw_core.sync.carriers import UnreachableError
from ghostpaw_core.sync.locations import open_carrier
from ghostpaw_core.sync.settings import StoredPlace
from ghostpaw_core.transfer import Transfer

# Adding a place must not hang while offline. The first sync makes the same checks.
_GIT_TIMEOUT_SECONDS = 20


def check_place_is_new(db: sqlite3.Connection, place: StoredPlace) -> None:
    replaced = find_place_without_project(db, place)
    for other in settings.load_places(db, place.product):
        if other != replaced and (other.name == place.name or _is_same_location(place, other)):
            raise ConflictError(
                f"The place {other.name} is at {other.address} already.",
                recovery="Remove it first, or choose another name and location.",
            )


def find_place_without_project(db: sqlite3.Connection, place: StoredPlace) -> StoredPlace | None:
    """The stored place of souls that `place` repeats, in order to give it a project."""
    for other in settings.load_places(db, place.product):
        is_repeated = place.names and other.name == place.name and _is_same_location(place, other)
        if other.lacks_project and is_repeated:
            return other
    return None


def take_over_copy(place: StoredPlace, replaced: StoredPlace, *, keep_author: bool) -> None:
    """Go on writing the same file, or the old one would stay at the place for good."""
    place.copy = replaced.copy
    place.file_identity = replaced.file_identity
    place.version = replaced.version
    place.digests = replaced.digests
    if place.names == replaced.names:
        place.uids = replaced.uids
    if keep_author:
        place.author = replaced.author


def _is_same_location(place: StoredPlace, other: StoredPlace) -> bool:
    return other.address == place.address or not set(place.spellings).isdisjoint(other.spellings)


def check_place_for_everything(db: sqlite3.Connection, place: StoredPlace) -> None:
    reason = exposure.describe_exposure(db, place)
    if not reason:
        reason = " ".join(_find_doubts(db, place).reasons)
    if reason:
        raise InvalidInputError(
            f"{reason} With --all, whoever can read it would get every project's records, "
            "and your private ones.",
            recovery="Give --all a place that only you can read, or add this one for a team.",
        )


def join_team(
    db: sqlite3.Connection, transfer: Transfer, place: StoredPlace, *, confirm: bool
) -> None:
    """Ask, unless the place is plainly this project's or its user has confirmed."""
    doubts = _find_doubts(db, place)
    if doubts.reasons and not confirm:
        question = ClarificationError(
            f"{' '.join(doubts.reasons)} Is yours the same project, as a fork is? "
            f"If the user confirms, its records go to {place.address}.",
            reason=settings.CONFIRMATION_REQUIRED,
            missing=["confirm"],
        )
        question.details["leaving"] = preview.collect_unsent_texts(db, transfer, place)
        raise question
    admission.accept_doubts(db, place, doubts)
    settings.accept_merges(db, place)


def _find_doubts(db: sqlite3.Connection, place: StoredPlace) -> admission.Doubts:
    """A place that can't be reached now counts as empty."""
    with TemporaryDirectory() as scratch:
        try:
            carrier = open_carrier(
                db, place, Path(scratch), may_prompt=False, timeout=_GIT_TIMEOUT_SECONDS
            )
            copies = carrier.list_versions().keys() - {place.copy}
            headers = state_file.read_headers(carrier.read, sorted(copies))
            return admission.find_doubts(db, place, headers, carrier.has_branches)
        except UnreachableError:
            return admission.find_doubts(db, place, (), has_branches=lambda: False)
