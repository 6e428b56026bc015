"""Whether one claim denies the very statement that another makes."""

from itertools import pairwise

from ghostpaw_codex._entities.pairs.wording import english
from ghostpaw_codex._entities.pairs.wording.parsing import Clause, ParsedClaim, topic_of

# How many more topic words a statement may have than a denial that covers it.
_MOST_ADDED_WORDS = 2
_MOST_WORDS_IN_NAME = 2
# What follows one of these is in use: "use REST", "runs on Heroku".
_WORDS_BEFORE_USED_THING = english.VALUE_PREPOSITIONS | {"use", "uses", "is"}
_WORDS_OF_ENDED_USE = english.DISUSE_WORDS | {"use"}
_EXCEPTION_WORDS = ("without", "except")


def denies(claim: ParsedClaim, other: ParsedClaim) -> bool:
    """Whether `claim` denies what `other` affirms.

    A wider denial does: "Never mock the database" denies "Mock the database in unit tests". A
    narrower one is an exception, and one about something else is just another rule.
    """
    if _differs_only_by_denial(claim, other):
        return True
    for denial in claim.denied_clauses:
        if not denial.topic or denial.words[0] in _EXCEPTION_WORDS:
            continue
        if _denies_part_of_topic(other, denial.topic):
            continue
        if _covers_first_clause(denial, claim, other) or _ends_use(denial, claim, other):
            return True
    return False


def _denies_part_of_topic(claim: ParsedClaim, topic: tuple[str, ...]) -> bool:
    return any(set(topic) & set(clause.topic) for clause in claim.denied_clauses)


def _differs_only_by_denial(claim: ParsedClaim, other: ParsedClaim) -> bool:
    """Whether `claim` is `other` with one denial added, give or take a word on each side."""
    if len(claim.denied_clauses) != 1 or other.denied_clauses or claim.topic != other.topic:
        return False
    only_in_claim = set(claim.core_words) - set(other.core_words) - english.DENIALS
    only_in_other = set(other.core_words) - set(claim.core_words)
    return len(only_in_claim) <= 1 and len(only_in_other) <= 1


def _covers_first_clause(denial: Clause, claim: ParsedClaim, other: ParsedClaim) -> bool:
    """Whether the denial opens its claim, and the first clause of `other` starts with its topic."""
    if len(denial.topic) < 2 or denial.words[0] != claim.words[0] or not other.affirmed_clauses:
        return False
    topic = other.affirmed_clauses[0].topic
    if len(topic) > len(denial.topic) + _MOST_ADDED_WORDS:
        return False
    return set(topic) == set(denial.topic) or topic[: len(denial.topic)] == denial.topic


def _ends_use(denial: Clause, claim: ParsedClaim, other: ParsedClaim) -> bool:
    """Whether the denial ends the use of what `other` uses, as "REST was retired" may."""
    if denial.words[0] != "not" and _WORDS_OF_ENDED_USE.isdisjoint(denial.words):
        return False
    if len(denial.topic) > _MOST_WORDS_IN_NAME or len(other.affirmed_clauses) != 1:
        return False
    # What else the claim is about narrows the denial: "In scripts, use sh, not bash".
    if len(claim.topic - other.topic) > 2 * _MOST_WORDS_IN_NAME:
        return False
    [clause] = other.affirmed_clauses
    if not set(denial.topic) <= set(clause.topic):
        return False
    return any(
        previous in _WORDS_BEFORE_USED_THING and topic_of([word]) == denial.topic[:1]
        for previous, word in pairwise(clause.words)
    )
