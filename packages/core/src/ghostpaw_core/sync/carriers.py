"""What carries the copies' files: a folder, or a git repository."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Protocol

from ghostpaw_core import limits
from ghostpaw_core.errors import StorageError
from ghostpaw_core.sync import git_settings, permissions
from ghostpaw_core.text import clip, one_line

_MAX_FILE_BYTES = 2 * limits.IMPORT_BYTES
# Such as `laptop-1f2e3d4c`. Files and refs with other names, as a file service makes, aren't read.
_COPY_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,60}")
_FILE_IN_COMMIT = "state.jsonl"
GIT_TIMEOUT_SECONDS = 600
# Stands for an address that git must not rewrite. It is no path that could exist.
_ADDRESS_ALIAS = "/dev/null/ghostpaw-place"
_MAX_GIT_ERROR_CHARS = 400
_SHA256_DIGITS = 64
# From git's "the receiving end does not support this repository's hash algorithm".
_OTHER_HASH_ERROR = "hash algorithm"
_NEUTRAL_ADDRESS_HINT = (
    f"The commit is by {git_settings.NEUTRAL_EMAIL}. If the host wants your own address, set git's "
    "user.email, and add the place again with your git name as --as."
)
# The `user:password@` of an address.
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
# If one of git's hooks runs us, these variables would point git at the hook's repository.
_REPOSITORY_VARIABLE = re.compile(
    "GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|.*OBJECT.*|QUARANTINE.*)"
)
_NO_PROMPT_VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
}
# The scratch repository needs no upkeep, and must not run the hooks of the user's global settings.
_GIT_SETTINGS = ("gc.auto=0", "maintenance.auto=false", f"core.hooksPath={os.devnull}")


class UnreachableError(StorageError):
    recovery = "Nothing was lost. Sync again when the place can be reached."


class Carrier(Protocol):
    def list_versions(self) -> dict[str, str]:
        """For each copy, a text that changes whenever its file does."""

    def read(self, copy: str) -> bytes: ...

    def write(self, copy: str, data: bytes) -> str:
        """Replace the copy's file atomically, and return its new version."""

    def remove(self, copy: str) -> None: ...

    def has_branches(self) -> bool:
        """Whether the place is a repository with code, and so may be somebody's origin."""

    def list_conflict_copies(self) -> list[str]:
        """The names of the files that a file service has made of a copy's file."""

    def remove_conflict_copy(self, name: str) -> None: ...

    def restrict_access(self) -> None:
        """Keep other accounts from reading the files that are there."""


class FolderCarrier:
    """One file for each copy, in a subfolder of the product's name."""

    def __init__(self, place_folder: Path, product: str, *, is_for_team: bool) -> None:
        self._place_folder = place_folder
        self._is_for_team = is_for_team
        self._folder = place_folder / product

    def list_versions(self) -> dict[str, str]:
        # A disk that isn't mounted must not be taken for an empty place.
        if not self._place_folder.is_dir():
            raise UnreachableError(f"The folder {self._place_folder} isn't there.")
        versions = {}
        with _unreachable_on_os_error(self._folder):
            for file in sorted(self._folder.glob("*.jsonl")):
                if _COPY_NAME.fullmatch(file.stem) and file.is_file():
                    versions[file.stem] = _version_of_file(file)
        return versions

    def read(self, copy: str) -> bytes:
        file = self._file(copy)
        with _unreachable_on_os_error(file):
            _check_size(file.stat().st_size)
            return file.read_bytes()

    def write(self, copy: str, data: bytes) -> str:
        file = self._file(copy)
        partial_file = self._partial_file(copy)
        with _unreachable_on_os_error(file):
            access = self._choose_access()
            self._folder.mkdir(mode=permissions.OWNER_ONLY.folder_mode, exist_ok=True)
            permissions.apply_access(self._folder, access)
            partial_file.unlink(missing_ok=True)
            try:
                partial_file.touch(mode=permissions.OWNER_ONLY.file_mode, exist_ok=False)
                permissions.apply_access(partial_file, access)
                with partial_file.open("r+b") as out:
                    out.write(data)
                    out.flush()
                    os.fsync(out.fileno())
                partial_file.replace(file)
            finally:
                partial_file.unlink(missing_ok=True)
            return _version_of_file(file)

    def remove(self, copy: str) -> None:
        file = self._file(copy)
        with _unreachable_on_os_error(file):
            file.unlink(missing_ok=True)
            self._partial_file(copy).unlink(missing_ok=True)

    def has_branches(self) -> bool:
        return False

    def list_conflict_copies(self) -> list[str]:
        names = []
        with suppress(OSError):
            # Hidden files are a file service's placeholders, or are still being written.
            for file in sorted(self._folder.glob("[!.]*.jsonl*")):
                is_copy = file.suffix == ".jsonl" and _COPY_NAME.fullmatch(file.stem)
                if not is_copy and file.is_file():
                    names.append(file.name)
        return names

    def remove_conflict_copy(self, name: str) -> None:
        file = self._folder / name
        with _unreachable_on_os_error(file):
            file.unlink(missing_ok=True)

    def restrict_access(self) -> None:
        with suppress(OSError):
            access = self._choose_access()
            for path in [self._folder, *self._folder.glob("*.jsonl*")]:
                permissions.apply_access(path, access)

    def _choose_access(self) -> permissions.Access:
        return permissions.choose_access(self._place_folder, is_for_team=self._is_for_team)

    def _file(self, copy: str) -> Path:
        return self._folder / f"{copy}.jsonl"

    def _partial_file(self, copy: str) -> Path:
        return self._folder / f".{copy}.partial"


