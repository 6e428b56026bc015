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
CLOCK = rf"(?:^|\s)(?:at )?({TIME_OF_DAY})(?=\s|$)"
NTH = r"(\d\d?)(?:st|nd|rd|th)"


def tidy(text: str) -> str:
    """In lower case, without commas, and with single spaces."""
    said = re.sub(r"(?<=[\d ])([ap])\.m\.?", r"\1m", text.lower())
    return " ".join(said.replace(",", " ").split())


def index_of(word: str, names: tuple[str, ...]) -> int | None:
    """Which name a word of three letters or more begins."""
    word = word.removesuffix(".")
    return next((i for i, name in enumerate(names) if word[2:] and name.startswith(word)), None)


def time_of_day(said: str) -> time:
    """Raises `ValueError` for a time that no clock shows."""
    if said == "noon":
        return time(12)
    hour, minute = map(int, [*re.findall(r"\d+", said), "0"][:2])
    if said.endswith("m"):
        if not 1 <= hour <= 12:
            raise ValueError(said)
        hour = hour % 12 + 12 * said.endswith("pm")
    return time(hour, minute)
