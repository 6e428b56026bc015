"""Whether one claim denies the very statement that another makes."""

from ghostpaw_codex._entities.pairs.wording import english
from ghostpaw_codex._entities.pairs.wording.parsing import Clause, ParsedClaim, topic_of

# How many more telling words a statement may have than a denial that covers it.
_MOST_ADDED = 2
_LONGEST_NAME = 2
_USING = english.VALUE_PREPOSITIONS | {"use", "uses", "is"}
_EXCEPTIONS = ("without", "except")


def denies(a: ParsedClaim, b: ParsedClaim) -> bool:
    """Whether `a` denies what `b` affirms.

    A wider denial does: "Never mock the database" denies "Mock the database in unit tests". A
    narrower one is an exception, and one about something else is just another rule.
    """
    if a.denied_clauses and not b.denied_clauses and _say_the_same_but_for_it(a, b):
        return True
    return any(
        _is_among(clause, b.affirmed_clauses, a) or _is_given_up(clause, b, a)
        for clause in a.denied_clauses
        if clause.topic
        and clause.words[0] not in _EXCEPTIONS
        and not any({*clause.topic} & {*other.topic} for other in b.denied_clauses)
    )


def _say_the_same_but_for_it(a: ParsedClaim, b: ParsedClaim) -> bool:
    own = {*a.core_words} - {*b.core_words} - english.DENIALS, {*b.core_words} - {*a.core_words}
    return len(a.denied_clauses) == 1 and a.topic == b.topic and max(map(len, own)) <= 1


def _is_among(denied: Clause, affirmed: tuple[Clause, ...], whole: ParsedClaim) -> bool:
    """Whether a clause starts with all that the denial, which is its claim's first, speaks of."""
    if len(denied.topic) < 2 or denied.words[0] != whole.words[0] or not affirmed:
        return False
    topic = affirmed[0].topic
    is_alike = {*topic} == {*denied.topic} or topic[: len(denied.topic)] == denied.topic
    return is_alike and len(topic) <= len(denied.topic) + _MOST_ADDED


def _is_given_up(denied: Clause, other: ParsedClaim, whole: ParsedClaim) -> bool:
    """Whether the denial ends the use of what `other` uses, as "REST was retired" may."""
    ends_use = denied.words[0] == "not" or not {"use", *english.DISUSE_WORDS}.isdisjoint(
        denied.words
    )
    if not ends_use or len(denied.topic) > _LONGEST_NAME or len(other.affirmed_clauses) != 1:
        return False
    # What else the claim is about narrows the denial: "In scripts, use sh, not bash".
    if len(whole.topic - other.topic) > 2 * _LONGEST_NAME:
        return False
    [clause] = other.affirmed_clauses
    places = [at for at, word in enumerate(clause.words) if topic_of([word]) == denied.topic[:1]]
    return {*denied.topic} <= {*clause.topic} and any(
        at and clause.words[at - 1] in _USING for at in places
    )
