"""Measure recall: on a LoCoMo file, if one is given, and on two invented memories.

    uv run benchmarks/recall.py path/to/locomo10.json

`GHOSTPAW_MODEL` chooses the embedder.
"""

import argparse
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from ghostpaw_codex import NewBelief, connect, download_model, read, write
from ghostpaw_core import embeddings, limits

DATA = Path(__file__).parent / "data"
HELD_OUT = "held out: "
UNANSWERABLE = "unanswerable"
# LoCoMo's adversarial questions have no answer in the conversation.
ADVERSARIAL = 5


class Question(NamedTuple):
    kind: str
    text: str
    answers: set[int]


class Corpus(NamedTuple):
    """Claims for one database. A question's answers are positions among them."""

    claims: list[str]
    questions: list[Question]


def locomo(path: Path) -> Iterator[Corpus]:
    """A claim answers a question when both cite the same turn of the dialogue."""
    for conversation in json.loads(path.read_bytes()):
        observations = [
            observation
            for session in conversation["observation"].values()
            for speaker in session.values()
            for observation in speaker
        ]
        cited = [cited_turns(evidence) for _, evidence in observations]
        questions = []
        for qa in conversation["qa"]:
            answers = {
                position
                for position, claim_turns in enumerate(cited)
                if claim_turns & cited_turns(qa["evidence"])
            }
            if answers and qa["category"] != ADVERSARIAL:
                questions.append(Question("LoCoMo", qa["question"], answers))
        yield Corpus([claim for claim, _ in observations], questions)


def cited_turns(evidence: object) -> set[str]:
    return set(re.findall(r"D\d+:\d+", str(evidence)))


def project_memory(file: str = "project-memory.json", prefix: str = "") -> Corpus:
    data = json.loads((DATA / file).read_bytes())
    claims = [belief.pop("claim") for belief in data["beliefs"]]
    questions = [
        Question(prefix + kind, text, {position})
        for position, belief in enumerate(data["beliefs"])
        for kind, texts in belief.items()
        for text in texts
    ]
    unanswered = [Question(prefix + UNANSWERABLE, text, set()) for text in data[UNANSWERABLE]]
    return Corpus(claims, questions + unanswered)


def ask_questions(corpus: Corpus) -> Iterator[tuple[Question, list[int], list[int]]]:
    """Each question with the positions of its first five results, and of its `maybe`."""
    entries = [NewBelief(claim=claim, source="distilled") for claim in corpus.claims]
    with closing(connect(":memory:")) as db:
        ids = [
            belief.id
            for start in range(0, len(entries), limits.BATCH)
            for belief in write.remember_many(db, entries[start : start + limits.BATCH])
        ]
        for question in corpus.questions:
            results = read.recall(db, question.text, limit=5)
            matches = [ids.index(belief.id) for belief in results]
            maybe = [ids.index(belief.id) for belief in results.maybe]
            yield question, matches, maybe


def count_conflicts(corpus: Corpus) -> int:
    """How many pairs are marked when the claims arrive one by one."""
    with closing(connect(":memory:")) as db:
        for claim in corpus.claims:
            write.remember(db, claim)
        return read.list_conflicts(db, limit=0).total


def is_right(question: Question, results: list[int]) -> bool:
    if not question.answers:
        return not results
    return not question.answers.isdisjoint(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("locomo", nargs="?", type=Path, help="a LoCoMo JSON file")
    parser.add_argument("--misses", action="store_true", help="list the questions that fail")
    parser.add_argument("--tuning", action="store_true", help="leave out the held-out memory")
    arguments = parser.parse_args()
    download_model()
    status = embeddings.model_status()
    if not status["ready"]:
        sys.exit(str(status["notice"]))

    outcomes = defaultdict(list)
    conversations = []
    if arguments.locomo:
        conversations = list(locomo(arguments.locomo))
    corpora = [*conversations, project_memory()]
    if not arguments.tuning:
        corpora.append(project_memory("team-memory.json", HELD_OUT))
    for corpus in corpora:
        for question, results, maybe in ask_questions(corpus):
            right = is_right(question, results)
            outcomes[question.kind].append(
                (is_right(question, results[:1]), right, is_right(question, results + maybe))
            )
            if arguments.misses and not right:
                first = corpus.claims[results[0]] if results else "nothing"
                print(f"{question.kind}: {question.text} -> {first}", file=sys.stderr)

    print(f"Embedder: {status['model']}. An {UNANSWERABLE} question must find nothing.")
    print(f"{'':24}{'questions':>10}{'hit@1':>8}{'hit@5':>8}{'with maybe':>12}")
    for kind, scored in outcomes.items():
        at_one, at_five, filled = map(mean, zip(*scored, strict=True))
        print(f"{kind:24}{len(scored):10}{at_one:8.3f}{at_five:8.3f}{filled:12.3f}")
    claims = sum(len(corpus.claims) for corpus in conversations)
    if claims:
        pairs = sum(map(count_conflicts, conversations))
        print(f"Possible conflicts among LoCoMo's {claims:,} observations: {pairs:,} pairs.")


if __name__ == "__main__":
    main()
