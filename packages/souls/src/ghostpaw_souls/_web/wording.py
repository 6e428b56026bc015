"""What the tools say, in the words of the pages."""

import re

from ghostpaw_souls._changes.gate.evidence_check import NO_THEME_ADVICE, NotReadyError

# Not inside quotation marks, where the words are the user's.
_SHARD = re.compile(r"“[^”]*”|\b(?:[Aa] )?[Ss]hard(?=s?\b)")
_OBSERVATION = {
    "shard": "observation",
    "Shard": "Observation",
    "a shard": "an observation",
    "A shard": "An observation",
}


_WAYS_OUT = {
    NotReadyError.recovery: "Add observations, or tick “Force this change”.",
    NO_THEME_ADVICE: "Choose its theme in the evidence, or tick “Force this change”.",
    " Nothing was cited: use cite_shard.": " To cite for it, press “Cite it” on a theme.",
    "Inspect the soul before planning another.": "",
}


def in_page_words(text: str) -> str:
    for for_agents, for_people in _WAYS_OUT.items():
        text = text.replace(for_agents, for_people)
    return _SHARD.sub(lambda found: _OBSERVATION.get(found[0], found[0]), text)
