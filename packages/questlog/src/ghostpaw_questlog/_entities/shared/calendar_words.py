"""The words in which people say times and rhythms."""

import re
from datetime import time

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
UNITS = {
    spelling: unit
    for unit, others in {
        "minute": ("min", "mins"),
        "hour": ("h", "hr", "hrs"),
        "day": ("d",),
        "week": ("w", "wk", "wks"),
        "month": ("mo", "mos"),
        "year": ("y", "yr", "yrs"),
    }.items()
    for spelling in (unit, f"{unit}s", *others)
}
_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve"
NUMBERS = {word: number for number, word in enumerate(_NUMBER_WORDS.split(), 1)}

TIME_OF_DAY = r"noon|\d\d?:\d\d(?: ?[ap]m)?|\d\d?(?:\.\d\d)? ?[ap]m"
CLOCK = rf"(?:^|\s)(?:at |by |@ ?)?({TIME_OF_DAY})(?=\s|$)"
NTH = r"(\d\d?)(?:st|nd|rd|th)"
# The other words that times and rhythms are said with, whether or not we can read the whole.
_JOINTS = (
    *("a", "an", "the", "and", "&", "or", "of", "in", "on", "at", "@", "by", "for", "to", "-", "–"),
    *("from", "until", "till", "through", "thru", "between", "before", "after", "around"),
    *("starting", "beginning", "ending", "except", "but", "not", "every", "each", "all", "other"),
    *("this", "next", "last", "first", "second", "third", "fourth", "half", "past", "end", "times"),
)
_TIME_WORD = re.compile(
    rf"\d+(?:[ap]?m|{'|'.join(UNITS)})?|{NTH}|\d\d?[-–.]\d\d?|\d\d?:\d\d\S*|\d{{4}}-\d\d-\d\d"
    r"|today|tomorrow|tonight|yesterday|now|ago|noon|midnight|[ap]m"
    r"|(?:morning|afternoon|evening|night|weekday|workday|weekend)s?"
    r"|(?:utc|gmt)(?:[+-][\d:]+)?|[ecmp][sd]?t|[cwe]es?t|[bij]st"
    r"|(?:africa|america|asia|australia|europe|pacific)/\w+"
)


def is_only_about_time(text: str) -> bool:
    """Whether these words can hardly be anything else: `next week`, `until jan 31`, `UTC`."""
    words = [word for word in normalize_phrase(text).split() if word not in _JOINTS]
    # A bare number may as well be a chapter's or a room's.
    return not all(map(str.isdecimal, words)) and all(
        word in UNITS
        or word in NUMBERS
        or _TIME_WORD.fullmatch(word)
        or find_name_index(word.removesuffix("s"), DAYS + MONTHS) is not None
        for word in words
    )


def normalize_phrase(text: str) -> str:
    """In lower case, without commas, and with single spaces."""
    said = re.sub(r"(?<=[\d ])([ap])\.m\.?", r"\1m", text.lower())
    said = re.sub(r"(?<=\d) ?o['’]clock", ":00", said)
    return " ".join(said.replace(",", " ").split())


def find_name_index(word: str, names: tuple[str, ...]) -> int | None:
    """Which name a word of three letters or more begins."""
    word = word.removesuffix(".")
    return next((i for i, name in enumerate(names) if word[2:] and name.startswith(word)), None)


def parse_time_of_day(said: str) -> time:
    """Raises `ValueError` for a time that no clock shows."""
    if said == "noon":
        return time(12)
    hour, minute = map(int, [*re.findall(r"\d+", said), "0"][:2])
    if said.endswith("m"):
        if not 1 <= hour <= 12:
            raise ValueError(said)
        hour = hour % 12 + 12 * said.endswith("pm")
    return time(hour, minute)
