"""The pages that make a belief from a turn, and that forget a conversation."""

from typing import Any

from ghostpaw_codex._entities.beliefs.queries import find_id_by_claim
from ghostpaw_codex._history import turn_beliefs
from ghostpaw_codex._history.forget_preview import forget_as_previewed, preview_forgetting
from ghostpaw_codex._history.queries import list_turn_ids, load_turns
from ghostpaw_codex._lessons.quoting import list_quoting_lessons
from ghostpaw_codex._web.history_access import open_for_page
from ghostpaw_codex._web.near_beliefs import list_near_beliefs
from ghostpaw_codex._web.site import site
from ghostpaw_core import limits
from ghostpaw_core.caller import Caller
from ghostpaw_core.storage import atomic, snapshot
from ghostpaw_core.storage.erasure import DELAY_CODE, DELAY_MESSAGE
from ghostpaw_core.text import format_count
from ghostpaw_core.tools.envelope import Envelope, Json, add_warning, success
from ghostpaw_core.web import Visit


@site.page("/history/turns/{turn_id:int}/belief", "turn_belief.html")
def turn_belief(visit: Visit, turn_id: int) -> dict[str, Any]:
    with open_for_page(visit) as opened:
        turn = opened.get_turn(turn_id)
    part = "typed"
    words = turn.typed
    if visit.param("from") == "reply" or not turn.typed:
        part = "reply"
        words = turn.reply
    claim = visit.typed.get("claim", words).strip()
    return {
        "turn": turn,
        "turn_part": part,
        "words": words,
        "claim": claim,
        "honest_sources": turn_beliefs.SOURCES_BY_PART[part],
        "near": list_near_beliefs(visit, claim, turn.scope),
    }


@site.action
def remember_turn(visit: Visit, values: Json) -> Envelope:
    """Call `remember_belief`, with the turn's project and provenance."""
    turn_id = limits.integer(values.pop("turnId", None), "turnId", 1)
    part = limits.choice(values.pop("part", None), "part", turn_beliefs.SOURCES_BY_PART)
    sources = turn_beliefs.SOURCES_BY_PART[part]
    values["source"] = limits.choice(values.get("source", sources[0]), "source", sources)
    values.setdefault("private", True)
    with open_for_page(visit) as opened:
        turn = opened.get_turn(turn_id)
        stored_scope = turn_beliefs.register_turn_scope(opened.history, turn.id, turn.scope)
    values["scope"] = stored_scope
    values["provenance"] = turn_beliefs.format_provenance(turn.id, turn.conversation)
    with atomic(visit.db):
        # The form's default must not take a belief that is held already from the team.
        if find_id_by_claim(visit.db, str(values.get("claim", "")), stored_scope):
            del values["private"]
        return site.product.tool("remember_belief").handler(visit.db, values, caller=Caller.PERSON)


@site.page("/history/forget/{conversation:path}", "forget_conversation.html")
def forget_page(visit: Visit, conversation: str) -> dict[str, Any]:
    with open_for_page(visit) as opened, snapshot(opened.history.db):
        history = opened.history
        client, session = opened.get_conversation(conversation)
        preview = preview_forgetting(history.db, client, session, opened.place_ids)
        own_ids = list_turn_ids(history.db, client, session, opened.place_ids)
        first_turns = load_turns(history, own_ids[:1])
        lessons = list_quoting_lessons(history, preview.turn_ids, opened.place_ids)
    return {
        "conversation": session,
        "first_turns": first_turns,
        "preview": preview,
        "lessons": lessons,
        "belief_ids": turn_beliefs.list_belief_ids_from(visit.db, session),
    }


@site.action
def forget_conversation(visit: Visit, values: Json) -> Envelope:
    conversation = limits.text(values.get("conversation"), "conversation", limits.TITLE)
    version = limits.text(values.get("version"), "version", limits.TITLE)
    erased = forget_as_previewed(visit.db, conversation, version, visit.now)
    envelope = success(f"Forgot the conversation, with {format_count(erased.turns, 'turn')}.")
    if erased.is_pending:
        add_warning(envelope, DELAY_CODE, DELAY_MESSAGE)
    return envelope
