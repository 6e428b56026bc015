"""The English that comparing claims needs: filler, denial, and what can hold only once."""

from ghostpaw_codex._entities.beliefs.vocabulary import word_groups, word_set
from ghostpaw_core.text.words import NEGATIONS

# Words that can come and go without changing a claim.
EMPTY_WORDS = word_set("the a an do does that we our also really just please currently now")
FILLER_WORDS = EMPTY_WORDS | word_set(
    "is are am be s use uses using happen happens occur occurs located"
)
# These can too, except before a number: "in 5 minutes" is not "every 5 minutes".
LOOSE_PREPOSITIONS = word_set("on in at every each")
CONDITIONS = word_set("if when unless")
PREPOSITIONS = LOOSE_PREPOSITIONS | CONDITIONS | word_set("for during after before with")
# After a verb, these lead to where or how it is done.
VALUE_PREPOSITIONS = word_set("in on at to by with as from through via over under using")
COPULAS = word_set("is are be : =")
AUXILIARIES = word_set("is are be was were has have had must should can will may")

# These say that something is no longer in use, whatever it was used for.
DISUSE_WORDS = word_set("""
    dropped removed retired deprecated discontinued abandoned obsolete decommissioned replaced
    formerly previously rid sunset ditched stopped quit
""")
BANS = word_set("avoid avoids avoided banned forbidden prohibited cancelled canceled")
DENIALS = NEGATIONS | DISUSE_WORDS | BANS | word_set("except rarely seldom hardly stop stops")

# Rewritten before a claim is split: a comma ends a clause, and so the reach of a denial.
REWRITES = {
    r"\bcan(?:not|['’]t)": "can not",
    r"\bwon['’]t": "will not",
    r"n['’]ts?\b|\b(do|does|did|is|are)nt\b": r"\1 not",
    r"\bnot only\b": "",
    r"\bphased out\b.*?(?=[,;.]|$)": "retired",
    r"\b(?:instead of|rather than)\b": ", not",
    r"\b(?:migrated|switched|moved)((?: \w+){,3}?) (?:from|off)\b(.*?)(?:\bto\b|$)": (
        r"\1, retired \2;"
    ),
    r"\bin favou?r of\b|(?<=replaced )(?:by|with)\b": ";",
    r"\breplaced((?: \w+){1,3}?) (?:by|with)\b": r"replaced\1;",
    r"\b(?=(?:without|except|but|because|although|unless)\b)": ",",
    r"ません|なかった|ない|아니|(?<!\w)안(?= )": " not ",
}
# Other ways to say the same, and the one that stands for them.
PARAPHRASES = {
    r"\b(?:go(?:es)? out|takes? place)\b": "happen",
    r"\bis based in\b": "lives in",
    r"\b(?:implemented|coded) in\b": "written in",
    r"['’]s name is\b|\bis named\b": " is called",
    r"\b(prefers? \S+) to\b": r"\1 over",
    r"^we use (\S+) as (.*?)\.?$": r"\2 is \1",
}

# "The CI moved to X" is at odds with whatever was held about where the CI is.
CHANGE_VERBS = word_set("moved switched migrated changed upgraded downgraded renamed relocated")
# What follows these is one of many: to like tea says nothing about liking jazz.
OPEN_ENDED_VERBS = word_set("""
    like love enjoy hate dislike speak know can support supported allergic interested available
    compatible depend include contain also tested play learn accept allow
    used needed required consumed translated shared expose see
""")
# These tell of an event, which can happen again with other values.
EVENT_VERBS = word_set("""
    had went met bought took made got gave saw won lost ran came left spent sent began
""")
# Verbs, besides passive ones, after which a subject has one place or maker: "lives in", "works at".
PLACE_VERBS = word_groups("""
    live in, live at, work at, work for, run on, go to, goes to, report to, belong to, default to,
    point to, listen on, stay in
""")
# Only one at a time does this to a thing.
OWNERSHIP_VERBS = word_set("own manage lead head chair")
# A thing has one of these, so any two values for it are at odds.
ATTRIBUTES = word_set("""
    default primary current favourite preferred name title role owner author manager lead
    language locale timezone currency region address branch version level mode format style
    theme editor shell browser framework runtime engine provider licence status type
    library runner tool linter formatter url
""")

# A number after these names one of many.
NUMBERED_NOUNS = word_set("bug issue ticket pr rfc commit step phase chapter room #")
# Such a word describes a thing, where a name would say which it is.
DESCRIBING_ENDINGS = ("ed", "ing", "ly", "ble", "ful", "ive", "ous", "less")

_CARDINALS = "zero one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth"
# "First" and "second" more often mean something other than a number.
NUMBER_WORDS = {
    word: str(value)
    for series in (_CARDINALS, _ORDINALS)
    for value, word in enumerate(series.split())
    if word not in ("first", "second")
}
NUMBER_WORDS |= {"twenty": "20", "thirty": "30", "sixty": "60", "ninety": "90", "hundred": "100"}
# What each unit measures, and its size in seconds or bytes.
UNITS: dict[str, tuple[str, float]] = {
    "ms": ("time", 0.001),
    "second": ("time", 1),
    "minute": ("time", 60),
    "hour": ("time", 3_600),
    "day": ("time", 86_400),
    "week": ("time", 604_800),
    "month": ("time", 2_592_000),
    "year": ("time", 31_536_000),
    "byte": ("size", 1),
    "kb": ("size", 1e3),
    "mb": ("size", 1e6),
    "gb": ("size", 1e9),
    "tb": ("size", 1e12),
}
# Two claims that bound a number from opposite sides can both hold.
LOWER_BOUNDS = word_set("least minimum min above over more > ≥")
UPPER_BOUNDS = word_set("most maximum max below under less fewer < ≤")
# Verbs that only lead to a number.
MEASURING_WORDS = word_set("last take cost limit limited capped set about around only")

# A claim holds for one value of a group.
DAYS_AND_MONTHS = word_groups("""
    monday tuesday wednesday thursday friday saturday sunday,
    january february march april may june july august september october november december
""")
DATE_WORDS = frozenset(word for group in DAYS_AND_MONTHS for word in group)
EXCLUSIVE_VALUES = DAYS_AND_MONTHS + word_groups("""
    hourly daily weekly monthly quarterly yearly, nightly hourly weekly monthly,
    morning afternoon evening night, am pm, second minute hour day week month year, kb mb gb tb,
    once twice, $ € £, dark light, left right, tab space, single double, single multi, early late,
    true false, on off, in out, up down, before after, above below, over under, < >, more less,
    most least, first last, high low, fast slow, large small, long short, verbose short,
    formal casual, always sometimes, required optional, public private, internal external,
    open closed, enabled disabled, enabled off, on disabled, enable disable,
    allow deny, allowed blocked, accept reject,
    include exclude, increase decrease, pass fail, love hate, like hate, manual automatic,
    manually automatically, lazily eagerly, local remote, free paid, stateless stateful
""")
NEGATING_PREFIXES = ("un", "in", "im", "dis", "non", "a", "не")
