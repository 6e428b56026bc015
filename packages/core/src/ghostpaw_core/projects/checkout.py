"""What a folder's git repository says about itself. Only its files are read; git isn't run."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

# A line of git's config: a section such as `[remote "origin"]`, or `url = ...` or `insteadOf = ...`
_CONFIG_LINE = re.compile(
    r'^\s*\[(\w+)(?: +"(.*)")?\]|^\s*(?:url|insteadof)\s*=\s*("[^"]*"|[^#;\n]*)', re.I | re.M
)
# `https://user@host:443/path` or `user@host:path`. One letter before the colon is a Windows drive.
_REMOTE_ADDRESS = re.compile(
    r"(?:[\w+]+://(?:.*@)?(?P<url_host>[^/:]*)(?::\d*)?|(?:[^/]*@)?(?P<ssh_host>[^/:]{2,}):)"
    r"(?P<path>.*)"
)
# The parts by which Azure's and Bitbucket's ssh and https addresses differ.
_PROTOCOL_PARTS = re.compile(r"^(?:v3|scm)/|_git/")


class Checkout(NamedTuple):
    """`top` is the worktree that holds a folder, and `store` the `.git` that all of them share.

    `git_folder` is the worktree's own part of that, which for the main worktree is all of it.
    """

    top: Path
    store: Path
    git_folder: Path

    @property
    def is_intact(self) -> bool:
        """False for a worktree whose main folder was moved, until `git worktree repair`."""
        return (self.git_folder / "HEAD").is_file()

    @property
    def home(self) -> Path:
        """The folder that people know the repository by."""
        if self.store.name.startswith("."):
            return self.store.parent
        if self.git_folder == self.store:
            # A submodule, or a bare repository.
            return self.top
        # A linked worktree of one of those.
        return self.store

    @property
    def branch(self) -> str | None:
        """The worktree's branch. None if HEAD is detached, or is kept in a reftable."""
        head = read_text(self.git_folder / "HEAD")
        if not head.startswith("ref: refs/heads/") or head.endswith("/.invalid"):
            return None
        return path_text(head.removeprefix("ref: refs/heads/"))

    @property
    def worktrees(self) -> set[Path]:
        worktrees = {self.top, self.home}
        for file in self.store.glob("worktrees/*/gitdir"):
            link = read_text(file)
            if os.path.isabs(link):
                worktrees.add(Path(link).parent)
        return worktrees

    @property
    def origin(self) -> str | None:
        """The address of the remote `origin`, in one spelling for ssh and https.

        No other remote counts: two clients' repositories may both have only a `template`.
        """
        address = self.remotes.get("origin")
        if not address:
            return None
        return normalise_address(address, self.home)

    @property
    def remotes(self) -> dict[str, str]:
        """Each remote's first address, with shorthands such as `gh:` expanded."""
        settings = list(_read_url_settings(self.store / "config"))
        remotes = {name: url for section, name, url in reversed(settings) if section == "remote"}
        if not remotes:
            return remotes
        settings.extend(_read_url_settings(Path.home() / ".gitconfig"))
        for section, expansion, shorthand in settings:
            if section != "url" or not shorthand.endswith(":"):
                continue
            for name, address in remotes.items():
                if address.startswith(shorthand):
                    remotes[name] = expansion + address.removeprefix(shorthand)
        return remotes


def checkout_of(folder: Path) -> Checkout | None:
    """The repository around a resolved path, if there is one."""
    for top in (folder, *folder.parents):
        # A repository of dotfiles at ~ must not claim every folder below it.
        if top != folder and top == _real_home(Path.home()):
            break
        git_folder = _find_git_folder(top)
        if git_folder is None:
            continue
        if git_folder.parent.name == "worktrees" and git_folder.name != ".git":
            return Checkout(top, git_folder.parent.parent, git_folder)
        return Checkout(top, git_folder, git_folder)
    return None


def normalise_address(address: str, base: Path) -> str:
    """A remote's host and path, without the scheme, the port and any credentials.

    A remote on this machine becomes an absolute path. A relative one starts at `base`.
    """
    parts = _REMOTE_ADDRESS.fullmatch(address)
    if parts is None:
        return _normalise_local_path(base / address)
    host = parts["url_host"] or parts["ssh_host"]
    if not host:
        return _normalise_local_path(base / parts["path"])
    host = host.removeprefix("ssh.").removeprefix("www.")
    path = re.split("[?#]", parts["path"])[0]
    path = _PROTOCOL_PARTS.sub("", path.strip("/").lower().removesuffix(".git"))
    return f"{host}/{path}".lower()


@cache
def _real_home(home: Path) -> Path:
    return Path(os.path.realpath(home))


def _normalise_local_path(path: Path) -> str:
    return os.path.realpath(path).removesuffix(".git").rstrip("/")


def _find_git_folder(top: Path) -> Path | None:
    """Git's own folder, if `top` is the top of a worktree or a bare repository."""
    dot_git = top / ".git"
    if os.path.isfile(dot_git / "HEAD"):
        return dot_git.resolve()
    # In a linked worktree or a submodule, `.git` is a file that points to the real folder.
    pointer = read_text(dot_git)
    if pointer.startswith("gitdir:"):
        return (top / pointer.removeprefix("gitdir:").strip()).resolve()
    is_bare = os.path.isfile(top / "HEAD") and os.path.isdir(top / "objects")
    return top if is_bare else None


def _read_url_settings(config: Path) -> Iterator[tuple[str, str, str]]:
    """The section, subsection and value of each `url` or `insteadOf` in a config file."""
    section = ""
    subsection = ""
    for new_section, new_subsection, value in _CONFIG_LINE.findall(read_text(config)):
        if new_section:
            section = new_section.lower()
            subsection = new_subsection
        else:
            yield section, subsection, value.strip().strip('"')


def path_text(path: Path | str) -> str:
    """The path as text that SQLite can store: bytes that aren't UTF-8 are replaced."""
    return os.fsencode(path).decode(errors="replace")


def read_text(file: Path) -> str:
    """The file's text, which is empty if it can't be read."""
    try:
        return os.fsdecode(file.read_bytes()).strip()
    except OSError:
        return ""
