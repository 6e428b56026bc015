"""Capturing a belief, or confirming or replacing a near one instead."""

import sqlite3
from contextlib import suppress
from datetime import datetime
from typing import Any

from ghostpaw_codex import read
from ghostpaw_codex._changes.confirmation import confirm_with_details
from ghostpaw_codex._changes.drafts import Details
from ghostpaw_codex._entities.beliefs.belief import Category
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._entities.beliefs.queries import find_id_by_claim
from ghostpaw_codex._web.belief_pages import with_lists
from ghostpaw_codex._web.near_beliefs import list_near_beliefs
from ghostpaw_codex._web.person_actions import person_action
from ghostpaw_codex._web.site import site
from ghostpaw_codex.tools._guard_rows import show_written_guards
from ghostpaw_codex.tools._write_replies import belief_write_reply, privacy_warnings
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import InvalidStateError, NotFoundError
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.tools import Envelope, Id, Scope, Sentence, Title, WriteReply, warning
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.web import Visit
from ghostpaw_core.web.forms.posted import PostedFields

_KEPT_ONLY_IF_NEW = ("category", "provenance", "certainty")
_STILL_PRIVATE = warning(
    "still_private",
    "It was private, and still is. Share it after a look at what the team would get.",
)


@site.page("/capture", "capture.html")
def capture(visit: Visit) -> dict[str, Any]:
    claim = visit.param("claim")
    if visit.typed:
        claim = visit.typed.get("claim", "").strip()
    near = list_near_beliefs(visit, claim or "", visit.typed.get("scope") or None)
    return {"claim": claim, "near": near}


@site.builder
def as_own_claim(typed: PostedFields) -> Json:
    """A claim that a person writes is explicit, unless they choose another source."""
    return with_lists(typed) | {"source": typed.get("source") or "explicit"}


@site.action
def remember_typed(visit: Visit, values: Json) -> Envelope:
    """Call `remember_belief`, unless it would drop something because the claim is held already."""
    dropped = [name for name in _KEPT_ONLY_IF_NEW if name in values]
    if dropped:
        scope = scopes.resolve_for_writing(visit.db, values.get("scope"))
        held_id = find_id_by_claim(visit.db, values.get("claim", ""), scope)
        if held_id:
            raise InvalidStateError(
                f"This is already held as belief {held_id}, so nothing was saved.",
                recovery=f"Confirm that one instead, to give it your {' and '.join(dropped)}.",
            )
    reply = site.product.tool("remember_belief").handler(visit.db, values, caller=Caller.PERSON)
    return _note_if_still_private(visit, values, reply)


@site.action
def replace_instead(visit: Visit, values: Json) -> Envelope:
    """Correct a held belief. It stays in its project, and a private one stays private."""
    correction = values | {"action": "correct", "scope": None}
    if _is_for_team(values):
        # The successor inherits cues, files, guards and a pin, which the form doesn't show.
        with suppress(NotFoundError):
            if read.get_belief_detail(visit.db, values["beliefId"]).private:
                del correction["private"]
    reply = site.product.tool("revise_belief").handler(visit.db, correction, caller=Caller.PERSON)
    return _note_if_still_private(visit, values, reply)


@person_action
def confirm_instead(
    db: sqlite3.Connection,
    now: datetime,
    *,
    belief_id: Id,
    claim: Sentence | None = None,
    scope: Scope | None = None,
    source: Source | None = None,
    category: Category | None = None,
    certainty: float | None = None,
    provenance: Sentence | None = None,
    cues: list[Title] | None = None,
    files: list[Title] | None = None,
    before: list[Title] | None = None,
    private: bool | None = None,
) -> Envelope:
    # The held belief keeps its own. They are posted so that a refused form still has them.
    del claim, scope
    details = Details(
        source=source,
        category=category,
        certainty=certainty,
        provenance=provenance,
        cues=cues,
        files=files,
        before=before,
        private=private,
    )
    reply = WriteReply(db)
    written = confirm_with_details(db, belief_id, details, now)
    if private is False and written.belief.private:
        reply.warnings.append(_STILL_PRIVATE)
    else:
        reply.warnings += privacy_warnings(db, [written.belief])
    show_written_guards(db, reply, belief_id)
    return belief_write_reply(reply, written, f"Confirmed belief {belief_id}.")


def _is_for_team(values: Json) -> bool:
    return values.get("private") == "false"


def _note_if_still_private(visit: Visit, values: Json, reply: Envelope) -> Envelope:
    if not reply["ok"] or not _is_for_team(values):
        return reply
    if read.get_belief_detail(visit.db, reply["entities"][0]["id"]).private:
        others = [each for each in reply.get("warnings", ()) if each["code"] != "private"]
        reply["warnings"] = [*others, _STILL_PRIVATE]
    return reply
