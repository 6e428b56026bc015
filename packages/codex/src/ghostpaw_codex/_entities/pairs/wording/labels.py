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
    parse_claim,
    word_root,
)
from ghostpaw_codex._entities.pairs.wording.rival_values import differ_in_value

_SHARED_FROM = 0.5
# Two values have no more telling words between them.
_MOST_DIFFERING = 7


def label_relation(first: str, second: str, *, is_similar: bool) -> Relation | None:
    """Label two claims, given whether their vectors are near. None means that they aren't near."""
    a, b = parse_claim(first), parse_claim(second)
    if not (a.core_words and b.core_words):
        return "duplicate" if claim_key(first) == claim_key(second) else None
    shared = len(a.topic & b.topic) / (min(len(a.topic), len(b.topic)) or 1)
    opens_alike = a.words[:2] == b.words[:2] and max(len(a.core_words), len(b.core_words)) <= 2
    # Most pairs have no word in common, which spares them the closer looks.
    if not (shared or is_similar or opens_alike or a.core_words[0] == b.core_words[0]):
        return None
    may_share_a_subject = len(a.topic ^ b.topic) <= _MOST_DIFFERING
    if denies(a, b) or denies(b, a) or (may_share_a_subject and differ_in_value(a, b)):
        return "possible_conflict"
    if a.topic == b.topic and _say_the_same(first, second):
        return "duplicate"
    return "related" if is_similar or opens_alike or shared >= _SHARED_FROM else None


def _say_the_same(first: str, second: str) -> bool:
    return parse_claim(first).core_words == parse_claim(second).core_words or any(
        _phrase_moved(parse_claim(one), parse_claim(other)) or _voice_changed(one, other)
        for one, other in ((first, second), (second, first))
    )


def _phrase_moved(a: ParsedClaim, b: ParsedClaim) -> bool:
    """Whether `a` is "On Tuesdays, we deploy" to the other's "We deploy on Tuesdays"."""
    opens = [claim.words[0] in english.PREPOSITIONS for claim in (a, b)]
    turns = (a.core_words[at:] + a.core_words[:at] for at in range(len(a.core_words)))
    return (
        opens == [True, False] and {*a.words} ^ {*b.words} <= {",", "."} and b.core_words in turns
    )


def _voice_changed(passive: str, active: str) -> bool:
    """Whether one is "Tests are run nightly" to the other's "We run tests nightly"."""
    roots = active_voice_roots(passive)
    return bool(roots) and roots == tuple(map(word_root, parse_claim(active).core_words))
