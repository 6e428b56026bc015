"""The gate that the tools put before a change of identity."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_core import storage
from ghostpaw_core.errors import InvalidStateError
from ghostpaw_souls._evidence.readiness import crystallization_readiness, is_founding
from ghostpaw_souls._identity.roster import Soul, called, changeable_soul, get_soul
from ghostpaw_souls._identity.versions import mark_forced


class NotReadyError(InvalidStateError):
    """The evidence doesn't yet allow a change of identity. `details["missing"]` says why."""

    recovery = (
        "Record what you see with observe_soul until the soul is ready. If its owner asks for "
        "the change now, repeat the call with force: true."
    )


@dataclass(slots=True)
class Passage:
    """A change at the gate. `missing` is empty if the gate is open, and `after` is set on exit."""

    before: Soul
    after: Soul
    missing: tuple[str, ...]

    @property
    def changed(self) -> bool:
        return self.after.version != self.before.version

    @property
    def forced(self) -> bool:
        return self.changed and bool(self.missing)


def obstacles(db: sqlite3.Connection, soul: Soul, now: datetime | None) -> tuple[str, ...]:
    """What the soul lacks to pass the gate. One that is being founded lacks nothing."""
    return () if is_founding(db, soul) else crystallization_readiness(db, soul.id, now=now).missing


@contextmanager
def gate(
    db: sqlite3.Connection, soul_id: int | str, *, force: bool, now: datetime | None
) -> Iterator[Passage]:
    """Run a write in one transaction, and undo it if it changed a soul that wasn't ready.

    With `force` the change stays, marked in the history. A write that changes nothing passes.
    """
    # Clustering is slow, so the evidence is weighed before the lock is taken.
    weighed = changeable_soul(db, soul_id)
    missing = obstacles(db, weighed, now)
    with storage.atomic(db):
        soul = changeable_soul(db, weighed.id)
        if (soul.level, soul.last_attuned_at) != (weighed.level, weighed.last_attuned_at):
            missing = ("an observation newer than the attunement that another writer just made",)
        passage = Passage(soul, soul, missing)
        yield passage
        passage.after = get_soul(db, soul.id)
        if passage.forced and not force:
            raise NotReadyError(
                f"{called(soul)} is not ready to change. It needs {'; '.join(missing)}.",
                details={"missing": list(missing)},
            )
        if passage.forced:
            mark_forced(db, soul.id, after=soul.version)
