"""A claim taken apart for comparison: its words, its topic, and what it denies."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from ghostpaw_codex._beliefs import vocabulary
from ghostpaw_core.words import STOP_WORDS, is_unspaced, stem

_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_TOKEN = re.compile(
    r"(?:(?<!\w)[-−+])?\d+(?:[.,:]\d+)*"
    r"|[a-zß-öø-ɏ]+(?:\+\+|#)?"
    rf"|(?:[^\W\d_a-z]|[{_MARKS}])+"
    r"|!=|(?<!\S)\.[a-z]+|[.!](?= |$)"
    r"""|[^\s.'"`‘’“”«»「」_*?‐–-]"""
)
_BREAKS = frozenset(".!,;:()—。、،؛")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
# "Plan A" names something, and is no article.
_LETTER_A = re.compile(r"(?<=\w )A\b")
_SPELLED_REWRITES = vocabulary.REWRITES | vocabulary.PARAPHRASES
_REWRITES = [(re.compile(pattern), new) for pattern, new in _SPELLED_REWRITES.items()]
_ANY_REWRITE = re.compile("|".join(_SPELLED_REWRITES))
_PASSIVE = re.compile(r"(.+?) (?:is|are) (\w+ed|run|set|built|written|sent)\b(?: by (.+))?(.*)")
_PLURAL = re.compile(r"(?=.*[aeiouy]).{2,}[^siu]s")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|e|ly)$|(?<=([bgmnprt]))\1(?:ing|ed)$")
_VERBS = {"built": "build", "written": "write", "sent": "send"}


class Reading(NamedTuple):
    """`words` is all of the claim, `essence` leaves out filler, and `topic` has only root words."""

    spelled: tuple[str, ...]
    words: frozenset[str]
    essence: tuple[str, ...]
    opening: str
    topic: frozenset[str]
    affirmed: frozenset[str]
    denied: tuple[frozenset[str], ...]


def _singular(word: str) -> str:
    return word[:-1] if _PLURAL.fullmatch(word) else word


_SYNONYM = {_singular(word): _singular(group[0]) for group in vocabulary.SYNONYMS for word in group}


@lru_cache(maxsize=20_000)
def canonical(word: str) -> str:
    """One spelling for words that surely mean the same: plurals, numbers, a few synonyms."""
    if _THOUSANDS.fullmatch(word):
        return word.replace(",", "")
    singular = _singular(word)
    return vocabulary.NUMBER_WORDS.get(word) or _SYNONYM.get(singular, singular)


@lru_cache(maxsize=20_000)
def root(word: str) -> str:
    """A looser form than `canonical`, good for telling whether two claims share a subject."""
    return _ENDING.sub("", canonical(word)) if word.isascii() else stem(word)


_OFF_TOPIC = (
    STOP_WORDS
    | vocabulary.VAGUE
    | vocabulary.FILLER
    | vocabulary.DENIALS
    | {"user", "team", "must", "may"}
)


def is_number(word: str) -> bool:
    return word[-1].isdigit()


@lru_cache(maxsize=12_000)
def read_claim(claim: str) -> Reading:
    tokens = _tokens(claim)
    clauses = [list(words) for gap, words in groupby(tokens, _BREAKS.__contains__) if not gap]
    words = [word for clause in clauses for word in clause]
    affirmed: set[str] = set()
    denied = []
    for clause in clauses:
        if sum(word in vocabulary.DENIALS for word in clause) % 2:
            denied.append(_topic(clause))
        else:
            affirmed |= _topic(clause)
    essence = tuple(
        canonical(word)
        for word, following in zip(words, [*words[1:], "end"], strict=False)
        if word not in vocabulary.FILLER
        and (word not in vocabulary.LOOSE_PREPOSITIONS or is_number(canonical(following)))
    )
    topic = frozenset(affirmed.union(*denied))
    opening = next((canonical(word) for word in words if word not in STOP_WORDS), "")
    whole = frozenset(map(canonical, words))
    return Reading((*words,), whole, essence, opening, topic, frozenset(affirmed), tuple(denied))


def in_active_voice(claim: str) -> tuple[str, ...]:
    """The roots of a passive claim's essence, in the order of its active form. Else nothing."""
    found = _PASSIVE.fullmatch(claim.casefold())
    if not found or " by " in found[4]:
        return ()
    patient, verb, agent, rest = found.groups("")
    return tuple(map(root, read_claim(f"{agent} {_VERBS.get(verb, verb)} {patient}{rest}").essence))


def _tokens(claim: str) -> list[str]:
    text = _LETTER_A.sub("ª", unicodedata.normalize("NFKC", claim)).casefold()
    if _ANY_REWRITE.search(text):
        for pattern, replacement in _REWRITES:
            text = pattern.sub(replacement, text)
    found: list[str] = _TOKEN.findall(text)
    if text.isascii():
        return found
    return [piece for word in found for piece in (word if is_unspaced(word) else [word])]


@lru_cache(maxsize=20_000)
def _is_topical(word: str) -> bool:
    return word not in _OFF_TOPIC and canonical(word) not in _OFF_TOPIC


def _topic(words: Iterable[str]) -> frozenset[str]:
    return frozenset(root(word) for word in words if _is_topical(word))
