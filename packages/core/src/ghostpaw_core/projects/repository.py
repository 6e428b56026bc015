"""What a folder's git repository says about itself. Only its files are read; git isn't run."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_SETTING = re.compile(
    r'^\s*\[(\w+)(?: +"(.*)")?\]|^\s*(url|insteadof)\s*=\s*("[^"]*"|[^#;\n]*)', re.I | re.M
)
_ADDRESS = re.compile(r"(?:[\w+]+://(?:.*@)?([^/:]*)(?::\d*)?|(?:[^/]*@)?([^/:]{2,}):)(.*)")
# The parts by which Azure's and Bitbucket's ssh and https addresses differ.
_SPELLING = re.compile(r"^(?:v3|scm)/|_git/")
# Git writes these as it makes a repository, and never again.
_AS_OLD_AS_THE_REPOSITORY = ("description", "hooks/pre-rebase.sample")


class Checkout(NamedTuple):
    """`top` is the worktree that holds a folder, and `store` the `.git` that all of them share."""

    top: Path
    store: Path

    @property
    def is_intact(self) -> bool:
        """False for a worktree whose main folder was moved, until `git worktree repair`."""
        return (self.store / "HEAD").is_file()

    @property
    def home(self) -> Path:
        """The folder that people know the repository by."""
        is_inside = self.store.name.startswith(".")
        is_bare = not is_inside and self.store.parent.name != "modules"
        return self.store.parent if is_inside else self.store if is_bare else self.top

    @property
    def birth(self) -> int:
        """When the repository was made. A move keeps this, even to another disk."""
        for name in _AS_OLD_AS_THE_REPOSITORY:
            with suppress(OSError):
                return (self.store / name).stat().st_mtime_ns
        return 0

    @property
    def worktrees(self) -> set[Path]:
        links = (_text(file) for file in self.store.glob("worktrees/*/gitdir"))
        return {self.top, self.home, *(Path(link).parent for link in links if os.path.isabs(link))}

    @property
    def origin(self) -> str | None:
        """The address of `origin`, or of the only remote, in one spelling for ssh and https."""
        remotes = self.remotes
        address = remotes.get("origin") or (remotes.popitem()[1] if len(remotes) == 1 else None)
        return address and plain_address(address, self.home)

    @property
    def remotes(self) -> dict[str, str]:
        own = list(_settings(self.store / "config"))
        remotes = {name: value for kind, name, value in reversed(own) if kind == "remote"}
        for kind, long, short in [*own, *_settings(Path.home() / ".gitconfig")] if remotes else ():
            for name, address in remotes.items():
                if kind == "url" and short.endswith(":") and address.startswith(short):
                    remotes[name] = long + address.removeprefix(short)
        return remotes


def checkout_of(folder: Path) -> Checkout | None:
    """The repository around a resolved path. One of dotfiles at ~ doesn't claim all below it."""
    for top in (folder, *folder.parents):
        if top != folder and top == Path.home():
            break
        if store := _store_of(top):
            return Checkout(top, store)
    return None


def plain_address(address: str, base: Path) -> str:
    """Host and path, without the scheme, the port and any credentials."""
    found = _ADDRESS.fullmatch(address)
    host = found and (found[1] or found[2])
    if not (found and host):
        path = os.path.realpath(base / (found[3] if found else address))
        return path.removesuffix(".git").rstrip("/")
    path = _SPELLING.sub("", re.split("[?#]", found[3])[0].strip("/").removesuffix(".git"))
    return f"{host.removeprefix('ssh.').removeprefix('www.')}/{path}".lower()


def _store_of(top: Path) -> Path | None:
    link = top / ".git"
    if os.path.isfile(link / "HEAD"):
        return link.resolve()
    if (pointer := _text(link)).startswith("gitdir:"):
        own = (top / pointer.removeprefix("gitdir:").strip()).resolve()
        return own.parent.parent if own.parent.name == "worktrees" else own
    is_bare = os.path.isfile(top / "HEAD") and os.path.isdir(top / "objects")
    return top if is_bare else None


def _settings(config: Path) -> Iterator[tuple[str, str, str]]:
    """The kind and name of the section that each `url` or `insteadOf` is in, and its value."""
    kind = name = ""
    for section, subsection, _, value in _SETTING.findall(_text(config)):
        if section:
            kind, name = section.lower(), subsection
        else:
            yield kind, name, value.strip().strip('"')


def _text(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes()).strip()
    except OSError:
        return ""
