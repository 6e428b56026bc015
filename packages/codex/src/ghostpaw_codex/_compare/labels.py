"""How two claims relate.

Embeddings say that two claims are about the same thing, and can't tell agreement from denial. So
`duplicate` is given only when the words themselves show it, and any doubt is a possible conflict.
"""

import re
from collections.abc import Set
from itertools import takewhile

from ghostpaw_codex._beliefs import vocabulary
from ghostpaw_codex._beliefs.records import Relation, claim_key
from ghostpaw_codex._compare.parsing import (
    Reading,
    canonical,
    in_active_voice,
    is_number,
    read_claim,
    root,
)
from ghostpaw_core.words import is_unspaced

RELATED_FROM = 0.45
_RIVALS_FROM = 0.5
_SAME_SUBJECT_FROM = 0.75
# A value, such as a name, has at most this many words.
_VALUE_WORDS = 3
_SHORT_TOPIC = 5
_VERB = re.compile(r"[^siu]s$|ed$|ing$")
_NEGATING_PREFIXES = ("un", "in", "im", "dis", "non", "не")

_GROUPS = [frozenset(map(canonical, group)) for group in vocabulary.EXCLUSIVE_VALUES]
_VALUES = frozenset().union(*_GROUPS)
_VALUE_ROOTS = frozenset(map(root, _VALUES))
_COUNTERPARTS = [frozenset(map(root, group)) for group in vocabulary.COUNTERPARTS]
_GENERIC = frozenset(map(root, vocabulary.GENERIC))
_NOT_EXCLUSIVE = frozenset(map(canonical, vocabulary.NOT_EXCLUSIVE))


def relate(first: str, second: str, similarity: float) -> Relation | None:
    """Label two claims whose vectors have this cosine. None means that they aren't near."""
    a, b = read_claim(first), read_claim(second)
    if not (a.essence and b.essence):
        return "duplicate" if claim_key(first) == claim_key(second) else None
    other_value = _name_other_values(a, b)
    # Most pairs differ in topic, which spares them the closer looks.
    if a.topic == b.topic and not other_value and _say_the_same(first, second):
        return "duplicate"
    if _denies(a, b) or _denies(b, a) or sorted(a.essence) == sorted(b.essence):
        return "possible_conflict"
    replaced = _value_replaced(a, b)
    shared = _overlap(a.topic - _GENERIC, b.topic - _GENERIC)
    one_denies = bool(a.denied) != bool(b.denied)
    if not one_denies and (_moves_on_from(a, b, similarity) or _moves_on_from(b, a, similarity)):
        return "possible_conflict"
    if one_denies or _are_counterparts(a, b):
        return "related" if shared >= 0.5 or similarity >= RELATED_FROM else None
    if other_value and _same_subject(a, b, similarity):
        return "possible_conflict"
    # "We use X" and "We use Y" share no subject: only their meaning can set them at odds.
    if replaced and (shared or similarity >= _RIVALS_FROM) and _fill_one_slot(a, b):
        return "possible_conflict"
    return "related" if replaced or shared > 0.5 or similarity >= RELATED_FROM else None


def _overlap(a: Set[str], b: Set[str]) -> float:
    """The share of the smaller set that the other has too."""
    return len(a & b) / (min(len(a), len(b)) or 1)


def _is_mostly_shared(a: Set[str], b: Set[str]) -> bool:
    """Long claims share a few words by chance, so they must share more."""
    return _overlap(a, b) > (0.5 if max(len(a), len(b)) <= _SHORT_TOPIC else 0.75)


def _say_the_same(first: str, second: str) -> bool:
    return read_claim(first).essence == read_claim(second).essence or any(
        _phrase_moved(one, other) or _voice_changed(one, other)
        for one, other in ((first, second), (second, first))
    )


def _phrase_moved(fronted: str, other: str) -> bool:
    """Whether one is "On Tuesdays, we deploy" to the other's "We deploy on Tuesdays"."""
    opens = [
        claim.split(None, 1)[0].lower() in vocabulary.PREPOSITIONS for claim in (fronted, other)
    ]
    a, b = read_claim(fronted), read_claim(other)
    turns = (a.essence[at:] + a.essence[:at] for at in range(len(a.essence)))
    return opens == [True, False] and a.words == b.words and b.essence in turns


def _voice_changed(passive: str, active: str) -> bool:
    """Whether one is "Tests are run nightly" to the other's "We run tests nightly"."""
    roots = in_active_voice(passive)
    return bool(roots) and roots == tuple(map(root, read_claim(active).essence))


