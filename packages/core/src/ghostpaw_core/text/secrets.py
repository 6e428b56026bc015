"""Spotting keys, tokens and passwords in text, so that they can be asked about and masked.

A secret is known by its issuer's format, by the words that announce it ("the password is …"), or
by its place in a table, a header or a command line.
A random string alone is not one, as it is more often a commit or an id.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

from ghostpaw_core.text import secret_formats
from ghostpaw_core.text.secret_commands import find_password_arguments
from ghostpaw_core.text.secret_formats import Span
from ghostpaw_core.text.secret_tables import LabelledCell, find_labelled_cells

MASK = "[masked]"
WARNING_CODE = "possible_secret"
ADVICE = "Briefs and teams get it masked, but the file holds it as it is."

# The patterns stay strings, so that only a text with one of their hints pays for compiling them.
# Each has the secret in its group `secret`.

# Any match of `_ISSUED_TOKEN` has one of these, or 20 characters of a name in a row.
_ISSUED_TOKEN_HINTS = "eyJ|/services/"
_NAME_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_NAME_BYTES_AS_X = bytes.maketrans(_NAME_BYTES, b"x" * len(_NAME_BYTES))
# A token in a known issuer's format, such as "ghp_" and 36 random characters.
_ISSUED_TOKEN = r"""(?xa)(?<![A-Za-z0-9_-])(?P<secret>
      (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b
    | (?: gh[pousr]_ | github_pat_ | gl(?:pat|dt|rt|ptt|cbt)- | xox[abeprs]- | xapp-
        | sk- | [sr]k_(?:live|test)_ | whsec_ | AIza | GOCSPX- | ya29\. | npm_ | pypi-AgE | hf_
        | gsk_ | xai- | pplx- | r8_ | do[opr]_v1_ | dckr_pat_ | shp(?:at|ca|pa|ss)_
        | lin_api_ | ntn_ | dapi | hv[sb]\. | glsa_ | sbp_ | sb_secret_ | sntry[su]_ | tskey-
        | AGE-SECRET-KEY-1 | ATATT3 | PMAK- | figd_ | nfp_ | sq0(?:atp|csp)-
      ) (?=[\w-]{20}) (?=[\w-]{0,60}?(?:[A-Za-z0-9]{16}|[a-z][A-Z]\w{0,9}\d)) [\w-]+
    | SG\.[\w-]{20,}\.[\w-]{20,}
    | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*
    | \d{8,10}:AA[\w-]{33}
    | [MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,}
    | [0-9a-f]{32}-us\d{1,2}\b
    | (?<=hooks\.slack\.com/services/)T\w+/B\w+/\w+
    | (?<=discord\.com/api/webhooks/)\d+/[\w-]{20,}
)"""
_PRIVATE_KEY = (
    r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,7}-{4,5}(?:\s|\\n)*+"
    r"(?P<secret>(?:[\w+/=:,\s\\]|-(?!---)){16,})"
)
# As in "postgres://app:SECRET@host".
_PASSWORD_IN_URL = r"://[^\s:/@]{0,100}:(?P<secret>[^\s/]{1,200})@(?=[\w\[])"
# As in "Authorization: Bearer SECRET".
_TOKEN_IN_HEADER = r"(?i)\b(?:bearer|authorization: ?(?:basic|token)) (?P<secret>[\w.~+/=-]{16,})"
# As in "CREATE USER app IDENTIFIED BY 'SECRET'" and "ALTER ROLE app WITH PASSWORD 'SECRET'".
_PASSWORD_IN_SQL = r"""(?xi)
    \b(?: identified\ (?:with\ \w{1,40}\ )?by | (?:with|login|encrypted)\ password )
    \ '(?P<secret>[^'\n]{1,200})'"""
