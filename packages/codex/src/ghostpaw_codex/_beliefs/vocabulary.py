"""Small word lists, for what embeddings are blind to: emptiness, denial and exclusive values."""


def _set(spelled: str) -> frozenset[str]:
    return frozenset(spelled.split())


def _groups(spelled: str) -> list[list[str]]:
    return [group.split() for group in spelled.split(",")]


# Words that say little about the topic of a question or a claim.
VAGUE = _set("""
    use uses used using make makes made get gets got go goes going take takes put run runs running
    work works happen happens need needs want wants like likes know tell say says many much long
    often time times day days way ways best good kind kinds type types thing things new also just
    really usually always currently now still anymore longer please there here all ever every each
    likely not no out up
    der die das und ist ein eine wie mit von el la los las que de en es un una le les est et
    что как где когда это для или кто какой какая какие при ماذا متي اين كيف علي الي هذا هذه التي
    什么 怎么 我们 可以 一个 这个 时候 哪里 是什 니다 습니 합니 입니 한다 있다 하는 에서 이다 으로
""")

# Words that can come and go without changing a claim.
FILLER = _set("""
    the a an is are am be do does that s we our also really just please currently now
    use uses using happen happens occur occurs located
""")
# These can too, except before a number: "in 5 minutes" is not "every 5 minutes".
LOOSE_PREPOSITIONS = _set("on in at every each")
PREPOSITIONS = LOOSE_PREPOSITIONS | _set("for during after before with when if")
BEFORE_VALUES = PREPOSITIONS | _set("is are to from by as use uses prefer prefers")

DENIALS = _set("""
    not no non never none neither nor nothing nobody without except rarely seldom hardly
    avoid avoids avoided stop stops stopped quit dropped removed retired deprecated discontinued
    abandoned obsolete decommissioned replaced cancelled canceled banned forbidden prohibited
    formerly previously rid sunset shut ditched
    nicht kein keine keinen keinem keiner nie niemals ohne pas jamais aucun sans nunca sin não sem
    niet geen inte ikke не нет никогда нельзя без ні δεν μην لا لم لن ليس ليست غير بدون לא אין
    नहीं मत không tidak değil 不 没 沒 无 無 禁 勿 않 못 없
""")
# Rewritten before a claim is split: a comma ends a clause, and so the reach of a denial.
REWRITES = {
    r"\bcan(?:not|['’]t)": "can not",
    r"\bwon['’]t": "will not",
    r"n['’]t\b|\b(do|does|did|is|are)nt\b": r"\1 not",
    r"\bnot only\b": "",
    r"\bphased out\b.*?(?=[,;.]|$)": "retired",
    r"\b(?:instead of|rather than)\b": ", not",
    r"\b(?:migrated|switched|moved)((?: \w+){,3}?) (?:from|off)\b(.*?)(?:\bto\b|$)": (
        r"\1, not \2,"
    ),
    r"\b(?:in favou?r of|(?<=replaced )(?:by|with))\b": ",",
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
CHANGES = _set("moved switched migrated changed upgraded downgraded renamed relocated")
# What follows these may be one of many: to like tea says nothing about liking jazz.
NOT_EXCLUSIVE = _set("""
    like love enjoy hate dislike has have had own speak know can support allergic interested
    went visited attended bought met read watched played likes loves enjoys shared expressed
""")
# Claims that name different ones of these, and different values, are about different things.
COUNTERPARTS = _groups("""
    production staging development dev test local, frontend backend, client server,
    ios android, mobile desktop, linux windows macos, read write, request response
""")
# Subjects and verbs that too many claims share for it to mean that they are about one thing.
GENERIC = _set("project repository application codebase prefer")

NUMBER_WORDS = {
    word: str(value)
    for value, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
    )
} | {"twenty": "20", "thirty": "30", "sixty": "60", "ninety": "90", "hundred": "100"}

# A claim holds for one value of a group, so naming another is a possible conflict.
EXCLUSIVE_VALUES = _groups("""
    monday tuesday wednesday thursday friday saturday sunday weekend,
    january february march april may june july august september october november december,
    hourly daily weekly monthly quarterly yearly, morning afternoon evening night, am pm,
    second minute hour day week month year, kb mb gb tb, once twice,
    red green blue yellow black white orange purple, dark light, left right, tab space,
    true false, on off, in out, up down, to from, before after, above below, over under, < > ≤ ≥,
    more less fewer, most least, min max, minimum maximum, first last, high low, fast slow,
    large small, long short, verbose concise, formal casual, he she, is was, are were,
    all some, always sometimes, must may should, required optional, public private,
    internal external, open closed, enabled disabled, enable disable, allow deny, allowed blocked,
    accept reject, include exclude, increase decrease, pass fail, love hate, like hate,
    old new, manual automatic, manually automatically, synchronous asynchronous, local remote,
    free paid
""")

# Only these swaps leave a claim the same. Any other could be an opposite, for all a model knows.
SYNONYMS = _groups("""
    kept retained stored, keep retain store, prefer favour favor, need require, use utilize,
    database db, repository repo,
    configuration config, documentation docs, postgresql postgres, kubernetes k8s,
    application app, directory folder, short brief concise, answer reply response,
    favourite favorite, colour color, licence license, environment env, javascript js,
    large big, fast quick, start begin, per each, production prod
""")

# The forms that a stemmer doesn't bring together.
IRREGULAR_FORMS = _groups("""
    begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten, feel felt,
    find found, fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten,
    give gave given, go went gone goes, grow grew grown, hear heard, hide hid hidden, hold held,
    keep kept, know knew known, lead led, lose lost, make made, mean meant, meet met, pay paid,
    run ran, say said, see saw seen, sell sold, send sent, sing sang sung, speak spoke spoken,
    spend spent, take took taken, teach taught, tell told, think thought, throw threw thrown,
    wear wore worn, win won, write wrote written, child children, person people, index indices
""")