def _moves_on_from(a: Reading, b: Reading, similarity: float) -> bool:
    """Whether `a` says that its subject changed, and `b` gives that subject another value."""
    if a.words.isdisjoint(vocabulary.CHANGES):
        return False
    at = next(at for at, word in enumerate(a.essence) if word in vocabulary.CHANGES)
    before, after = (a.topic & {*map(root, part)} for part in (a.essence[:at], a.essence[at + 1 :]))
    subject = before - _GENERIC
    return (
        subject <= b.topic
        and (bool(subject) or similarity >= _RIVALS_FROM)
        and not after <= b.topic
        and 0 < len(b.topic - before) <= _VALUE_WORDS
    )


def _are_counterparts(a: Reading, b: Reading) -> bool:
    """Whether the claims differ in a value, as well as being about staging and production, say."""
    only_a, only_b = a.topic - b.topic, b.topic - a.topic
    return any(
        group & only_a and group & only_b and only_a - group and only_b - group
        for group in _COUNTERPARTS
    )


def _fill_one_slot(a: Reading, b: Reading) -> bool:
    """Whether the words in which the claims differ are values that can't both hold."""
    common = takewhile(lambda pair: pair[0] == pair[1], zip(a.essence, b.essence, strict=False))
    if any(word in _NOT_EXCLUSIVE for word, _ in common):
        return False
    slots = _slot(a, a.topic - b.topic), _slot(b, b.topic - a.topic)
    if slots[0] is None or slots[1] is None:
        return False
    # "On Fridays" and "with care" answer different questions.
    leads = {lead for lead in slots if lead in vocabulary.PREPOSITIONS}
    return len(leads) < 2


def _slot(claim: Reading, own: Set[str]) -> str | None:
    """The word before `own`, if these stand together as a name does, and aren't a predicate."""
    places = [at for at, word in enumerate(claim.spelled) if root(word) in own]
    run = claim.spelled[places[0] : places[-1] + 1]
    lead = claim.spelled[places[0] - 1] if places[0] else ""
    if len(run) == 1 or is_unspaced(run[0]):
        return lead
    if lead in vocabulary.BEFORE_VALUES:
        return lead if len(run) <= len(places) + 1 else None
    return lead if len(run) == len(places) and not _VERB.search(run[0]) else None


def _denies(a: Reading, b: Reading) -> bool:
    """Whether a clause of `a` denies what `b` affirms."""
    return any(
        _is_mostly_shared(clause, b.affirmed)
        and len(clause) <= 4 * len(b.affirmed)
        and clause not in b.denied
        for clause in a.denied
    ) or (bool(a.denied) and not b.denied and a.topic == b.topic and len(a.words - b.words) <= 2)


def _name_other_values(a: Reading, b: Reading) -> bool:
    """Whether each has its own number, or its own word from a set of exclusive ones."""
    only_a, only_b = a.words - b.words, b.words - a.words
    if any(map(is_number, only_a)) and any(map(is_number, only_b)):
        return True
    if only_a & _VALUES and any(group & only_a and group & only_b for group in _GROUPS):
        return True
    return any(
        word.startswith(_NEGATING_PREFIXES)
        and any(word.removeprefix(prefix) in others for prefix in _NEGATING_PREFIXES)
        for own, others in ((only_a, only_b), (only_b, only_a))
        for word in own
    )


def _same_subject(a: Reading, b: Reading, similarity: float) -> bool:
    """Whether the claims are about one thing, once the values in which they differ are left out."""
    values = {word for word in a.topic ^ b.topic if word in _VALUE_ROOTS or is_number(word)}
    subject_a, subject_b = a.topic - values, b.topic - values
    sizes = sorted((len(subject_a), len(subject_b)))
    if similarity >= _SAME_SUBJECT_FROM and (
        sizes[1] <= _SHORT_TOPIC or _overlap(subject_a, subject_b) > 0.7
    ):
        return True
    return subject_a == subject_b or (
        _is_mostly_shared(subject_a, subject_b) and sizes[1] <= 4 * sizes[0]
    )


def _value_replaced(a: Reading, b: Reading) -> bool:
    """Whether a few telling words stand in the place of others, in much the same sentence."""
    own = (a.topic - b.topic, b.topic - a.topic)
    if not all(own):
        return False
    # An unspaced script comes as characters, about two to a word.
    size = max(sum(0.5 if is_unspaced(word) else 1 for word in words) for words in own)
    common = {*a.essence} & {*b.essence} | a.words & b.words & {"use"}
    kept = sum(0.5 if is_unspaced(word) else 1 for word in common)
    same_start = a.opening == b.opening
    return size <= _VALUE_WORDS and kept >= (size if same_start else 2 * size)
