"""Whether two claims give one subject two values that can't both hold.

Most claims that differ in a word can both hold, so each rule here needs a sign that the place where
they differ has room for one value only.
"""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from ghostpaw_codex._entities.pairs.wording import english
from ghostpaw_codex._entities.pairs.wording.parsing import (
    ParsedClaim,
    canonical_word,
    is_number,
    topic_of,
    word_root,
)

Words = Sequence[str]

_LONGEST_VALUE = 4
_GROUPS = [frozenset(map(canonical_word, group)) for group in english.EXCLUSIVE_VALUES]
_DATES = frozenset(word for group in english.DAYS_AND_MONTHS for word in group)
_WITH_NUMBERS = _DATES | english.UNITS.keys() | english.LOWER_BOUNDS | english.UPPER_BOUNDS
_WITH_NUMBERS |= english.MEASURING_WORDS | {"am", "pm", "st", "nd", "rd", "th"}
_PLACINGS = {tuple(map(canonical_word, pair)) for pair in english.PLACE_VERBS}
_ATTRIBUTES = frozenset(map(canonical_word, english.ATTRIBUTES))
_NO_VALUES = english.VALUE_PREPOSITIONS | english.LOOSE_PREPOSITIONS | english.AUXILIARIES | _DATES
_RECURS = frozenset(("user", "i", "has", "open", "closed"))
_CLOSINGS = ".!。"
# "Step 1", "Issue 412 is", "Room 12 has": such a number names the subject.
_LABELS_ITS_SUBJECT = 1


class _Difference(NamedTuple):
    """Two claims as the words that open both, those that each has then, and those that end both."""

    before: Words
    first: Words
    second: Words
    after: Words


def differ_in_value(a: ParsedClaim, b: ParsedClaim) -> bool:
    one, other = _plain(a), _plain(b)
    if a.denied_clauses or b.denied_clauses:
        return False
    if _moves_on_from(one, other) or _moves_on_from(other, one):
        return True
    found = _difference(one, other)
    opening = ["we", *found.before] if a.words[0] == b.words[0] == "we" else found.before
    if _tells_of_an_event(opening) or not (found.first and found.second):
        return False
    if _are_opposites(found):
        return True
    if not english.OPEN_ENDED_VERBS.isdisjoint(found.before):
        # "Allows 100 requests" counts something. "Supports Python 3.12" names one of several.
        return bool(topic_of(found.after[:1])) and _differ_in_amount(one, other)
    return (
        _differ_in_amount(one, other)
        or _are_swapped(found)
        or _fill_one_slot(found, a.names | b.names)
        or (_is_held_by_one(found) and {"a", "an"}.isdisjoint(a.words + b.words))
    )


def _plain(claim: ParsedClaim) -> list[str]:
    return [
        word for word in claim.words if word not in english.EMPTY_WORDS and word not in _CLOSINGS
    ]


def _difference(one: Words, other: Words) -> _Difference:
    def shared(left: Words, right: Words) -> int:
        pairs = zip(left, right, strict=False)
        return len(list(takewhile(lambda pair: _is_same(*pair), pairs)))

    start = shared(one, other)
    end = shared(one[start:][::-1], other[start:][::-1])
    first, second = one[start : len(one) - end], other[start : len(other) - end]
    return _Difference(one[:start], first, second, one[len(one) - end :])


def _is_same(one: str, other: str) -> bool:
    return word_root(one) == word_root(other) or {one, other} <= english.COPULAS


def _tells_of_an_event(words: Words) -> bool:
    """Whether the verb is in the past: "visited" and "was", but not "is stored"."""
    if "was" in words or "were" in words:
        return True
    past = (word in english.EVENT_VERBS or re.search("[^e]ed$", word) for word in words[1:])
    return english.AUXILIARIES.isdisjoint(words) and any(past)