class GitCarrier:
    """One ref for each copy, with one commit that has no parents.

    Git works in `scratch`, which the caller deletes afterwards, so no erased text stays in it.
    Without `may_rewrite`, git's `insteadOf` and `pushInsteadOf` don't apply to the address.
    It connects and commits by git's settings in `project_folder`. `chosen_name` is the name under
    which the user chose to publish, if any.
    """

    def __init__(
        self,
        address: str,
        product: str,
        scratch: Path,
        *,
        may_prompt: bool,
        may_rewrite: bool,
        timeout: int,
        project_folder: Path | None,
        chosen_name: str | None,
    ) -> None:
        self._real_address = address
        self._address = address if may_rewrite else _ADDRESS_ALIAS
        self._project_folder = project_folder
        self._chosen_name = chosen_name
        self._hash = "sha1"
        self._timeout = timeout
        self._scratch = scratch
        self._may_prompt = may_prompt
        self._ref_prefix = f"refs/ghostpaw/{product}/"

    def list_versions(self) -> dict[str, str]:
        output = self._git("ls-remote", "--", self._address, f"{self._ref_prefix}*")
        words = output.decode().split()
        versions = {}
        for commit, ref in zip(words[::2], words[1::2], strict=True):
            copy = ref.removeprefix(self._ref_prefix)
            if _COPY_NAME.fullmatch(copy):
                versions[copy] = commit
            if len(commit) == _SHA256_DIGITS:
                self._hash = "sha256"
        return versions

    def read(self, copy: str) -> bytes:
        ref = self._ref_prefix + copy
        self._git("fetch", "--quiet", "--no-tags", "--", self._address, f"+{ref}:{ref}")
        blob = f"{ref}:{_FILE_IN_COMMIT}"
        _check_size(int(self._git("cat-file", "-s", blob)))
        return self._git("cat-file", "blob", blob)

    def write(self, copy: str, data: bytes) -> str:
        try:
            return self._commit_and_push(copy, data)
        except UnreachableError as error:
            # A place without copies has listed no hash, so only its refusal shows its kind.
            if self._hash == "sha256" or _OTHER_HASH_ERROR not in error.message:
                raise
        self._hash = "sha256"
        return self._commit_and_push(copy, data)

    def _commit_and_push(self, copy: str, data: bytes) -> str:
        blob = self._make_object("hash-object", "-w", "--no-filters", "--stdin", stdin=data)
        listing = f"100644 blob {blob}\t{_FILE_IN_COMMIT}\n"
        tree = self._make_object("mktree", stdin=listing.encode())
        commit = self._make_object("commit-tree", "-m", "GhostPaw sync", tree)
        self._push(f"+{commit}:{self._ref_prefix}{copy}")
        return commit

    def remove(self, copy: str) -> None:
        self._push(f":{self._ref_prefix}{copy}")

    def has_branches(self) -> bool:
        return bool(self._git("ls-remote", "--heads", "--", self._address))

    def list_conflict_copies(self) -> list[str]:
        return []

    def remove_conflict_copy(self, name: str) -> None:
        """Git makes none."""

    def restrict_access(self) -> None:
        """The repository's owner decides who reads it."""

    def _push(self, refspec: str) -> None:
        try:
            self._git(
                "push", "--quiet", "--no-verify", "--no-follow-tags", "--", self._address, refspec
            )
        except UnreachableError as error:
            is_neutral = self._variables["GIT_AUTHOR_EMAIL"] == git_settings.NEUTRAL_EMAIL
            if is_neutral and "[remote rejected]" in error.message:
                raise UnreachableError(f"{error.message} {_NEUTRAL_ADDRESS_HINT}") from None
            raise

    def _make_object(self, *arguments: str, stdin: bytes = b"") -> str:
        """Run a command that stores an object, and return that object's hash."""
        return self._git(*arguments, stdin=stdin).decode().strip()

    @property
    def _repository(self) -> Path:
        """The scratch repository for the place's kind of hash. Its first use creates it."""
        folder = self._scratch / self._hash
        if not folder.exists():
            create_bare_repository(folder, self._hash)
        return folder

    @cached_property
    def _variables(self) -> dict[str, str]:
        settings = self._read_settings()
        passed_settings = git_settings.select_connection_settings(settings)
        if self._address == _ADDRESS_ALIAS:
            # Git rewrites an address only once.
            for key in ("insteadOf", "pushInsteadOf"):
                passed_settings.append((f"url.{self._real_address}.{key}", _ADDRESS_ALIAS))
        return {
            **git_settings.settings_as_variables(passed_settings),
            **git_settings.choose_identity(settings, self._chosen_name),
            # `write` and `_push` read git's messages.
            "LANGUAGE": "en",
        }

    def _read_settings(self) -> list[git_settings.Setting]:
        """Git's settings as in the project, with `includeIf`, if the place were a remote of it."""
        location = [f"--git-dir={self._repository}"]
        if self._project_folder:
            location = ["-C", str(self._project_folder)]
        remote = ("remote.ghostpaw-place.url", self._real_address)
        variables = git_settings.settings_as_variables([remote])
        listing = run_git(*location, "config", "--list", "-z", variables=variables)
        return git_settings.parse_settings(listing)

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        options = [f"--git-dir={self._repository}"]
        for setting in _GIT_SETTINGS:
            options.extend(["-c", setting])
        return run_git(
            *options,
            *arguments,
            stdin=stdin,
            may_prompt=self._may_prompt,
            variables=self._variables,
            timeout=self._timeout,
        )


