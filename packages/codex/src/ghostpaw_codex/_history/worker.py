"""The process that `background` starts.

Its arguments are codex's file, which vectors it makes, and the id of the process that started it.
"""

import math
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ghostpaw_codex._history.coverage import Coverage
from ghostpaw_codex._history.file import History, open_history
from ghostpaw_codex._history.update import has_work, update_if_free
from ghostpaw_codex._history.vectors import fill_vectors, has_large_backlog
from ghostpaw_core import clock
from ghostpaw_core.embeddings import get_embedder

_NICENESS = 10


def is_needed(codex_file: Path) -> bool:
    with _open_beside(codex_file) as history:
        return has_work(history, clock.now())


def needs_vectors(codex_file: Path) -> bool:
    embedder = get_embedder()
    with _open_beside(codex_file) as history:
        return has_large_backlog(history.db, embedder)


def main(codex_file: Path, vectors: str, parent_id: int) -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    with _open_beside(codex_file) as history:
        update_if_free(history, math.inf, clock.now())
        if vectors == "all":
            fill_vectors(history, is_wanted=lambda: _is_still_on(history))
        elif vectors == "while_parent_runs":
            fill_vectors(history, is_wanted=lambda: os.getppid() == parent_id)


def _is_still_on(history: History) -> bool:
    return history.path.exists() and Coverage(history, clock.now()).is_on_anywhere


@contextmanager
def _open_beside(codex_file: Path) -> Iterator[History]:
    """Codex's file is only asked for the projects, so it is neither created nor migrated."""
    codex_db = sqlite3.connect(f"{codex_file.as_uri()}?mode=rw", uri=True, isolation_level=None)
    with closing(codex_db), open_history(codex_db) as history:
        yield history


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
