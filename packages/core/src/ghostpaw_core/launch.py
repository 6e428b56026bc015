"""The start of a product's command, or of `ghostpaw`."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

# Python's own threshold is 700 or 2,000 new objects.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_OPTIONS_WITH_A_VALUE = ("--db", "--scope", "--client")


def launch(commands: str, hooks: str | None = None, **hooks_by_kind: str) -> None:
    """Run the `cli` of the module `commands`, or for a hook only the `HOOKS` of `hooks`.

    A kind of hook that runs very often can have a module of its own, which imports less.
    """
    with tuned_process():
        if hooks and asks_for_hook(sys.argv[1:]):
            from ghostpaw_core.hooks.command import main

            main(lambda kind: [import_module(hooks_by_kind.get(kind, hooks)).HOOKS], sys.argv[1:])
        else:
            import_module(commands).cli.main()


@contextmanager
def tuned_process() -> Iterator[None]:
    # Most of a short run is imports, whose objects never become garbage. Searching them for
    # garbage, as they are made and again at exit, would take a sixth of the run's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Our matrices are small. On a busy machine, numpy's threads mostly wait for each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        yield
    finally:
        # Spares the collection at exit.
        gc.freeze()


def asks_for_hook(args: list[str]) -> bool:
    if "--help" in args or "-h" in args:
        return False
    while args and args[0].startswith("-"):
        option, *args = args
        if option in _OPTIONS_WITH_A_VALUE:
            args = args[1:]
    return args[:1] == ["hook"]