# As in "https://SECRET@host" and "curl -u SECRET: host".
_TOKEN_AS_USER = r"(?:://|curl\ [^\n]{0,200}?-u\ )(?P<secret>[\w-]{20,200}+)(?::?@|:\s)"
_OTHER_LANGUAGES = (
    "kennwort|wachtwoord|contraseña|senha|hasło|heslo|lösenord|salasana|şifre|пароль"
    "|密码|密碼|パスワード|비밀번호"
)
# A text with a label has one of these words.
_PASSWORD_HINTS = f"pass|pw|mdp|secret|{_OTHER_LANGUAGES}"
_TOKEN_HINTS = "token|key|credential"
# `_LABEL` starts with one of these, in any case.
_LABEL_STARTS = f"{_PASSWORD_HINTS}|{_TOKEN_HINTS}|_pass|_secret|mot de passe|api|access"
# The word is in `password` for what a person chooses, in `short` if it may as well mean something
# else, and in `token` for what a service issues. A variable's name may go on: "PASSWORD_PROD".
_LABEL = rf"""
    (?: (?P<password> pass(?:word|wd|wort|phrase|code) | (?<![a-z])pwd | _pass | _secret(?![\ _])
                  | mot\ de\ passe | {_OTHER_LANGUAGES} )
      | (?P<short> (?<![a-z])(?:pw|mdp|(?<!first\ )(?<!second\ )(?<!next\ )pass) | secret )
      | (?P<token> token | credentials? | (?:api|access)[\ _-]?key ) | key )
    (?: _(?:prod|production|live|staging|stage|dev|test|local|admin|root|old|new|base|\d) )?"""
# Emphasis that opens or closes, in Markdown or in HTML.
_EMPHASIS = r"(?: \*{1,3}+ | _{1,2}+ | </?(?:b|strong|em|i|code)> )?"
# What may close a label: the `**` of "**Password**", or a quote.
_LABEL_END = rf"""["'`]?{_EMPHASIS}"""
# What a label is for: " for the staging database", or " (staging)".
_PURPOSE = r"""(?:
    \ (?:for|of|to|on|in|we|i|für|voor|de|del|do|da|du|от|для) (?:\ \S{1,40}){1,5}?
    | \ \([^()\n]{1,40}\) )"""
_GAP = r"[\ \t\u00a0]{0,40}+"
# A label, what links it to a value, and the value: "the token for CI is SECRET".
# The link is in `assignment` if it is "=" or the like, in `foreign` if it is "is" in another
# language, and in `space` if it is only a space.
_ANNOUNCEMENT = rf"""(?xi) {_LABEL} {_LABEL_END}
    (?: {_GAP} (?P<assignment>=>?|:=) | [\ \u00a0]?[:：] | 是 | は
      | {_PURPOSE}? {_LABEL_END}
        (?: : | ['’]s | \ (?:is|was|[—–→-]|->|(?:changed|set|reset)\ to)(?:\ now)?:?
          | \ (?P<foreign>ist|lautet|est|es|é|è|är):? )
        (?= {_LABEL_END} [\ \t] )
      | (?P<space>[\ \t]) )
    (?: {_LABEL_END} (?=[\ \t]) )? {_GAP} (?P<emphasis>{_EMPHASIS})
    (?= (?P<quote>``?|["'“‘])?
        (?P<secret> (?(quote) (?![\s),;])[^"'`”’\n]{{1,200}} | [^\s"'`]{{1,200}} ) ) )"""
# In code or in markup: `name: PASSWORD` above `value: SECRET`, `<password>SECRET<`,
# `<td>Password</td><td>SECRET<`, `("PASSWORD", "SECRET")`, `["PASSWORD"] = "SECRET"`,
# `setPassword("SECRET")` and `password: str = "SECRET"`.
_VALUE_IN_CODE = rf"""(?xi) {_LABEL}
    (?: ["']?,? \s{{1,40}}+ ["']?value["']? \ ?[:=]\ ? ["']?
      | (?:</t[dh]>\s{{0,40}}+<td)?> (?=[^\s<]{{1,200}}+</)
      | (?: ["'],\ ? | ["']\]\ ?=\ ? | \( | :\ \w{{1,20}}\ =\ ) ["'] )
    (?P<secret>[^\s"'`<]{{1,200}})"""
_CODE_HINTS = """value|</|",|',|] =|]=|("|('| = \""""
# A user's name and a password: "Login: ana / SECRET", "creds ana:SECRET", `auth=("ana", "SECRET")`.
_LOGIN_HINTS = "login|cred|auth="
_LOGIN_PAIR = r"""(?x)
    (?: \b(?i:login|credentials|creds) (?:\ is|\ are|\*{0,2}:\*{0,2})? \ `?[a-z][\w.@-]{0,60}+`?
        (?:\ /\ |:) `?
      | \bauth=\(["'][^"'\n]{1,60}["'],\ ?["'] )
    (?P<secret>[^\s"'`]{0,200}[^\s"'`.,;)])"""
