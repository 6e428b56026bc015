"""The random ids that we keep in git's folder: one for a repository, and one for each worktree."""

import os
import re
from pathlib import Path

from ghostpaw_core.projects.checkout import Checkout, checkout_of, read_text
from ghostpaw_core.projects.registry import random_key

_REPOSITORY_FILE = "ghostpaw-id"
# Holds the id, and on a second line the path where the worktree was last seen.
_WORKTREE_FILE = "ghostpaw-worktree"
_ID = re.compile(r"[0-9a-f]{16,64}")
_DIGEST_CHARS = 24


def read_repository_id(store: Path) -> str | None:
    return _read_id(store / _REPOSITORY_FILE)


def ensure_repository_id(store: Path) -> str | None:
    """The repository's id, which is made if it has none. None if that can't be written."""
    if repository_id := read_repository_id(store):
        return repository_id
    try:
        _create_once(store / _REPOSITORY_FILE, random_key())
    except OSError:
        return None
    return read_repository_id(store)


def stand_in_for_id(store: Path) -> str | None:
    """What tells a repository that can't be given an id from others, on this machine only.

    That is its path and the first entry in git's log, which differs in a later repository at that
    path. None if it has no such log.
    """
    try:
        with (store / "logs" / "HEAD").open("rb") as log:
            first_entry = log.readline()
    except OSError:
        return None
    if not first_entry:
        return None
    return digest(str(store), first_entry)


def worktree_id(folder: Path) -> str | None:
    """The id of the worktree around a folder. None outside git, or if it can't be written.

    It survives a rename. A copy gets its own, if the original is still where it was last seen.
    """
    checkout = checkout_of(folder.resolve())
    if checkout is None or not checkout.is_intact:
        return None
    try:
        return _ensure_worktree_id(checkout)
    except OSError:
        return None


def digest(*texts: object) -> str:
    from hashlib import sha256

    return sha256(ascii(texts).encode()).hexdigest()[:_DIGEST_CHARS]


def _ensure_worktree_id(checkout: Checkout) -> str:
    file = checkout.git_folder / _WORKTREE_FILE
    top = str(checkout.top)
    if not _read_id(file):
        _create_once(file, f"{random_key()}\n{top}")
    stored_id, _, last_top = read_text(file).partition("\n")
    if last_top == top.strip():
        return stored_id

    original = checkout_of(Path(last_top))
    if original is None or original.top == checkout.top:
        is_copy = False
    elif original.git_folder == checkout.git_folder:
        # A copy of a linked worktree shares the original's git folder, and so its file.
        return digest(stored_id, top)
    else:
        is_copy = _read_id(original.git_folder / _WORKTREE_FILE) == stored_id

    if is_copy:
        # Processes that notice this at the same moment must agree on the new id.
        successor = file.with_name(f"{_WORKTREE_FILE}-{digest(stored_id, top)}")
        _create_once(successor, random_key())
        stored_id = read_text(successor)
    _write_draft(file, f"{stored_id}\n{top}").replace(file)
    return stored_id


def _read_id(file: Path) -> str | None:
    first_line, _, _ = read_text(file).partition("\n")
    return first_line if _ID.fullmatch(first_line) else None


def _create_once(file: Path, text: str) -> None:
    """Write the file whole, unless another process is first. One without an id is replaced."""
    draft = _write_draft(file, text)
    try:
        os.link(draft, file)
    except OSError:
        # It exists, or the file system has no hard links. One that we may not read is left alone.
        if not file.exists() or (os.access(file, os.R_OK) and not _read_id(file)):
            draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _write_draft(file: Path, text: str) -> Path:
    draft = file.with_name(f"{file.name}.{random_key()}.tmp")
    draft.write_bytes(os.fsencode(f"{text}\n"))
    return draft
