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
from ghostpaw_questlog._entities.shared.checks import check_seconds
from ghostpaw_questlog._entities.shared.times import When
from ghostpaw_questlog._formats.ical.components import Component, Property

_DAYS_COMPARED = 2 * 365
_MOST_PREFIX_SEGMENTS = 8


class TimeReader:
    """Reads the times of one calendar. One without a zone is in the calendar's, or the user's."""

    def __init__(self, job: ImportJob, calendar: Component) -> None:
        self._job = job
        self._definitions = {
            part.value("TZID"): part for part in calendar.parts if part.name == "VTIMEZONE"
        }
        self._zones: dict[str, tzinfo] = {}
        self._calendar_zone: tzinfo | None = None
        if prop := calendar.first("X-WR-TIMEZONE"):
            with job.at_line(prop.line):
                self._calendar_zone = self._find_zone(prop.text)

    def read_time(self, prop: Property | None) -> When | None:
        if prop is None:
            return None
        with self._job.at_line(prop.line):
            return self._parse_time(prop, prop.raw)

    def read_periods(self, prop: Property) -> list[tuple[When, When | None]]:
        """A list of times, each with its end if it is given as a period."""
        with self._job.at_line(prop.line):
            return [self._parse_period(prop, text) for text in prop.raw.split(",") if text.strip()]

    def _parse_period(self, prop: Property, text: str) -> tuple[When, When | None]:
        """Read `start`, `start/end` or `start/duration`."""
        start_text, _, end_text = text.partition("/")
        start = self._parse_time(prop, start_text)
        if not end_text:
            return start, None
        if "P" in end_text.upper():
            return start, add_duration(start, parse_duration(end_text))
        return start, self._parse_time(prop, end_text)

    def _parse_time(self, prop: Property, text: str) -> When:
        zone = self._calendar_zone
        has_time_of_day = "T" in text.upper()
        if has_time_of_day and prop.parameter("TZID"):
            zone = self._find_zone(prop.parameter("TZID"))
        when = clock.parse(text, prop.name, zone)
        # Google writes UTC for what recurs on the wall clock of the calendar's own zone.
        if isinstance(when, datetime) and when.tzinfo is UTC:
            return when.astimezone(self._calendar_zone or ZoneInfo("UTC"))
        return when

    def _find_zone(self, name: str) -> tzinfo:
        if name not in self._zones:
            zone = _find_zone_by_name(name)
            if zone is None and name in self._definitions:
                defined_zone = _parse_zone_definition(self._definitions[name])
                zone = _prefer_named_zone(defined_zone, self._job.now)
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
        raise limits.invalid_field(
            "DURATION", f"{clip(text, 60)!r} is not one such as PT1H"
        ) from None
    return timedelta(seconds=check_seconds(duration, "DURATION"))


def add_duration(start: When, duration: timedelta) -> When:
    """Days count on the wall clock, and hours as they pass."""
    moved = start + timedelta(days=duration.days)
    if isinstance(moved, datetime):
        passed = moved.astimezone(UTC) + timedelta(seconds=duration.seconds)
        return passed.astimezone(moved.tzinfo)
    return moved


@cache
def _iana_names_by_lower_case() -> dict[str, str]:
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime"})}


def _find_zone_by_name(name: str) -> tzinfo | None:
    """An IANA name in any letter case, a Windows name, or either behind a vendor's prefix.

    icalendar's look-up won't do: it keeps the zones of every calendar that the process has read.
    """
    iana_names = {
        windows.lower(): iana for windows, iana in WINDOWS_TO_OLSON.items()
    } | _iana_names_by_lower_case()
    name = name.strip().lower()
    candidates = [name]
    # A prefix begins with a slash, as in `/mozilla.org/20050126_1/Europe/Berlin`.
    if name.startswith("/"):
        segments = name.split("/", _MOST_PREFIX_SEGMENTS)
        candidates = ["/".join(segments[start:]) for start in range(len(segments))]
    for candidate in candidates:
        if iana_name := iana_names.get(candidate.strip("/")):
            return ZoneInfo(iana_name)
    return None


def _parse_zone_definition(component: Component) -> tzinfo:
    try:
        definition: Any = Timezone.from_ical(component.text)
        zone: tzinfo = definition.to_tz(lookup_tzid=False)
    except (ValueError, KeyError, TypeError) as error:
        raise InvalidInputError(
            f"The time zone on line {component.line} can't be read: {clip(str(error), 100)}."
        ) from None
    return zone


def _prefer_named_zone(zone: tzinfo, now: datetime) -> tzinfo:
    """A named zone that agrees with `zone` for two years, the user's first. Else `zone` itself."""
    noon = now.replace(hour=12, tzinfo=None)
    days = [noon + timedelta(days=ahead) for ahead in range(_DAYS_COMPARED)]
    offsets = [zone.utcoffset(day) for day in days]
    for other in (clock.zone(), *map(ZoneInfo, _iana_names_by_lower_case().values())):
        if all(other.utcoffset(day) == offset for day, offset in zip(days, offsets, strict=True)):
            return other
    return zone
