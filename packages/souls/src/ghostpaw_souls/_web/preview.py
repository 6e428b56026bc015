"""What a soul's prompt would be if the posted form were saved."""

from typing import NamedTuple

from ghostpaw_core.text.differences import Change
from ghostpaw_core.tools import Envelope
from ghostpaw_core.web import Visit
from ghostpaw_souls import read
from ghostpaw_souls._entities.souls.soul_record import Soul
from ghostpaw_souls._web.prompt_diffs import prompt_changes

_KEPT_END_CHARS = 500
_SHOWN_WARNING_CODES = ("promotion_unsaid", "theme_mismatch")


class Preview(NamedTuple):
    """The prompt's changes, and the tool's answer if a form was posted.

    If the tool refused, `pieces` are the current prompt, unchanged.
    """

    pieces: list[Change]
    outcome: Envelope | None = None

    @property
    def warnings(self) -> list[str]:
        if not self.outcome:
            return []
        return [
            warning["message"]
            for warning in self.outcome.get("warnings", ())
            if warning["code"] in _SHOWN_WARNING_CODES
        ]


def build_preview(visit: Visit, soul: Soul | None, **placeholders: object) -> Preview:
    """Run the posted form without saving it, and compare the prompts before and after.

    `placeholders` stand in for fields that are still blank. `soul` is None for a new one.
    """
    before = ""
    if soul:
        before = read.render_soul(visit.db, soul.id)
    after = before
    outcome = None
    if visit.typed:
        with visit.dry_run(**placeholders) as outcome:
            if outcome["ok"]:
                soul_id = soul.id if soul else outcome["data"]["id"]
                after = read.render_soul(visit.db, soul_id)
    # A new soul's prompt is compared with itself, so that it isn't all marked as added.
    changes = prompt_changes(before or after, after)
    return Preview([_shorten_unchanged_text(change) for change in changes], outcome)


def _shorten_unchanged_text(piece: Change) -> Change:
    """Keep only the ends of a long unchanged passage, so that the change stays in sight."""
    kind, text = piece
    hidden_chars = len(text) - 2 * _KEPT_END_CHARS
    if kind != "same" or hidden_chars < _KEPT_END_CHARS:
        return piece
    gap = f"\n[… {hidden_chars:,} unchanged characters …]\n"
    return Change(kind, text[:_KEPT_END_CHARS] + gap + text[-_KEPT_END_CHARS:])
