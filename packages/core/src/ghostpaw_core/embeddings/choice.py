"""Which embedder is in use: the configured model when it can be had, else the built-in one."""

import atexit
import sys
import threading
from contextlib import suppress

from ghostpaw_core.embeddings.interface import Embedder
from ghostpaw_core.embeddings.model_files import (
    FolderModel,
    HubModel,
    ModelFiles,
    ModelUnavailableError,
    configured_model,
    first_line,
)

_loading_lock = threading.Lock()
_embedders: dict[FolderModel | HubModel, Embedder] = {}
# Why a model's files didn't load, by their fingerprint. They are tried again once they change.
_load_failures: dict[object, str] = {}


def get_embedder() -> Embedder:
    """Return the model named by `GHOSTPAW_MODEL` if it is on disk, else the built-in embedder.

    This waits for a model to load, once per process, and never uses the network.
    """
    source = configured_model()
    with _loading_lock:
        from ghostpaw_core.embeddings.builtin import BuiltinEmbedder

        if source is None:
            return BuiltinEmbedder()
        return _load_model(source) or BuiltinEmbedder()


def download_model() -> None:
    """Fetch the configured model unless it is on disk, or raise `ModelUnavailableError`."""
    source = configured_model()
    if source is None or source.files():
        return
    if isinstance(source, FolderModel):
        raise ModelUnavailableError(f"Can't use the model {source.name}: {source.why_missing()}.")
    source.download()


def prepare_model(*, background: bool, load: bool = True) -> None:
    """Fetch the model if it is missing and no recent attempt failed. This never raises.

    In the foreground it waits, with progress on standard error. In the background it returns at
    once, and a daemon thread fetches the model and, with `load`, loads it.
    """
    if not background:
        _fetch_if_due()
        return
    # The interpreter aborts if it exits while a daemon thread is inside the ONNX runtime.
    atexit.register(_wait_for_loading)
    work = _fetch_and_load if load else _fetch_if_due
    threading.Thread(target=work, name="ghostpaw-model", daemon=True).start()


def fallback_notice() -> str | None:
    """Say why the built-in embedder stands in for the configured model, or None if it doesn't."""
    source = configured_model()
    if source is None or source in _embedders:
        return None
    if files := source.files():
        cause = _load_failures.get(_fingerprint(files))
    else:
        cause = source.why_missing()
    if cause is None:
        return None
    return (
        f"Matching by spelling only, without the model {source.name}: {cause}. "
        "GHOSTPAW_MODEL=builtin silences this."
    )


def model_status() -> dict[str, str | bool]:
    """Describe the configured model and the embedder in use. This never downloads."""
    source = configured_model()
    report: dict[str, str | bool] = {
        "model": source.name if source else "builtin",
        "embedder": get_embedder().name,
    }
    if source:
        report["folder"] = str(source.folder)
    notice = fallback_notice()
    report["ready"] = notice is None
    if notice:
        report["notice"] = notice
    return report


def _load_model(source: FolderModel | HubModel) -> Embedder | None:
    """Load the model once per process. None if its files are missing or damaged."""
    if source in _embedders:
        return _embedders[source]
    files = source.files()
    if files is None:
        return None
    fingerprint = _fingerprint(files)
    if fingerprint in _load_failures:
        return None
    try:
        from ghostpaw_core.embeddings.onnx_model import OnnxEmbedder

        _embedders[source] = OnnxEmbedder(files)
    except Exception as error:  # The runtime and the tokenizer raise bare exceptions.
        remedy = "delete" if isinstance(source, HubModel) else "repair"
        _load_failures[fingerprint] = (
            f"its files are incomplete or damaged ({first_line(error)}); "
            f"{remedy} {source.folder} and run again"
        )
        return None
    return _embedders[source]


def _fingerprint(files: ModelFiles) -> object:
    """A value that changes when either file does."""
    tokenizer = files.tokenizer.stat()
    weights = files.weights.stat()
    return files, tokenizer.st_size, tokenizer.st_mtime_ns, weights.st_size, weights.st_mtime_ns


def _fetch_if_due() -> None:
    source = configured_model()
    if not isinstance(source, HubModel) or source.files() or source.recent_failure():
        return
    print(f"Downloading the embedding model {source.name}, once...", file=sys.stderr)
    with suppress(ModelUnavailableError):  # `fallback_notice` reports it.
        source.download()


def _fetch_and_load() -> None:
    _fetch_if_due()
    get_embedder()


def _wait_for_loading() -> None:
    with _loading_lock:
        pass
