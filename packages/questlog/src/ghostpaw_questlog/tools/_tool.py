"""A tool that also tells its caller of claims that they have lost, and of those that they took."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from sqlite3 import Connection

from ghostpaw_core import clock, tools
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.messages import join
from ghostpaw_core.tools import Envelope, warning
from ghostpaw_core.tools.tool import Action
from ghostpaw_questlog._entities.claims.handovers import collect_handovers
from ghostpaw_questlog._entities.claims.losses import (
    describe_loss,
    last_loss_id,
    list_untold_losses,
    mark_losses_told,
)
from ghostpaw_questlog.tools._handover_replies import report_handovers

_MAX_LOSS_WARNINGS = 10


class Tool(tools.Tool):
    def handler(
        self, db: Connection, input: object = None, *, caller: Caller = Caller.COMMAND
    ) -> Envelope:
        """Validate `input`, run the action and return the envelope. Never raises."""
        last_id_before = None
        if isinstance(input, Mapping) and input.get("force"):
            with suppress(GhostPawError):
                last_id_before = last_loss_id(db)
        envelope = super().handler(db, input, caller=caller)
        with suppress(GhostPawError):
            losses = list_untold_losses(db, caller, self._caller_name(input))
            if last_id_before is not None:
                # A claim that this very call ended by force is news for its holder, not for us.
                losses = [loss for loss in losses if loss.id <= last_id_before]
            losses = losses[:_MAX_LOSS_WARNINGS]
            for loss in losses:
                message = join([describe_loss(loss), "Stop working on it."])
                envelope.setdefault("warnings", []).append(warning("claim_lost", message))
            mark_losses_told(db, losses, clock.now())
        return envelope

    def run_action(
        self, action: Action, db: Connection, now: datetime, arguments: Mapping[str, object]
    ) -> Envelope:
        with collect_handovers() as handovers:
            envelope = super().run_action(action, db, now, arguments)
        if envelope["outcome"] == "success":
            report_handovers(envelope, handovers.values())
        return envelope

    def _caller_name(self, input: object) -> str | None:
        """Only in `run_quest` is `assignee` the caller. In other tools it names someone else."""
        if self.name != "run_quest" or not isinstance(input, Mapping):
            return None
        assignee = input.get("assignee")
        if not isinstance(assignee, str):
            return None
        return assignee.strip()
