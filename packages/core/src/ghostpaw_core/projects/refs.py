"""Branches and their logs, read from git's files. That is quicker than running git."""

import re
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core.projects.checkout import Checkout, path_text, read_text

_USUAL_MAIN_BRANCHES = ("main", "master")
# "<old commit> <new commit> Ann <ann@example.org> 1767225600 +0100<tab>commit: Keep empty rows"
_REFLOG_LINE = re.compile(r"^\w+ (\w+) [^\t\n]* (\d+) [-+]\d{4}\t(.*)$", re.MULTILINE)


class ReflogEntry(NamedTuple):
    commit: str
    seconds: int
    message: str


def list_main_branches(checkout: Checkout) -> list[str]:
    """`origin`'s default branch, `main` and `master`; without any, the repository's first one."""
    names = [name for name in _USUAL_MAIN_BRANCHES if read_branch_tip(checkout, name)]
    pointer = read_text(checkout.store / "refs/remotes/origin/HEAD")
    if pointer:
        names.insert(0, pointer.removeprefix("ref: refs/remotes/origin/"))
    if not names and (first_branch := _find_first_branch(checkout)):
        names.append(first_branch)
    return list(dict.fromkeys(names))


def _find_first_branch(checkout: Checkout) -> str | None:
    """The branch that the repository began with. Once git has forgotten, the main worktree's."""
    logs = checkout.store / "logs/refs/heads"
    for file in sorted(logs.glob("*")):
        entries = read_reflog(checkout, file.name)
        if entries and entries[0].message.startswith(("commit (initial)", "clone:")):
            return path_text(file.name)
    return Checkout(checkout.home, checkout.store, checkout.store).branch


def read_working_branch(checkout: Checkout) -> str | None:
    """The checkout's branch, also while a rebase has detached it."""
    if checkout.branch:
        return checkout.branch
    for folder in ("rebase-merge", "rebase-apply"):
        name = read_text(checkout.git_folder / folder / "head-name")
        if name.startswith("refs/heads/"):
            return path_text(name.removeprefix("refs/heads/"))
    return None


def detached_name(checkout: Checkout) -> str:
    """Git's name for a linked worktree's HEAD. It stands in for a branch where there is none."""
    return f"worktrees/{path_text(checkout.git_folder.name)}/HEAD"


def read_head(checkout: Checkout) -> str | None:
    """The commit that is checked out. A new repository has none."""
    if checkout.branch:
        return read_branch_tip(checkout, checkout.branch)
    return _as_commit(read_text(checkout.git_folder / "HEAD"))


def read_branch_tip(checkout: Checkout, branch: str) -> str | None:
    loose = _as_commit(read_text(checkout.store / "refs/heads" / branch))
    if loose:
        return loose
    packed_line = rf"(?m)^(\w+) refs/heads/{re.escape(branch)}$"
    match = re.search(packed_line, read_text(checkout.store / "packed-refs"))
    return match and match[1]


def read_reflog(checkout: Checkout, branch: str) -> list[ReflogEntry]:
    """Where a local branch has been, oldest first. One that was deleted has no entries."""
    # The name may be a teammate's.
    if "\0" in branch or ".." in branch or Path(branch).anchor:
        return []
    file = checkout.store / "logs/refs/heads" / branch
    if branch.startswith("worktrees/") and branch.endswith("/HEAD"):
        file = checkout.store / branch.removesuffix("/HEAD") / "logs/HEAD"
    lines = _REFLOG_LINE.findall(read_text(file))
    return [ReflogEntry(commit, int(seconds), message) for commit, seconds, message in lines]


def is_commit_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", text))


def _as_commit(text: str) -> str | None:
    return text if is_commit_id(text) else None