# As in "Use SECRET as the password" and "SECRET is the admin password", but no "password hash".
_VALUE_BEFORE_LABEL = r"""(?xi) (?<!\S) [`"']? (?P<secret>[^\s"'`]{1,200}+) [`"']?
    \ (?:as|is)\ (?:the|my|our|your)\ (?:\w{1,20}\ )?password (?!\w|[\ -](?!for\ |on\ |of\ )\w)"""
# A label that ends its line, and a value alone on the next: bare, in a list, or in a code fence.
_VALUE_BELOW_LABEL = rf"""(?xi) {_LABEL} {_LABEL_END} {_PURPOSE}? {_LABEL_END}
    (?P<link> \ is:? | \ ?[:：=] )? {_EMPHASIS} (?:\ [|>]-?)? {_GAP} \r?\n
    (?= \s{{0,80}}+ (?P<fence> (?:```|~~~)[\w`~]{{0,20}} {_GAP} \r?\n \s{{0,80}}+ )?
        (?:[-*+>:]\ )? (?P<emphasis>\*{{0,3}}+) (?P<quote>["'`])?
        (?P<secret> (?(quote) [^"'`\n]{{1,200}}+ | [^\s"'`]{{1,2000}}? ) )
        (?(quote) (?P=quote) | (?P=emphasis) \.? {_GAP} (?:[\r\n]|(?<=\ )\(|$) ) )"""
# A table's cell that ends with a label, as in "**Admin password** (staging)".
_LABEL_CELL = rf"(?xi) {_LABEL} s? {_LABEL_END} {_PURPOSE}? :? {_LABEL_END} $"
# What stands for a secret, or says where or how it is kept: `$TOKEN`, `<your key>`, `xxxxx`,
# `~/.netrc`, `varchar`, `bcrypt`, or the day on which it was changed.
_PLACEHOLDER = r"""(?x)
    [<{%\[(*~/…] | \$(?!\w+[!@\#%&$]) | \.{1,3}/ | \w+:// | [\w.]+[(\[]
    | [A-Z]+[0-9]?(?:_[A-Z]+[0-9]?)+$ | \d{4}-\d\d-\d\d$
    | (?i: (?:your|my|the|example|dummy|fake|sample)[-_] | .*(?:x{5}|\*{3}|\.{3}|…) | x+$
         | (?: (?:your|my)?pass(?:word|wd)? | pwd | secret | token | api_?key | none | null | true
             | false | str | string | varchar | boolean | required | optional | redacted | hidden
             | undefined | [bs]crypt )$
         | 1password | (?:sha|md|aes|argon|pbkdf|utf|base|ed|rsa|oauth)-?\d+\w{0,2}$ | \d+-[a-z]+$ )
    | [a-z]+(?:_password|Password|_secret|Secret)$
    | [A-Za-z_.-]*(?:[./][A-Za-z_-]+)+$"""
# "The password is required" describes one. "The password is sunshine" gives it away.
_DESCRIPTION = r"""(?ix).*(?:ed|ing|al|ble|ive|ory|ary|ent|less|ly|own|id|ure|ate|where|[\W_].*)$
    | (?:strong|random|simple|public|unique|(?:in)?correct|complex|shorter|longer|broken|absent)$"""
