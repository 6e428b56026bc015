"""The pages that search, list and show past conversations."""

from datetime import date
from functools import partial
from typing import Any

from ghostpaw_codex._history.file import find_history_file
from ghostpaw_codex._history.queries import fetch_conversations, list_turn_ids, load_turns
from ghostpaw_codex._history.search.results import build_request, find_turns
from ghostpaw_codex._history.search.snippets import list_stems, split_at_matches
from ghostpaw_codex._history.turn import FoundTurn
from ghostpaw_codex._history.vectors import start_missing_vectors
from ghostpaw_codex._web.history_access import PageHistory, open_for_page
from ghostpaw_codex._web.site import site
from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError, NotFoundError
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import snapshot
from ghostpaw_core.web import Visit
from ghostpaw_core.web.site import PAGE_SIZE

_UNFOLDED_CHARS = 600
_UNFOLDED_LINES = 8
# A fold isn't worth a press for less.
_LEAST_FOLDED_CHARS = 200


@site.page("/history", "history.html")
def history(visit: Visit) -> dict[str, Any]:
    variables: dict[str, Any] = {"is_on": False, "warnings": (), "problem": None, "rows": ()}
    if find_history_file(visit.db) is None:
        return variables
    with open_for_page(visit) as opened:
        variables.update(_describe_state(visit, opened))
        try:
            since = _read_day(visit, "since")
            until = _read_day(visit, "until")
            if query := visit.param("q"):
                variables["rows"] = _search(visit, opened, query, since, until)
            else:
                variables["rows"] = fetch_conversations(
                    opened.history, opened.place_ids, since=since, until=until, **visit.window()
                )
        except InvalidInputError as error:
            # An error's own page would lose what was typed.
            variables["problem"] = error.message
    return variables


@site.page("/history/conversations/{conversation:path}", "conversation.html")
def conversation_page(visit: Visit, conversation: str) -> dict[str, Any]:
    with open_for_page(visit) as opened:
        client, session = opened.get_conversation(conversation)
        return _show_conversation(visit, opened, client, session, marked_id=None)


@site.page("/history/turns/{turn_id:int}", "conversation.html")
def turn_page(visit: Visit, turn_id: int) -> dict[str, Any]:
    with open_for_page(visit) as opened:
        turn = opened.get_turn(turn_id)
        return _show_conversation(visit, opened, turn.client, turn.conversation, marked_id=turn_id)


def _search(
    visit: Visit, opened: PageHistory, query: str, since: date | None, until: date | None
) -> Page[FoundTurn]:
    request = build_request(query, opened.place_ids, since, until)
    has_background = not opened.is_example
    found = find_turns(opened.history, request, has_background=has_background, **visit.window())
    start_missing_vectors(opened.history)
    return found


def _show_conversation(
    visit: Visit, opened: PageHistory, client: str, session: str, marked_id: int | None
) -> dict[str, Any]:
    with snapshot(opened.history.db):
        ids = list_turn_ids(opened.history.db, client, session, opened.place_ids)
        if not ids:
            raise NotFoundError(f"History has no conversation {session}.", recovery="")
        offset = visit.window()["offset"]
        if marked_id in ids and not visit.number("page"):
            offset = ids.index(marked_id) // PAGE_SIZE * PAGE_SIZE
        turns = load_turns(opened.history, ids[offset : offset + PAGE_SIZE])
        (first_turn,) = load_turns(opened.history, ids[:1])
    return {
        **_describe_state(visit, opened),
        "conversation": session,
        "first_turn": first_turn,
        "turns": Page(turns, len(ids), offset),
        "marked_id": marked_id,
        "split_for_fold": _split_for_fold,
    }


def _describe_state(visit: Visit, opened: PageHistory) -> dict[str, Any]:
    query = visit.param("q") or ""
    stems = list_stems(query[: limits.SENTENCE])
    return {
        "is_on": opened.is_on,
        "warnings": opened.warnings,
        "split_at_matches": partial(split_at_matches, stems=stems),
    }


def _read_day(visit: Visit, name: str) -> date | None:
    text = visit.param(name)
    if text is None:
        return None
    return clock.parse(text, name)


def _split_for_fold(text: str) -> tuple[str, str]:
    """What is shown at once, and the rest. It is cut between lines, or else between words."""
    head = "".join(text[:_UNFOLDED_CHARS].splitlines(keepends=True)[:_UNFOLDED_LINES])
    rest = text[len(head) :]
    if len(rest) < _LEAST_FOLDED_CHARS and rest.count("\n") < _UNFOLDED_LINES:
        return text, ""
    for separator in ("\n", " "):
        cut = head.rfind(separator, len(head) // 2)
        if cut > 0:
            return text[:cut].rstrip(), text[cut + 1 :].lstrip("\n")
    return head, rest
