"""Telling a line that stands alone from one that depends on its heading or parent, in English."""

import re
from collections.abc import Sequence

from ghostpaw_codex._entities.pairs.wording.english import DENIALS
from ghostpaw_core.text import clip
from ghostpaw_core.text.words import STOP_WORDS, is_unspaced, words

LONGEST_LABEL = 200
COLONS = (":", "：")
SENTENCE_ENDS = tuple(".!?。！？")

SEPARATOR = " — "
_MOST_LABEL_WORDS = 2
_MOST_KEY_WORDS = 3
_MOST_VALUE_WORDS = 4
_FEWEST_SENTENCE_WORDS = 4
_MOST_SHORT_HEADING_WORDS = 4
# "Port: 5433" or "timeout = 30".
_KEY_AND_VALUE = re.compile(r"([^:：=]{1,40})(?:: |：| = )(.+)")
_RULE_OPENING = re.compile(r"(?:use|prefer|avoid|run|always|never|no) ", re.IGNORECASE)
# Other ways to write "not": "Don'ts", "Donts", "Anti-patterns", or a sign.
_OTHER_SPELLINGS_OF_NOT = re.compile(r"n['’]ts?\b|(?<=do)nts?\b|anti-?(?=pattern)|[❌🚫⛔]")
# "No-code tools" and "Non-interactive mode" are topics, while "Non-goals" and "No-go" deny.
_TOPIC_PREFIX = re.compile(r"\bnon?-(?!goal|go\b)")
# A line that itself says what to do or avoid. A "Never" before it would reverse its meaning.
_SELF_STANDING = re.compile(
    r"""(?ix) ^\W*(?:never|no|not|don['’]?t|do\ not|avoid|always|prefer|instead|exceptions?)\b
    | ^✅ | \b(?:must|should)(?:\b|n['’]t) | \binstead\b(?!\ of)
    | \b(?:is|are)\ (?:not|never|fine|ok|allowed)\b"""
)
# A heading that says what to do: "Always", "Allowed", or also "Do's and don'ts".
_AFFIRMING_HEADING = re.compile(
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
_SUBJECTLESS_OPENERS = frozenset(
    """it its they their he his she her except unless otherwise because also then but only
    is was has uses runs needs requires listens lives works likes prefers""".split()  # noqa: SIM905
)
# A heading of only these words says nothing about what stands under it.
_GENERIC_WORDS = STOP_WORDS | frozenset(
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
    if text.endswith(SENTENCE_ENDS) or is_pair(text) or _RULE_OPENING.match(text):
        return False
    return word_count(text) <= _MOST_LABEL_WORDS


def is_pair(text: str) -> bool:
    pair = _KEY_AND_VALUE.fullmatch(text)
    return pair is not None and word_count(pair[1]) <= _MOST_KEY_WORDS


def is_sentence(text: str) -> bool:
    if word_count(text) < _FEWEST_SENTENCE_WORDS:
        return False
    return not (text[0].islower() or text.endswith(COLONS) or _lacks_subject(text))


def is_generic(heading: str) -> bool:
    """Whether the heading, such as "Project notes", adds nothing to the lines under it."""
    specific_words = set(words(heading)) - _GENERIC_WORDS
    if "prefer" in heading.lower():
        specific_words.discard("user")
    return not specific_words and not _denies(heading)


def forbidding_heading(headings: Sequence[str]) -> str | None:
    """The heading, such as "Never", that forbids what is listed under the last of them."""
    for heading in reversed(headings):
        if affirms(heading):
            return None
        if _denies(heading):
            return heading
    return None


def affirms(heading: str) -> bool:
    return bool(_AFFIRMING_HEADING.search(_DENIED_WORD.sub("not", heading)))


def stands_alone(text: str) -> bool:
    return bool(_SELF_STANDING.search(text))


def context_from_headings(text: str, headings: Sequence[str], *, may_be_forbidden: bool) -> str:
    """What the text needs of its headings: "Port: 5433" its subject, "Push to main" its "Never"."""
    ban = None
    if may_be_forbidden and not stands_alone(text):
        ban = forbidding_heading(headings)
    needed = []
    for heading in headings:
        gives_subject = _lacks_subject(text) and not is_generic(heading) and not _denies(heading)
        if heading == ban or gives_subject:
            needed.append(heading.rstrip(":： "))
    return SEPARATOR.join(needed)


def join_context(context: str, text: str) -> str:
    """The text with its context before it, as in "Staging — Port: 5433"."""
    if not context:
        return text
    return clip(context, 2 * LONGEST_LABEL).rstrip(".:： ") + SEPARATOR + text


def _lacks_subject(text: str) -> bool:
    """Whether the text doesn't say what it is about, as "Port: 5433" and "Runs nightly" don't."""
    pair = _KEY_AND_VALUE.fullmatch(text)
    if pair:
        key, value = pair.groups()
        is_short = word_count(key) <= _MOST_KEY_WORDS and word_count(value) <= _MOST_VALUE_WORDS
        if is_short and not _is_remark(key):
            return True
    if word_count(text) <= 1:
        return True
    first_word = text.split()[0].lower().removesuffix("'s")
    return first_word in _SUBJECTLESS_OPENERS


def _is_remark(key: str) -> bool:
    return key.lower() in ("important", "note", "warning", "tip", "remember")


def _denies(heading: str) -> bool:
    """Whether the heading forbids what is listed under it."""
    text = _OTHER_SPELLINGS_OF_NOT.sub(" not ", heading.lower())
    text = _TOPIC_PREFIX.sub("", text)
    if word_count(heading) <= _MOST_SHORT_HEADING_WORDS:
        return not DENIALS.isdisjoint(words(text))
    # In a long heading, the denial must come at the end, so that the list is its object:
    # "What you must not run".
    main_clause = _CIRCUMSTANCE.split(text)[0]
    content_words = [
        word for word in words(main_clause) if word in DENIALS or word not in STOP_WORDS
    ]
    return not DENIALS.isdisjoint(content_words[-2:])
