"""A calendar's times, in zones that have an IANA name wherever one fits."""

from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from icalendar import Timezone, vDuration
from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob
from ghostpaw_questlog._entities.shared.checks import (
    check_seconds,
)
from ghostpaw_questlog._entities.shared.times import When
from ghostpaw_questlog._formats.ical.components import Component, Property


class TimeReader:
    """Reads the times of one calendar. Those without a zone are in its own, else the user's."""

    def __init__(self, job: ImportJob, calendar: Component) -> None:
        self._job = job
        self._defined = {
            part.value("TZID"): part for part in calendar.parts if part.name == "VTIMEZONE"
        }
        self._zones: dict[str, tzinfo] = {}
        self._own: tzinfo | None = None
        if own := calendar.first("X-WR-TIMEZONE"):
            with job.at(own.line):
                self._own = self._zone(own.text)

    def read_time(self, prop: Property | None) -> When | None:
        if prop is None:
            return None
        with self._job.at(prop.line):
            return self._read(prop, prop.raw)

    def read_periods(self, prop: Property) -> list[tuple[When, When | None]]:
        """A list of times, each with its end if it is given as a period."""
        found: list[tuple[When, When | None]] = []
        with self._job.at(prop.line):
            for item in filter(str.strip, prop.raw.split(",")):
                first, _, rest = item.partition("/")
                start = self._read(prop, first)
                if "P" in rest.upper():
                    found.append((start, add_duration(start, parse_duration(rest))))
                else:
                    found.append((start, self._read(prop, rest) if rest else None))
        return found

    def _read(self, prop: Property, text: str) -> When:
        name = prop.parameter("TZID") if "T" in text.upper() else ""
        when = clock.parse(text, prop.name, self._zone(name) if name else self._own)
        # Google writes UTC for what recurs on the wall clock of the calendar's own zone.
        if isinstance(when, datetime) and when.tzinfo is UTC:
            return when.astimezone(self._own or ZoneInfo("UTC"))
        return when

    def _zone(self, name: str) -> tzinfo:
        if name not in self._zones:
            zone = _known_zone(name)
            if zone is None and name in self._defined:
                zone = _named_zone_like(_defined_zone(self._defined[name]), self._job.now)
            if zone is None:
                raise InvalidInputError(
                    f"The time zone {clip(name, 60)!r} is unknown, and the file doesn't define it."
                )
            self._zones[name] = zone
        return self._zones[name]


def parse_duration(text: str) -> timedelta:
    try:
        duration: timedelta = vDuration.from_ical(text.strip().upper())
    except (ValueError, OverflowError):
        raise limits.invalid("DURATION", f"{clip(text, 60)!r} is not one such as PT1H") from None
    return timedelta(seconds=check_seconds(duration, "DURATION"))


def add_duration(start: When, duration: timedelta) -> When:
    """Days count on the wall clock, and hours as they pass."""
    moved = start + timedelta(days=duration.days)
    if isinstance(moved, datetime):
        passed = moved.astimezone(UTC) + timedelta(seconds=duration.seconds)
        return passed.astimezone(moved.tzinfo)
    return moved


@cache
def _names() -> dict[str, str]:
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime"})}


def _known_zone(name: str) -> tzinfo | None:
    """An IANA name in any letter case, a Windows name, or either behind a vendor's prefix.

    Not by icalendar's look-up, which keeps the zones of every calendar that the process has read.
    """
    parts = name.strip().lower().split("/", 8)
    endings = ("/".join(parts[at:]).strip("/") for at in range(1 if parts[0] else len(parts)))
    known = {windows.lower(): iana for windows, iana in WINDOWS_TO_OLSON.items()} | _names()
    return next((ZoneInfo(known[ending]) for ending in endings if ending in known), None)


def _defined_zone(component: Component) -> tzinfo:
    try:
        definition: Any = Timezone.from_ical(component.text)
        zone: tzinfo = definition.to_tz(lookup_tzid=False)
    except (ValueError, KeyError, TypeError) as error:
        raise InvalidInputError(
            f"The time zone on line {component.line} can't be read: {clip(str(error), 100)}."
        ) from None
    return zone


def _named_zone_like(zone: tzinfo, now: datetime) -> tzinfo:
    """A named zone whose clocks agree with it for two years, the user's if that one does."""
    noon = now.replace(hour=12, tzinfo=None)
    days = [noon + timedelta(days=ahead) for ahead in range(730)]
    offsets = [zone.utcoffset(day) for day in days]
    for other in (clock.zone(), *map(ZoneInfo, _names().values())):
        if all(other.utcoffset(day) == offset for day, offset in zip(days, offsets, strict=True)):
            return other
    return zone
