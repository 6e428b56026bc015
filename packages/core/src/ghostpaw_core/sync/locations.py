"""Telling what kind of place a location is, and opening it."""

import re
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.sync.carriers import Carrier, FolderCarrier, GitCarrier, UnreachableError
from ghostpaw_core.sync.settings import StoredPlace

# `https://host/path` or `user@host:path`. Before the colon, a single letter is a Windows drive.
_GIT_ADDRESS = re.compile(r"[\w+]+://.+|[^/\\:]{2,}:.*")
# `https://token@host` or `ssh://user:password@host`, but not `ssh://git@host`.
_ADDRESS_WITH_SECRET = re.compile(r"https?://[^/]*@|\w+://[^/]*:[^/]*@")


class Location(NamedTuple):
    via: str
    address: str
    # If `address` is the name of a git remote, the folder that has this remote.
    repository: str | None = None


def parse_location(text: str, project_folder: Path) -> Location:
    """`text` is the name of one of the project's remotes, a git address, or a path."""
    text = limits.text(text, "The location", limits.SENTENCE)
    checkout = checkout_of(project_folder)
    if checkout and text in checkout.remotes:
        address = _absolute_address(checkout.remotes[text], checkout.home)
        if _ADDRESS_WITH_SECRET.match(address):
            # Such an address is never stored, but looked up at each sync.
            return Location("remote", text, str(checkout.home))
        return Location("git", address)
    if _ADDRESS_WITH_SECRET.match(text):
        raise InvalidInputError(
            "The address has a user or a password in it, which would be stored.",
            recovery="Leave them to git's credential helper, or give the name of the remote.",
        )
    # Git could take a leading dash for an option.
    if _GIT_ADDRESS.fullmatch(text) and not text.startswith("-"):
        return Location("git", text)
    return _parse_path(text)


def open_carrier(place: StoredPlace, scratch: Path, *, may_prompt: bool) -> Carrier:
    if place.via == "folder":
        return FolderCarrier(Path(place.address), place.product)
    address = place.address
    if place.repository:
        checkout = checkout_of(Path(place.repository))
        if not checkout or address not in checkout.remotes:
            raise UnreachableError(f"{place.repository} has no remote {address} any more.")
        address = checkout.remotes[address]
    scratch.mkdir(mode=0o700, exist_ok=True)
    return GitCarrier(address, place.product, scratch / "git", may_prompt=may_prompt)


def _parse_path(text: str) -> Location:
    path = Path(text).expanduser().resolve()
    checkout = checkout_of(path)
    if checkout and checkout.top == path:
        return Location("git", str(path))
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


def _absolute_address(address: str, base: Path) -> str:
    if _GIT_ADDRESS.fullmatch(address):
        return address
    return str((base / address).resolve())
