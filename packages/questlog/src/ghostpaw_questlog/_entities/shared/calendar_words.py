"""The words in which people say times and rhythms."""

import re
from datetime import time

from ghostpaw_core.errors import ClarificationError

WEEKDAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_UNIT_ABBREVIATIONS = {
    "minute": ("min", "mins"),
    "hour": ("h", "hr", "hrs"),
    "day": ("d",),
    "week": ("w", "wk", "wks"),
    "month": ("mo", "mos"),
    "year": ("y", "yr", "yrs"),
}
# The unit for each of its spellings: "hour", "hours" and "hr" all give "hour".
UNITS = {
    spelling: unit
    for unit, abbreviations in _UNIT_ABBREVIATIONS.items()
    for spelling in (unit, f"{unit}s", *abbreviations)
}
_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve"
NUMBERS = {word: number for number, word in enumerate(_NUMBER_WORDS.split(), 1)}

# "noon", "14:00", "2:30 pm", "2pm" or "2.30pm".
TIME_OF_DAY = r"noon|\d\d?:\d\d(?: ?[ap]m)?|\d\d?(?:\.\d\d)? ?[ap]m"
# The "9" in "at 9" or "@9".
_BARE_HOUR = r"(?:(?<=\bat )|(?<=@)|(?<=@ ))\d\d?"
# A time of day within a phrase, such as " at 9:00" or " at 9". Group 1 is the time.
TIME_IN_PHRASE = rf"(?:^|\s)(?:at |by |@ ?)?({TIME_OF_DAY}|{_BARE_HOUR})(?=\s|$)"
# "1st" or "22nd". Group 1 is the number.
NTH = r"(\d\d?)(?:st|nd|rd|th)"
# Words that occur in times and rhythms, but are no sign of one by themselves.
_CONNECTING_WORDS = (
    *("a", "an", "the", "and", "&", "or", "of", "in", "on", "at", "@", "by", "for", "to", "-", "–"),
    *("from", "until", "till", "through", "thru", "between", "before", "after", "around"),
    *("starting", "beginning", "ending", "except", "but", "not", "every", "each", "all", "other"),
    *("this", "next", "last", "first", "second", "third", "fourth", "half", "past", "end", "times"),
)
# A line each: numbers ("3d", "9am", "4-6"), named times, parts of a day or week, and zones (two).
_TIME_WORD = re.compile(
    rf"\d+(?:[ap]?m|{'|'.join(UNITS)})?|{NTH}|\d\d?[-–.]\d\d?|\d\d?:\d\d\S*|\d{{4}}-\d\d-\d\d"
    r"|today|tomorrow|tonight|yesterday|now|ago|noon|midnight|[ap]m"
    r"|(?:morning|afternoon|evening|night|weekday|workday|weekend)s?"
    r"|(?:utc|gmt)(?:[+-][\d:]+)?|[ecmp][sd]?t|[cwe]es?t|[bij]st"
    r"|(?:africa|america|asia|australia|europe|pacific)/\w+"
)


def is_only_about_time(text: str) -> bool:
    """Whether these words can hardly be anything else: `next week`, `until jan 31`, `UTC`."""
    words = [word for word in normalize_phrase(text).split() if word not in _CONNECTING_WORDS]
    if all(word.isdecimal() for word in words):
        # A bare number may as well be a chapter's or a room's.
        return False
    return all(_is_time_word(word) for word in words)


def _is_time_word(word: str) -> bool:
    if word in UNITS or word in NUMBERS or _TIME_WORD.fullmatch(word):
        return True
    return find_name_index(word.removesuffix("s"), WEEKDAY_NAMES + MONTH_NAMES) is not None


def normalize_phrase(text: str) -> str:
    """In lower case, without commas, and with single spaces."""
    phrase = re.sub(r"(?<=[\d ])([ap])\.m\.?", r"\1m", text.lower())  # "9 a.m." to "9 am"
    phrase = re.sub(r"(?<=\d) ?o['’]clock", ":00", phrase)  # "9 o'clock" to "9:00"
    return " ".join(phrase.replace(",", " ").split())


def remove_match(match: re.Match[str]) -> str:
    """The phrase that was searched, with a space in place of the match."""
    return f"{match.string[: match.start()]} {match.string[match.end() :]}"


def find_name_index(word: str, names: tuple[str, ...]) -> int | None:
    """The index of the name that `word` spells or abbreviates, with three letters or more."""
    prefix = word.removesuffix(".")
    if len(prefix) < 3:
        return None
    for index, name in enumerate(names):
        if name.startswith(prefix):
            return index
    return None


def check_hour_is_clear(phrase: str) -> None:
    """Hours are read on the 24-hour clock, but who says "at 3" seldom means the night."""
    match = re.search(TIME_IN_PHRASE, phrase)
    if match and re.fullmatch("[1-6]", match[1]):
        morning = f"{match[1]}am"
        afternoon = f"{match[1]}pm"
        raise ClarificationError(
            f"'at {match[1]}' can be before or after noon. Write {morning} or {afternoon}.",
            reason="ambiguous_hour",
            options=[morning, afternoon],
        )


def parse_time_of_day(phrase: str) -> time:
    """Read a `TIME_OF_DAY` or a bare hour. Raises `ValueError` for a time that no clock shows."""
    if phrase == "noon":
        return time(12)
    numbers = re.findall(r"\d+", phrase)
    if not numbers:
        raise ValueError(phrase)
    hour = int(numbers[0])
    minute = 0
    if len(numbers) > 1:
        minute = int(numbers[1])
    if phrase.endswith(("am", "pm")):
        if not 1 <= hour <= 12:
            raise ValueError(phrase)
        hour %= 12
        if phrase.endswith("pm"):
            hour += 12
    return time(hour, minute)
