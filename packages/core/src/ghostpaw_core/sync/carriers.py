"""What carries the copies' files: a folder, or a git repository."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Protocol

from ghostpaw_core import limits
from ghostpaw_core.errors import StorageError
from ghostpaw_core.text import clip, one_line

MAX_BYTES = 2 * limits.IMPORT_BYTES
COPY_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,60}")
_FILE_IN_COMMIT = "state.jsonl"
_GIT_SECONDS = 600
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
# These would point git at the repository whose hook runs us.
_OF_A_REPOSITORY = re.compile(
    "GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|.*OBJECT.*|QUARANTINE.*)"
)
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "GhostPaw"), ("EMAIL", "sync@ghostpaw.invalid"))
}
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
}


class UnreachableError(StorageError):
    recovery = "Nothing was lost. Sync again when the place can be reached."


class Carrier(Protocol):
    def versions(self) -> dict[str, str]:
        """For each copy, a text that changes whenever its file does."""

    def read(self, copy: str) -> bytes: ...

    def write(self, copy: str, data: bytes) -> str:
        """Replace the copy's file at once, and return its version."""

    def remove(self, copy: str) -> None: ...


class Folder:
    """One file for each copy, in a folder of the product's name."""

    def __init__(self, folder: Path, product: str) -> None:
        self._top, self._folder = folder, folder / product

    def versions(self) -> dict[str, str]:
        # A disk that isn't mounted must not be taken for an empty place.
        if not self._top.is_dir():
            raise UnreachableError(f"The folder {self._top} isn't there.")
        with _explained(self._folder):
            files = sorted(self._folder.glob("*.jsonl"))
            return {
                f.stem: self._version(f)
                for f in files
                if COPY_NAME.fullmatch(f.stem) and f.is_file()
            }

    def read(self, copy: str) -> bytes:
        with _explained(file := self._file(copy)):
            _check_size(file.stat().st_size)
            return file.read_bytes()

    def write(self, copy: str, data: bytes) -> str:
        partial = self._folder / f".{copy}.partial"
        with _explained(file := self._file(copy)):
            self._folder.mkdir(exist_ok=True)
            partial.unlink(missing_ok=True)
            try:
                with partial.open("xb") as out:
                    out.write(data)
                    out.flush()
                    os.fsync(out.fileno())
                partial.replace(file)
            finally:
                partial.unlink(missing_ok=True)
            return self._version(file)

    def remove(self, copy: str) -> None:
        with _explained(file := self._file(copy)):
            file.unlink(missing_ok=True)
            (self._folder / f".{copy}.partial").unlink(missing_ok=True)

    def _file(self, copy: str) -> Path:
        return self._folder / f"{copy}.jsonl"

    def _version(self, file: Path) -> str:
        found = file.stat()
        return f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns} {found.st_ino}"


class Git:
    """One ref for each copy, with one commit that has no parents.

    Git works in `scratch`, which the caller deletes afterwards, so no erased text stays in it.
    """

    def __init__(self, address: str, product: str, scratch: Path, *, may_prompt: bool) -> None:
        self._address, self._scratch, self._may_prompt = address, scratch, may_prompt
        self._prefix = f"refs/ghostpaw/{product}/"

    def versions(self) -> dict[str, str]:
        listed = self._git("ls-remote", "--", self._address, f"{self._prefix}*").decode().split()
        named = zip(
            (ref.removeprefix(self._prefix) for ref in listed[1::2]), listed[::2], strict=True
        )
        return {copy: commit for copy, commit in named if COPY_NAME.fullmatch(copy)}

    def read(self, copy: str) -> bytes:
        ref = self._prefix + copy
        self._git("fetch", "--quiet", "--no-tags", "--", self._address, f"+{ref}:{ref}")
        _check_size(int(self._git("cat-file", "-s", f"{ref}:{_FILE_IN_COMMIT}")))
        return self._git("cat-file", "blob", f"{ref}:{_FILE_IN_COMMIT}")

    def write(self, copy: str, data: bytes) -> str:
        blob = self._git("hash-object", "-w", "--no-filters", "--stdin", stdin=data).strip()
        tree = self._git("mktree", stdin=b"100644 blob %s\t%s\n" % (blob, _FILE_IN_COMMIT.encode()))
        commit = (
            self._git("commit-tree", "-m", "GhostPaw sync", tree.decode().strip()).decode().strip()
        )
        self._push(f"+{commit}:{self._prefix}{copy}")
        return commit

    def remove(self, copy: str) -> None:
        self._push(f":{self._prefix}{copy}")

    def _push(self, refspec: str) -> None:
        self._git(
            "push", "--quiet", "--no-verify", "--no-follow-tags", "--", self._address, refspec
        )

    @cached_property
    def _repository(self) -> str:
        run_git("init", "--quiet", "--bare", "--template=", str(self._scratch))
        return f"--git-dir={self._scratch}"

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        settings = ("gc.auto=0", "maintenance.auto=false", f"core.hooksPath={os.devnull}")
        quiet = (part for setting in settings for part in ("-c", setting))
        return run_git(
            self._repository, *quiet, *arguments, stdin=stdin, may_prompt=self._may_prompt
        )


def run_git(*arguments: str, stdin: bytes = b"", may_prompt: bool = False) -> bytes:
    if not shutil.which("git"):
        raise UnreachableError("git is not installed.", recovery="Install it, or use a folder.")
    own = {
        name: value for name, value in os.environ.items() if not _OF_A_REPOSITORY.fullmatch(name)
    }
    try:
        done = subprocess.run(
            ["git", *arguments],
            input=stdin,
            capture_output=True,
            env={**own, **_IDENTITY, **({} if may_prompt else _NO_PROMPTS)},
            timeout=_GIT_SECONDS,
            # Without a terminal, ssh can't ask either.
            start_new_session=not may_prompt and sys.platform != "win32",
        )
    except subprocess.TimeoutExpired:
        raise UnreachableError(f"git didn't finish in {_GIT_SECONDS} seconds.") from None
    if done.returncode:
        said = _CREDENTIALS.sub("", one_line(done.stderr.decode(errors="replace")))
        raise UnreachableError(f"git failed: {clip(said, 400)}")
    return done.stdout


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise limits.invalid("Its file", f"is larger than {MAX_BYTES // 2**20} MB")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnreachableError(f"Can't use {path}: {error.strerror}.") from error
