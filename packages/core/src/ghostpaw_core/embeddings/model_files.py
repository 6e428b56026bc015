"""Where the configured model lives, and how it gets there."""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from zlib import crc32

from ghostpaw_core.errors import InvalidStateError
from ghostpaw_core.settings import describe_source, read_setting, read_switch

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_DEFAULT_CHECKSUM = "df4d1c08"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
_REVISIONS = {DEFAULT_MODEL: DEFAULT_REVISION, MULTILINGUAL_MODEL: MULTILINGUAL_REVISION}
TOKENIZER_FILE = "tokenizer.json"
WEIGHT_FILES = (
    "onnx/model_quantized.onnx",
    # The name that Sentence Transformers gives its 8-bit export, which runs on any processor.
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
)
RETRY_AFTER_SECONDS = 3600
CONNECT_TIMEOUT_SECONDS = 5
_LONGEST_CAUSE = 200
_NOT_FOUND = 404

_NICKNAMES = {"default": DEFAULT_MODEL, "multilingual": MULTILINGUAL_MODEL}
# Such as `Xenova/all-MiniLM-L6-v2`.
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


class ModelUnavailableError(InvalidStateError):
    """The configured embedding model can't be downloaded or loaded."""


@dataclass(frozen=True, slots=True)
class ModelFiles:
    """The two files that make a model."""

    tokenizer: Path
    weights: Path

    def checksum(self) -> str:
        """The weights' CRC. The default model's is a constant, so that no start has to read it."""
        if self.weights.parts[-3:] == (DEFAULT_REVISION, "onnx", "model_quantized.onnx"):
            return _DEFAULT_CHECKSUM
        return f"{crc32(self.weights.read_bytes()):08x}"


@dataclass(frozen=True, slots=True)
class FolderModel:
    """A model that the user keeps in a folder."""

    name: str
    folder: Path

    def files(self) -> ModelFiles | None:
        """Find the model's files, if both are there."""
        return _find_model_files(self.folder)

    def why_missing(self) -> str:
        """Explain why `files` found nothing."""
        return f"that is no folder with {TOKENIZER_FILE} and one of {', '.join(WEIGHT_FILES)}"


@dataclass(frozen=True, slots=True)
class HubModel:
    """A model on the Hugging Face hub, kept in its usual cache."""

    name: str
    folder: Path

    def files(self) -> ModelFiles | None:
        """Find the model's files in the cache, without the cost of importing the hub's client."""
        try:
            commit = self._pinned_revision or (self.folder / "refs/main").read_text().strip()
        except OSError:
            return None
        return _find_model_files(self.folder / "snapshots" / commit)

    def why_missing(self) -> str:
        """Explain why `files` found nothing."""
        if read_switch("offline", default=False):
            return f"{describe_source('offline')} forbids its download"
        if cause := self.recent_failure():
            return f"its download failed ({cause}), and is tried again after an hour"
        return "it has not been downloaded yet"

    def recent_failure(self) -> str | None:
        """Give the cause of a download that failed within the hour, in any process."""
        with suppress(OSError):
            if time.time() - self._failure_file.stat().st_mtime < RETRY_AFTER_SECONDS:
                return self._failure_file.read_text("utf-8")
        return None

    def download(self) -> None:
        """Fetch whatever is missing. A failure is noted for `recent_failure`."""
        if read_switch("offline", default=False):
            raise ModelUnavailableError(f"Can't use the model {self.name}: {self.why_missing()}.")
        try:
            self._failure_file.parent.mkdir(parents=True, exist_ok=True)
            self._fetch()
        except Exception as error:  # The client's errors share no base class.
            cause = first_line(error)
            with suppress(OSError):
                self._failure_file.write_text(cause, "utf-8")
            raise ModelUnavailableError(f"Could not download {self.name}: {cause}") from error
        self._failure_file.unlink(missing_ok=True)

    def _fetch(self) -> None:
        import huggingface_hub as hub
        from huggingface_hub.errors import HfHubHTTPError

        def fetch(file: str) -> None:
            # One quick request first: the download itself retries an absent network at length.
            url = hub.hf_hub_url(self.name, file, revision=self._pinned_revision)
            hub.get_hf_file_metadata(url, timeout=CONNECT_TIMEOUT_SECONDS)
            hub.hf_hub_download(
                self.name, file, revision=self._pinned_revision, cache_dir=self.folder.parent
            )

        fetch(TOKENIZER_FILE)
        for file in WEIGHT_FILES:
            try:
                return fetch(file)
            except HfHubHTTPError as error:
                # Not `EntryNotFoundError`, which needs a header that a mirror may not send.
                if error.response.status_code != _NOT_FOUND:
                    raise
        raise FileNotFoundError("it has no ONNX weights")

    @property
    def _pinned_revision(self) -> str | None:
        return _REVISIONS.get(self.name)

    @property
    def _failure_file(self) -> Path:
        # The hub's own tools ignore what is under .locks.
        return self.folder.parent / ".locks" / self.folder.name / "ghostpaw-failure.txt"


def configured_model() -> FolderModel | HubModel | None:
    """Read the setting `model`. None means that the built-in embedder was chosen."""
    name = read_setting("model") or "default"
    if name.lower() == "builtin":
        return None
    if name.lower() in _NICKNAMES:
        return _hub_model(_NICKNAMES[name.lower()], _hub_cache())
    if _HUB_NAME.fullmatch(name) and not Path(name).is_dir():
        return _hub_model(name, _hub_cache())
    return FolderModel(name, Path(name).expanduser().absolute())


def first_line(error: Exception) -> str:
    """Shorten another library's error to something that fits in a warning."""
    message = str(error).strip() or type(error).__name__
    return message.splitlines()[0][:_LONGEST_CAUSE]


@lru_cache(maxsize=8)
def _hub_model(name: str, cache: str) -> HubModel:
    return HubModel(name, Path(cache) / f"models--{name.replace('/', '--')}")


def _hub_cache() -> str:
    """Locate the cache by the same variables as the hub's client."""
    user_cache = os.getenv("XDG_CACHE_HOME") or "~/.cache"
    home = os.getenv("HF_HOME") or f"{user_cache}/huggingface"
    cache = os.getenv("HF_HUB_CACHE") or os.getenv("HUGGINGFACE_HUB_CACHE") or f"{home}/hub"
    return os.path.expanduser(os.path.expandvars(cache))  # noqa: PTH111


def _find_model_files(folder: Path) -> ModelFiles | None:
    with suppress(OSError):
        for name in WEIGHT_FILES:
            if (folder / name).is_file() and (folder / TOKENIZER_FILE).is_file():
                return ModelFiles(folder / TOKENIZER_FILE, folder / name)
    return None
