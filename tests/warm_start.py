"""Running a command in a process that is forked with the slow libraries already imported.

Those imports are much of a command's time. GhostPaw's own modules are imported anew each time.
"""

import atexit
import multiprocessing
import os
import runpy
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

_LIBRARIES = [
    "numpy",
    "pydantic.fields",
    "pydantic.functional_validators",
    "pydantic.type_adapter",
    "rich.console",
    "rich.progress",
    "rich.table",
    "typer",
]
# An interpreter reads these only as it starts.
_START_VARIABLES = ("PYTHON", "LANG", "LC_")
_STREAMS = {"stdin": "r", "stdout": "w", "stderr": "w"}


def _start_variables(environment):
    return {name: value for name, value in environment.items() if name.startswith(_START_VARIABLES)}


@cache
def _first_start_variables():
    return _start_variables(os.environ)


def can_start_warm(environment):
    return os.name == "posix" and _start_variables(environment) == _first_start_variables()


def run_warm(arguments, stdin, environment, cwd, timeout):
    """As `subprocess.run`, for a Python script and its arguments."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([*_LIBRARIES, __name__])
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "stdin").write_text(stdin, "utf-8")
        process = context.Process(target=_run, args=(arguments, environment, cwd, folder))
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        stdout, stderr = ((folder / name).read_text("utf-8") for name in ("stdout", "stderr"))
        return subprocess.CompletedProcess(arguments, process.exitcode, stdout, stderr)


def _run(arguments, environment, cwd, folder):
    for descriptor, (name, mode) in enumerate(_STREAMS.items()):
        with (folder / name).open(mode) as file:
            os.dup2(file.fileno(), descriptor)
        setattr(sys, name, os.fdopen(descriptor, mode, encoding="utf-8", closefd=False))
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    os.chdir(cwd or ".")
    sys.argv = arguments
    try:
        runpy.run_path(arguments[0], run_name="__main__")
    finally:
        # A forked process would skip them.
        atexit._run_exitfuncs()
