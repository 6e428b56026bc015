"""Whether two texts on one subject point the same way, which embeddings can't tell.

Each negation turns a clause around, so "never approve without tests" (two) sides with "ask for
tests" (none) and against "approved without tests" (one).
"""

import re
from functools import lru_cache

from ghostpaw_core.text.words import NEGATIONS, fold, is_unspaced, words
from ghostpaw_souls._entities.souls.essence import word_stems

_CLAUSE_END = re.compile(r"[,;:.!?](?:\s|$)|[，。；]|\s(?:and|but|because|so|until|unless|when)\s")
# Beside core's negations: contractions, endings, and the verbs that deny what follows them.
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
# "Too long" and "too much jargon" are complaints, however the trait is phrased.
_COMPLAINT = re.compile(r"\b(?:too \w+|violat\w+|complain\w+)")


def are_opposed(one: str, other: str) -> bool:
    """Whether exactly one of the texts is negated, in the clauses where they are most alike."""
    pairs = ((a, b) for a in _clauses(one) for b in _clauses(other))
    first, second = max(pairs, key=lambda pair: len(pair[0][0] & pair[1][0]))
    return first[1] != second[1]


def goes_against(observation: str, principle: str) -> bool:
    return bool(_COMPLAINT.search(fold(observation))) or are_opposed(observation, principle)


@lru_cache(maxsize=1024)
def _clauses(text: str) -> list[tuple[frozenset[str], bool]]:
    """Each clause's word stems, and whether it is negated."""
    return [
        (word_stems(clause), _negations_in(clause) % 2 == 1)
        for clause in _CLAUSE_END.split(fold(text), maxsplit=8)
    ]


def _negations_in(clause: str) -> int:
    pieces = (piece for word in words(clause) for piece in (word if is_unspaced(word) else [word]))
    return sum(piece in _NEGATIONS for piece in pieces) + len(_DENIAL.findall(clause))
