"""Running a command in a process that is forked with the slow libraries already imported.

Those imports are much of a command's time. What a start imports is tested in cold ones.
"""

import atexit
import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache, partialmethod
from pathlib import Path

import jinja2

# Not huggingface_hub, which reads its variables as it is imported.
_LIBRARIES = [
    "anyio._backends._asyncio",
    "csv",
    "difflib",
    "icalendar",
    "markdown_it",
    "mcp.server.stdio",
    "numpy.ma",
    "numpy.typing",
    "psutil",
    "pydantic.fields",
    "pydantic.functional_validators",
    "pydantic.type_adapter",
    "rich.console",
    "rich.progress",
    "rich.table",
    "snowballstemmer",
    "sqlite3",
    "starlette.applications",
    "starlette.middleware.base",
    "starlette.staticfiles",
    "tomlkit",
    "tomllib",
    "typer",
    "typer._adapters",
    "uvicorn.protocols.http.auto",
    "yaml",
]
_OWN_MODULES = [
    "ghostpaw_core.mcp",
    "ghostpaw_core.sync.service",
    "ghostpaw_core.web.server",
    *(
        f"ghostpaw_{product}.{layer}"
        for product in ("codex", "questlog", "souls")
        for layer in ("_cli", "_database.exchange", "_hooks", "_web")
    ),
]
# An interpreter reads these only as it starts.
_START_VARIABLES = ("PYTHON", "LANG", "LC_")
_STREAMS = {"stdin": "r", "stdout": "w", "stderr": "w"}
_SECONDS_TO_STOP = 60


def _start_variables(environment):
    return {name: value for name, value in environment.items() if name.startswith(_START_VARIABLES)}


@cache
def first_start_variables():
    """Those of the process that is forked. Call it before a test can change them."""
    return _start_variables(os.environ)


def can_start_warm(environment):
    # The process that is forked may still have to start, and would take this one's variables.
    wanted, own = _start_variables(environment), _start_variables(os.environ)
    return os.name == "posix" and wanted == own == first_start_variables()


def run_warm(arguments, stdin, environment, cwd, timeout):
    """As `subprocess.run`, for a Python script or `python -m`, and its arguments."""
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, name) for name in _STREAMS}
        files["stdin"].write_text(stdin, "utf-8")
        process = _start(arguments, environment, cwd, files)
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        stdout, stderr = (files[name].read_text("utf-8") for name in ("stdout", "stderr"))
        return subprocess.CompletedProcess(arguments, process.exitcode, stdout, stderr)


@contextmanager
def warm_server(arguments, environment, *streams):
    """A named pipe for each of the server's `streams`. It starts once they are opened."""
    with tempfile.TemporaryDirectory() as folder:
        pipes = {name: Path(folder, name) for name in streams}
        for pipe in pipes.values():
            os.mkfifo(pipe)
        process = _start(arguments, environment, None, pipes)
        try:
            yield pipes
        finally:
            process.terminate()
            process.join(_SECONDS_TO_STOP)
            if process.is_alive():
                process.kill()
                raise subprocess.TimeoutExpired(arguments, _SECONDS_TO_STOP)


@cache
def _compiled_templates():
    return tempfile.TemporaryDirectory()


def _start(arguments, environment, cwd, files):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([*_LIBRARIES, *_OWN_MODULES, __name__])
    templates = _compiled_templates().name
    process = context.Process(target=_run, args=(arguments, environment, cwd, files, templates))
    process.start()
    return process


def _run(arguments, environment, cwd, files, templates):
    # Searching the libraries for garbage would copy all their memory.
    gc.freeze()
    _redirect_streams(files)
    _share_compiled_templates(templates)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    tempfile.tempdir = None
    os.chdir(cwd or ".")
    try:
        if arguments[:2] == [sys.executable, "-m"]:
            sys.argv = arguments[2:]
            runpy.run_module(arguments[2], run_name="__main__", alter_sys=True)
        else:
            sys.argv = arguments
            runpy.run_path(arguments[0], run_name="__main__")
    finally:
        # A forked process would skip them.
        atexit._run_exitfuncs()


def _redirect_streams(files):
    for descriptor, (name, mode) in enumerate(_STREAMS.items()):
        if name in files:
            with files[name].open(mode) as file:
                os.dup2(file.fileno(), descriptor)
            setattr(sys, name, os.fdopen(descriptor, mode, encoding="utf-8", closefd=False))


def _share_compiled_templates(folder):
    """Turn on Jinja's own cache, so that only the first server compiles a template."""
    compiled = jinja2.FileSystemBytecodeCache(folder)
    jinja2.Environment.__init__ = partialmethod(
        jinja2.Environment.__init__, bytecode_cache=compiled
    )
