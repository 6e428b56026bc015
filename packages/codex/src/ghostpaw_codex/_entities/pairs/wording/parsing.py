"""A claim taken apart for comparison: its words, its topic, and what it denies."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ghostpaw_codex._entities.beliefs import vocabulary
from ghostpaw_codex._entities.pairs.wording import english
from ghostpaw_core.text.words import STOP_WORDS, is_unspaced, stem

_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_TOKEN = re.compile(
    r"(?:(?<!\w)[-−+])?\d+(?:[.,:]\d+)*"
    # A path or an identifier is one word: `src/app.py`, `s3`, `eu-west-1`.
    r"|(?!v\d)[a-z][a-z0-9]*(?:(?:[./_][a-z0-9]+)+/?|/|(?:-[a-z]+)*-?\d[a-z0-9]*)"
    r"|[a-zß-öø-ɏ]+(?:\+\+|#)?"
    rf"|(?:[^\W\d_a-z]|[{_MARKS}])+"
    r"|!=|(?<!\S)\.[a-z]+|[.!](?= |$)"
    r"""|[^\s.'"`‘’“”«»「」_*?‐–-]"""
)
_BREAKS = frozenset(".!,;:()—。、،؛")
_STOPS = frozenset(".!;。؛")
# Code, a capital that doesn't open a sentence, or what no plain word has.
_NAME = re.compile(r"`[^`]+`|(?<=[^\s.!?] )[A-ZÀ-Þ][\w+#]*|\b[^\W\d]+(?:[A-Z\d_/]|\.\w)[\w./-]*")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
# "Plan A" names something, and is no article.
_LETTER_A = re.compile(r"(?<=\w )A\b")
_SPELLED_REWRITES = english.REWRITES | english.PARAPHRASES
_REWRITES = [(re.compile(pattern), new) for pattern, new in _SPELLED_REWRITES.items()]
_ANY_REWRITE = re.compile("|".join(_SPELLED_REWRITES))
_PASSIVE = re.compile(r"(.+?) (?:is|are) (\w+ed|run|set|built|written|sent)\b(?: by (.+))?(.*)")
_PLURAL = re.compile(r"(?=.*[aeiouy]).{2,}[^siu]s")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|e|ly)$|(?<=([bgmnprt]))\1(?:ing|ed)$")
_WHOLE = STOP_WORDS | english.DENIALS | english.FILLER_WORDS
_VERBS = {"built": "build", "written": "write", "sent": "send"}


class Clause(NamedTuple):
    """The words between two marks. `topic` has the roots of those that tell, in order."""

    words: tuple[str, ...]
    topic: tuple[str, ...]


class ParsedClaim(NamedTuple):
    """A claim's words in one spelling: all of them with its marks, and `core_words` less filler.

    `names` has those that were written as names or code. A clause that is a condition, or goes on
    from a denial as a list does, is neither affirmed nor denied.
    """

    words: tuple[str, ...]
    core_words: tuple[str, ...]
    topic: frozenset[str]
    names: frozenset[str]
    affirmed_clauses: tuple[Clause, ...]
    denied_clauses: tuple[Clause, ...]


def _singular(word: str) -> str:
    return word[:-1] if _PLURAL.fullmatch(word) and word not in _WHOLE else word


_SYNONYM = {_singular(word): _singular(group[0]) for group in vocabulary.SYNONYMS for word in group}


@lru_cache(maxsize=20_000)
def canonical_word(word: str) -> str:
    """One spelling for words that surely mean the same: plurals, numbers, a few synonyms."""
    if _THOUSANDS.fullmatch(word):
        return word.replace(",", "")
    singular = _singular(word)
    return english.NUMBER_WORDS.get(word) or _SYNONYM.get(singular, singular)


@lru_cache(maxsize=20_000)
def word_root(word: str) -> str:
    """A looser form than `canonical_word`, good for telling whether two claims share a subject."""
    return _ENDING.sub("", canonical_word(word)) if word.isascii() else stem(word)


_OFF_TOPIC = frozenset(
    map(canonical_word, _WHOLE | vocabulary.VAGUE_WORDS | {"user", "team", "must", "may"})
)


def is_number(word: str) -> bool:
    return word[-1].isdigit() and not word[0].isalpha()


@lru_cache(maxsize=12_000)
def parse_claim(claim: str) -> ParsedClaim:
    tokens = [canonical_word(token) for token in _tokens(claim)]
    words = [token for token in tokens if token not in _BREAKS]
    essence = tuple(
        word
        for word, following in zip(words, [*words[1:], "end"], strict=False)
        if word not in english.FILLER_WORDS
        and (word not in english.LOOSE_PREPOSITIONS or is_number(following))
    )
    names = map(canonical_word, _TOKEN.findall(" ".join(_NAME.findall(claim)).casefold()))
    topic = frozenset(topic_of(words))
    return ParsedClaim(tuple(tokens), essence, topic, frozenset(names), *_clauses(tokens))


def topic_of(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(
        word_root(word) for word in words if word not in _OFF_TOPIC and word not in _BREAKS
    )


def _clauses(tokens: list[str]) -> tuple[tuple[Clause, ...], tuple[Clause, ...]]:
    affirmed, denied = [], []
    words: list[str] = []
    follows_denial = False
    for token in [*tokens, "."]:
        if token not in _BREAKS:
            words.append(token)
            continue
        clause = Clause(tuple(words), topic_of(words))
        denials = sum(word in english.DENIALS for word in words)
        # In "Never: push to main", the denial reaches past its mark.
        if denials and not clause.topic and token in ":—":
            continue
        if words and words[0] not in english.CONDITIONS:
            if denials == 1:
                denied.append(clause)
            elif clause.topic and not denials and not follows_denial:
                affirmed.append(clause)
        follows_denial = (follows_denial or bool(denials)) and token not in _STOPS
        words = []
    return tuple(affirmed), tuple(denied)


def active_voice_roots(claim: str) -> tuple[str, ...]:
    """The roots of a passive claim's core words, in the order of its active form. Else nothing."""
    found = _PASSIVE.fullmatch(claim.casefold())
    if not found or " by " in found[4]:
        return ()
    patient, verb, agent, rest = found.groups("")
    return tuple(
        map(word_root, parse_claim(f"{agent} {_VERBS.get(verb, verb)} {patient}{rest}").core_words)
    )


def _tokens(claim: str) -> list[str]:
    text = _LETTER_A.sub("ª", unicodedata.normalize("NFKC", claim)).casefold()
    if _ANY_REWRITE.search(text):
        for pattern, replacement in _REWRITES:
            text = pattern.sub(replacement, text)
    found: list[str] = _TOKEN.findall(text)
    if text.isascii():
        return found
    return [piece for word in found for piece in (word if is_unspaced(word) else [word])]
