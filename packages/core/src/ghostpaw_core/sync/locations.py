"""Telling what kind of place a location is, and opening it."""

import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ghostpaw_core import limits
from ghostpaw_core.errors import ConflictError, InvalidInputError
from ghostpaw_core.projects.repository import checkout_of
from ghostpaw_core.storage import file_of
from ghostpaw_core.storage.locks import hold_lock
from ghostpaw_core.sync.carriers import Carrier, Folder, Git, UnreachableError
from ghostpaw_core.sync.settings import Settings

# A letter and a colon is a drive.
_GIT_ADDRESS = re.compile(r"[\w+]+://.+|[^/\\:]{2,}:.*")
_WITH_SECRET = re.compile(r"https?://[^/]*@|\w+://[^/]*:[^/]*@")
_WAIT_SECONDS = 30


class Location(NamedTuple):
    via: str
    address: str
    repository: str | None = None


def locate(given: str, near: Path | None) -> Location:
    """`near` is a folder of the project, whose remotes may be named."""
    given = limits.text(given, "The location", limits.SENTENCE)
    checkout = near and checkout_of(near)
    if checkout and given in checkout.remotes:
        address = _absolute(checkout.remotes[given], checkout.home)
        # An address with credentials is never stored, but looked up each time.
        is_secret = _WITH_SECRET.match(address)
        return (
            Location("remote", given, str(checkout.home)) if is_secret else Location("git", address)
        )
    if _WITH_SECRET.match(given):
        raise InvalidInputError(
            "The address has a user or a password in it, which would be stored.",
            recovery="Leave them to git's credential helper, or give the name of the remote.",
        )
    if _GIT_ADDRESS.fullmatch(given) and not given.startswith("-"):
        return Location("git", given)
    path = Path(given).expanduser().resolve()
    if (found := checkout_of(path)) and found.top == path:
        return Location("git", str(path))
    if not path.is_dir() and (path.exists() or path.suffix == ".git" or Path(given).name == given):
        raise InvalidInputError(
            f"{given} is no folder, no git repository and no remote of this project.",
            recovery="For a new folder give a path, such as ./name.",
        )
    return Location("folder", str(path))


@contextmanager
def exclusively(db: sqlite3.Connection) -> Iterator[Path]:
    """One sync of a file at a time. Yields a folder to work in, which is gone afterwards."""
    if db.in_transaction:
        raise ConflictError("A transaction is open.", recovery="End it before the sync.")
    if (file := file_of(db)) is None:
        with TemporaryDirectory() as folder:
            yield Path(folder)
        return
    scratch = Path(f"{file}.sync")
    with ExitStack() as stack:
        try:
            stack.enter_context(hold_lock(file, "sync", _WAIT_SECONDS))
        except ConflictError:
            busy = "Another sync of this file is running."
            raise ConflictError(
                busy, recovery="Nothing was lost. Try again when it ends."
            ) from None
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def carrier_of(place: Settings, scratch: Path, *, may_prompt: bool) -> Carrier:
    if place.via == "folder":
        return Folder(Path(place.address), place.product)
    address = place.address
    if place.repository:
        checkout = checkout_of(Path(place.repository))
        if not (checkout and address in checkout.remotes):
            raise UnreachableError(f"{place.repository} has no remote {address} any more.")
        address = checkout.remotes[address]
    scratch.mkdir(mode=0o700, exist_ok=True)
    return Git(address, place.product, scratch / "git", may_prompt=may_prompt)


def _absolute(address: str, base: Path) -> str:
    return address if _GIT_ADDRESS.fullmatch(address) else str((base / address).resolve())
