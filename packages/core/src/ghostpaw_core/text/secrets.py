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
_LONG_RUN = r"[\w-]{20}|AKIA|/services/|/webhooks/"
_ISSUED = r"""(?xa)(?<![A-Za-z0-9_-])(?P<secret>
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
_IN_ADDRESS = r"://[^\s:/@]{0,100}:(?P<secret>[^\s/]{1,200})@(?=[\w\[])"
_IN_HEADER = r"(?i)\b(?:bearer|authorization: ?(?:basic|token)) (?P<secret>[\w.~+/=-]{16,})"
_ANNOUNCERS = "pass|pwd|secret|token|key|credential|kennwort|contraseña|senha|пароль|密码"
_ANNOUNCED = r"""(?xi)
    (?: (?P<chosen> pass(?:word|wd|wort|phrase|code) | (?<![a-z])pwd | _pass
                  | kennwort | mot\ de\ passe | contraseña | senha | пароль | 密码 )
      | (?P<issued> secret | token | credentials? | (?:api|access)[\ _-]?key ) | key )
    (?: ["'`]?\ ?(?P<assigned>=>?|:=)\ ? | ["'`]?\ ?[:：]\ ? | 是
      | (?:\ (?:for|of|to|on|in|für)(?:\ \S{1,40}){1,5}?)?
        (?: : | \ (?:is|was|ist|lautet|est|es|é|—|(?:changed|set|reset)\ to)(?:\ now)?:? )\ +
      | (?P<bare>\ ) )
    (?= (?P<quote>["'`“‘])? (?P<secret> (?(quote) [^"'`”’\n]{1,200} | [^\s"'`]{1,2000} ) ) )"""
# What stands for a secret, or says where it is kept.
_STAND_IN = r"""(?x)
    [$<{%\[(*~/…] | \.{1,3}/ | \w+:// | [\w.]+[(\[] | [A-Z]+[0-9]?(?:_[A-Z]+[0-9]?)+$
    | (?i: (?:your|my|the|example|dummy|fake|sample)[-_] | .*(?:x{5}|\*{3}|\.{3}|…)
         | (?:pass(?:word)?|secret|none|null|true|false|str|string)$ | 1password
         | (?:sha|md|aes|argon|pbkdf|utf|base|ed|rsa)-?\d+\w{0,2}$ | \d+-[a-z]+$ )
    | [A-Za-z_.-]*(?:[./][A-Za-z_-]+)+$"""
# "The password is required" describes one. "The password is sunshine" gives it away.
_DESCRIPTION = r"""(?ix).*(?:ed|ing|al|ble|ive|ory|ary|ent|less|ly|own|id|ure|ate|where|[\W_].*)$
    | (?:strong|random|simple|public|unique|(?:in)?correct|complex)$"""
_SHORTEST_PASSWORD, _SHORTEST_TOKEN, _SHORTEST_KEY, _JUDGED = 6, 8, 16, 100


def looks_secret(text: str) -> bool:
    """Whether the text seems to hold a key, a token or a password."""
    return any(_found(text))


def mask_secrets(text: str) -> str:
    """The text with `MASK` in the place of each secret. Mask before you cut a text short."""
    pieces, done = [], 0
    for start, end in spans(text):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def spans(text: str) -> list[tuple[int, int]]:
    """Where each secret starts and ends, in order. Two may overlap."""
    return sorted(_found(text))


def _found(text: str) -> Iterator[tuple[int, int]]:
    lowered = text.lower()
    if "PRIVATE KEY" in text:
        yield from (key.span("secret") for key in re.finditer(_PRIVATE_KEY, text))
    for is_hinted, pattern in (
        (re.search(_LONG_RUN, text), _ISSUED),
        ("://" in text, _IN_ADDRESS),
        ("bearer" in lowered or "authorization" in lowered, _IN_HEADER),
    ):
        for found in re.finditer(pattern, text) if is_hinted else ():
            value = found["secret"]
            if not re.match(_STAND_IN, value) and (pattern != _IN_HEADER or _is_random(value)):
                yield found.span("secret")
    if any(word in lowered for word in _ANNOUNCERS.split("|")):
        for found in re.finditer(_ANNOUNCED, text):
            value = found["secret"] if found["quote"] else found["secret"].rstrip(".,;:)?\\。，")
            if _fits_its_announcement(value[:_JUDGED], found):
                yield found.start("secret"), found.start("secret") + len(value)


def _fits_its_announcement(value: str, found: re.Match[str]) -> bool:
    """A key must look random. A password, which a person chose, may be any word."""
    if len(value) < _SHORTEST_PASSWORD or re.match(_STAND_IN, value):
        return False
    if not found["chosen"]:
        is_given = found["issued"] and not found["bare"] and len(value) >= _SHORTEST_TOKEN
        has_digits = re.fullmatch(r"(?=.*[A-Za-z])(?=(?:\D*\d){3})[\w+/=-]+(?<!ed)", value)
        return bool(is_given and has_digits) or (len(value) >= _SHORTEST_KEY and _is_random(value))
    if found["bare"]:
        return bool(re.search(r"[A-Za-z]\S*\d|\d[A-Za-z]", value)) and " " not in value
    is_unusual = re.search(r"\d|.[!@#$%^&*+]|[a-z][A-Z]|(?:-\w+){3}", value)
    rest = found.string[found.start("secret") + len(value) :][:2]
    is_last_word = rest.rstrip() in ("", ".") and not re.match(_DESCRIPTION, value)
    return bool(is_unusual or is_last_word or found["quote"] or found["assigned"])


def _is_random(value: str) -> bool:
    """Whether digits, capitals and small letters take turns more often than in a name."""
    turns = re.findall(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z](?![a-z]{2}))", value)
    return len(turns) >= 3 and not re.search(r"[\s{}<>]", value)
