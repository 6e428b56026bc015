"""Asking git a question."""

import os
from pathlib import Path

_TIMEOUT_SECONDS = 10


def run_git(top: Path, *arguments: str, data: bytes = b"") -> bytes | None:
    """The output in this worktree. None after any failure, also if git isn't installed."""
    import subprocess

    # Inside a git hook, these may name another repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        result = subprocess.run(
            ["git", "--literal-pathspecs", "-C", top, *arguments],
            input=data,
            capture_output=True,
            env=environment,
            timeout=_TIMEOUT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return result.stdout
