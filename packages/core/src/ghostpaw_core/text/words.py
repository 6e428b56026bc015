"""Text as words, in any script: what search and comparison take a word to be."""

import re
import unicodedata
from functools import cache, lru_cache

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: no space says where a word ends (in Korean,
# where its particle starts).
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
)
# The vowel signs of Indic scripts are part of their words, but not of `\w`.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_ASCII_WORD = re.compile(r"[a-z]+(?:\+\+|#)(?![a-z])|[a-z0-9]+")
_CAMEL_HUMP = re.compile("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_STEMMERS = {"CYRILLIC": "russian", "ARABIC": "arabic", "GREEK": "greek", "DEVANAGARI": "hindi"}
# Letters with a stroke, which Unicode doesn't decompose, and Arabic's stretching mark.
_PLAIN_LETTERS = str.maketrans("øłđħıى", "oldhiي", "ـ")

STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could d did do does doing for from
    had has have having he her hers him his how i if in into is it its ll m me my of on or our ours
    re s she should so some t than that the their theirs them then there these they this those to
    us ve was we were what when where which while who whom whose why will with would you your
    yours""".split()  # noqa: SIM905
)
# English writes its compounds apart. These words show that a text is in English.
_ENGLISH = STOP_WORDS - {*"a am an as at d do for i in is m me of on s so t was we will".split()}  # noqa: SIM905
_LONG_WORD = re.compile(r"(?<![^\W_])[A-Za-zÀ-ɏ][a-zß-ɏ]{9,59}(?![^\W_])")
_SHORTEST_COMPOUND_IN_ENGLISH = 12

# The words that only negate. What else denies a statement, such as "avoid", is a product's call.
NEGATIONS = frozenset(
    """not no non never none neither nor nothing nobody without
    nicht kein keine keinen keinem keiner nie niemals ohne pas jamais aucun sans nunca sin não sem
    niet geen inte ikke не нет никогда нельзя без ні δεν μην لا لم لن ليس ليست غير بدون לא אין
    नहीं मत không tidak değil 不 没 沒 无 無 禁 勿 않 못 없""".split()  # noqa: SIM905
)


# Compiling the wide character classes takes milliseconds, which ASCII text shouldn't pay.
@cache
def _word_pattern() -> re.Pattern[str]:
    return re.compile(rf"[a-z]+(?:\+\+|#)(?![a-z])|{_LETTER}+|[{_UNSPACED}]+")


@cache
def _accent_pattern() -> re.Pattern[str]:
    """Accents, and Hebrew and Arabic vowel points. The breve of й makes a letter of its own."""
    return re.compile("(?<!и)\u0306|[\u0300-\u0305\u0307-\u036f\u0591-\u05c7\u064b-\u065f\u0670]")


@cache
def _unspaced_pattern() -> re.Pattern[str]:
    return re.compile(f"[{_UNSPACED}]")


def fold(text: str) -> str:
    """`text` without case, accents and width: "Ｃafé" is "cafe"."""
    if text.isascii():
        return text.lower()
    bare = _accent_pattern().sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def words(text: str) -> list[str]:
    """The folded words. `c++` and `c#` are words, and so is a whole run of an unspaced script."""
    folded = fold(text)
    return (_ASCII_WORD if folded.isascii() else _word_pattern()).findall(folded)


def split_identifiers(text: str) -> str:
    """`getUserById` becomes `get User By Id`."""
    return _CAMEL_HUMP.sub(" ", text)


def compounds(text: str) -> list[str]:
    """The folded words that may be several in one, as "Datenbankmigration" is.

    In English text, only a long word with a capital counts: it may be a German noun.
    """
    found = _LONG_WORD.findall(text if text.isascii() else unicodedata.normalize("NFC", text))
    if found and not _ENGLISH.isdisjoint(text.lower().split()):
        found = [w for w in found if w[0].isupper() and len(w) >= _SHORTEST_COMPOUND_IN_ENGLISH]
    return list(dict.fromkeys(map(fold, found)))


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(_unspaced_pattern().match(word))


def character_pairs(run: str) -> list[str]:
    """The overlapping pairs of characters that stand in for the words of an unspaced run."""
    return [run[start : start + 2] for start in range(max(1, len(run) - 1))]


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """The stem of a Russian, Arabic, Greek or Hindi word. FTS5 stems English by itself."""
    language = _STEMMERS.get(unicodedata.name(word[0], " ").split(" ")[0])
    if language is None:
        return word
    import snowballstemmer

    if language == "arabic":
        # Without its article, the stemmer takes a noun for a verb, and cuts it differently.
        return str(snowballstemmer.stemmer(language).stemWord(_with_article(word)))
    return str(snowballstemmer.stemmer(language).stemWord(word)) or word


def _with_article(word: str) -> str:
    return "ال" + re.sub("^و?(?:[بكف]?ال|لل)(?=..)", "", word)
