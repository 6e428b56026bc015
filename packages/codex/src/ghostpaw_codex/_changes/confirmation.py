"""Confirming a held belief in place of a new one, without losing what came with the new one."""

import sqlite3
from datetime import datetime

from ghostpaw_codex._changes import drafts, revision, sharing
from ghostpaw_codex._changes.drafts import Details
from ghostpaw_codex._changes.write_result import Written, add_missing_files
from ghostpaw_codex._entities.beliefs import log
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.cues import check_cues, cues_of
from ghostpaw_codex._entities.beliefs.queries import get_belief
from ghostpaw_codex._entities.ties.new_ties import ProjectLookup
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic, update


def confirm_with_details(
    db: sqlite3.Connection, belief_id: int, details: Details, now: datetime
) -> Written:
    """The belief gains the cues, files, guards and provenance, and takes the other given details.

    It stays in its project, and its source rises only to one that is given. This never shares it,
    as the caller hasn't seen all that a team would get.
    """
    given = drafts.drop_none_values(details)
    with atomic(db):
        belief = revision.confirm_belief(
            db,
            belief_id,
            source=details.get("source"),
            provenance=details.get("provenance"),
            now=now,
        )
        fields = given | {"claim": belief.claim, "scope": belief.scope or scopes.GLOBAL}
        draft = drafts.check_draft(ProjectLookup(db), fields)
        drafts.add_links(db, [(belief.id, draft)], now)
        if draft.cues:
            check_cues(cues_of(db, [belief.id]), "cues")
        _set_given_values(db, belief, details, now)
        if draft.is_private:
            sharing.unshare_belief(db, belief.id, now=now)
        confirmed = get_belief(db, belief.id, now)
    return add_missing_files(Written(confirmed, new=False), draft)


def _set_given_values(
    db: sqlite3.Connection, belief: Belief, details: Details, now: datetime
) -> None:
    values = {
        name: details.get(name)
        for name in ("category", "certainty")
        if details.get(name) not in (None, getattr(belief, name))
    }
    if values:
        update(db, "codex_beliefs", belief.id, **values)
        log.add_event(db, "edited", belief.id, now)
