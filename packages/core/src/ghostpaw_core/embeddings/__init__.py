"""Text as vectors, from a small ONNX model or from the built-in embedder.

Importing this package loads neither numpy nor a model. Vectors kept in a database are the job
of `ghostpaw_core.embeddings.vector_table`.
"""

from typing import TYPE_CHECKING

from ghostpaw_core.lazy import lazy_exports

if TYPE_CHECKING:
    from ghostpaw_core.embeddings.choice import (
        download_model,
        fallback_notice,
        get_embedder,
        model_status,
        prepare_model,
    )
    from ghostpaw_core.embeddings.interface import Embedder, Embedding
    from ghostpaw_core.embeddings.model_files import ModelUnavailableError

else:
    # A hook's brief needs the tables of vectors, and none of these.
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = [
    "Embedder",
    "Embedding",
    "ModelUnavailableError",
    "download_model",
    "fallback_notice",
    "get_embedder",
    "model_status",
    "prepare_model",
]
