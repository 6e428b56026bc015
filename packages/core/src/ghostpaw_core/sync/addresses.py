"""Git addresses: where git would send a push, and when two spellings mean one repository.

Git itself is asked, as `insteadOf` and `pushInsteadOf` may come from any of its settings files.
"""

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from ghostpaw_core.projects.checkout import Checkout, normalise_address
from ghostpaw_core.projects.remotes import Remote, read_remotes
from ghostpaw_core.sync.carriers import UnreachableError, create_bare_repository, run_git
from ghostpaw_core.sync.git_settings import Setting, parse_settings

# `https://host/path` or `user@host:path`. Before the colon, a single letter is a Windows drive.
GIT_ADDRESS = re.compile(r"[\w+]+://.+|[^/\\:]{2,}:.*")
# The `token@` of `https://token@host`.
_HTTP_USER = re.compile(r"^(https?://)[^/]*@", re.I)
# The `:password` of `ssh://user:password@host`.
_PASSWORD = re.compile(r"^([\w+]+://[^/:]*):[^/]*@")


def plain_address(address: str) -> str:
    """One spelling for ssh and https, without credentials. A local address must be absolute."""
    return normalise_address(address, Path())


def without_credentials(address: str) -> str:
    """`ssh://git@host` keeps its user, which is no secret, and is needed."""
    address = _HTTP_USER.sub(r"\1", address)
    return _PASSWORD.sub(r"\1@", address)


def all_addresses(remote: Remote) -> list[str]:
    return [remote.written, remote.fetch, *remote.push]


def resolve_remotes(checkout: Checkout) -> dict[str, Remote]:
    """The checkout's remotes by name, with their paths made absolute."""
    remotes = {}
    for name, remote in read_remotes(checkout).items():
        written, fetch, *push = (
            _absolute_address(address, checkout.home) for address in all_addresses(remote)
        )
        remotes[name] = Remote(written, fetch, tuple(push))
    return remotes


def apply_global_settings(address: str, checkout: Checkout | None = None) -> Remote:
    """What the user's settings make of an address: outside any project, or for this checkout."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        create_bare_repository(folder)
        run_git(f"--git-dir={folder}", "config", "remote.place.url", address)
        if checkout:
            for key, value in _list_global_rewrites(checkout):
                run_git(f"--git-dir={folder}", "config", "--add", key, value)
        remote = resolve_remotes(Checkout(folder, folder, folder)).get("place")
    if remote is None:
        raise UnreachableError(f"git can't tell where {address} leads.")
    return remote._replace(written=address)


def _list_global_rewrites(checkout: Checkout) -> list[Setting]:
    """The user's `insteadOf` rules, with those that an `includeIf` adds for the checkout."""
    git_folder = f"--git-dir={checkout.git_folder}"
    try:
        listing = run_git(git_folder, "config", "--global", "--includes", "--list", "-z")
    except UnreachableError:  # The user has no settings file.
        return []
    return [(key, value) for key, value in parse_settings(listing) if key.startswith("url.")]


def _absolute_address(address: str, base: Path) -> str:
    if GIT_ADDRESS.fullmatch(address):
        return address
    if address.startswith("~/"):
        return os.path.realpath(Path(address).expanduser())
    return os.path.realpath(base / address)
