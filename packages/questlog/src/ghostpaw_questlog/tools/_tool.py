"""A tool that also tells its caller of claims that they have lost."""

from collections.abc import Mapping
from contextlib import suppress
from sqlite3 import Connection

from ghostpaw_core import clock, tools
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.messages import join
from ghostpaw_core.tools import Envelope, warning
from ghostpaw_questlog._entities.claims.losses import (
    describe_loss,
    list_untold_losses,
    mark_losses_told,
)

_MOST_TOLD = 10


class Tool(tools.Tool):
    def handler(
        self, db: Connection, input: object = None, *, caller: Caller = Caller.COMMAND
    ) -> Envelope:
        """Validate `input`, run the action and return the envelope. Never raises."""
        envelope = super().handler(db, input, caller=caller)
        # Elsewhere, `assignee` names someone else.
        named = input.get("assignee") if isinstance(input, Mapping) else None
        assignee = named.strip() if self.name == "run_quest" and isinstance(named, str) else None
        with suppress(GhostPawError):
            losses = list_untold_losses(db, caller, assignee)[:_MOST_TOLD]
            for loss in losses:
                told = warning("claim_lost", join([describe_loss(loss), "Stop working on it."]))
                envelope.setdefault("warnings", []).append(told)
            mark_losses_told(db, losses, clock.now())
        return envelope