def create_bare_repository(folder: Path, hash_name: str = "sha1") -> None:
    variables = {"GIT_DEFAULT_HASH": hash_name}
    run_git("init", "--quiet", "--bare", "--template=", str(folder), variables=variables)


def run_git(
    *arguments: str,
    stdin: bytes = b"",
    may_prompt: bool = False,
    variables: Mapping[str, str] | None = None,
    timeout: int = GIT_TIMEOUT_SECONDS,
) -> bytes:
    if not shutil.which("git"):
        raise UnreachableError("git is not installed.", recovery="Install it, or use a folder.")
    try:
        process = subprocess.run(
            ["git", *arguments],
            input=stdin,
            capture_output=True,
            env={**_git_environment(may_prompt), **(variables or {})},
            timeout=timeout,
            # A new session has no terminal, so ssh can't ask for a password either.
            start_new_session=not may_prompt and sys.platform != "win32",
        )
    except subprocess.TimeoutExpired:
        raise UnreachableError(f"git didn't finish in {timeout} seconds.") from None
    if process.returncode:
        cause = one_line(process.stderr.decode(errors="replace"))
        cause = _CREDENTIALS.sub("", cause)
        raise UnreachableError(f"git failed: {clip(cause, _MAX_GIT_ERROR_CHARS)}")
    return process.stdout


def _git_environment(may_prompt: bool) -> dict[str, str]:
    environment = {
        name: value
        for name, value in os.environ.items()
        if not _REPOSITORY_VARIABLE.fullmatch(name)
    }
    if not may_prompt:
        environment.update(_NO_PROMPT_VARIABLES)
    return environment


def _version_of_file(file: Path) -> str:
    status = file.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def _check_size(size: int) -> None:
    if size > _MAX_FILE_BYTES:
        raise limits.invalid_field("Its file", f"is larger than {_MAX_FILE_BYTES // 2**20} MB")


@contextmanager
def _unreachable_on_os_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnreachableError(f"Can't use {path}: {error.strerror}.") from error
