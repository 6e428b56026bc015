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
from ghostpaw_core.embeddings.model_files import ModelFiles
from ghostpaw_core.embeddings.spelling import content_words

MAX_TOKENS = 256
# Larger batches are no faster on a CPU, and leave the runtime holding more memory.
TOKENS_PER_BATCH = 384
MAX_THREADS = 4

# Everything outside the Latin alphabets and general punctuation.
_OTHER_SCRIPTS = re.compile(r"[^\x00-\u036f\u1e00-\u1eff\u2000-\u206f]+")
# Some tokenizers mark the piece that starts a word. WordPiece marks those that continue one.
_WORD_START_MARKS = "▁Ġ"
_CONTINUATION_MARK = "##"
_LOG_ONLY_FATAL_ERRORS = 4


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
        self._input_names = [entry.name for entry in self._session.get_inputs()]
        # Try the model on a few texts, to learn what kind it is.
        chinese_pieces = self._decode_pieces(self._encode("咖啡"))
        self.multilingual = "[UNK]" not in chinese_pieces
        english_pieces = self._decode_pieces(self._encode("a b"))
        self._marks_word_starts = any(piece[0] in _WORD_START_MARKS for piece in english_pieces)
        self.dimensions: int = self._run_model([self._encode("a")]).shape[-1]

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        """Embed each text. The model reads at most its first `MAX_TOKENS` word pieces."""
        token_ids = []
        foreign_words = []
        for text in texts:
            readable_text, words = self._split_off_foreign_words(text)
            token_ids.append(self._encode(readable_text))
            foreign_words.append(words)
        embeddings: dict[int, Embedding] = {}

        def embed_batch(positions: list[int]) -> None:
            batch_states = self._run_model([token_ids[position] for position in positions])
            for position, padded_states in zip(positions, batch_states, strict=True):
                ids = token_ids[position]
                states = padded_states[: len(ids)]
                embeddings[position] = self._build_embedding(ids, states, foreign_words[position])

        _run_in_threads(embed_batch, list(_batch_by_length(token_ids)))
        return [embeddings[position] for position in range(len(texts))]

    def _split_off_foreign_words(self, text: str) -> tuple[str, list[str]]:
        """The text that the model can read, and the words in scripts that it can't."""
        if text.isascii() or self.multilingual:
            return text, []
        foreign_text = " ".join(_OTHER_SCRIPTS.findall(text))
        return _OTHER_SCRIPTS.sub(" ", text), content_words(foreign_text)

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, encode_special_tokens=True).ids

    def _decode_pieces(self, ids: list[int]) -> list[str]:
        return self._tokenizer.decode_tokens(ids)

    def _run_model(self, batch: list[list[int]]) -> Floats:
        """The state of each token of each text, padded to the longest text."""
        longest = max(len(text_ids) for text_ids in batch)
        ids = np.zeros((len(batch), longest), np.int64)
        mask = np.zeros_like(ids)
        for row, text_ids in enumerate(batch):
            ids[row, : len(text_ids)] = text_ids
            mask[row, : len(text_ids)] = 1
        offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        inputs = {name: offered[name] for name in self._input_names}
        states: Floats = self._session.run(None, inputs)[0]
        return states

    def _build_embedding(
        self, ids: list[int], states: Floats, foreign_words: list[str]
    ) -> Embedding:
        # The first and the last token only mark the text's ends.
        token_states = states[1:-1]
        token_words = self._word_of_each_piece(self._decode_pieces(ids)[1:-1])
        positions = [position for position, word in enumerate(token_words) if word.isalnum()]
        words = tuple(token_words[position] for position in positions)
        vector = unit_vectors(states.mean(axis=0))
        if foreign_words or not words:
            # Weigh each side by its number of words. A text with none gets a vector of zeros.
            model_part = sqrt(len(set(words))) * vector
            hashed_part = sqrt(len(foreign_words)) * hash_words(foreign_words, self.dimensions)
            vector = unit_vectors(model_part + hashed_part)
        return Embedding(vector, unit_vectors(token_states[positions]), words)

    def _word_of_each_piece(self, pieces: list[str]) -> list[str]:
        """For `use p ##np ##m`, this is `use pnpm pnpm pnpm`."""
        pieces_by_word: list[list[str]] = []
        for piece in pieces:
            if not pieces_by_word or not self._continues_word(piece):
                pieces_by_word.append([])
            letters = piece.removeprefix(_CONTINUATION_MARK).lstrip(_WORD_START_MARKS)
            pieces_by_word[-1].append(letters)
        words = []
        for word_pieces in pieces_by_word:
            word = "".join(word_pieces).lower()
            words.extend([word] * len(word_pieces))
        return words

    def _continues_word(self, piece: str) -> bool:
        if self._marks_word_starts:
            return piece[0] not in _WORD_START_MARKS and piece.isalnum()
        return piece.startswith(_CONTINUATION_MARK)


def _run_in_threads(work: Callable[[list[int]], None], batches: list[list[int]]) -> None:
    """Give each core whole batches. Splitting one short text over cores would be slower."""
    if len(batches) == 1:
        work(batches[0])
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
        # Reading the results raises any error from a thread.
        list(pool.map(work, batches))


def _batch_by_length(token_ids: list[list[int]]) -> Iterator[list[int]]:
    """Group the positions of texts of similar length, so that little padding is computed."""
    lengths = [len(ids) for ids in token_ids]
    shortest_first = sorted(range(len(lengths)), key=lambda position: lengths[position])
    batch: list[int] = []
    for position in shortest_first:
        padded_size = (len(batch) + 1) * lengths[position]
        if batch and padded_size > TOKENS_PER_BATCH:
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch


def _open_session(files: ModelFiles) -> Any:
    # The runtime reads this as it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = _LOG_ONLY_FATAL_ERRORS
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(files.weights), options, ["CPUExecutionProvider"])
