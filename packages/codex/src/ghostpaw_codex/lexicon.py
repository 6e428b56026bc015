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
FILLER = _set("the a an is are am be do does that s we our also really just please currently")
# These can too, except before a number: "in 5 minutes" is not "every 5 minutes".
LOOSE_PREPOSITIONS = _set("on in at every each")
PREPOSITIONS = LOOSE_PREPOSITIONS | _set("for during after before with when if")

DENIALS = _set("""
    not no non never none neither nor nothing nobody without except rarely seldom hardly
    avoid avoids avoided stop stops stopped quit dropped removed retired deprecated discontinued
    abandoned obsolete decommissioned replaced cancelled canceled banned forbidden prohibited
    formerly previously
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
    r"\b(?:instead of|rather than)\b": ", not",
    r"\b(?:migrated|switched|moved)(?: away)? (?:from|off)\b(.*?)(?:\bto\b|$)": r", not \1,",
    r"\b(?:in favou?r of|(?<=replaced )(?:by|with))\b": ",",
    r"\b(?=(?:without|except|but|because|although|unless)\b)": ",",
    r"ません|なかった|ない|아니|(?<!\w)안(?= )": " not ",
}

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
    manual automatic, manually automatically, synchronous asynchronous, local remote, free paid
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
