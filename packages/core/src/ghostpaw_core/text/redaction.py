"""Making a conversation's text fit to be stored: without its private parts and its secrets."""

import re

from ghostpaw_core.text import clip
from ghostpaw_core.text.secrets import mask_secrets

# As in `<private>`, `</PRIVATE >` and `<private reason="salary">`.
_PRIVATE_TAG = r"(?i)<(?P<closing>/)?private(?:\s[^<>]{0,200})?>"
# Masking looks this far past the cut, so that a secret that crosses it is still recognised.
_CHARS_PAST_CUT = 2_000


def redact(text: str, limit: int | None = None) -> str:
    """Drop `<private>…</private>`, mask secrets, and only then cut to `limit` characters."""
    text = drop_private(text).strip()
    if limit is None:
        return mask_secrets(text)
    searched_chars = limit + _CHARS_PAST_CUT
    masked_text = mask_secrets(text[:searched_chars])
    if len(text) > searched_chars and len(masked_text) < limit + _CHARS_PAST_CUT // 2:
        # Masks have shortened it so much that its end, perhaps with half a secret, would be kept.
        masked_text = mask_secrets(text)
    return clip(masked_text, limit)


def drop_private(text: str) -> str:
    """Private parts may be nested. One that isn't closed runs to the end."""
    if "<" not in text:
        return text
    public_parts = []
    public_start = 0
    depth = 0
    for tag in re.finditer(_PRIVATE_TAG, text):
        if depth == 0:
            public_parts.append(text[public_start : tag.start()])
        if tag["closing"]:
            depth = max(depth - 1, 0)
        else:
            depth += 1
        public_start = tag.end()
    if depth == 0:
        public_parts.append(text[public_start:])
    return "".join(public_parts)