def _are_opposites(found: _Difference) -> bool:
    """Whether they differ in one word of the predicate, and the two exclude each other."""
    if len(found.first) != 1 or len(found.second) != 1:
        return False
    pair = {*found.first, *found.second}
    # A person does a thing on several days, and a place is open on several.
    if pair <= _DATES and "s" not in found.before and _RECURS.intersection(found.before):
        return False
    short, long = sorted(pair, key=len)
    is_in_subject = not english.AUXILIARIES.isdisjoint(found.after[:2]) or not found.before
    if is_in_subject and english.AUXILIARIES.isdisjoint(found.before) and found.after:
        return False
    if len(short) > 3 and any(long == prefix + short for prefix in english.NEGATING_PREFIXES):
        return True
    return english.OPEN_ENDED_VERBS.isdisjoint(found.before) and any(
        pair <= each for each in _GROUPS
    )


def _differ_in_amount(one: Words, other: Words) -> bool:
    """Whether each has a number that the other lacks, and they agree on what it counts."""
    amounts = _amounts(one), _amounts(other)
    if not (amounts[0] - amounts[1] and amounts[1] - amounts[0]):
        return False
    # Of two numbers that differ, one usually says which case is meant: "3 million in 2025".
    if len(amounts[0] - amounts[1]) > 1 or _labels(one) != _labels(other):
        return False
    if _side(one) * _side(other) < 0 or _measures(one) != _measures(other):
        return False
    topics = [
        topic_of(word for word in words if not is_number(word) and word not in _WITH_NUMBERS)
        for words in (one, other)
    ]
    own = {*topics[0]} - {*topics[1]}, {*topics[1]} - {*topics[0]}
    if not any(own):
        return True
    # One may add a word, as long as both open with the same subject.
    return topics[0][:1] == topics[1][:1] and not all(own) and len(own[0] | own[1]) == 1


def _amounts(words: Words) -> set[str | float]:
    """The numbers, so spelled that "60 minutes" is "1 hour", and "3 pm" is "15:00"."""
    found: set[str | float] = set()
    # A date such as 2026-03-01 is one value.
    spelled = re.sub(r"(?<=\d) (?=\d)", "-", " ".join(words)).split()
    for word, unit in zip(spelled, [*spelled[1:], ""], strict=True):
        if not is_number(word):
            continue
        if unit in english.UNITS and re.fullmatch(r"\d+(\.\d+)?", word):
            found.add(float(word) * english.UNITS[unit][1])
        elif time := re.fullmatch(r"(\d\d?)(?::(\d\d)|(?= [ap]m)) (.*)", f"{word} {unit}"):
            hour = int(time[1]) % 12 + 12 if unit == "pm" else int(time[1])
            found.add(f"{hour}:{time[2] or '00'}")
        else:
            found.add(word.removesuffix(".0"))
    return found


def _labels(words: Words) -> set[str]:
    """The numbers that are part of the subject."""
    verb = next((at for at, word in enumerate(words) if word in english.AUXILIARIES), 0)
    subject = words[: verb or (_LABELS_ITS_SUBJECT + 1) * (len(words) > 3)]
    numbered = (word for before, word in pairwise(words) if before in english.NUMBERED_NOUNS)
    return set(filter(is_number, [*subject, *numbered]))


def _measures(words: Words) -> set[str]:
    return {english.UNITS[word][0] for word in words if word in english.UNITS}


def _side(words: Words) -> int:
    return bool(english.LOWER_BOUNDS & {*words}) - bool(english.UPPER_BOUNDS & {*words})


def _are_swapped(found: _Difference) -> bool:
    """Whether two things trade places: "tabs over spaces" and "spaces over tabs"."""
    first, second = list(found.first), list(found.second)
    sizes = range(1, _LONGEST_VALUE)
    return any(
        second == [*first[-tail:], *first[head:-tail], *first[:head]]
        and not {*first[head:-tail]} <= english.COPULAS
        and {"and", "or", ",", "/"}.isdisjoint(first[head:-tail])
        for head in sizes
        for tail in sizes
        if head + tail < len(first)
    )


