"""The start of a product's command."""

import gc
import os
import sys
from importlib import import_module


def launch(commands: str, hooks: str | None = None) -> None:
    """Run the `cli` of the module `commands`. A hook needs only the `HOOKS` of the module `hooks`.

    Most of a short run is imports, whose objects are never garbage. Looking through them for some,
    as they are made and again at exit, would take a sixth of its time.
    """
    gc.set_threshold(50_000)
    # Our matrices are small. On a busy machine, numpy's threads mostly wait for each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        if hooks and _is_hook(sys.argv[1:]):
            from ghostpaw_core.hooks.command import main

            main(lambda: import_module(hooks).HOOKS, sys.argv[1:])
        else:
            import_module(commands).cli.main()
    finally:
        gc.freeze()


def _is_hook(args: list[str]) -> bool:
    if "--help" in args or "-h" in args:
        return False
    while args and args[0].startswith("-"):
        args = args[2:] if args[0] in ("--db", "--scope", "--client") else args[1:]
    return args[:1] == ["hook"]
