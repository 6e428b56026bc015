"""A title with its `+tag` and `due:`, and where a time or a rhythm ends among other words."""

import re
from collections.abc import Callable

from ghostpaw_core import clock
from ghostpaw_core.errors import ClarificationError, InvalidInputError
from ghostpaw_questlog._entities.shared import spoken_times
from ghostpaw_questlog._entities.shared.calendar_words import is_only_about_time

# Takes a phrase and the name of its option, and raises InvalidInputError if it can't be read.
_PhraseParser = Callable[[str, str], object]

_MAX_PHRASE_WORDS = 10
# A phrase never ends with one of these.
_LINKING_WORDS = ("on", "the", "and", "&", "of", "in", "each", "every")
# These may stand between a phrase and its time of day.
_WORDS_BEFORE_CLOCK = ("at", "-", "to", "until")
# Such as "--tag", "+home" or "FREQ=DAILY".
_ENDS_PHRASE = re.compile(r"-.|\+\D|.*=")
# Such as "at 9", "by 5" or "at 9 to 10". These may begin a title, so nothing else may follow.
_VAGUE_TIME = re.compile(
    r"(?:at|by|@|to|until|till|-) \d\d?(?: ?(?:[-–,]|to|until|till|and) ?\d\d?)?(?: o['’]?clock)?"
)
# A phrase that ends in a bare hour, as "friday at 9" does.
_ENDS_IN_BARE_HOUR = re.compile(r".*(?:\bat |@ ?)\d\d?")
# Such as "9:00", "25:00", "5pm" or "14:00-15:00". It belongs to the phrase, valid or not.
_CLOCK_WORD = re.compile(r"\d\d?(?:[:h]\d\d|(?:[-–.]\d\d?)?[ap]m\b).*", re.IGNORECASE)
# Such as "+home", but not "+3d".
_TAG_WORD = re.compile(r"\+[^\W\d]\S*")
_WORD = re.compile(r'(?:"[^"]*"|\S)+')


def split_line(line: str) -> list[str]:
    """A line's words, where no shell has split it. Words in double quotes count as one."""
    words = []
    for word in _WORD.findall(line):
        if word.startswith('due:"'):
            word = word.replace('"', "")
        words.append(word)
    return words


def split_title(
    words: list[str], tags: list[str], due: str | None
) -> tuple[str, list[str], str | None]:
    """Take Taskwarrior's `+tag` and `due:next monday` out of a title. In quotes they stay text."""
    title_words = []
    tags = list(tags)
    rest = list(words)
    while rest:
        word = rest.pop(0)
        if _TAG_WORD.fullmatch(word):
            tags.append(word.removeprefix("+"))
        elif due is None and _is_due_argument(word):
            rest.insert(0, word.removeprefix("due:"))
            due = pop_phrase(rest, parse_time_phrase)
        else:
            title_words.append(word)
    return " ".join(title_words), tags, due


def _is_due_argument(argument: str) -> bool:
    """Whether this is "due:" with one word or a time, and not a quoted title that begins so."""
    if not argument.startswith("due:"):
        return False
    value = argument.removeprefix("due:")
    if re.fullmatch(r"\S+", value):
        return True
    return value[:1].isalnum() and _can_parse(value, parse_time_phrase)


def parse_time_phrase(text: str, option: str) -> object:
    return spoken_times.parse_slot(text, option, clock.now())


def _can_parse(phrase: str, parse: _PhraseParser) -> bool:
    try:
        parse(phrase, "")
    except ClarificationError as error:
        # The words are a time, about which the person will be asked.
        return error.reason == "ambiguous_hour"
    except InvalidInputError:
        return False
    return True


def pop_phrase(words: list[str], parse: _PhraseParser) -> str:
    """Remove the phrase that `words` begins with, and return it."""
    length = _phrase_length(_candidate_words(words), parse)
    phrase = " ".join(words[:length])
    del words[:length]
    return phrase


def _candidate_words(words: list[str]) -> list[str]:
    """The words that may belong to the phrase: those before the next option, tag or rule."""
    candidates = words[:1]
    if "=" in words[0]:
        return candidates
    for word in words[1:_MAX_PHRASE_WORDS]:
        if _ENDS_PHRASE.match(word):
            break
        candidates.append(word)
    return candidates


def _phrase_length(words: list[str], parse: _PhraseParser) -> int:
    """How many of the words belong to the phrase.

    What looks like a time always does, so that it is read or refused, and not put in the title.
    """
    length = _longest_readable_length(words, parse)
    rest = words[length:]
    rest_text = " ".join(rest)
    if _VAGUE_TIME.fullmatch(rest_text.lower()) or is_only_about_time(rest_text):
        return len(words)
    if rest and _CLOCK_WORD.fullmatch(rest[0]):
        return length + 1
    if len(rest) > 1 and rest[0] in _WORDS_BEFORE_CLOCK and _CLOCK_WORD.fullmatch(rest[1]):
        return length + 2
    return length


def _longest_readable_length(words: list[str], parse: _PhraseParser) -> int:
    """The most words from the start that can be parsed together, and at least one."""
    for length in range(len(words), 1, -1):
        phrase = " ".join(words[:length])
        if words[length - 1].lower() in _LINKING_WORDS:
            continue
        if length < len(words) and _ENDS_IN_BARE_HOUR.fullmatch(phrase.lower()):
            # It may be a number in the title, as in "at 9 Elm Street".
            continue
        if _can_parse(phrase, parse):
            return length
    return 1
