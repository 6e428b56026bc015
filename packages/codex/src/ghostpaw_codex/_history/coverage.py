"""What the user lets history keep: of which projects, and for how long."""

from collections.abc import Sequence
from datetime import datetime

from ghostpaw_codex._history.file import HOW_TO_TURN_ON, History
from ghostpaw_codex._history.keys import make_key
from ghostpaw_codex._history.places import (
    Place,
    describe_folder,
    find_place_ids,
    find_registered_project,
    load_places,
)
from ghostpaw_core import clock, notices
from ghostpaw_core.projects import registry
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.projects.registry import Mark
from ghostpaw_core.storage import fetch_rows


class Coverage:
    """The settings at one moment. Of merged projects, one that was turned off decides."""

    def __init__(self, history: History, now: datetime) -> None:
        self._codex_db = history.codex_db
        (settings,) = fetch_rows(history.db, "SELECT * FROM history_settings")
        self.is_on_for_all = bool(settings["is_on_for_all"])
        self.is_example = bool(settings["is_example"])
        self.kept_days: int | None = settings["kept_days"]
        # Turns expire by whole days, so that the file is rewritten at most once a day.
        self.oldest_ms = clock.MS_RANGE[0]
        if self.kept_days:
            self.oldest_ms = (clock.to_ms(now) // clock.DAY_MS - self.kept_days) * clock.DAY_MS

        self._switches: dict[Mark, str] = {}
        places = load_places(history.db).values()
        for switch in ("on", "off"):
            for place in places:
                if place.switch == switch:
                    self._switches.update(dict.fromkeys(self._project_keys(place), switch))
        # It changes whenever something may be kept that wasn't before.
        self.key = make_key(self.is_on_for_all, self.kept_days, sorted(self._switches.items()))

    @property
    def is_on_anywhere(self) -> bool:
        return self.is_on_for_all or "on" in self._switches.values()

    def includes(self, place: Place) -> bool:
        switch = self._switches.get(place.key)
        if switch is None:
            return self.is_on_for_all
        return switch == "on"

    def _project_keys(self, place: Place) -> list[Mark]:
        """Every key that leads to the place's project."""
        keys = [place.key]
        if project := find_registered_project(self._codex_db, place):
            keys.append(("name", project))
            for kind in ("origin", "id", "no id", "plain", "name"):
                marks = registry.marks_of(self._codex_db, project, kind)
                keys.extend((kind, mark) for mark in marks)
        return keys


def is_on_in(
    history: History, coverage: Coverage, scope: str | None, place_ids: Sequence[int] | None
) -> bool:
    if place_ids is None:
        return coverage.is_on_anywhere
    places = load_places(history.db)
    if any(coverage.includes(places[place_id]) for place_id in place_ids if place_id in places):
        return True
    match = scopes.match_scope(history.codex_db, scope)
    if match.folder:
        return coverage.includes(describe_folder(match.folder))
    return coverage.is_on_for_all and not place_ids


def find_places_or_warn(history: History, scope: str | None) -> list[int] | None:
    """As `find_place_ids`. A notice keeps "off" from being taken for "nothing was said"."""
    place_ids = find_place_ids(history, scope)
    if not is_on_in(history, Coverage(history, clock.now()), scope, place_ids):
        message = f"History is off here, so no new conversation is read. {HOW_TO_TURN_ON}"
        notices.add("history_off", message)
    return place_ids
