"""Proposals: the kind of lesson that a model draws from a turn's words."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

from ghostpaw_codex._entities.beliefs.belief import Category
from ghostpaw_codex._entities.beliefs.queries import find_id_by_claim
from ghostpaw_codex._entities.guards.patterns import check_pattern
from ghostpaw_codex._history.file import History
from ghostpaw_codex._history.keys import make_key
from ghostpaw_codex._history.lesson_tables import ensure_lesson_row
from ghostpaw_codex._history.places import load_places, name_projects, places_parameter, visible_sql
from ghostpaw_codex._lessons.entries import Entry, load_entries
from ghostpaw_codex._lessons.lesson import Evidence, Quote
from ghostpaw_codex._schema.claim_keys import claim_key
from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.storage import atomic, execute, fetch_row, fetch_rows, in_json_list, json_list

PROPOSAL_KIND = "proposal"

_TURNS = "history_turns t JOIN history_conversations c ON c.id = t.conversation_id"


class Outcome(NamedTuple):
    """What became of a proposal. One that is `known` waits already, and may have gained a quote."""

    status: Literal["proposed", "known", "held", "settled", "refused"]
    lesson_id: int | None = None
    belief_id: int | None = None
    reason: str | None = None


class _Proposal(NamedTuple):
    """A row of `history_proposals`, without its lesson."""

    turn_id: int
    quote: str
    is_typed: bool
    claim: str
    category: Category
    guard: str


def propose_lessons(
    history: History, place_ids: Sequence[int], proposals: Iterable[Mapping[str, object]]
) -> list[Outcome]:
    """Each has `claim`, `turn_id` and `quote`, and may have `category` and `before`."""
    outcomes = []
    with atomic(history.db):
        places = load_places(history.db)
        projects = name_projects(history.codex_db, places.values())
        entries = load_entries(history, place_ids)
        known = {(each.scope, each.key): each for each in entries if each.kind == PROPOSAL_KIND}
        for fields in proposals:
            try:
                turn = _load_turn(history.db, place_ids, fields.get("turn_id"))
                proposal = _check_proposal(fields, turn)
            except InvalidInputError as error:
                outcomes.append(Outcome("refused", reason=error.message))
                continue
            project = projects[places[turn["place_id"]].key]
            outcomes.append(_store_proposal(history, proposal, turn["place_id"], project, known))
    return outcomes


def load_proposal_evidence(history: History, entry: Entry) -> Evidence | None:
    sql = f"""SELECT p.*, at, session FROM {_TURNS} JOIN history_proposals p ON p.turn_id = t.id
        WHERE lesson_id {in_json_list()} ORDER BY p.rowid"""
    rows = fetch_rows(history.db, sql, (json_list(entry.ids),))
    if not rows:
        return None
    quotes = [
        Quote(
            turn_id=row["turn_id"],
            conversation=row["session"],
            at=clock.from_ms(row["at"]),
            text=row["quote"],
            is_typed=bool(row["is_typed"]),
        )
        for row in rows
    ]
    source: Literal["explicit", "distilled"] = "distilled"
    if any(row["is_typed"] for row in rows):
        source = "explicit"
    guard = next((row["guard"] for row in rows if row["guard"]), None)
    return Evidence(rows[0]["claim"], quotes, source, rows[0]["category"], suggested_guard=guard)


def _load_turn(db: sqlite3.Connection, place_ids: Sequence[int], turn_id: object) -> sqlite3.Row:
    sql = f"SELECT t.*, place_id FROM {_TURNS} WHERE t.id = :id AND {visible_sql()}"
    params = {"id": limits.integer(turn_id, "turn_id"), **places_parameter(place_ids)}
    turn = fetch_row(db, sql, params)
    if turn is None:
        raise InvalidInputError(f"This project's history has no turn {turn_id}.")
    return turn


def _check_proposal(fields: Mapping[str, object], turn: sqlite3.Row) -> _Proposal:
    # Listing lessons needs neither.
    from ghostpaw_codex._lessons.learning.quotes import check_quote, was_typed
    from ghostpaw_core.text.redaction import redact

    claim = limits.text(fields.get("claim"), "claim", limits.SENTENCE)
    claim = limits.text(redact(claim), "claim", limits.SENTENCE)
    quote = check_quote(fields.get("quote"), turn)
    category = limits.choice(fields.get("category") or "fact", "category", get_args(Category))
    guard = ""
    if fields.get("before"):
        guard = redact(check_pattern(fields["before"], "before"))
    return _Proposal(turn["id"], quote, was_typed(quote, turn), claim, category, guard)


def _store_proposal(
    history: History,
    proposal: _Proposal,
    place_id: int,
    project: str,
    known: Mapping[tuple[str, int], Entry],
) -> Outcome:
    if belief_id := find_id_by_claim(history.codex_db, proposal.claim, project):
        return Outcome("held", belief_id=belief_id)
    key = make_key(claim_key(proposal.claim))
    entry = known.get((project, key))
    if entry and entry.decision.status != "open":
        return Outcome("settled", entry.ids[0], reason=f"It was {entry.decision.status}.")

    row_id = ensure_lesson_row(history.db, PROPOSAL_KIND, key, place_id)
    lesson_ids = entry.ids if entry else (row_id,)
    sql = f"SELECT 1 FROM history_proposals WHERE lesson_id {in_json_list()}"
    is_known = fetch_row(history.db, sql, (json_list(lesson_ids),)) is not None
    sql = "INSERT OR IGNORE INTO history_proposals VALUES (?, ?, ?, ?, ?, ?, ?)"
    execute(history.db, sql, (row_id, *proposal))
    return Outcome("known" if is_known else "proposed", lesson_ids[0])
