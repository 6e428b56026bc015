"""Work on a branch, and whether a checkout has it."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core.projects import refs
from ghostpaw_core.projects.checkout import Checkout
from ghostpaw_core.projects.git import run_git
from ghostpaw_core.projects.refs import ReflogEntry

_MOST_MERGES = 2_000
# How git and the forges name the branch in a merge's subject, and in the log of a fast-forward.
_MERGED_BRANCH = re.compile(
    r"""Merge\ branch\ '([^']+)'
    | Merge\ remote-tracking\ branch\ '[^/']+/([^']+)'
    | Merge\ pull\ request\ .*\ from\ (?:[^/\s]+/)?(\S+)
    | Merged\ in\ (\S+)
    | (?:merge|pull)\ (?:.*\ )?(?:origin/)?(\S+):\ Fast-forward""",
    re.VERBOSE,
)


class BranchWork(NamedTuple):
    """Where a branch stood at a time.

    A new branch stands on another's commit. Its work is then in the commits that it makes later.
    """

    branch: str
    commit: str
    is_own_commit: bool
    seconds: int


def describe_work(checkout: Checkout, seconds: int) -> BranchWork | None:
    """None on a main branch, and in a main worktree that is on no branch."""
    branch = refs.read_working_branch(checkout)
    if not branch and checkout.git_folder != checkout.store:
        branch = refs.detached_name(checkout)
    commit = refs.read_head(checkout)
    main_branches = refs.list_main_branches(checkout)
    if not branch or not commit or branch in main_branches:
        return None
    is_own_commit = _is_own_commit(checkout, branch, main_branches) and not _has_edits(checkout)
    return BranchWork(branch, commit, is_own_commit, seconds)


def find_present_work(checkout: Checkout, works: Collection[BranchWork]) -> set[BranchWork]:
    """Those that were done on the checkout's branch, or whose commit it has."""
    own_names = (refs.read_working_branch(checkout), refs.detached_name(checkout))
    present = {work for work in works if work.branch in own_names}
    return present | _find_work_in(checkout, refs.read_head(checkout), set(works) - present)


def find_merged_work(checkout: Checkout, works: Collection[BranchWork]) -> set[BranchWork]:
    """Those that a main branch has, whatever is checked out."""
    merged = set()
    for branch in refs.list_main_branches(checkout):
        merged |= _find_work_in(checkout, refs.read_branch_tip(checkout, branch), works)
    return merged


def _find_work_in(
    checkout: Checkout, head: str | None, works: Collection[BranchWork]
) -> set[BranchWork]:
    """Those that are in the history of `head`."""
    if not head or not works:
        return set()
    branches = {work.branch for work in works}
    reflogs = {branch: refs.read_reflog(checkout, branch) for branch in branches}
    commits_by_work = {work: _list_carrying_commits(work, reflogs[work.branch]) for work in works}
    ancestors = _select_ancestors(checkout.top, head, set().union(*commits_by_work.values()))
    found = {work for work, commits in commits_by_work.items() if commits & ancestors}

    # Of a branch that is gone, or is a teammate's, only the merges are known.
    unlogged = [
        work
        for work in set(works) - found
        if all(entry.commit != work.commit for entry in reflogs[work.branch])
    ]
    return found | _find_work_by_merges(checkout, head, unlogged)


def _has_edits(checkout: Checkout) -> bool:
    """The work may be in what isn't committed yet. Then it too is in a later commit."""
    status = ("status", "--porcelain", "--untracked-files=no", "--ignore-submodules")
    return bool(run_git(checkout.top, "--no-optional-locks", *status))


def _is_own_commit(checkout: Checkout, branch: str, main_branches: Iterable[str]) -> bool:
    folders = ("refs/heads", "refs/remotes/origin")
    listing = run_git(
        checkout.top, "for-each-ref", "--contains=HEAD", "--format=%(refname)", *folders
    )
    if listing is None:
        return False
    holders = {re.sub(f"^({'|'.join(folders)})/", "", ref) for ref in os.fsdecode(listing).split()}
    holders.discard(branch)
    if not holders:
        return True
    if holders.intersection(main_branches):
        return False
    # Either this branch was made from another one, or that from this one.
    return any(map(_is_new_commit, refs.read_reflog(checkout, branch)[-1:]))


def _list_carrying_commits(work: BranchWork, reflog: list[ReflogEntry]) -> set[str]:
    """The commits of which each is evidence of the work. Later ones also outlast a rebase."""
    commits = {work.commit} if work.is_own_commit else set()
    visited = [entry.commit for entry in reflog]
    if work.commit in visited:
        later_entries = reflog[visited.index(work.commit) + 1 :]
        commits.update(entry.commit for entry in later_entries if _is_new_commit(entry))
    return commits


def _is_new_commit(entry: ReflogEntry) -> bool:
    if "(finish)" in entry.message:
        # A rebase without anything to replay ends on the commit that it went "onto".
        return not entry.message.endswith(entry.commit) and " onto " in entry.message
    return entry.message.startswith(("commit:", "commit (amend)", "cherry-pick", "revert"))


def _find_work_by_merges(checkout: Checkout, head: str, works: list[BranchWork]) -> set[BranchWork]:
    """Those for which `head` has a later merge that is named after their branch."""
    if not works:
        return set()
    merges = list(_list_merge_commits(checkout.top, head))
    # A fast-forward makes no commit, and is only in the log.
    fast_forwards = [
        entry
        for main_branch in refs.list_main_branches(checkout)
        for entry in refs.read_reflog(checkout, main_branch)
        if entry.message.endswith(": Fast-forward")
    ]
    merges_by_branch = defaultdict(list)
    for merge in merges + fast_forwards:
        if match := _MERGED_BRANCH.match(merge.message):
            merges_by_branch["".join(match.groups(""))].append(merge)
    commits_by_work = {
        work: {
            merge.commit
            for merge in merges_by_branch[work.branch]
            if merge.seconds >= work.seconds and merge.commit != work.commit
        }
        for work in works
    }
    ancestors = _select_ancestors(checkout.top, head, set().union(*commits_by_work.values()))
    return {work for work, commits in commits_by_work.items() if commits & ancestors}


@lru_cache(maxsize=8)
def _list_merge_commits(top: Path, head: str) -> tuple[ReflogEntry, ...]:
    options = ("--merges", f"-{_MOST_MERGES}", "--format=%H %ct %s")
    listing = os.fsdecode(run_git(top, "rev-list", *options, head) or b"")
    lines = re.findall(r"(?m)^(\w+) (\d+) (.*)$", listing)
    return tuple(ReflogEntry(commit, int(seconds), subject) for commit, seconds, subject in lines)


def _select_ancestors(top: Path, head: str, commits: set[str]) -> set[str]:
    """Those in the history of `head`, which never changes, so that git is asked once about each."""
    known = _known_ancestry(top, head)
    unknown = {commit for commit in commits - known.keys() if refs.is_commit_id(commit)}
    if unknown:
        ancestors = _ask_for_ancestors(top, head, unknown)
        if ancestors is not None:
            known.update({commit: commit in ancestors for commit in unknown})
    return {commit for commit in commits if known.get(commit)}


@lru_cache(maxsize=8)
def _known_ancestry(top: Path, head: str) -> dict[str, bool]:
    return {}


def _ask_for_ancestors(top: Path, head: str, commits: set[str]) -> set[str] | None:
    """None if git gave no answer."""
    # A teammate's commit may not have been fetched.
    listing = run_git(top, "cat-file", "--batch-check", data=_as_lines(commits))
    if listing is None:
        return None
    existing = set(re.findall(r"(?m)^(\w+) commit ", listing.decode()))
    outside = run_git(top, "rev-list", "--stdin", f"^{head}", data=_as_lines(existing))
    if outside is None:
        return None
    return existing.difference(outside.decode().split())


def _as_lines(commits: Iterable[str]) -> bytes:
    return "".join(f"{commit}\n" for commit in commits).encode()
