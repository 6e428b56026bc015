"""Asking a client's model one question, without tools or hooks. Hooks don't import this."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from ghostpaw_core.errors import GhostPawError, InvalidStateError
from ghostpaw_core.storage.locks import hold_lock
from ghostpaw_core.text import clip, one_line, printable

# A run's folder is named so. A client that keeps a transcript of it knows it again by this.
FOLDER_PREFIX = "ghostpaw-one-shot-"
_WAIT_SECONDS = 600
_LOCK_WAIT_SECONDS = 5
_CAUSE_CHARS = 400


class Question(NamedTuple):
    """Only `data` may hold users' text: the rest goes into arguments, which others can see."""

    instructions: str
    answer_schema: dict[str, Any]
    data: object


class OneShot:
    """How one client is run. Each run has a new folder of its own."""

    program: ClassVar[str]
    variables: ClassVar[Mapping[str, str]] = {}

    def prepare_arguments(self, question: Question, folder: Path) -> list[str]:
        """Also writes into the folder what the arguments refer to."""
        raise NotImplementedError

    def read_answer(self, output: str, folder: Path) -> object:
        """May raise whatever reading another shape of JSON raises."""
        raise NotImplementedError

    def read_failure(self, output: str, errors: str) -> str:
        """The client's own words on why a run failed."""
        return errors.strip()[-_CAUSE_CHARS:] or output

    def remove_traces(self, folder: Path) -> None:
        """Delete what the client has kept of the run outside its folder."""

    def find_program(self) -> str:
        path = shutil.which(self.program)
        if path is None:
            raise InvalidStateError(
                f"`{self.program}` is not on the PATH.", recovery="Install it, and log in."
            )
        return str(Path(path).absolute())

    def ask(self, question: Question) -> object:
        """The model's answer, as JSON that may or may not follow the schema."""
        with self._make_folder() as name, _hold_folder(Path(name), _LOCK_WAIT_SECONDS):
            folder = Path(name).resolve()
            try:
                process = self._run(question, folder)
            finally:
                self.remove_traces(folder)
            if process.returncode:
                cause = self.read_failure(process.stdout, process.stderr)
                raise self._build_error(f"ended with status {process.returncode}", cause)
            try:
                return self.read_answer(process.stdout, folder)
            except (ValueError, LookupError, TypeError, AttributeError, OSError, RecursionError):
                cause = self.read_failure(process.stdout, "")
                raise self._build_error("gave no answer in JSON", cause) from None

    def _make_folder(self) -> "tempfile.TemporaryDirectory[str]":
        # A client reads settings in the folders above its own, and anyone can write to /tmp.
        parent = Path.home() / ".cache"
        try:
            parent.mkdir(exist_ok=True)
            _remove_killed_runs(parent)
            return tempfile.TemporaryDirectory(prefix=FOLDER_PREFIX, dir=parent)
        except OSError as error:
            raise self._build_error("has no folder to run in", str(error)) from None

    def _run(self, question: Question, folder: Path) -> "subprocess.CompletedProcess[str]":
        try:
            return subprocess.run(
                [self.find_program(), *self.prepare_arguments(question, folder)],
                input=format_input(question.data),
                cwd=folder,
                env={**os.environ, **self.variables},
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_WAIT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise self._build_error(f"didn't answer in {_WAIT_SECONDS} seconds", "") from None
        except OSError as error:
            raise self._build_error("couldn't be started", str(error)) from None

    def _build_error(self, what: str, cause: str) -> InvalidStateError:
        cause = clip(one_line(printable(cause)), _CAUSE_CHARS)
        return InvalidStateError(f"`{self.program}` {what}. {cause}".strip())


def _hold_folder(folder: Path, wait_seconds: float) -> AbstractContextManager[None]:
    return hold_lock(folder / "run", "folder", wait_seconds)


def _remove_killed_runs(parent: Path) -> None:
    """Such a folder may hold an answer that quotes the user. A run that goes on holds its lock."""
    for lock_file in parent.glob(f"{FOLDER_PREFIX}*/*-lock"):
        with suppress(GhostPawError):
            with _hold_folder(lock_file.parent, 0):
                pass
            shutil.rmtree(lock_file.parent, ignore_errors=True)


def format_input(data: object) -> str:
    """A client attaches the file that `@path` names, so the JSON spells that sign as an escape."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("@", r"\u0040")
