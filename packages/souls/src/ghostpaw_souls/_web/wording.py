"""What the tools say, in the words of the pages."""

import re

# Not inside quotation marks, where the words are the user's.
_SHARD = re.compile(r"“[^”]*”|\b(?:[Aa] )?[Ss]hard(?=s?\b)")
_OBSERVATION = {
    "shard": "observation",
    "Shard": "Observation",
    "a shard": "an observation",
    "A shard": "An observation",
}


def in_page_words(text: str) -> str:
    return _SHARD.sub(lambda found: _OBSERVATION.get(found[0], found[0]), text)
