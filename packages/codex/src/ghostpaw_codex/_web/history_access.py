"""History as a page sees it: the page's project only, and without a long wait."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from ghostpaw_codex._history import recent_files
from ghostpaw_codex._history.coverage import Coverage, is_on_in
from ghostpaw_codex._history.file import History, find_history_file, open_history
from ghostpaw_codex._history.places import find_place_ids
from ghostpaw_codex._history.queries import find_conversation, find_turn
from ghostpaw_codex._history.turn import Turn
from ghostpaw_codex._history.update import open_updated
from ghostpaw_core import notices
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.web import Visit

_LOOK_SECONDS = 0.5
_WHY_NOT_FOUND = "It may be forgotten, or in another project."


class PageHistory(NamedTuple):
    """`warnings` say that the latest turns may be missing."""

    history: History
    place_ids: list[int] | None
    is_on: bool
    is_example: bool
    warnings: list[str]

    def get_turn(self, turn_id: int) -> Turn:
        turn = find_turn(self.history, turn_id, self.place_ids)
        if turn is None:
            raise NotFoundError(f"History has no turn {turn_id} here.", recovery=_WHY_NOT_FOUND)
        return turn

    def get_conversation(self, name: str) -> tuple[str, str]:
        """Its client and its whole id."""
        try:
            return find_conversation(self.history.db, name, self.place_ids)
        except NotFoundError as error:
            raise NotFoundError(error.message, recovery=_WHY_NOT_FOUND) from None


@contextmanager
def open_for_page(visit: Visit) -> Iterator[PageHistory]:
    with notices.collect_notices() as messages, _open_after_look(visit) as history:
        warnings = list(messages.values())
        place_ids = find_place_ids(history, None)
        coverage = Coverage(history, visit.now)
        is_on = is_on_in(history, coverage, None, place_ids)
        yield PageHistory(history, place_ids, is_on, coverage.is_example, warnings)


def _open_after_look(visit: Visit) -> AbstractContextManager[History]:
    path = find_history_file(visit.db)
    if path is None:
        raise NotFoundError("History is off, and holds no conversation.", recovery="")
    if recent_files.are_unchanged(path):
        return open_history(visit.db)
    return open_updated(visit.db, seconds=_LOOK_SECONDS, now=visit.now)
