"""When a server or a command leaves work to a process in the background."""

from pathlib import Path

from ghostpaw_codex._history.background import start_update_process
from ghostpaw_codex._history.file import history_path


def keep_up_for_server(codex_file: Path, is_routine: bool) -> None:
    """A routine call starts no process unless there is something new, or vectors are missing."""
    codex_file = codex_file.resolve()
    if not history_path(codex_file).exists():
        return
    # Imported here, as a server without history never needs the readers.
    from ghostpaw_codex._history import worker

    if worker.needs_vectors(codex_file):
        start_update_process(codex_file, vectors="while_parent_runs")
    elif not is_routine or worker.is_needed(codex_file):
        start_update_process(codex_file)
