"""A claim taken apart for comparison: its words, its topic, and what it denies."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from ghostpaw_codex._entities.beliefs import vocabulary
from ghostpaw_codex._entities.pairs.wording import english
from ghostpaw_core.text.words import STOP_WORDS, is_unspaced, stem

_COMBINING_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_TOKEN = re.compile(
    # A number: `-5`, `1,000`, `15:30`.
    r"(?:(?<!\w)[-−+])?\d+(?:[.,:]\d+)*"
    # A path or an identifier is one word: `src/app.py`, `s3`, `eu-west-1`.
    r"|(?!v\d)[a-z][a-z0-9]*(?:(?:[./_][a-z0-9]+)+/?|/|(?:-[a-z]+)*-?\d[a-z0-9]*)"
    # A word in Latin letters, such as `café`, `c++` or `c#`.
    r"|[a-zß-öø-ɏ]+(?:\+\+|#)?"
    # A word in another script.
    rf"|(?:[^\W\d_a-z]|[{_COMBINING_MARKS}])+"
    # `!=`, a name such as `.env`, or the end of a sentence.
    r"|!=|(?<!\S)\.[a-z]+|[.!](?= |$)"
    # Any other symbol, except quotes, emphasis and hyphens.
    r"""|[^\s.'"`‘’“”«»「」_*?‐–-]"""
)
_CLAUSE_BREAKS = frozenset(".!,;:()—。、،؛")
_SENTENCE_ENDS = frozenset(".!;。؛")
# Code in backticks, a capitalised word inside a sentence, or a word such as `camelCase` or `a/b`.
_NAME = re.compile(r"`[^`]+`|(?<=[^\s.!?] )[A-ZÀ-Þ][\w+#]*|\b[^\W\d]+(?:[A-Z\d_/]|\.\w)[\w./-]*")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
# "Plan A" names something, and is no article.
_LETTER_A = re.compile(r"(?<=\w )A\b")
_REWRITE_RULES = english.REWRITES | english.PARAPHRASES
_REWRITES = [(re.compile(pattern), new) for pattern, new in _REWRITE_RULES.items()]
_ANY_REWRITE = re.compile("|".join(_REWRITE_RULES))
# "Tests are run by CI nightly": the object, the verb, the doer if any, and the rest.
_PASSIVE = re.compile(r"(.+?) (?:is|are) (\w+ed|run|set|built|written|sent)\b(?: by (.+))?(.*)")
# "tests", but not "class", "status" or "dns".
_PLURAL = re.compile(r"(?=.*[aeiouy]).{2,}[^siu]s")
# The end of "testing", "tested", "cache" and "quickly", or the "ning" of "running".
_ENDING = re.compile(r"(?<=...)(?:ing|ed|e|ly)$|(?<=([bgmnprt]))\1(?:ing|ed)$")
_FUNCTION_WORDS = STOP_WORDS | english.DENIALS | english.FILLER_WORDS
_IRREGULAR_PARTICIPLES = {"built": "build", "written": "write", "sent": "send"}


class Clause(NamedTuple):
    """The words between two punctuation marks. `topic` has its topic words' roots, in order."""

    words: tuple[str, ...]
    topic: tuple[str, ...]


class ParsedClaim(NamedTuple):
    """A claim's words in one spelling: `words` with punctuation, `core_words` without filler.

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
    if _PLURAL.fullmatch(word) and word not in _FUNCTION_WORDS:
        return word[:-1]
    return word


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
    if word.isascii():
        return _ENDING.sub("", canonical_word(word))
    return stem(word)


_OFF_TOPIC = frozenset(
    map(canonical_word, _FUNCTION_WORDS | vocabulary.VAGUE_WORDS | {"user", "team", "must", "may"})
)


def is_number(word: str) -> bool:
    return word[-1].isdigit() and not word[0].isalpha()


@lru_cache(maxsize=12_000)
def parse_claim(claim: str) -> ParsedClaim:
    tokens = [canonical_word(token) for token in _split_tokens(claim)]
    words = [token for token in tokens if token not in _CLAUSE_BREAKS]
    affirmed, denied = _split_clauses(tokens)
    return ParsedClaim(
        words=tuple(tokens),
        core_words=_drop_filler(words),
        topic=frozenset(topic_of(words)),
        names=_find_names(claim),
        affirmed_clauses=affirmed,
        denied_clauses=denied,
    )


def topic_of(words: Iterable[str]) -> tuple[str, ...]:
    """The roots of the words that say what a text is about, in order."""
    return tuple(
        word_root(word) for word in words if word not in _OFF_TOPIC and word not in _CLAUSE_BREAKS
    )


def core_roots(claim: str) -> tuple[str, ...]:
    return tuple(word_root(word) for word in parse_claim(claim).core_words)


def active_voice_roots(claim: str) -> tuple[str, ...]:
    """The `core_roots` of a passive claim's active form. Empty if the claim isn't passive."""
    match = _PASSIVE.fullmatch(claim.casefold())
    if not match:
        return ()
    target, participle, doer, rest = match.groups("")
    if " by " in rest:
        return ()
    verb = _IRREGULAR_PARTICIPLES.get(participle, participle)
    return core_roots(f"{doer} {verb} {target}{rest}")


def _split_tokens(claim: str) -> list[str]:
    """The words and symbols. In a script without spaces, each character is a word."""
    text = _LETTER_A.sub("ª", unicodedata.normalize("NFKC", claim)).casefold()
    if _ANY_REWRITE.search(text):
        for pattern, replacement in _REWRITES:
            text = pattern.sub(replacement, text)
    words: list[str] = _TOKEN.findall(text)
    if text.isascii():
        return words
    tokens: list[str] = []
    for word in words:
        if is_unspaced(word):
            tokens.extend(word)
        else:
            tokens.append(word)
    return tokens


def _drop_filler(words: list[str]) -> tuple[str, ...]:
    kept = []
    for word, next_word in zip_longest(words, words[1:]):
        if word in english.FILLER_WORDS:
            continue
        if word in english.LOOSE_PREPOSITIONS and not (next_word and is_number(next_word)):
            continue
        kept.append(word)
    return tuple(kept)


def _find_names(claim: str) -> frozenset[str]:
    names = " ".join(_NAME.findall(claim)).casefold()
    return frozenset(map(canonical_word, _TOKEN.findall(names)))


def _split_clauses(tokens: list[str]) -> tuple[tuple[Clause, ...], tuple[Clause, ...]]:
    """The affirmed clauses, and the denied ones."""
    affirmed = []
    denied = []
    words: list[str] = []
    follows_denial = False
    for token in [*tokens, "."]:
        if token not in _CLAUSE_BREAKS:
            words.append(token)
            continue
        clause = Clause(tuple(words), topic_of(words))
        denial_count = sum(word in english.DENIALS for word in words)
        # In "Never: push to main", the denial reaches past the colon.
        if denial_count and not clause.topic and token in ":—":
            continue
        if words and words[0] not in english.CONDITIONS:
            if denial_count == 1:
                denied.append(clause)
            elif clause.topic and not denial_count and not follows_denial:
                affirmed.append(clause)
        if token in _SENTENCE_ENDS:
            follows_denial = False
        elif denial_count:
            follows_denial = True
        words = []
    return tuple(affirmed), tuple(denied)
