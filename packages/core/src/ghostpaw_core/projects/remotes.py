"""Where a checkout's remotes really lead. This runs git, so it is not for hooks."""

import os
import re
import subprocess
from collections import defaultdict
from typing import NamedTuple

from ghostpaw_core.projects.checkout import Checkout

# A line of `git remote -v`, such as `origin<tab>git@host:acme/shop.git (push)`.
_LISTED_REMOTE = re.compile(r"^([^\t\n]+)\t(.+) \((fetch|push)\)", re.MULTILINE)
_TIMEOUT_SECONDS = 10


class Remote(NamedTuple):
    """`written` is the `url` in the config, and the others are what git makes of it.

    Any of them may hold credentials, or be a path that starts at the checkout's `home`.
    """

    written: str
    fetch: str
    push: tuple[str, ...]


def read_remotes(checkout: Checkout) -> dict[str, Remote]:
    """By name, with `pushurl`, `insteadOf` and `pushInsteadOf` applied. Empty if git can't tell."""
    fetch_addresses = {}
    push_addresses = defaultdict(list)
    for name, address, direction in _LISTED_REMOTE.findall(_list_remotes(checkout)):
        if direction == "fetch":
            fetch_addresses[name] = address
        else:
            push_addresses[name].append(address)
    written = checkout.remotes
    remotes = {}
    for name, addresses in push_addresses.items():
        fetch = fetch_addresses.get(name, addresses[0])
        remotes[name] = Remote(written.get(name, fetch), fetch, tuple(addresses))
    return remotes


def _list_remotes(checkout: Checkout) -> str:
    command = ["git", f"--git-dir={checkout.git_folder}", "remote", "-v"]
    # Inside a git hook, this may name another repository.
    environment = {name: value for name, value in os.environ.items() if name != "GIT_COMMON_DIR"}
    try:
        result = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=_TIMEOUT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.fsdecode(result.stdout)
