"""Natural text to fill the files with, and the bare query that most targets are a multiple of."""

import json
import re
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks import recall

BASELINE_SENTENCES = 10_000


@dataclass(frozen=True)
class Corpus:
    sentences: list[str]
    questions: list[str]

    @classmethod
    def read(cls, locomo: Path | None) -> "Corpus":
        """A LoCoMo file's text, or else the few hundred sentences of the other benchmarks."""
        parts = list(recall.locomo(locomo)) if locomo else [recall.project_memory()]
        sentences = [claim for part in parts for claim in part.claims]
        questions = [question.text for part in parts for question in part.questions]
        if not locomo:
            sentences.extend(_read_observations())
        return cls(sentences, questions)

    def sentence(self, number: int) -> str:
        """A different one for every number: they repeat with a numbered suffix."""
        repeat, position = divmod(number, len(self.sentences))
        return f"{self.sentences[position]} ({repeat + 1})"

    def question(self, number: int) -> str:
        # The stride spreads a short run over all the conversations.
        return self.questions[number * 37 % len(self.questions)]

    def baseline(self) -> Callable[[int], object]:
        """B: the top ten of an in-memory FTS5 table, for any of a question's words."""
        db = sqlite3.connect(":memory:")
        db.execute("CREATE VIRTUAL TABLE bare USING fts5(text, tokenize = 'porter')")
        rows = ((self.sentence(number),) for number in range(BASELINE_SENTENCES))
        db.executemany("INSERT INTO bare VALUES (?)", rows)

        def query(number: int) -> object:
            words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", self.question(number)))
            sql = "SELECT rowid, text FROM bare WHERE bare MATCH ? ORDER BY rank LIMIT 10"
            return db.execute(sql, (words,)).fetchall()

        return query


def _read_observations() -> list[str]:
    data = json.loads((recall.DATA / "observations.json").read_bytes())
    observations = []
    for labelled_set in data["sets"].values():
        for theme in labelled_set["themes"].values():
            observations.extend(theme)
    return observations
