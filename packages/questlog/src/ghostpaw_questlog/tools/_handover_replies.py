"""What a reply says of the quests that changed hands."""

from collections.abc import Iterable

from ghostpaw_core.messages import join
from ghostpaw_core.text import clip
from ghostpaw_core.tools import Envelope
from ghostpaw_core.tools.envelope import SUMMARY_CHARS, add_warning
from ghostpaw_questlog._entities.claims.handovers import Handover

_MOST_NAMED = 10
_NAME_CHARS = 40


def report_handovers(envelope: Envelope, handovers: Iterable[Handover]) -> None:
    """Say it in the summary, or in a warning where that has no room."""
    changes = [one for one in handovers if one.was_taken or one.changes_assignee]
    if not changes:
        return
    sentences = [_describe_handover(change) for change in changes[:_MOST_NAMED]]
    if len(changes) > _MOST_NAMED:
        sentences.append(f"So were {len(changes) - _MOST_NAMED:,} more.")
    text = " ".join(sentences)
    summary = join([envelope["summary"], text])
    if len(summary) > SUMMARY_CHARS:
        add_warning(envelope, "handover", text)
        return
    envelope["summary"] = summary
    # Commands for people print the data, not the summary.
    envelope["data"]["handover"] = text


def _describe_handover(handover: Handover) -> str:
    former = clip(handover.former_assignee or "an unnamed worker", _NAME_CHARS)
    sentences = []
    if handover.was_taken:
        sentences.append(f"Quest {handover.quest_id} was taken from {former}.")
    elif handover.former_assignee:
        sentences.append(f"It was assigned to {former}.")
    if handover.changes_assignee:
        sentences.append(_describe_assignee(handover.assignee))
    return " ".join(sentences)


def _describe_assignee(assignee: str | None) -> str:
    if assignee is None:
        return "It now has no assignee."
    return f"It is now assigned to {clip(assignee, _NAME_CHARS)}."
