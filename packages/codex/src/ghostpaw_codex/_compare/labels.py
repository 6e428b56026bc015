"""How two claims relate.

Embeddings say that two claims are about the same thing, and can't tell agreement from denial. So
`duplicate` and `possible_conflict` are given only where the words show it. The rest is `related`,
for the agent to judge.
"""

from ghostpaw_codex._beliefs.records import Relation, claim_key
from ghostpaw_codex._compare import english
from ghostpaw_codex._compare.denials import denies
from ghostpaw_codex._compare.parsing import Reading, in_active_voice, read_claim, root
from ghostpaw_codex._compare.values import differ_in_value

_SHARED_FROM = 0.5
# Two values have no more telling words between them.
_MOST_DIFFERING = 7


def relate(first: str, second: str, *, is_similar: bool) -> Relation | None:
    """Label two claims, given whether their vectors are near. None means that they aren't near."""
    a, b = read_claim(first), read_claim(second)
    if not (a.essence and b.essence):
        return "duplicate" if claim_key(first) == claim_key(second) else None
    shared = len(a.topic & b.topic) / (min(len(a.topic), len(b.topic)) or 1)
    opens_alike = a.words[:2] == b.words[:2] and max(len(a.essence), len(b.essence)) <= 2
    # Most pairs have no word in common, which spares them the closer looks.
    if not (shared or is_similar or opens_alike or a.essence[0] == b.essence[0]):
        return None
    may_share_a_subject = len(a.topic ^ b.topic) <= _MOST_DIFFERING
    if denies(a, b) or denies(b, a) or (may_share_a_subject and differ_in_value(a, b)):
        return "possible_conflict"
    if a.topic == b.topic and _say_the_same(first, second):
        return "duplicate"
    return "related" if is_similar or opens_alike or shared >= _SHARED_FROM else None


def _say_the_same(first: str, second: str) -> bool:
    return read_claim(first).essence == read_claim(second).essence or any(
        _phrase_moved(read_claim(one), read_claim(other)) or _voice_changed(one, other)
        for one, other in ((first, second), (second, first))
    )


def _phrase_moved(a: Reading, b: Reading) -> bool:
    """Whether `a` is "On Tuesdays, we deploy" to the other's "We deploy on Tuesdays"."""
    opens = [claim.words[0] in english.PREPOSITIONS for claim in (a, b)]
    turns = (a.essence[at:] + a.essence[:at] for at in range(len(a.essence)))
    return opens == [True, False] and {*a.words} ^ {*b.words} <= {",", "."} and b.essence in turns


def _voice_changed(passive: str, active: str) -> bool:
    """Whether one is "Tests are run nightly" to the other's "We run tests nightly"."""
    roots = in_active_voice(passive)
    return bool(roots) and roots == tuple(map(root, read_claim(active).essence))
