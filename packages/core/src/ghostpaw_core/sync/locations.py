"""Telling what kind of place a location is, and opening it."""

import sqlite3
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.projects import registry
from ghostpaw_core.projects.checkout import Checkout, checkout_of
from ghostpaw_core.projects.remotes import Remote
from ghostpaw_core.projects.scope import working_folder
from ghostpaw_core.sync import addresses
from ghostpaw_core.sync.addresses import GIT_ADDRESS, plain_address, without_credentials
from ghostpaw_core.sync.carriers import GIT_TIMEOUT_SECONDS, Carrier, FolderCarrier, GitCarrier
from ghostpaw_core.sync.settings import StoredPlace


class Location(NamedTuple):
    via: str
    address: str
    # The plain forms of a git address, before and after git's `insteadOf`.
    spellings: tuple[str, ...] = ()
    # The folder that has a remote with the credentials for the address.
    repository: str | None = None
    # The plain form of the remote's `url`, which may push to another address.
    remote_url: str | None = None


def parse_location(text: str, project_folder: Path) -> Location:
    """`text` is the name of one of the project's remotes, a git address, or a path."""
    text = limits.text(text, "The location", limits.SENTENCE)
    checkout = checkout_of(project_folder)
    if checkout:
        remote = addresses.resolve_remotes(checkout).get(text)
        if remote:
            return locate_remote(remote, checkout.home)
    if without_credentials(text) != text:
        raise InvalidInputError(
            "The address has a user or a password in it, which would be stored.",
            recovery="Leave them to git's credential helper, or give the name of the remote.",
        )
    # Git could take a leading dash for an option.
    if GIT_ADDRESS.fullmatch(text) and not text.startswith("-"):
        return locate_address(text, checkout)
    return _parse_path(text)


def locate_address(address: str, checkout: Checkout | None = None) -> Location:
    return locate_remote(addresses.apply_global_settings(address, checkout), folder=None)


def locate_remote(remote: Remote, folder: Path | None) -> Location:
    """Where a push to the remote goes. `folder` is the repository that has the remote."""
    if len(remote.push) != 1:
        choices = " and ".join(without_credentials(address) for address in remote.push)
        raise InvalidInputError(
            f"This remote pushes to several addresses: {choices}.", recovery="Give one of them."
        )
    [push_address] = remote.push
    spellings = {plain_address(push_address)}
    if plain_address(remote.fetch) in spellings:
        spellings.add(plain_address(remote.written))
    address = without_credentials(push_address)
    remote_url = plain_address(remote.written)
    if folder and address != push_address:
        return Location("remote", address, tuple(sorted(spellings)), str(folder), remote_url)
    return Location("git", address, tuple(sorted(spellings)), None, remote_url)


def bind_to_location(place: StoredPlace, location: Location) -> None:
    place.via = location.via
    place.address = location.address
    place.spellings = list(location.spellings)
    place.repository = location.repository
    place.remote_url = location.remote_url


def open_carrier(
    db: sqlite3.Connection,
    place: StoredPlace,
    scratch: Path,
    *,
    may_prompt: bool,
    timeout: int = GIT_TIMEOUT_SECONDS,
) -> Carrier:
    if place.via == "folder":
        return FolderCarrier(Path(place.address), place.product, is_for_team=place.is_for_team)
    address = _add_credentials(place)
    # Git has applied its settings to a remote's address already.
    may_rewrite = address == place.address and not _is_redirected(address)
    scratch.mkdir(mode=0o700, exist_ok=True)
    return GitCarrier(
        address,
        place.product,
        scratch / "git",
        may_prompt=may_prompt,
        may_rewrite=may_rewrite,
        timeout=timeout,
        project_folder=_find_checkout_folder(db, place),
        chosen_name=place.chosen_name,
    )


def _find_checkout_folder(db: sqlite3.Connection, place: StoredPlace) -> Path | None:
    """A checkout of the place's project, wherever the sync runs."""
    if place.scope is None:
        return None
    folder = working_folder(db, registry.current_name(db, place.scope))
    if folder and checkout_of(folder):
        return folder
    return None


def _add_credentials(place: StoredPlace) -> str:
    """The place's address, with the credentials of a remote that has this very address."""
    if not place.repository:
        return place.address
    checkout = checkout_of(Path(place.repository))
    if checkout is None:
        return place.address
    for remote in addresses.resolve_remotes(checkout).values():
        for address in [*remote.push, remote.fetch]:
            if address != place.address and without_credentials(address) == place.address:
                return address
    return place.address


def _is_redirected(address: str) -> bool:
    """Whether git's settings lead to another repository, and not just by another protocol."""
    remote = addresses.apply_global_settings(address)
    destinations = {plain_address(other) for other in addresses.all_addresses(remote)}
    return destinations != {plain_address(address)}


def _parse_path(text: str) -> Location:
    path = Path(text).expanduser().resolve()
    checkout = checkout_of(path)
    if checkout and checkout.top == path:
        return locate_address(str(path))
    if path.is_dir():
        return Location("folder", str(path))
    # A bare word is more likely a mistyped remote than a folder to create.
    is_bare_word = Path(text).name == text
    if path.exists() or path.suffix == ".git" or is_bare_word:
        raise InvalidInputError(
            f"{text} is no folder, no git repository and no remote of this project.",
            recovery="For a new folder give a path, such as ./name.",
        )
    return Location("folder", str(path))
