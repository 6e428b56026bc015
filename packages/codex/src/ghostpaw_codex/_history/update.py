"""Keeping up: a look at the clients' files, and reading those that have changed."""

import math
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime

from ghostpaw_codex._history import erasure, recent_files
from ghostpaw_codex._history.background import start_update_process
from ghostpaw_codex._history.bookmarks import find_changed_keys
from ghostpaw_codex._history.coverage import Coverage
from ghostpaw_codex._history.file import History, hold_writer_lock, open_history
from ghostpaw_codex._history.file_reading import FileReading, Look, Source
from ghostpaw_codex._history.fixes.noticing import has_unnoticed_commands, notice_retries
from ghostpaw_codex._history.keys import make_key
from ghostpaw_codex._history.places import follow_repositories
from ghostpaw_codex._history.placing import Locator
from ghostpaw_core import clock, notices
from ghostpaw_core.clients import list_clients
from ghostpaw_core.errors import ConflictError, StorageError
from ghostpaw_core.projects.scope import caller_folders, match_scope
from ghostpaw_core.storage import atomic, erasure_pending, file_of, finish_erasure

Progress = Callable[[str, int, int], None]

_BEHIND_CODE = "history_behind"
_READER_WAIT_SECONDS = 10
_GROUP_BYTES = 2_000_000


@contextmanager
def open_updated(
    codex_db: sqlite3.Connection,
    *,
    scope: str | None = None,
    seconds: float = math.inf,
    now: datetime | None = None,
) -> Iterator[History]:
    """History for a reader in `scope`, after a look that takes about `seconds` at most.

    If the look can't finish, a notice says so, and another process reads the rest.
    """
    with open_history(codex_db) as history:
        if folder := match_scope(codex_db, scope).folder:
            follow_repositories(history, [folder])
        try:
            is_current = update_if_free(history, seconds, clock.now(now))
        except StorageError as error:
            notices.add(_BEHIND_CODE, f"The latest conversations couldn't be stored. {error}")
        else:
            if not is_current:
                notices.add(_BEHIND_CODE, "History is still being read, so some may be missing.")
        yield history


def update_if_free(history: History, seconds: float, now: datetime) -> bool:
    """Returns whether history is up to date. With nothing to do, it takes no lock."""
    deadline = time.monotonic() + seconds
    if not has_work(history, now):
        return True
    with ExitStack() as stack:
        try:
            stack.enter_context(hold_writer_lock(history.path, min(seconds, _READER_WAIT_SECONDS)))
        except ConflictError:
            return False
        is_current = update_locked(history, now, deadline=deadline)
    if not is_current:
        start_update_process(file_of(history.codex_db))
    return is_current


def has_work(history: History, now: datetime) -> bool:
    recent_files.forget_look(history.path)
    follow_repositories(history, caller_folders())
    coverage = Coverage(history, now)
    if erasure.has_expired_turns(history.db, coverage) or erasure_pending(history.db):
        return True
    if has_unnoticed_commands(history.db):
        return True
    sources = _list_sources(coverage)
    if _find_changed_sources(history, coverage, sources):
        return True
    recent_files.note_quiet_look(history.path, [source.file for source in sources.values()])
    return False


def update_locked(
    history: History, now: datetime, *, deadline: float = math.inf, progress: Progress | None = None
) -> bool:
    """Read what is new, under the writer's lock. Returns whether it finished by the deadline."""
    follow_repositories(history, caller_folders())
    coverage = Coverage(history, now)
    finish_erasure(history.db)
    erasure.erase_expired(history.db, coverage)
    sources = _list_sources(coverage)
    changed = _find_changed_sources(history, coverage, sources)
    look = Look(history, coverage, Locator(history), sources, deadline)
    done = 0
    for group in _group_small_files(changed):
        if done and time.monotonic() > deadline:
            return False
        if not _read_group(look, group):
            return False
        done += len(group)
        if progress:
            progress("Reading transcripts", done, len(changed))
    return notice_retries(history.db, deadline)


def _group_small_files(sources: Sequence[Source]) -> Iterator[list[Source]]:
    group: list[Source] = []
    size = 0
    for source in sources:
        size += source.file.size
        if group and size > _GROUP_BYTES:
            yield group
            group = []
            size = source.file.size
        group.append(source)
    if group:
        yield group


def _read_group(look: Look, group: Sequence[Source]) -> bool:
    """Small files share a transaction, as each commit writes the indexes' pages anew."""
    if len(group) == 1:
        return FileReading(look, group[0]).run()
    with atomic(look.history.db):
        return all(FileReading(look, source).run() for source in group)


def _list_sources(coverage: Coverage) -> dict[int, Source]:
    sources: dict[int, Source] = {}
    if coverage.is_example or not coverage.is_on_anywhere:
        return sources
    for client in list_clients():
        transcripts = client.load_transcripts()
        if transcripts is None:
            continue
        for file in transcripts.list_files():
            key = make_key(file.path)
            sources[key] = Source(key, client.name, transcripts, file)
    return sources


def _find_changed_sources(
    history: History, coverage: Coverage, sources: dict[int, Source]
) -> list[Source]:
    """Oldest first, so that a turn goes to its original before a fork. Logs of prompts go last."""
    files = {key: source.file for key, source in sources.items()}
    changed = [sources[key] for key in find_changed_keys(history.db, files, coverage.key)]
    changed.sort(key=lambda source: (source.file.is_prompt_log, source.file.modified_ns))
    return changed