# Letters and at least three digits, as in "tok_12345", but no word such as "RS256-signed".
_TOKEN_WITH_DIGITS = r"(?=.*[A-Za-z])(?=(?:\D*\d){3})[\w+/=-]+(?<!ed)"
_LETTERS_AND_DIGITS = r"^[^A-Za-z]*+[A-Za-z]\D*+\d|\d[A-Za-z]"
# As in "RS256-signed", "v2-only" and "db-creds-v2".
_WORD_WITH_NUMBER = r"\w{1,20}(?:-[a-z]{1,20}\d?){1,5}"
# What no ordinary word has: a digit, a symbol, an inner capital, or three hyphens.
_UNLIKE_A_WORD = r"\d|.[!@#$%^&*+]|[a-z][A-Z]|(?:-\w+){3}"
# A letter beside a digit, or a capital after a small letter unless it starts a word: "aB3".
_CHANGE_OF_KIND = r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z](?![a-z]{2}))"
# What every token has, be it random or with digits.
_TOKEN_VALUE_HINT = r"[A-Za-z][_+/=-]{0,9}\d|\d[_+/=-]{0,9}[A-Za-z]|[a-z][A-Z]"
_REST_OF_VALUE = r"""[^\s"'`]*"""
_SENTENCE_END = r"[*_]{0,3}(?:\.\s|\.?[ \t]{0,40}(?:[\r\n]|$))"
# A command, the key of a mapping, an assignment or a call.
_STARTS_SOMETHING_ELSE = r"\s|[:,;{(]$|^[A-Za-z_]{1,60}=[^=]"
_PUNCTUATION = ".,;:)?\\。，"

_MIN_PASSWORD_CHARS = 6
# Where only a password can stand, a shorter one counts too.
_MIN_ARGUMENT_CHARS = 4
_MIN_TOKEN_CHARS = 8
_MIN_KEY_CHARS = 16
_MIN_CHANGES_IF_RANDOM = 3
# A longer value is judged by its start, which bounds the time that the patterns take.
_MAX_JUDGED_CHARS = 100
_MAX_MATCHED_CHARS = 200


def looks_secret(text: str) -> bool:
    """Whether the text seems to hold a key, a token or a password."""
    return any(_find_secrets(text))


def mask_secrets(text: str) -> str:
    """The text with `MASK` in the place of each secret. Mask before you cut a text short."""
    pieces = []
    position = 0
    for start, end in secret_spans(text):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def secrets_in(text: str) -> set[str]:
    """The keys, tokens and passwords themselves."""
    return {text[start:end] for start, end in _find_secrets(text)}


def secrets_in_all(texts: Iterable[str]) -> set[str]:
    values: set[str] = set()
    for text in texts:
        values |= secrets_in(text)
    return values


def secret_spans(text: str) -> list[Span]:
    """Where each secret starts and ends, in order. Two may overlap."""
    return sorted(set(_find_secrets(text)))


def _find_secrets(text: str) -> Iterator[Span]:
    lowercase = text.lower()
    if "PRIVATE KEY" in text:
        for match in re.finditer(_PRIVATE_KEY, text):
            yield match.span("secret")
    yield from _find_tokens(text, lowercase)
    if "://" in text:
        yield from _find_real_values(_PASSWORD_IN_URL, text)
    if "identified " in lowercase or "password '" in lowercase:
        yield from _find_real_values(_PASSWORD_IN_SQL, text)
    for start, end in chain(
        find_password_arguments(text), secret_formats.find_pgpass_passwords(text)
    ):
        if end - start >= _MIN_ARGUMENT_CHARS and not _is_placeholder(text[start:end]):
            yield start, end
    if "cookie" in lowercase or "curl " in text:
        yield from _find_secret_cookies(text)
    if "pin" in lowercase:
        yield from secret_formats.find_pins(text)
    if "pass" in lowercase and _has_any(lowercase, "word|phrase"):
        yield from secret_formats.find_passphrases(text)
    yield from _find_unlabelled_passwords(text, lowercase)
    if _may_have_labelled_secret(text, lowercase):
        yield from _find_labelled_secrets(text)


def _find_tokens(text: str, lowercase: str) -> Iterator[Span]:
    """Those that need no label."""
    if _has_long_name(text) or _has_any(text, _ISSUED_TOKEN_HINTS):
        yield from _find_real_values(_ISSUED_TOKEN, text)
    candidates: list[Span] = []
    if "bearer" in lowercase or "authorization" in lowercase:
        candidates.extend(_find_real_values(_TOKEN_IN_HEADER, text))
    if "://" in text or "curl " in text:
        candidates.extend(_find_real_values(_TOKEN_AS_USER, text))
    for start, end in candidates:
        if _looks_random(text[start:end]):
            yield start, end


