"""How two claims relate, where one or both stand under headings."""

from ghostpaw_codex._entities.beliefs.belief import claim_key
from ghostpaw_codex._entities.pairs.relations import Relation
from ghostpaw_codex._entities.pairs.wording import english
from ghostpaw_codex._entities.pairs.wording.labels import label_relation
from ghostpaw_codex._entities.pairs.wording.parsing import parse_claim
from ghostpaw_codex._schema.claim_context import BEFORE_LINE, SplitClaim


def label_in_context(first: SplitClaim, second: SplitClaim, *, is_similar: bool) -> Relation | None:
    """Lines under different headings are two rules, and at most related."""
    if not (first.context or second.context):
        return label_relation(first.line, second.line, is_similar=is_similar)
    if not first.context:
        return _label_beside_plain_claim(second, first.line, is_similar)
    if not second.context:
        return _label_beside_plain_claim(first, second.line, is_similar)

    relation = label_relation(first.line, second.line, is_similar=is_similar)
    if relation is None:
        return None
    if list(map(claim_key, first.context)) != list(map(claim_key, second.context)):
        return "related"
    if relation == "duplicate":
        return relation
    # "Never" forbids both of two rival values.
    if _denying_parts(first):
        return "related"
    # The nearest heading may be the subject of both: "Ann — Lives in Berlin".
    subject = first.context[-1] + BEFORE_LINE
    with_subject = label_relation(subject + first.line, subject + second.line, is_similar=False)
    if with_subject == "possible_conflict":
        return with_subject
    return relation


def share_context(first: SplitClaim, second: SplitClaim) -> bool:
    return not set(first.context).isdisjoint(second.context)


def _label_beside_plain_claim(
    imported: SplitClaim, claim: str, is_similar: bool
) -> Relation | None:
    """The plain claim may have the nearest heading in its own words, or be meant for anywhere."""
    whole = BEFORE_LINE.join([*imported.context, imported.line])
    relation = label_relation(whole, claim, is_similar=is_similar)
    if relation in ("duplicate", "possible_conflict"):
        return relation
    denials = _denying_parts(imported)
    line = BEFORE_LINE.join([*denials[-1:], imported.line])
    own_relation = label_relation(line, claim, is_similar=is_similar)
    if own_relation == "duplicate":
        return "related"
    return own_relation


def _denying_parts(claim: SplitClaim) -> list[str]:
    return [
        part for part in claim.context if not english.DENIALS.isdisjoint(parse_claim(part).words)
    ]
