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
# `c++` or `c#`, or else a run of letters and digits.
_ASCII_WORD = re.compile(r"[a-z]+(?:\+\+|#)(?![a-z])|[a-z0-9]+")
# Between the words of `getUser` and of `HTTPServer`.
_CAMEL_CASE_BOUNDARY = re.compile("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# By the first word of a letter's name in Unicode.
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
_ALSO_IN_OTHER_LANGUAGES = "a am an as at d do for i in is m me of on s so t was we will"
# These words show that a text is in English, which writes its compounds apart.
_ENGLISH_MARKERS = STOP_WORDS.difference(_ALSO_IN_OTHER_LANGUAGES.split())
# A whole word of 10 to 60 Latin letters, of which only the first may be a capital.
_LONG_WORD = re.compile(r"(?<![^\W_])[A-Za-zÀ-ɏ][a-zß-ɏ]{9,59}(?![^\W_])")
_SHORTEST_COMPOUND_IN_ENGLISH = 12
# The Arabic article, also after "and" or a preposition, before at least two more letters.
_ARABIC_ARTICLE = "^و?(?:[بكف]?ال|لل)(?=..)"

# The words that only negate. A product may add others that deny a statement, such as "avoid".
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
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    unaccented = _accent_pattern().sub("", decomposed)
    return unicodedata.normalize("NFC", unaccented).translate(_PLAIN_LETTERS)


def words(text: str) -> list[str]:
    """The folded words. `c++` and `c#` are words, and so is a whole run of an unspaced script."""
    folded = fold(text)
    if folded.isascii():
        return _ASCII_WORD.findall(folded)
    return _word_pattern().findall(folded)


def split_identifiers(text: str) -> str:
    """`getUserById` becomes `get User By Id`."""
    return _CAMEL_CASE_BOUNDARY.sub(" ", text)


def compounds(text: str) -> list[str]:
    """The folded words that may be several in one, as "Datenbankmigration" is.

    In English text, only a long word with a capital counts: it may be a German noun.
    """
    # Leaving the short words out first spares the pattern most of the text.
    chunks = unicodedata.normalize("NFC", text).split()
    long_words = _LONG_WORD.findall(" ".join([chunk for chunk in chunks if len(chunk) >= 10]))
    if long_words and not _ENGLISH_MARKERS.isdisjoint(text.lower().split()):
        long_words = [
            word
            for word in long_words
            if word[0].isupper() and len(word) >= _SHORTEST_COMPOUND_IN_ENGLISH
        ]
    return list(dict.fromkeys(map(fold, long_words)))


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(_unspaced_pattern().match(word))


def character_pairs(run: str) -> list[str]:
    """The overlapping pairs of characters that stand in for the words of an unspaced run."""
    return [run[start : start + 2] for start in range(max(1, len(run) - 1))]


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """The stem of a Russian, Arabic, Greek or Hindi word. FTS5 stems English by itself."""
    script = unicodedata.name(word[0], "").partition(" ")[0]
    language = _STEMMERS.get(script)
    if language is None:
        return word
    import snowballstemmer

    stemmer = snowballstemmer.stemmer(language)
    if language == "arabic":
        # Without its article, the stemmer takes a noun for a verb, and cuts it differently.
        return str(stemmer.stemWord(_with_article(word)))
    return str(stemmer.stemWord(word)) or word


def _with_article(word: str) -> str:
    return "ال" + re.sub(_ARABIC_ARTICLE, "", word)