def _fill_one_slot(found: _Difference, names: frozenset[str]) -> bool:
    """Whether two names, or two values of an attribute, stand where there is room for one."""
    before, first, second, after = found
    if max(len(first), len(second)) > _LONGEST_VALUE or _may_be_one_thing(first, second):
        return False
    if not before:
        return False
    # The name may have begun already, as in "GitHub Pages" and "GitHub Wiki".
    begun = len(list(takewhile(names.__contains__, before[:0:-1])))
    opening = before[: len(before) - begun]
    named = sum(not names.isdisjoint(value) for value in (first, second))
    if not _NO_VALUES.isdisjoint([*first, *second]):
        return False
    if named == 2 and len(after) == 1 and after[0] in _ATTRIBUTES:
        return True
    if opening[-1] in ("use", "uses"):
        return bool(after) and after[0] in ("for", "as", "to") and len(first) == len(second) == 1
    if opening[-1] in english.COPULAS:
        describes = any(v[-1].endswith(english.DESCRIBING_ENDINGS) for v in (first, second))
        are_alike = named == 2 or (not named and not (describes and opening[-1] != ":"))
        is_attribute = are_alike and not _ATTRIBUTES.isdisjoint(opening[-3:])
        # A person is many things at once, and "Note:" opens any sentence.
        is_thing = opening[-1] != ":" and (opening[0] not in ("user", "i") or "s" in opening)
        return len(topic_of(after)) <= 1 and (is_attribute or (named == 2 and is_thing))
    if opening[-1] == "called":
        return True
    return named == 2 and _leads_to_one_place(opening)


def _may_be_one_thing(first: Words, second: Words) -> bool:
    """Whether one value may abbreviate the other, as "AWS" does "Amazon Web Services"."""
    short, long = sorted((first, second), key=lambda value: len("".join(value)))
    initials = "".join(word[0] for word in long)
    return "".join(short) == initials or (len(short) == 1 and short[0] in long)


def _is_held_by_one(found: _Difference) -> bool:
    """Whether two subjects are each said to own the search service, say, or to be the team lead."""
    predicate, subjects = found.after, (found.first, found.second)
    if found.before or len(predicate) < 2 or max(map(len, subjects)) > 2:
        return False
    is_role = predicate[0] == "is" and predicate[-1] in _ATTRIBUTES
    holds = predicate[0] in english.OWNERSHIP_VERBS and english.VALUE_PREPOSITIONS.isdisjoint(
        predicate
    )
    return (is_role or holds or "as" in predicate[1:3]) and not _may_be_one_thing(*subjects)


def _leads_to_one_place(opening: Words) -> bool:
    """Whether the words end as "is stored in" or "lives in" do."""
    if len(opening) < 3 or opening[-1] not in english.VALUE_PREPOSITIONS:
        return False
    is_passive = opening[-3] in english.COPULAS and not opening[-2].endswith("ing")
    return is_passive or (opening[-2], opening[-1]) in _PLACINGS


def _moves_on_from(news: Words, held: Words) -> bool:
    """Whether `news` says that its subject has moved to a value that `held` doesn't give it."""
    at = next((at for at, word in enumerate(news) if word in english.CHANGE_VERBS), 0)
    if not at or news[at + 1 : at + 2] != ["to"] or not english.CHANGE_VERBS.isdisjoint(held):
        return False
    subject, value, topic = topic_of(news[:at]), topic_of(news[at + 2 :]), topic_of(held)
    is_placed = len(held) > 2 and held[-2] in english.VALUE_PREPOSITIONS | {"uses", "use"}
    is_about_it = topic[: len(subject)] == subject if subject else [*news[:at], "live"] == held[:2]
    return (
        is_about_it and is_placed and 0 < len(topic) <= len(subject) + 2 and topic[-1] not in value
    )
