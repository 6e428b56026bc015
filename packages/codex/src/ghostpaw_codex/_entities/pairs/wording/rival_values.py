"""Whether two claims give one subject two values that can't both hold.

Most claims that differ in a word can both hold, so each rule here needs a sign that the place where
they differ has room for one value only.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ghostpaw_codex._entities.pairs.wording import english
from ghostpaw_codex._entities.pairs.wording.amounts import differ_in_amount
from ghostpaw_codex._entities.pairs.wording.parsing import (
    ParsedClaim,
    canonical_word,
    topic_of,
    word_root,
)

Words = Sequence[str]

_MOST_WORDS_IN_VALUE = 4
_EXCLUSIVE_GROUPS = [frozenset(map(canonical_word, group)) for group in english.EXCLUSIVE_VALUES]
_PLACE_VERBS = {tuple(map(canonical_word, pair)) for pair in english.PLACE_VERBS}
_ATTRIBUTES = frozenset(map(canonical_word, english.ATTRIBUTES))
_NON_VALUE_WORDS = (
    english.VALUE_PREPOSITIONS
    | english.LOOSE_PREPOSITIONS
    | english.AUXILIARIES
    | english.DATE_WORDS
)
_WORDS_BEFORE_VALUE = english.VALUE_PREPOSITIONS | {"uses", "use"}
# A person does a thing on several days, and a place is open on several.
_WORDS_OF_RECURRENCE = frozenset(("user", "i", "has", "open", "closed"))
# What is left of the "'s" in "the user's editor".
_POSSESSIVE = "s"
_SENTENCE_ENDS = ".!。"
# "visited", but not "need".
_PAST_TENSE = re.compile("[^e]ed$")


class _Difference(NamedTuple):
    """Two claims as the words that open both, those that each has then, and those that end both."""

    before: Words
    first: Words
    second: Words
    after: Words


def differ_in_value(a: ParsedClaim, b: ParsedClaim) -> bool:
    if a.denied_clauses or b.denied_clauses:
        return False
    a_words = _drop_empty_words(a)
    b_words = _drop_empty_words(b)
    if _reports_move_from(a_words, b_words) or _reports_move_from(b_words, a_words):
        return True

    difference = _find_difference(a_words, b_words)
    opening = difference.before
    if a.words[0] == b.words[0] == "we":
        # "We" was dropped as an empty word, but the verb is looked for after a subject.
        opening = ["we", *opening]
    if _is_past_event(opening) or not (difference.first and difference.second):
        return False
    if _are_opposites(difference):
        return True
    if _has_any(difference.before, english.OPEN_ENDED_VERBS):
        # "Allows 100 requests" counts something. "Supports Python 3.12" names one of several.
        counts_something = bool(topic_of(difference.after[:1]))
        return counts_something and differ_in_amount(a_words, b_words)
    return (
        differ_in_amount(a_words, b_words)
        or _are_swapped(difference)
        or _compete_for_one_value(difference, a.names | b.names)
        or (_compete_for_one_role(difference) and {"a", "an"}.isdisjoint(a.words + b.words))
    )


def _has_any(words: Words, wanted: frozenset[str]) -> bool:
    return not wanted.isdisjoint(words)


def _drop_empty_words(claim: ParsedClaim) -> list[str]:
    return [
        word
        for word in claim.words
        if word not in english.EMPTY_WORDS and word not in _SENTENCE_ENDS
    ]


def _find_difference(first: Words, second: Words) -> _Difference:
    start = _count_shared_start(first, second)
    shared_end = _count_shared_start(first[start:][::-1], second[start:][::-1])
    first_end = len(first) - shared_end
    second_end = len(second) - shared_end
    return _Difference(
        before=first[:start],
        first=first[start:first_end],
        second=second[start:second_end],
        after=first[first_end:],
    )


def _count_shared_start(first: Words, second: Words) -> int:
    count = 0
    for left, right in zip(first, second, strict=False):
        if word_root(left) != word_root(right) and not {left, right} <= english.COPULAS:
            break
        count += 1
    return count


def _is_past_event(words: Words) -> bool:
    """Whether the verb is in the past: "visited" and "was", but not "is stored"."""
    if "was" in words or "were" in words:
        return True
    if _has_any(words, english.AUXILIARIES):
        return False
    return any(word in english.EVENT_VERBS or _PAST_TENSE.search(word) for word in words[1:])


def _are_opposites(difference: _Difference) -> bool:
    """Whether they differ in one word of the predicate, and the two exclude each other."""
    before, first, second, _ = difference
    if len(first) != 1 or len(second) != 1 or _is_in_subject(difference):
        return False
    pair = {first[0], second[0]}
    may_recur = _POSSESSIVE not in before and _has_any(before, _WORDS_OF_RECURRENCE)
    if pair <= english.DATE_WORDS and may_recur:
        return False
    short, long = sorted(pair, key=len)
    if len(short) > 3 and any(long == prefix + short for prefix in english.NEGATING_PREFIXES):
        return True
    if _has_any(before, english.OPEN_ENDED_VERBS):
        return False
    return any(pair <= group for group in _EXCLUSIVE_GROUPS)


def _is_in_subject(difference: _Difference) -> bool:
    """Whether the claims differ before their verb, and so are about two things."""
    if not difference.after or _has_any(difference.before, english.AUXILIARIES):
        return False
    return not difference.before or _has_any(difference.after[:2], english.AUXILIARIES)


def _are_swapped(difference: _Difference) -> bool:
    """Whether two things trade places: "tabs over spaces" and "spaces over tabs"."""
    first = list(difference.first)
    second = list(difference.second)
    for head_size in range(1, _MOST_WORDS_IN_VALUE):
        for tail_size in range(1, _MOST_WORDS_IN_VALUE):
            link = first[head_size:-tail_size]
            if not link or second != first[-tail_size:] + link + first[:head_size]:
                continue
            # "A is B" and "A and B" mean the same either way round.
            if not set(link) <= english.COPULAS and {"and", "or", ",", "/"}.isdisjoint(link):
                return True
    return False


def _compete_for_one_value(difference: _Difference, names: frozenset[str]) -> bool:
    """Whether two names, or two values of an attribute, stand where there is room for one."""
    before, first, second, after = difference
    if not before or max(len(first), len(second)) > _MOST_WORDS_IN_VALUE:
        return False
    if _may_be_one_thing(first, second) or _has_any([*first, *second], _NON_VALUE_WORDS):
        return False

    # The name may have begun already, as in "GitHub Pages" and "GitHub Wiki".
    opening = list(before)
    while len(opening) > 1 and opening[-1] in names:
        opening.pop()
    are_names = _has_any(first, names) and _has_any(second, names)
    # "Deploy to the Frankfurt region"
    if are_names and len(after) == 1 and after[0] in _ATTRIBUTES:
        return True
    # "Use ruff for linting"
    if opening[-1] in ("use", "uses"):
        return bool(after) and after[0] in ("for", "as", "to") and len(first) == len(second) == 1
    if opening[-1] in english.COPULAS:
        return _compete_after_copula(difference, opening, names)
    if opening[-1] == "called":
        return True
    return are_names and _leads_to_one_place(opening)


def _compete_after_copula(difference: _Difference, opening: Words, names: frozenset[str]) -> bool:
    """Whether the values exclude each other after an opening such as "The default branch is"."""
    _, first, second, after = difference
    if len(topic_of(after)) > 1:
        return False
    is_attribute = _has_any(opening[-3:], _ATTRIBUTES)
    follows_colon = opening[-1] == ":"
    if _has_any(first, names) and _has_any(second, names):
        # A person is many things at once, and "Note:" opens any sentence.
        is_person = opening[0] in ("user", "i") and _POSSESSIVE not in opening
        return is_attribute or not (follows_colon or is_person)
    if _has_any(first, names) or _has_any(second, names):
        return False
    describes = any(value[-1].endswith(english.DESCRIBING_ENDINGS) for value in (first, second))
    return is_attribute and (follows_colon or not describes)


def _may_be_one_thing(first: Words, second: Words) -> bool:
    """Whether one value may abbreviate the other, as "AWS" does "Amazon Web Services"."""
    short, long = sorted((first, second), key=lambda value: len("".join(value)))
    initials = "".join(word[0] for word in long)
    return "".join(short) == initials or (len(short) == 1 and short[0] in long)


def _compete_for_one_role(difference: _Difference) -> bool:
    """Whether two subjects are each said to own the search service, say, or to be the team lead."""
    before, first, second, predicate = difference
    if before or len(predicate) < 2 or max(len(first), len(second)) > 2:
        return False
    if _may_be_one_thing(first, second):
        return False
    verb = predicate[0]
    is_role = verb == "is" and predicate[-1] in _ATTRIBUTES
    owns = verb in english.OWNERSHIP_VERBS and not _has_any(predicate, english.VALUE_PREPOSITIONS)
    serves_as = "as" in predicate[1:3]
    return is_role or owns or serves_as


def _leads_to_one_place(opening: Words) -> bool:
    """Whether the words end as "is stored in" or "lives in" do."""
    if len(opening) < 3:
        return False
    auxiliary, verb, preposition = opening[-3:]
    if preposition not in english.VALUE_PREPOSITIONS:
        return False
    is_passive = auxiliary in english.COPULAS and not verb.endswith("ing")
    return is_passive or (verb, preposition) in _PLACE_VERBS


def _reports_move_from(news: Words, old: Words) -> bool:
    """Whether `news` is "CI moved to Buildkite" to an `old` claim such as "CI runs on Jenkins"."""
    verb_index = next((i for i, word in enumerate(news) if word in english.CHANGE_VERBS), 0)
    if not verb_index or news[verb_index + 1 : verb_index + 2] != ["to"]:
        return False
    if _has_any(old, english.CHANGE_VERBS) or len(old) <= 2 or old[-2] not in _WORDS_BEFORE_VALUE:
        return False

    subject = topic_of(news[:verb_index])
    new_value = topic_of(news[verb_index + 2 :])
    old_topic = topic_of(old)
    # Besides the subject, the old claim may only have a verb and a value.
    if not old_topic or len(old_topic) > len(subject) + 2 or old_topic[-1] in new_value:
        return False
    if subject:
        return old_topic[: len(subject)] == subject
    # "The user moved to Berlin" has no topic word for a subject: it meets "The user lives in".
    return [*news[:verb_index], "live"] == old[:2]
