"""Word lists for finding beliefs: which words say little, and which stand for each other."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def word_groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(",")]


# Words that say little about the topic of a question or a claim.
VAGUE_WORDS = word_set("""
    use uses used using make makes made get gets got go goes going take takes put run runs running
    work works happen happens need needs want wants like likes know tell say says many much long
    often time times day days way ways best good kind kinds type types thing things new also just
    really usually always currently now still anymore longer please there here all ever every each
    likely not no out up
    der die das und ist ein eine wie mit von el la los las que de en es un una le les est et
    что как где когда это для или кто какой какая какие при ماذا متي اين كيف علي الي هذا هذه التي
    什么 怎么 我们 可以 一个 这个 时候 哪里 是什 니다 습니 합니 입니 한다 있다 하는 에서 이다 으로
""")

# What is said to a coding agent in any project: its requests, the parts of any program, and talk.
# A prompt that shares only these with a belief isn't about it.
GENERIC_CODING_WORDS = word_set("""
    add remove delete change update fix edit write read create implement move rename replace split
    extract convert refactor simplify clean show print list find look check see explain describe
    give help try keep start stop continue finish open close save load set call return handle pass
    turn let think mean seem wait undo redo review summarize sort parse
    code file folder line function method class module variable value name type string number
    object array loop case argument parameter option input output result error exception bug issue
    problem warning message comment script program project app data text word item field index key
    user agent helper example step part point place top bottom end src main py js ts
    yes yeah ok okay sure thanks thank sorry hi hello great nice fine right wrong bad better
    first last next previous other another same different more less few one two three both only
    again back before after instead too very bit little small big simple empty done sound
    something anything everything nothing cannot don doesn didn isn won must never off over under
    because until without through today tomorrow yesterday morning night week
""")

# Only these swaps leave a claim the same. Any other could be an opposite, for all a model knows.
SYNONYMS = word_groups("""
    kept retained stored, keep retain store, prefer favour favor, need require, use utilize,
    database db, repository repo,
    configuration config, documentation docs, postgresql postgres, kubernetes k8s,
    application app, directory folder, short brief concise, answer reply response,
    favourite favorite, colour color, licence license, environment env, javascript js,
    large big, fast quick, start begin, per each, production prod
""")

# The forms that a stemmer doesn't bring together.
IRREGULAR_FORMS = word_groups("""
    begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten, feel felt,
    find found, fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten,
    give gave given, go went gone goes, grow grew grown, hear heard, hide hid hidden, hold held,
    keep kept, know knew known, lead led, lose lost, make made, mean meant, meet met, pay paid,
    run ran, say said, see saw seen, sell sold, send sent, sing sang sung, speak spoke spoken,
    spend spent, take took taken, teach taught, tell told, think thought, throw threw thrown,
    wear wore worn, win won, write wrote written, child children, person people, index indices
""")
