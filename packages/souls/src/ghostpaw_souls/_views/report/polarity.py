"""Whether two texts on one subject point the same way, which embeddings can't tell.

Each negation turns a clause around, so "never approve without tests" (two) sides with "ask for
tests" (none) and against "approved without tests" (one).
"""

import re
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ghostpaw_core.text.words import NEGATIONS, fold, is_unspaced, words
from ghostpaw_souls._entities.souls.essence import word_stems

_MAX_CLAUSE_SPLITS = 8
# Punctuation or a conjunction: "ran it, forgot the tests and left" has three clauses.
_CLAUSE_END = re.compile(r"[,;:.!?](?:\s|$)|[，。；]|\s(?:and|but|because|so|until|unless|when)\s")
# Negations that core's list lacks: "didn't", Japanese endings, "untested", and verbs that deny
# what follows them, as in "skipped the tests".
_DENIAL = re.compile(
    r"""n['’]t\b | ない | ません | \b(?:
        cannot | un(?!der|it)\w{3,}ed
        | (?:avoid|block|reject|lack|neglect|overlook)(?:s|ed|ing)? | miss(?:es|ed|ing)?
        | (?:refus|declin|ignor)(?:e|es|ed|ing) | (?:skip|stop)(?:s|ped|ping)?
        | omit(?:s|ted|ting)? | forg[eo]t\w* | fail(?:s|ed)?\ to
    )\b""",
    re.VERBOSE,
)
_NEGATIONS = frozenset(map(fold, NEGATIONS))
# "Too long" and "too much jargon" are failure_lines, however the trait is phrased.
_COMPLAINT = re.compile(r"\b(?:too \w+|violat\w+|complain\w+)")


class _Clause(NamedTuple):
    stems: frozenset[str]
    is_negated: bool


def are_opposed(first_text: str, second_text: str) -> bool:
    """Whether exactly one of the texts is negated, in the clauses where they are most alike."""
    pairs = product(_split_clauses(first_text), _split_clauses(second_text))
    first, second = max(pairs, key=lambda pair: len(pair[0].stems & pair[1].stems))
    return first.is_negated != second.is_negated


def goes_against(observation: str, principle: str) -> bool:
    return bool(_COMPLAINT.search(fold(observation))) or are_opposed(observation, principle)


@lru_cache(maxsize=1024)
def _split_clauses(text: str) -> list[_Clause]:
    return [
        _Clause(word_stems(clause), is_negated=_count_negations(clause) % 2 == 1)
        for clause in _CLAUSE_END.split(fold(text), maxsplit=_MAX_CLAUSE_SPLITS)
    ]


def _count_negations(clause: str) -> int:
    count = len(_DENIAL.findall(clause))
    for word in words(clause):
        if is_unspaced(word):
            # In scripts without spaces, such as Chinese, a negation is one character of a run.
            count += sum(character in _NEGATIONS for character in word)
        elif word in _NEGATIONS:
            count += 1
    return count
