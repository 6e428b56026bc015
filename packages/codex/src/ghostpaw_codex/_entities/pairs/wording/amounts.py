"""Whether two claims give different numbers for the same thing."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ghostpaw_codex._entities.pairs.wording import english
from ghostpaw_codex._entities.pairs.wording.parsing import is_number, topic_of

# These belong to a number, and don't say what it counts.
_WORDS_OF_AMOUNTS = (
    english.DATE_WORDS
    | english.UNITS.keys()
    | english.LOWER_BOUNDS
    | english.UPPER_BOUNDS
    | english.MEASURING_WORDS
    | {"am", "pm", "st", "nd", "rd", "th"}
)
_SPACE_BETWEEN_DIGITS = re.compile(r"(?<=\d) (?=\d)")
_DECIMAL = re.compile(r"\d+(\.\d+)?")
# A time and the word after it: "3 pm", "15:30 daily".
_TIME_OF_DAY = re.compile(r"(?P<hour>\d\d?)(?::(?P<minute>\d\d)|(?= [ap]m)) .*")


def differ_in_amount(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether each has a number that the other lacks, and they agree on what it counts."""
    first_amounts = _find_amounts(first)
    second_amounts = _find_amounts(second)
    # Of two numbers that differ, one usually says which case is meant: "3 million in 2025".
    if len(first_amounts - second_amounts) != 1 or not second_amounts - first_amounts:
        return False
    if _subject_numbers(first) != _subject_numbers(second):
        return False
    if {_bound_of(first), _bound_of(second)} == {"lower", "upper"}:
        return False
    return _unit_kinds(first) == _unit_kinds(second) and _count_the_same_thing(first, second)


def _find_amounts(words: Sequence[str]) -> set[str | float]:
    """The numbers, in a form in which "60 minutes" is "1 hour", and "3 pm" is "15:00"."""
    # A date such as 2026-03-01 was split into three numbers, but is one value.
    words = _SPACE_BETWEEN_DIGITS.sub("-", " ".join(words)).split()
    return {
        _normalize_amount(word, unit) for word, unit in pairwise([*words, ""]) if is_number(word)
    }


def _normalize_amount(number: str, unit: str) -> str | float:
    if unit in english.UNITS and _DECIMAL.fullmatch(number):
        _, size = english.UNITS[unit]
        return float(number) * size
    time = _TIME_OF_DAY.fullmatch(f"{number} {unit}")
    if not time:
        return number.removesuffix(".0")
    hour = int(time["hour"])
    if unit == "pm":
        hour = hour % 12 + 12
    elif unit == "am":
        hour = hour % 12
    return f"{hour}:{time['minute'] or '00'}"


def _subject_numbers(words: Sequence[str]) -> set[str]:
    """The numbers that name a thing instead of counting: "Step 1", "Issue 412 is"."""
    subject_size = next((i for i, word in enumerate(words) if word in english.AUXILIARIES), 0)
    if not subject_size and len(words) > 3:
        # Without an auxiliary to show where the subject ends, take the first two words.
        subject_size = 2
    numbered = [word for noun, word in pairwise(words) if noun in english.NUMBERED_NOUNS]
    return {word for word in [*words[:subject_size], *numbered] if is_number(word)}


def _bound_of(words: Sequence[str]) -> str | None:
    """Whether the claim gives a "lower" or an "upper" bound. None if neither, or both."""
    has_lower = not english.LOWER_BOUNDS.isdisjoint(words)
    has_upper = not english.UPPER_BOUNDS.isdisjoint(words)
    if has_lower == has_upper:
        return None
    if has_lower:
        return "lower"
    return "upper"


def _unit_kinds(words: Sequence[str]) -> set[str]:
    return {english.UNITS[word][0] for word in words if word in english.UNITS}


def _count_the_same_thing(first: Sequence[str], second: Sequence[str]) -> bool:
    first_topic = _topic_without_amounts(first)
    second_topic = _topic_without_amounts(second)
    differing_words = set(first_topic) ^ set(second_topic)
    if not differing_words:
        return True
    # One may add a word, as long as both open with the same subject.
    return len(differing_words) == 1 and first_topic[:1] == second_topic[:1]


def _topic_without_amounts(words: Sequence[str]) -> tuple[str, ...]:
    return topic_of(word for word in words if not is_number(word) and word not in _WORDS_OF_AMOUNTS)
