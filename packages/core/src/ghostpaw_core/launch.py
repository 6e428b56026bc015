"""The start of a product's command."""

import gc
import os
from importlib import import_module


def launch(commands: str) -> None:
    """Run the `cli` of the module `commands`.

    Most of a short run is imports, whose objects are never garbage. Looking through them for some,
    as they are made and again at exit, would take a sixth of its time.
    """
    gc.set_threshold(50_000)
    # Our matrices are small. On a busy machine, numpy's threads mostly wait for each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        import_module(commands).cli.main()
    finally:
        gc.freeze()
