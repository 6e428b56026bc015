"""A sentence-transformer model in ONNX format, run on the CPU."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from math import sqrt
from typing import Any

import numpy as np
from tokenizers import Tokenizer, Truncation

from ghostpaw_core.embeddings.builtin import hash_words, unit_vectors
from ghostpaw_core.embeddings.interface import Embedding, Floats
from ghostpaw_core.embeddings.source import ModelFiles
from ghostpaw_core.embeddings.spelling import content_words

MAX_TOKENS = 256
# Larger batches are no faster on a CPU, and leave the runtime holding more memory.
TOKENS_PER_BATCH = 384
MAX_THREADS = 4

# Everything outside the Latin alphabets and general punctuation.
_OTHER_SCRIPTS = re.compile(r"[^\x00-\u036f\u1e00-\u1eff\u2000-\u206f]+")


class OnnxEmbedder:
    """Embeds by meaning, with a vector for each text and one for each word piece.

    An English model spells other scripts letter by letter or as `[UNK]`, which makes unrelated
    texts look the same. Such words never reach it: their hashed n-grams are blended in instead.
    """

    semantic = True

    def __init__(self, files: ModelFiles) -> None:
        self.name = f"onnx-{files.checksum()}"
        tokenizer = Tokenizer.from_file(str(files.tokenizer))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._session = _open_session(files)
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self.multilingual = "[UNK]" not in self._pieces(self._encode("咖啡"))
        self._marks_word_starts = any(p[0] in "▁Ġ" for p in self._pieces(self._encode("a b")))
        self.dimensions: int = self._run([self._encode("a")]).shape[-1]

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        """Embed each text. The model reads at most its first `MAX_TOKENS` word pieces."""
        parts = [self._split(text) for text in texts]
        ids = [self._encode(readable) for readable, _ in parts]
        embeddings: dict[int, Embedding] = {}

        def embed_batch(batch: list[int]) -> None:
            for at, states in zip(batch, self._run([ids[at] for at in batch]), strict=True):
                embeddings[at] = self._pool(ids[at], states[: len(ids[at])], parts[at][1])

        _for_each(embed_batch, list(_batches(ids)))
        return [embeddings[at] for at in range(len(texts))]

    def _split(self, text: str) -> tuple[str, list[str]]:
        """Part the text that the model can read from the words that it can't."""
        if text.isascii() or self.multilingual:
            return text, []
        return _OTHER_SCRIPTS.sub(" ", text), content_words(" ".join(_OTHER_SCRIPTS.findall(text)))

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, encode_special_tokens=True).ids

    def _pieces(self, ids: list[int]) -> list[str]:
        return self._tokenizer.decode_tokens(ids)

    def _run(self, batch: list[list[int]]) -> Floats:
        ids = np.zeros((len(batch), max(map(len, batch))), np.int64)
        mask = np.zeros_like(ids)
        for row, text_ids in enumerate(batch):
            ids[row, : len(text_ids)] = text_ids
            mask[row, : len(text_ids)] = 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states: Floats = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        return states

    def _pool(self, ids: list[int], states: Floats, unread: list[str]) -> Embedding:
        words = self._words(self._pieces(ids)[1:-1])
        read = [at for at, word in enumerate(words) if word.isalnum()]
        vector = unit_vectors(states.mean(axis=0))
        if unread or not read:
            words_read = len({words[at] for at in read})
            hashed = hash_words(unread, self.dimensions)
            vector = unit_vectors(sqrt(words_read) * vector + sqrt(len(unread)) * hashed)
        return Embedding(vector, unit_vectors(states[1:-1][read]), tuple(words[at] for at in read))

    def _words(self, pieces: list[str]) -> list[str]:
        """Give, for each piece, the whole word that it is part of."""
        groups: list[list[str]] = []
        for piece in pieces:
            if self._marks_word_starts:
                continues = piece[0] not in "▁Ġ" and piece.isalnum()
            else:
                continues = piece.startswith("##")
            if not (continues and groups):
                groups.append([])
            groups[-1].append(piece.removeprefix("##").lstrip("▁Ġ"))
        return [word for group in groups for word in ["".join(group).lower()] * len(group)]


def _for_each(work: Callable[[list[int]], None], batches: list[list[int]]) -> None:
    """Give each core whole batches. Sharing out one short text costs more than it saves."""
    if len(batches) == 1:
        work(batches[0])
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
        list(pool.map(work, batches))


def _batches(ids: list[list[int]]) -> Iterator[list[int]]:
    """Group the positions of texts of like length, so that little padding is computed."""
    batch: list[int] = []
    for at in sorted(range(len(ids)), key=lambda at: len(ids[at])):
        if batch and (len(batch) + 1) * len(ids[at]) > TOKENS_PER_BATCH:
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch


def _open_session(files: ModelFiles) -> Any:
    # The runtime reads this as it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(files.weights), options, ["CPUExecutionProvider"])
