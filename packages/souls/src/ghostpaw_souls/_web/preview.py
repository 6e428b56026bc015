"""What a soul's prompt would be if the posted form were saved."""

from typing import NamedTuple

from ghostpaw_core.text.differences import Change
from ghostpaw_core.tools import Envelope
from ghostpaw_core.web import Visit
from ghostpaw_souls import read
from ghostpaw_souls._entities.souls.soul_record import Soul
from ghostpaw_souls._web.prompt_diffs import prompt_changes

_ENDS_CHARS = 500
_DOUBTS = ("promotion_unsaid", "theme_mismatch")


class Preview(NamedTuple):
    """`outcome` is the tool's answer, once a form is posted. A refusal leaves `pieces` as now."""

    pieces: list[Change]
    outcome: Envelope | None = None

    @property
    def warnings(self) -> list[str]:
        warnings = self.outcome.get("warnings", ()) if self.outcome else ()
        return [each["message"] for each in warnings if each["code"] in _DOUBTS]


def build_preview(visit: Visit, soul: Soul | None, **unfinished: object) -> Preview:
    """`unfinished` stands in for fields that are still blank. `soul` is None for a new one."""
    before = after = read.render_soul(visit.db, soul.id) if soul else ""
    outcome = None
    if visit.typed:
        with visit.rehearsal(**unfinished) as outcome:
            if outcome["ok"]:
                after = read.render_soul(visit.db, soul.id if soul else outcome["data"]["id"])
    return Preview(list(map(_fold_unchanged, prompt_changes(before or after, after))), outcome)


def _fold_unchanged(piece: Change) -> Change:
    """Only the ends of a long unchanged passage, so that the change stays in sight."""
    kind, text = piece
    if kind != "same" or (hidden := len(text) - 2 * _ENDS_CHARS) < _ENDS_CHARS:
        return piece
    gap = f"\n[… {hidden:,} unchanged characters …]\n"
    return Change(kind, text[:_ENDS_CHARS] + gap + text[-_ENDS_CHARS:])
