"""Pointing from one product's search to another's record that may answer the question."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from ghostpaw_core.product.findings import FindAnswers, PossibleAnswer
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.tools import suggest
from ghostpaw_core.tools.envelope import Json

# A later page or another filter asks for something else than a plain answer.
_PLAIN_ARGUMENTS = {"query", "scope", "limit", "within", "explain", "includeHistory"}
_LEAST_WORD_SHARE = 1 / 3
_LEAST_SIMILARITY = 0.35
# For a record's share of the words and its similarity together.
_LEAST_SUM = 0.85
# What such a model adds to the similarity of unrelated texts.
_MULTILINGUAL_BASELINE = 0.1
_MOST_COMPARED = 3
_COMPARED_CHARS = 400
_QUOTED_CHARS = 140


def is_plain_question(arguments: Mapping[str, Any]) -> bool:
    given_names = {name for name, value in arguments.items() if value}
    return isinstance(arguments.get("query"), str) and given_names <= _PLAIN_ARGUMENTS


def find_pointer(
    find_answers: FindAnswers, arguments: Mapping[str, Any], db: sqlite3.Connection
) -> Json | None:
    """A step for the reply's `next`. Nobody asked for its text, so secrets are masked."""
    scope = arguments.get("scope") or None
    if scope is None and scopes.current_scope(db) is None:
        # A server without a project would see those of all.
        scope = "."
    question = arguments["query"]
    answer = choose_answer(question, find_answers(db, question, scope))
    if answer is None:
        return None
    quote = clip(one_line(mask_secrets(answer.text)), _QUOTED_CHARS)
    return suggest(answer.tool, f'{answer.label} may answer: "{quote}"', answer.arguments)


def choose_answer(question: str, answers: Sequence[PossibleAnswer]) -> PossibleAnswer | None:
    """One with all the words, or else one with some of them that is also near in meaning."""
    answers = [answer for answer in answers if answer.word_share >= _LEAST_WORD_SHARE]
    if not answers:
        return None
    if answers[0].word_share == 1:
        return answers[0]
    from ghostpaw_core.embeddings import get_embedder

    embedder = get_embedder()
    if not embedder.semantic:
        return next((answer for answer in answers if answer.word_share > 1 / 2), None)
    answers = answers[:_MOST_COMPARED]
    texts = [f"{answer.title}. {answer.text}"[:_COMPARED_CHARS] for answer in answers]
    asked, *embeddings = embedder.embed([question, *texts])
    best = None
    best_sum = _LEAST_SUM
    for answer, embedding in zip(answers, embeddings, strict=True):
        similarity = float(asked.vector @ embedding.vector)
        if embedder.multilingual:
            similarity -= _MULTILINGUAL_BASELINE
        if similarity >= _LEAST_SIMILARITY and similarity + answer.word_share > best_sum:
            best = answer
            best_sum = similarity + answer.word_share
    return best
