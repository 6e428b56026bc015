"""Other versions of a project's file, as git has them. Without git, there are none."""

import os
from collections.abc import Iterator
from pathlib import Path

from ghostpaw_codex._entities.ties.project_files import decode_text, read_contents
from ghostpaw_core.projects.checkout import Checkout
from ghostpaw_core.projects.git import run_git
from ghostpaw_core.projects.refs import list_main_branches

_MOST_VERSIONS = 100


def is_tracked(top: Path, path: str) -> bool:
    return bool(_run_git(top, "ls-files", "--", path))


def read_main_versions(checkout: Checkout, path: str) -> list[str]:
    """The file in the main worktree, on the main branch, and on `origin` if that is ahead.

    There are none if this worktree is the up-to-date main one.
    """
    top = checkout.top
    main_branch = _find_main_branch(checkout)
    is_on_main = main_branch is not None and checkout.branch == main_branch
    versions = []
    if not is_on_main and main_branch and not _is_in_main_worktree(checkout, main_branch):
        versions.append(_read_version(top, f"refs/heads/{main_branch}", path))
    elif not is_on_main and checkout.home != top:
        contents = read_contents(checkout.home / path)
        versions.append((contents and contents.text) or "")
    remote_branch = f"refs/remotes/origin/{main_branch}"
    if main_branch and _run_git(top, "rev-list", "-1", f"HEAD..{remote_branch}", "--", path):
        versions.append(_read_version(top, remote_branch, path))
    return versions


def read_own_versions(checkout: Checkout, path: str) -> Iterator[str]:
    """The file in this worktree's commits, from the latest."""
    log = _run_git(checkout.top, "rev-list", f"-{_MOST_VERSIONS}", "HEAD", "--", path)
    for commit in log.decode().split():
        yield _read_version(checkout.top, commit, path)


def read_branching_version(checkout: Checkout, path: str) -> str:
    """The file in the last commit that this worktree has in common with the main one or branch."""
    main_branch = _find_main_branch(checkout)
    other = "main-worktree/HEAD"
    if main_branch:
        other = f"refs/heads/{main_branch}"
    if main_branch and main_branch == checkout.branch:
        other = f"refs/remotes/origin/{main_branch}"
    commit = _run_git(checkout.top, "merge-base", "HEAD", other).decode().strip()
    if not commit:
        return ""
    return _read_version(checkout.top, commit, path)


def _find_main_branch(checkout: Checkout) -> str | None:
    return next(iter(list_main_branches(checkout)), None)


def _is_in_main_worktree(checkout: Checkout, branch: str) -> bool:
    """If so, the file there is newer than the branch's commit."""
    return Checkout(checkout.home, checkout.store, checkout.store).branch == branch


def _read_version(top: Path, revision: str, path: str) -> str:
    """The text, which is empty if the commit lacks the file. A link is followed."""
    request = os.fsencode(f"{revision}:{path}\n")
    header, _, data = _run_git(
        top, "cat-file", "--batch", "--follow-symlinks", data=request
    ).partition(b"\n")
    if b" blob " not in header:
        return ""
    return decode_text(data)


def _run_git(top: Path, *arguments: str, data: bytes = b"") -> bytes:
    return run_git(top, *arguments, data=data) or b""
