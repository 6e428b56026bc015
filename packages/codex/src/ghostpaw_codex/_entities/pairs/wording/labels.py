"""How two claims relate.

Embeddings say that two claims are about the same thing, and can't tell agreement from denial. So
`duplicate` and `possible_conflict` are given only where the words show it. The rest is `related`,
for the agent to judge.
"""

from ghostpaw_codex._entities.beliefs.belief import claim_key
from ghostpaw_codex._entities.pairs.relations import Relation
from ghostpaw_codex._entities.pairs.wording import english
from ghostpaw_codex._entities.pairs.wording.denials import denies
from ghostpaw_codex._entities.pairs.wording.parsing import (
    ParsedClaim,
    active_voice_roots,
    core_roots,
    parse_claim,
)
from ghostpaw_codex._entities.pairs.wording.rival_values import differ_in_value

# Claims are related if they share this part of the shorter one's topic.
_RELATED_OVERLAP = 0.5
# Claims that differ in more topic words than this differ in more than a value.
_MOST_DIFFERING_WORDS = 7


def label_relation(first: str, second: str, *, is_similar: bool) -> Relation | None:
    """Label two claims, given whether their vectors are near. None means that they aren't near."""
    a = parse_claim(first)
    b = parse_claim(second)
    if not (a.core_words and b.core_words):
        if claim_key(first) == claim_key(second):
            return "duplicate"
        return None

    shorter_topic_size = max(1, min(len(a.topic), len(b.topic)))
    overlap = len(a.topic & b.topic) / shorter_topic_size
    are_short = len(a.core_words) <= 2 and len(b.core_words) <= 2
    start_alike = are_short and a.words[:2] == b.words[:2]
    # Most pairs have no word in common, and skip the slower checks.
    if not (overlap or is_similar or start_alike or a.core_words[0] == b.core_words[0]):
        return None

    if denies(a, b) or denies(b, a):
        return "possible_conflict"
    if len(a.topic ^ b.topic) <= _MOST_DIFFERING_WORDS and differ_in_value(a, b):
        return "possible_conflict"
    if a.topic == b.topic and _say_the_same(first, second):
        return "duplicate"
    if is_similar or start_alike or overlap >= _RELATED_OVERLAP:
        return "related"
    return None


def _say_the_same(first: str, second: str) -> bool:
    a = parse_claim(first)
    b = parse_claim(second)
    return (
        a.core_words == b.core_words
        or _has_phrase_moved_to_front(a, b)
        or _has_phrase_moved_to_front(b, a)
        or _is_passive_of(first, second)
        or _is_passive_of(second, first)
    )


def _has_phrase_moved_to_front(claim: ParsedClaim, other: ParsedClaim) -> bool:
    """Whether `claim` is "On Tuesdays, we deploy" to the other's "We deploy on Tuesdays"."""
    if claim.words[0] not in english.PREPOSITIONS or other.words[0] in english.PREPOSITIONS:
        return False
    differing_words = set(claim.words) ^ set(other.words)
    if not differing_words <= {",", "."}:
        return False
    words = claim.core_words
    return any(words[cut:] + words[:cut] == other.core_words for cut in range(len(words)))


def _is_passive_of(passive: str, active: str) -> bool:
    """Whether one is "Tests are run nightly" to the other's "We run tests nightly"."""
    roots = active_voice_roots(passive)
    return bool(roots) and roots == core_roots(active)
