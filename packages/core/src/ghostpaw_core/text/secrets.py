"""Spotting keys, tokens and passwords in text, so that they can be warned of and masked.

A secret is known by its issuer's format, or by the words that announce it: "the password is …".
A random string alone is not one, as it is more often a commit or an id.
"""

import re
from collections.abc import Iterator

MASK = "[masked]"
WARNING_CODE = "possible_secret"
ADVICE = "Briefs mask it, but the file holds it as it is. If it is real, erase it and replace it."

# The patterns stay strings, so that only a text with one of their hints pays for compiling them.
# Each has the secret in its group `secret`.

# What any match of `_ISSUED_TOKEN` contains.
_ISSUED_TOKEN_HINT = r"[\w-]{20}|AKIA|/services/|/webhooks/"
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
_ANNOUNCEMENT_HINTS = "pass|pwd|secret|token|key|credential|kennwort|contraseña|senha|пароль|密码"
# A word such as "password", what links it to a value, and the value: "the token for CI is SECRET".
# The word is in `password` for what a person chooses, and in `token` for what a service issues.
# The link is in `assignment` if it is "=" or the like, and in `space` if it is only a space.
_ANNOUNCEMENT = r"""(?xi)
    (?: (?P<password> pass(?:word|wd|wort|phrase|code) | (?<![a-z])pwd | _pass
                  | kennwort | mot\ de\ passe | contraseña | senha | пароль | 密码 )
      | (?P<token> secret | token | credentials? | (?:api|access)[\ _-]?key ) | key )
    (?: ["'`]?\ ?(?P<assignment>=>?|:=)\ ? | ["'`]?\ ?[:：]\ ? | 是
      | (?:\ (?:for|of|to|on|in|für)(?:\ \S{1,40}){1,5}?)?
        (?: : | \ (?:is|was|ist|lautet|est|es|é|—|(?:changed|set|reset)\ to)(?:\ now)?:? )\ +
      | (?P<space>\ ) )
    (?= (?P<quote>["'`“‘])? (?P<secret> (?(quote) [^"'`”’\n]{1,200} | [^\s"'`]{1,2000} ) ) )"""
# What stands for a secret, or says where it is kept: `$TOKEN`, `<your key>`, `xxxxx`, `~/.netrc`.
_PLACEHOLDER = r"""(?x)
    [$<{%\[(*~/…] | \.{1,3}/ | \w+:// | [\w.]+[(\[] | [A-Z]+[0-9]?(?:_[A-Z]+[0-9]?)+$
    | (?i: (?:your|my|the|example|dummy|fake|sample)[-_] | .*(?:x{5}|\*{3}|\.{3}|…)
         | (?:pass(?:word)?|secret|none|null|true|false|str|string)$ | 1password
         | (?:sha|md|aes|argon|pbkdf|utf|base|ed|rsa)-?\d+\w{0,2}$ | \d+-[a-z]+$ )
    | [A-Za-z_.-]*(?:[./][A-Za-z_-]+)+$"""
# "The password is required" describes one. "The password is sunshine" gives it away.
_DESCRIPTION = r"""(?ix).*(?:ed|ing|al|ble|ive|ory|ary|ent|less|ly|own|id|ure|ate|where|[\W_].*)$
    | (?:strong|random|simple|public|unique|(?:in)?correct|complex)$"""
# Letters and at least three digits, as in "tok_12345", but no word such as "RS256-signed".
_TOKEN_WITH_DIGITS = r"(?=.*[A-Za-z])(?=(?:\D*\d){3})[\w+/=-]+(?<!ed)"
_LETTERS_AND_DIGITS = r"[A-Za-z]\S*\d|\d[A-Za-z]"
# What no ordinary word has: a digit, a symbol, an inner capital, or three hyphens.
_UNLIKE_A_WORD = r"\d|.[!@#$%^&*+]|[a-z][A-Z]|(?:-\w+){3}"
# A letter beside a digit, or a capital after a small letter unless it starts a word: "aB3".
_CHANGE_OF_KIND = r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z](?![a-z]{2}))"

_MIN_PASSWORD_CHARS = 6
_MIN_TOKEN_CHARS = 8
_MIN_KEY_CHARS = 16
_MIN_CHANGES_IF_RANDOM = 3
# A longer value is judged by its start, which bounds the time that the patterns take.
_MAX_JUDGED_CHARS = 100

Span = tuple[int, int]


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


def secret_spans(text: str) -> list[Span]:
    """Where each secret starts and ends, in order. Two may overlap."""
    return sorted(_find_secrets(text))


def _find_secrets(text: str) -> Iterator[Span]:
    lowercase = text.lower()
    if "PRIVATE KEY" in text:
        for match in re.finditer(_PRIVATE_KEY, text):
            yield match.span("secret")
    if re.search(_ISSUED_TOKEN_HINT, text):
        yield from _find_real_values(_ISSUED_TOKEN, text)
    if "://" in text:
        yield from _find_real_values(_PASSWORD_IN_URL, text)
    if "bearer" in lowercase or "authorization" in lowercase:
        for start, end in _find_real_values(_TOKEN_IN_HEADER, text):
            if _looks_random(text[start:end]):
                yield start, end
    if any(hint in lowercase for hint in _ANNOUNCEMENT_HINTS.split("|")):
        yield from _find_announced_secrets(text)


def _find_real_values(pattern: str, text: str) -> Iterator[Span]:
    """The pattern's secrets, without those that are only placeholders."""
    for match in re.finditer(pattern, text):
        if not re.match(_PLACEHOLDER, match["secret"]):
            yield match.span("secret")


def _find_announced_secrets(text: str) -> Iterator[Span]:
    for match in re.finditer(_ANNOUNCEMENT, text):
        value = match["secret"]
        if not match["quote"]:
            value = value.rstrip(".,;:)?\\。，")
        if _is_announced_secret(value[:_MAX_JUDGED_CHARS], match):
            start = match.start("secret")
            yield start, start + len(value)


def _is_announced_secret(value: str, announcement: re.Match[str]) -> bool:
    if len(value) < _MIN_PASSWORD_CHARS or re.match(_PLACEHOLDER, value):
        return False
    if announcement["password"]:
        return _looks_like_password(value, announcement)
    return _looks_like_token(value, announcement)


def _looks_like_password(value: str, announcement: re.Match[str]) -> bool:
    """A person chose it, so it may be any word."""
    if announcement["space"]:
        return bool(re.search(_LETTERS_AND_DIGITS, value)) and " " not in value
    if announcement["quote"] or announcement["assignment"] or re.search(_UNLIKE_A_WORD, value):
        return True
    end = announcement.start("secret") + len(value)
    ends_sentence = announcement.string[end : end + 2].rstrip() in ("", ".")
    return ends_sentence and not re.match(_DESCRIPTION, value)


def _looks_like_token(value: str, announcement: re.Match[str]) -> bool:
    """It must look random. After "the token is" or "secret=", a few digits are enough."""
    if len(value) >= _MIN_KEY_CHARS and _looks_random(value):
        return True
    if not announcement["token"] or announcement["space"]:
        return False
    return len(value) >= _MIN_TOKEN_CHARS and bool(re.fullmatch(_TOKEN_WITH_DIGITS, value))


def _looks_random(value: str) -> bool:
    """Whether digits, capitals and small letters take turns more often than in a name."""
    if re.search(r"[\s{}<>]", value):
        return False
    return len(re.findall(_CHANGE_OF_KIND, value)) >= _MIN_CHANGES_IF_RANDOM