def _find_secret_cookies(text: str) -> Iterator[Span]:
    """A setting, such as "dark" or "en-US", is a word. What a server issues is not."""
    for start, end in secret_formats.find_cookie_values(text):
        value = text[start:end]
        is_issued = _has_letters_and_digits(value) or len(value) >= _MIN_KEY_CHARS
        if is_issued and _could_be_secret(value):
            yield start, end


def _has_any(text: str, hints: str) -> bool:
    return any(map(text.__contains__, _split_hints(hints)))


@cache
def _split_hints(hints: str) -> list[str]:
    return hints.split("|")


def _has_long_name(text: str) -> bool:
    """This is many times faster than a pattern."""
    return b"x" * 20 in text.encode(errors="replace").translate(_NAME_BYTES_AS_X)


def _may_have_labelled_secret(text: str, lowercase: str) -> bool:
    if _has_any(lowercase, _PASSWORD_HINTS):
        return True
    return _has_any(lowercase, _TOKEN_HINTS) and bool(re.search(_TOKEN_VALUE_HINT, text))


def _find_unlabelled_passwords(text: str, lowercase: str) -> Iterator[Span]:
    """No label stands right before these, so only letters with digits count."""
    matches: list[re.Match[str]] = []
    if _has_any(lowercase, _LOGIN_HINTS):
        matches.extend(re.finditer(_LOGIN_PAIR, text))
    if " password" in lowercase:
        matches.extend(re.finditer(_VALUE_BEFORE_LABEL, text))
    for match in matches:
        if _could_be_secret(match["secret"]) and _has_letters_and_digits(match["secret"]):
            yield match.span("secret")


def _find_real_values(pattern: str, text: str) -> Iterator[Span]:
    """The pattern's secrets, without those that are only placeholders."""
    for match in re.finditer(pattern, text):
        if not _is_placeholder(match["secret"]):
            yield match.span("secret")


def _find_labelled_secrets(text: str) -> Iterator[Span]:
    starts = _find_label_starts(text)
    yield from _find_announced_secrets(text, starts)
    if _has_any(text, _CODE_HINTS):
        for match in _match_from(starts, _VALUE_IN_CODE, text):
            if _is_secret_in_code(match):
                yield match.span("secret")
    if "\n" in text:
        for match in _match_from(starts, _VALUE_BELOW_LABEL, text):
            if _is_secret_below_label(match):
                yield match.span("secret")
    for cell in find_labelled_cells(text, _LABEL_CELL):
        if _is_secret_cell(cell):
            yield cell.value.span("secret")


def _find_label_starts(text: str) -> list[int]:
    """Trying the long patterns only there takes a fraction of the time that a search does."""
    # Patterns take these three for "i" and "s", and in small letters the first is two characters.
    lowercase = text.replace("İ", "i").replace("\u0131", "i").replace("\u017f", "s").lower()
    starts = set()
    for word in _split_hints(_LABEL_STARTS):
        start = lowercase.find(word)
        while start >= 0:
            starts.add(start)
            start = lowercase.find(word, start + 1)
    return sorted(starts)


def _match_from(starts: list[int], pattern: str, text: str) -> Iterator[re.Match[str]]:
    """As `re.finditer`, for a pattern that can match only from these positions."""
    compiled = re.compile(pattern)
    end = 0
    for start in starts:
        if start >= end and (match := compiled.match(text, start)):
            end = match.end()
            yield match


def _find_announced_secrets(text: str, starts: list[int]) -> Iterator[Span]:
    end = 0
    for match in _match_from(starts, _ANNOUNCEMENT, text):
        start = match.start("secret")
        if start < end:
            continue
        value = _announced_value(match)
        if not _is_announced_secret(value, match):
            continue
        end = start + len(value)
        # The pattern takes only the start of a long value.
        if len(match["secret"]) == _MAX_MATCHED_CHARS and not match["quote"]:
            rest = re.compile(_REST_OF_VALUE).match(text, end)
            end = rest.end() if rest else end
        yield start, end


def _announced_value(announcement: re.Match[str]) -> str:
    """Without the punctuation and the emphasis that follow it."""
    value = announcement["secret"]
    if announcement["quote"]:
        return value
    value = value.partition("</")[0].rstrip(_PUNCTUATION)
    # In "**Password: SECRET**", the emphasis opened before the label.
    closing_emphasis = announcement["emphasis"] or "**"
    return value.removesuffix(closing_emphasis).rstrip(_PUNCTUATION)


