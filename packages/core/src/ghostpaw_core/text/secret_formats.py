"""Secrets with a shape of their own: `.pgpass` lines, cookies, PINs and passphrases."""

import re
from collections.abc import Iterator

from ghostpaw_core.text.secret_tables import find_labelled_cells

Span = tuple[int, int]

# "host:port:database:user:password", where `*` stands for any and `\:` for a colon.
_PGPASS_HINT = r":(?:\d{4,5}|\*):"
_PGPASS_LINE = r"""(?x)(?<![^\s"'`]) [\w.*/-]{1,253}+ : (?:\d{4,5}|\*)
    : [A-Za-z_*][\w.-]{0,62}+ : [A-Za-z_*][\w.@-]{0,126}+
    : (?P<secret> (?:\\[:\\]|[^\s:"'`]){1,200}+ ) (?= ["'`] | [\ \t]{0,40}+ (?:[\r\n>]|$) )"""

# The pairs of a header, also in JSON, or of an option of curl.
_COOKIES = r"""(?xi) (?: \b(?P<is_set>set-)?cookie ["']? : | --cookie | \ -b(?=\ ["']) ) \ ?\[?["']?
    (?P<pairs> [\w.-]{1,100}+ = [^\s;"'`]*+ (?: ;\ ? [\w.-]{1,100}+ = [^\s;"'`]*+ )*+ )"""
_COOKIE_VALUE = r"=(?P<secret>[^;]+)"

# In small letters, "pin" is as often the verb, so it then needs more than a space before the value.
_PIN_LABEL = r"(?<![A-Za-z])(?i:pin(?:[\ _-]?(?:code|number))?)(?![A-Za-z])"
_PIN = r"\d{4,8}"
_LABELLED_PIN = rf"""(?x) {_PIN_LABEL} [*_"'`]{{0,3}}+
    (?: (?: \ (?:for|of|to)(?:\ [^\s:]{{1,40}}){{1,5}}? | \ \([^()\n]{{1,40}}\) )?
        (?: \ ?[:=] | \ (?:is|was)(?:\ now)?:? )
      | (?<=PIN)\ )
    [\s*_"'`]{{0,10}}+ (?P<secret>{_PIN}) (?!\w|[.:,/-]\d)"""
_PIN_CELL = rf"{_PIN_LABEL}[*_`:]{{0,3}}$"

# Unquoted words, up to the end of the line, the sentence or the emphasis.
_LABELLED_PHRASE = r"""(?xi) pass(?: (?P<phrase>[\ _-]?phrase) | word ) [*_]{0,3}+
    (?: \ (?:for|of|to)(?:\ [^\s:]{1,40}){1,5}? | \ \([^()\n]{1,40}\) )?
    (?: \ ?(?P<colon>[:=]) | \ is:?(?=\s) ) [*_]{0,3}+ [\ \t]{0,40}+ (?:\r?\n)? [*_]{0,3}+
    (?P<secret> [^\W_]{1,30}+ (?:\ [^\W_]{1,30}+){2,23}+ )
    (?= [*_]{0,3}+ (?: [.,;]\s | \ \( | \.?[\ \t]{0,40}+(?:[\r\n]|$) ) )"""
# "The passphrase is stored offline" describes one.
_PARTICIPLE_OR_ADVERB = ("ed", "ing", "ly")
_MIN_WORDS_IN_PASSWORD = 4
# Prose has more of them than a phrase that someone chose.
_MAX_SHARE_OF_STOP_WORDS = 0.25


def find_pgpass_passwords(text: str) -> Iterator[Span]:
    if re.search(_PGPASS_HINT, text):
        for match in re.finditer(_PGPASS_LINE, text):
            yield match.span("secret")


def find_cookie_values(text: str) -> Iterator[Span]:
    """Also harmless ones. After the first pair of `Set-Cookie` come only its attributes."""
    for header in re.finditer(_COOKIES, text):
        for match in re.compile(_COOKIE_VALUE).finditer(text, *header.span("pairs")):
            yield match.span("secret")
            if header["is_set"]:
                break


def find_pins(text: str) -> Iterator[Span]:
    if not re.search(_PIN, text):
        return
    for match in re.finditer(_LABELLED_PIN, text):
        yield match.span("secret")
    for cell in find_labelled_cells(text, _PIN_CELL):
        if cell.is_adjacent and re.fullmatch(_PIN, cell.value["secret"]):
            yield cell.value.span("secret")


def find_passphrases(text: str) -> Iterator[Span]:
    for match in re.finditer(_LABELLED_PHRASE, text):
        if _is_chosen_phrase(match):
            yield match.span("secret")


def _is_chosen_phrase(match: re.Match[str]) -> bool:
    """Whether the words are the secret itself, and no sentence about it."""
    # That module compiles its patterns as it loads, and few texts get this far.
    from ghostpaw_core.text.words import NEGATIONS, STOP_WORDS

    words = match["secret"].lower().split()
    stop_word_count = sum(word in STOP_WORDS or word in NEGATIONS for word in words)
    if match["phrase"] and match["colon"]:
        return stop_word_count <= len(words) * _MAX_SHARE_OF_STOP_WORDS
    if stop_word_count or any(word.endswith(_PARTICIPLE_OR_ADVERB) for word in words[:2]):
        return False
    return bool(match["phrase"]) or len(words) >= _MIN_WORDS_IN_PASSWORD
