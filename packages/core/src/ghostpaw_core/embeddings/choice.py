"""Which embedder is in use: the configured model when it can be had, else the built-in one."""

import atexit
import sys
import threading
from contextlib import suppress

from ghostpaw_core.embeddings.interface import Embedder
from ghostpaw_core.embeddings.source import (
    FolderModel,
    HubModel,
    ModelFiles,
    ModelUnavailableError,
    configured_model,
    first_line,
)

_loading = threading.Lock()
_loaded: dict[FolderModel | HubModel, Embedder] = {}
# Why files didn't load, by their fingerprint, so that they are tried again only once they change.
_broken: dict[object, str] = {}


def get_embedder() -> Embedder:
    """Return the model named by `GHOSTPAW_MODEL` if it is on disk, else the built-in embedder.

    This waits for a model to load, once per process, and never uses the network.
    """
    source = configured_model()
    with _loading:
        from ghostpaw_core.embeddings.builtin import BuiltinEmbedder

        return (source and _load(source)) or BuiltinEmbedder()


def download_model() -> None:
    """Fetch the configured model unless it is on disk, or raise `ModelUnavailableError`."""
    source = configured_model()
    if source is None or source.files():
        return
    if isinstance(source, FolderModel):
        raise ModelUnavailableError(f"Can't use the model {source.name}: {source.why_missing()}.")
    source.download()


def prepare(*, background: bool, load: bool = True) -> None:
    """Fetch the model if it is missing and no recent attempt failed. This never raises.

    In the foreground it waits, with progress on standard error. In the background it returns at
    once, and a daemon thread fetches the model and, with `load`, loads it.
    """
    if not background:
        _fetch_if_due()
        return
    # The interpreter aborts if it exits while a daemon thread is inside the ONNX runtime.
    atexit.register(_wait_for_loading)
    work = _warm_up if load else _fetch_if_due
    threading.Thread(target=work, name="ghostpaw-model", daemon=True).start()


def fallback_notice() -> str | None:
    """Say why the built-in embedder stands in for the configured model, or None if it doesn't."""
    source = configured_model()
    if source is None or source in _loaded:
        return None
    files = source.files()
    cause = _broken.get(_fingerprint(files)) if files else source.why_missing()
    if cause is None:
        return None
    return (
        f"Matching by spelling only, without the model {source.name}: {cause}. "
        "GHOSTPAW_MODEL=builtin silences this."
    )


def status() -> dict[str, str | bool]:
    """Describe the configured model and the embedder in use. This never downloads."""
    source = configured_model()
    report: dict[str, str | bool] = {
        "model": source.name if source else "builtin",
        "embedder": get_embedder().name,
    }
    if source:
        report["folder"] = str(source.folder)
    notice = fallback_notice()
    return report | {"ready": notice is None} | ({"notice": notice} if notice else {})


def _load(source: FolderModel | HubModel) -> Embedder | None:
    if source not in _loaded and (files := source.files()):
        fingerprint = _fingerprint(files)
        if fingerprint in _broken:
            return None
        try:
            from ghostpaw_core.embeddings.model import OnnxEmbedder

            _loaded[source] = OnnxEmbedder(files)
        except Exception as error:  # The runtime and the tokenizer raise bare exceptions.
            remedy = "delete" if isinstance(source, HubModel) else "repair"
            _broken[fingerprint] = (
                f"its files are incomplete or damaged ({first_line(error)}); "
                f"{remedy} {source.folder} and run again"
            )
    return _loaded.get(source)


def _fingerprint(files: ModelFiles) -> object:
    stats = (files.tokenizer.stat(), files.weights.stat())
    return files, *((stat.st_size, stat.st_mtime_ns) for stat in stats)


def _fetch_if_due() -> None:
    source = configured_model()
    if isinstance(source, HubModel) and not source.files() and not source.recent_failure():
        print(f"Downloading the embedding model {source.name}, once...", file=sys.stderr)
        with suppress(ModelUnavailableError):  # `fallback_notice` reports it.
            source.download()


def _warm_up() -> None:
    _fetch_if_due()
    get_embedder()


def _wait_for_loading() -> None:
    with _loading:
        pass