def _is_announced_secret(value: str, announcement: re.Match[str]) -> bool:
    if not announcement["password"]:
        is_named = not announcement["space"]
        return _fits_label(value, announcement, is_named) and _could_be_secret(value)
    if not _could_be_secret(value):
        return False
    if announcement["space"]:
        return _has_letters_and_digits(value) and not re.fullmatch(_WORD_WITH_NUMBER, value)
    # A person chose it, so it may be any word.
    if announcement["quote"] or announcement["assignment"] or _is_unlike_a_word(value):
        return True
    if announcement["foreign"]:
        # `_DESCRIPTION` knows only English words.
        return False
    end = announcement.start("secret") + len(value)
    ends_sentence = re.compile(_SENTENCE_END).match(announcement.string, end)
    return bool(ends_sentence) and not _is_description(value)


def _is_secret_below_label(match: re.Match[str]) -> bool:
    """The line may just as well start something else, such as a command or the next key."""
    value = match["secret"]
    if not _could_be_secret(value) or re.search(_STARTS_SOMETHING_ELSE, value):
        return False
    if not match["password"]:
        return _fits_label(value, match, bool(match["link"]))
    is_set_apart = bool(match["fence"] or match["quote"])
    if match["link"] or is_set_apart:
        return _looks_like_lone_password(value)
    return _has_letters_and_digits(value)


def _is_secret_cell(cell: LabelledCell) -> bool:
    value = cell.value["secret"]
    if not _could_be_secret(value):
        return False
    if not cell.label["password"]:
        return _fits_label(value, cell.label, cell.is_adjacent)
    if not cell.is_adjacent:
        return _has_letters_and_digits(value)
    if cell.value["quote"]:
        return True
    return _looks_like_lone_password(value)


def _is_secret_in_code(match: re.Match[str]) -> bool:
    """Any word may be the name of the next field, or of a type."""
    value = match["secret"]
    if not _could_be_secret(value):
        return False
    if match["password"]:
        return _has_letters_and_digits(value)
    return _fits_label(value, match, is_named=True)


def _fits_label(value: str, label: re.Match[str], is_named: bool) -> bool:
    """For a label that doesn't say "password". `is_named`: it is linked to the value, as by ":"."""
    if is_named and label["short"] and _has_letters_and_digits(value):
        return not re.fullmatch(_WORD_WITH_NUMBER, value)
    return _looks_like_token(value, is_named and bool(label["token"] or label["short"]))


def _could_be_secret(value: str) -> bool:
    return len(value) >= _MIN_PASSWORD_CHARS and not _is_placeholder(value)


def _is_placeholder(value: str) -> bool:
    return bool(re.match(_PLACEHOLDER, value[:_MAX_JUDGED_CHARS]))


def _is_description(value: str) -> bool:
    return bool(re.match(_DESCRIPTION, value[:_MAX_JUDGED_CHARS]))


def _is_unlike_a_word(value: str) -> bool:
    return bool(re.search(_UNLIKE_A_WORD, value[:_MAX_JUDGED_CHARS]))


def _has_letters_and_digits(value: str) -> bool:
    return " " not in value and bool(re.search(_LETTERS_AND_DIGITS, value[:_MAX_JUDGED_CHARS]))


def _looks_like_lone_password(value: str) -> bool:
    """Alone in a line or a cell, a word with a capital is a heading or a name."""
    return _is_unlike_a_word(value) or (value.islower() and not _is_description(value))


def _looks_like_token(value: str, is_named_token: bool) -> bool:
    """It must look random. After "the token is" or "secret=", a few digits are enough."""
    value = value[:_MAX_JUDGED_CHARS]
    if len(value) >= _MIN_KEY_CHARS and _looks_random(value):
        return True
    if not is_named_token:
        return False
    return len(value) >= _MIN_TOKEN_CHARS and bool(re.fullmatch(_TOKEN_WITH_DIGITS, value))


def _looks_random(value: str) -> bool:
    """Whether digits, capitals and small letters take turns more often than in a name."""
    if re.search(r"[\s{}<>]", value):
        return False
    return len(re.findall(_CHANGE_OF_KIND, value)) >= _MIN_CHANGES_IF_RANDOM
