"""Asking whether a belief replaces a very near one, with the calls for both answers."""

from collections.abc import Iterable

from ghostpaw_codex import read
from ghostpaw_codex._changes.write_result import Written
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_core.text import clip, format_count, one_line
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.tools import WriteReply, suggest, warning
from ghostpaw_core.tools.envelope import Json

_MOST_QUESTIONS = 2
_QUOTED_CHARS = 80


def ask_about_near_beliefs(reply: WriteReply, results: Iterable[Written]) -> None:
    pairs = [(older, result.belief) for result in results for older in result.very_near]
    # Whether another branch's belief still holds can't be seen from here.
    pairs = [(older, newer) for older, newer in pairs if not older.from_branch]
    for older, newer in pairs[:_MOST_QUESTIONS]:
        quote = clip(one_line(mask_secrets(older.claim)), _QUOTED_CHARS)
        question = f"Does belief {newer.id} replace {older.id}, “{quote}”, or do both hold?"
        if read.may_replace(newer, older):
            reply.next.append(replacement_step(older, newer))
        else:
            question += f" Other projects rely on {older.id}: correct it if it is wrong everywhere."
        reply.next.append(both_hold_step(newer.id, older.id))
        reply.warnings.append(warning("very_near", question))
    if len(pairs) > _MOST_QUESTIONS:
        count = format_count(len(pairs) - _MOST_QUESTIONS, "more pair")
        reply.next.append(suggest("review_codex", f"To judge {count}.", {"view": "pairs"}))


def replacement_step(older: Belief, newer: Belief) -> Json:
    replacement = {"action": "forget", "beliefId": older.id, "successorId": newer.id}
    return suggest("revise_belief", f"If {newer.id} replaces {older.id}.", replacement)


def both_hold_step(first_id: int, second_id: int) -> Json:
    pair = {"beliefA": first_id, "beliefB": second_id, "permanent": True}
    return suggest("dismiss_proximity", "If both hold.", pair)
