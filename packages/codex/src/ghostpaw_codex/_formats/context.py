"""Telling a line that stands alone from one that leans on its heading or parent, in English."""

import re
from collections.abc import Sequence

from ghostpaw_codex._entities.pairs.wording.english import DENIALS
from ghostpaw_core.text import clip
from ghostpaw_core.text.words import STOP_WORDS, is_unspaced, words

LONGEST_LABEL = 200
COLONS = (":", "：")
SENTENCE_ENDS = tuple(".!?。！？")

_SEPARATOR = " — "
_PAIR = re.compile(r"([^:：=]{1,40})(?:: |：| = )(.+)")
_RULE = re.compile(r"(?:use|prefer|avoid|run|always|never|no) ", re.IGNORECASE)
# Such a line has its own sense, which a "Never" before it would turn round.
_SELF_STANDING = re.compile(
    r"""(?ix) ^\W*(?:never|no|not|don['’]?t|do\ not|avoid|always|prefer|instead|exceptions?)\b
    | ^✅ | \b(?:must|should)(?:\b|n['’]t) | \binstead\b(?!\ of)
    | \b(?:is|are)\ (?:not|never|fine|ok|allowed)\b"""
)
# A heading of what to do, or of both kinds.
_AFFIRMS = re.compile(
    r"(?i)\bdo['’]?s\b|\bdo\b(?! not| this| these| it)(?<!to do)|^do th|✅"
    r"|\b(?:always|instead|good|allowed|exceptions?|alternatives?)\b"
)
# In "Don't do" and "Never allowed", the word after the denial affirms nothing.
_DENIED_WORD = re.compile(
    r"(?i)(?:\bnever|\bnot|n['’]t)(?: ever| be| to)?[ -](?!and\b|or\b|vs\b)\w+"
)
# Where a heading goes on to say where or when it holds.
_CIRCUMSTANCE = re.compile(r"\b(?:in|on|at|with|without|for|when|while|if|during|under)\b|[(:—–]")
# A line that opens with one of these has its subject elsewhere.
_LEANING = frozenset(
    """it its they their he his she her except unless otherwise because also then but only
    is was has uses runs needs requires listens lives works likes prefers""".split()  # noqa: SIM905
)
# A heading of only these words says nothing about what stands under it.
_GENERIC = STOP_WORDS | frozenset(
    """memory memories note notes fact facts preference preferences procedures capabilities
    project projects general misc miscellaneous other important key overview summary context
    info information details things remember learnings lessons learned decisions instructions
    guidelines rules conventions style code coding tooling tools tech stack setup environment
    development workflow workflows commands common index auto long term claude agent agents md
    """.split()  # noqa: SIM905
)


def word_count(text: str) -> int:
    """About how many words the text has, in any script."""
    return sum(len(chunk) // 2 if is_unspaced(chunk) else 1 for chunk in text.split())


def is_label(text: str) -> bool:
    """Whether the text only names or introduces what stands under it."""
    if text.endswith(COLONS):
        return len(text) <= LONGEST_LABEL
    return word_count(text) <= 2 and not (
        text.endswith(SENTENCE_ENDS) or is_pair(text) or _RULE.match(text)
    )


def is_pair(text: str) -> bool:
    found = _PAIR.fullmatch(text)
    return found is not None and word_count(found[1]) <= 3


def is_sentence(text: str) -> bool:
    return word_count(text) >= 4 and not (
        text[0].islower() or text.endswith(COLONS) or _leans(text)
    )


def is_generic(heading: str) -> bool:
    telling = set(words(heading)) - _GENERIC
    return not _denies(heading) and telling <= ({"user"} if "prefer" in heading.lower() else set())


def forbidding_heading(headings: Sequence[str]) -> str | None:
    """The heading, such as "Never", that forbids what is listed under the last of them."""
    for heading in reversed(headings):
        if affirms(heading):
            return None
        if _denies(heading):
            return heading
    return None


def affirms(heading: str) -> bool:
    return bool(_AFFIRMS.search(_DENIED_WORD.sub("not", heading)))


def stands_alone(text: str) -> bool:
    return bool(_SELF_STANDING.search(text))


def context_from_headings(text: str, headings: Sequence[str], *, may_be_forbidden: bool) -> str:
    """What the text needs of its headings: "Port: 5433" its subject, "Push to main" its "Never"."""
    ban = forbidding_heading(headings) if may_be_forbidden and not stands_alone(text) else None
    needed = (
        each
        for each in headings
        if each == ban or (_leans(text) and not is_generic(each) and not _denies(each))
    )
    return _SEPARATOR.join(heading.rstrip(":： ") for heading in needed)


def join_context(context: str, text: str) -> str:
    """The text after what it leans on, as in "Staging — Port: 5433"."""
    if not context:
        return text
    return clip(context, 2 * LONGEST_LABEL).rstrip(".:： ") + _SEPARATOR + text


def _leans(text: str) -> bool:
    pair = _PAIR.fullmatch(text)
    if pair and word_count(pair[1]) <= 3 and word_count(pair[2]) <= 4 and not _is_remark(pair[1]):
        return True
    return word_count(text) <= 1 or text.split()[0].lower().removesuffix("'s") in _LEANING


def _is_remark(key: str) -> bool:
    return key.lower() in ("important", "note", "warning", "tip", "remember")


def _denies(heading: str) -> bool:
    """A long heading does if its denial leaves the object to the list: "What you must not run"."""
    spelled = re.sub(
        r"n['’]ts?\b|(?<=do)nts?\b|anti-?(?=pattern)|[❌🚫⛔]", " not ", heading.lower()
    )
    # "No-code tools" and "Non-interactive mode" are topics.
    spelled = re.sub(r"\bnon?-(?!goal|go\b)", "", spelled)
    if word_count(heading) <= 4:
        return not DENIALS.isdisjoint(words(spelled))
    main = words(_CIRCUMSTANCE.split(spelled)[0])
    telling = [word for word in main if word in DENIALS or word not in STOP_WORDS]
    return not DENIALS.isdisjoint(telling[-2:])
