"""The category of an imported statement, by its own words and by its headings, in English."""

import re
from collections.abc import Sequence

from ghostpaw_codex._entities.beliefs.belief import Category
from ghostpaw_codex._entities.beliefs.vocabulary import word_set

# The words of a heading, or of a front matter's type, that tell a category.
_HEADINGS: dict[Category, str] = {
    "preference": r"preferences?|likes|dislikes|style|conventions?|feedback",
    "procedure": r"procedures?|workflows?|commands?|process(?:es)?|how[ -]to|runbooks?|steps"
    r"|rules|do(?:n['’]?t)?['’]?s",
    "capability": r"capabilit(?:y|ies)|skills",
    "fact": r"facts?",
    "custom": r"^custom$",
}
_PREFERS = r"\b(?:prefer(?:s|ably)?|favou?r|(?:user|i) (?:like|want|dislike)s?)\b"
_OBLIGES = r"\b(?:must|should|shall|never|always|do not|don['’]t|required|forbidden|make sure)\b"
_IMPERATIVES = word_set("""
    adapt add adhere aim apply ask assume avoid be break build bump call catch check choose commit
    confirm consider cover create declare define delete deploy describe disable do document edit
    enable ensure explain export extract favor favour fix focus follow format generate give handle
    implement import include indent install keep leave limit lint maintain make mark match merge
    minimize mock move open optimize organize pass pin place point prefix preserve provide push put
    raise read rebase refactor refer regenerate remove rename replace respect respond return reuse
    review run sanitize save send set skip sort split squash start stay stick stop store tag tell
    throw treat try update use utilize validate verify wait wrap write
""")
# Where an order can start: the text, a sentence, or what follows a label or a condition.
_CONDITION = r"(?:if|when|before|after|for|in|on)\b[^,.]*, "
_OPENINGS = rf"(?:^|[.;:—] )(?:{_CONDITION})?(?:only |please )?(?=([a-z]+) (\S+))"
# "`src/app.py`: the entry point".
_DESCRIBES_CODE = r"(?:^|— )`[^`]+` ?[-:–—] "
# "Tests: `npm test`".
_GIVES_COMMAND = r": `(?:[a-z][\w-]* [^`=]|\./)[^`]*`"
# After these, the first word was a noun: "Build is slow".
_AFTER_NOUNS = word_set("is are was were has have of")


def category_of(text: str, headings: Sequence[str], *, is_command: bool = False) -> Category:
    """A heading that names a category decides. Else a rule is a procedure or a preference."""
    if is_command:
        return "procedure"
    if re.search(_DESCRIBES_CODE, text):
        # The description of a file is no procedure just because an outer heading is "Commands".
        headings = headings[-1:]
    for heading in reversed(headings):
        for category, pattern in _HEADINGS.items():
            if re.search(rf"\b(?:{pattern})\b", heading.lower()):
                return category
    prose = re.sub(r"`[^`]*`", "code", text.lower())
    if re.search(_PREFERS, prose):
        return "preference"
    if re.search(_OBLIGES, prose) or _has_imperative(prose) or re.search(_GIVES_COMMAND, text):
        return "procedure"
    return "fact"


def _has_imperative(prose: str) -> bool:
    for word, next_word in re.findall(_OPENINGS, prose):
        if word in _IMPERATIVES and next_word not in _AFTER_NOUNS:
            return True
    return False
