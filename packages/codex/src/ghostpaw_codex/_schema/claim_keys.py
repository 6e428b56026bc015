"""The value of the column `claim_key`. Both writes and the upgrade steps go by this."""

import re
import unicodedata

_CLOSING_PUNCTUATION = " .!?;,:…。、؟۔।！？"
# A space beside a Chinese or Japanese character, or before a comma, semicolon or colon.
_MEANINGLESS_SPACE = re.compile(r"(?<=[\u3000-\u9fff]) | (?=[\u3000-\u9fff])| (?=[,;:] )")


def claim_key(claim: str) -> str:
    """What is left of a claim without its case, spacing and closing punctuation."""
    key = " ".join(unicodedata.normalize("NFC", claim).casefold().split())
    stripped = _MEANINGLESS_SPACE.sub("", key).rstrip(_CLOSING_PUNCTUATION)
    # A claim that is all punctuation keeps it.
    return stripped or key
