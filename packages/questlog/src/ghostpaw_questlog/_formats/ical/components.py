"""A calendar's components and properties with their lines, which `icalendar`'s tree drops."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from sys import intern
from typing import NamedTuple

from icalendar.parser import Contentline, Parameters, unescape_backslash

from ghostpaw_core.text import clip
from ghostpaw_core.transfer import Source

# A line, with the lines that continue it.
_FOLDED_LINE = re.compile(r"^\S.*(?:\n+[ \t].*)*", re.MULTILINE)
_FOLD = re.compile(r"\n+[ \t]")
# Lines are folded by bytes, and RFC 5545 has readers put up with a fold within a character.
_FOLD_IN_CHARACTER = re.compile(rb"(?<=[\x80-\xff])([\r\n]++[ \t])([\x80-\xbf]+)")
_NO_PARAMETERS = Parameters()
_CALENDAR_START = re.compile(
    r"^[ \t]*BEGIN:V(?:CALENDAR|EVENT|TODO)\b", re.IGNORECASE | re.MULTILINE
)


class Property(NamedTuple):
    line: int
    name: str
    parameters: Parameters
    raw: str

    @property
    def text(self) -> str:
        return str(unescape_backslash(self.raw)).strip()

    def parameter(self, name: str) -> str:
        value = self.parameters.get(name, "")
        if isinstance(value, list):
            return ", ".join(value)
        return str(value)


@dataclass
class Component:
    """All from a BEGIN to its END. Empty properties are left out. Only a time zone has `text`."""

    name: str
    line: int
    text: str = ""
    properties: dict[str, list[Property]] = field(default_factory=lambda: defaultdict(list))
    parts: list["Component"] = field(default_factory=list)

    def find_all(self, name: str) -> list[Property]:
        return self.properties.get(name, [])

    def first(self, name: str) -> Property | None:
        return next(iter(self.find_all(name)), None)

    def value(self, name: str) -> str | None:
        prop = self.first(name)
        if prop is None:
            return None
        return prop.text or None


def parse_calendars(source: Source) -> Iterator[Component]:
    """Each VCALENDAR. An event or to-do that stands alone gets one around it."""
    source = Source(source.name, _FOLD_IN_CHARACTER.sub(rb"\2\1", source.data))
    # The components that have begun and not ended, and where each begins in the text.
    stack: list[Component] = []
    start_positions: list[int] = []
    for line, match in _numbered_lines(source):
        if not stack and not _CALENDAR_START.match(match[0]):
            _check_text_outside_calendar(source, line, match[0])
            continue
        prop = _parse_property(source, line, match[0])
        name = prop.raw.strip().upper()
        if prop.name == "BEGIN":
            stack.append(Component(name, line))
            start_positions.append(match.start())
        elif prop.name == "END":
            component = stack.pop()
            start = start_positions.pop()
            if component.name != name:
                raise _missing_end_error(source, component)
            if name == "VTIMEZONE":
                component.text = source.text[start : match.end()]
            if stack:
                stack[-1].parts.append(component)
            elif name == "VCALENDAR":
                yield component
            else:
                yield Component("", line, parts=[component])
        elif name:
            stack[-1].properties[prop.name].append(prop)
    if stack:
        raise _missing_end_error(source, stack[-1])


def _numbered_lines(source: Source) -> Iterator[tuple[int, re.Match[str]]]:
    start = _CALENDAR_START.search(source.text)
    if start is None:
        raise source.error(1, "This is no calendar, as it has no BEGIN:VCALENDAR.")
    if source.text[start.start()].isspace():
        line = source.text.count("\n", 0, start.start()) + 1
        raise source.error(line, "The calendar is indented, which joins each line to the last.")
    line = 1
    counted_to = 0
    for match in _FOLDED_LINE.finditer(source.text):
        line += source.text.count("\n", counted_to, match.start())
        counted_to = match.start()
        yield line, match


def _parse_property(source: Source, line: int, folded: str) -> Property:
    text = _FOLD.sub("", folded)
    try:
        name, parameters, raw = Contentline(text).raw_parts()
    except ValueError:
        raise source.error(line, f"{clip(text, 60)!r} is not NAME:VALUE.") from None
    return Property(line, intern(name.upper()), parameters or _NO_PARAMETERS, raw)


def _check_text_outside_calendar(source: Source, line: int, text: str) -> None:
    """Text around a calendar is ignored, unless it is a part of a broken one."""
    if re.match(r"(BEGIN|END):V", text, re.IGNORECASE):
        raise source.error(line, f"{clip(text, 60)!r} stands outside a calendar.")


def _missing_end_error(source: Source, component: Component) -> Exception:
    name = clip(component.name, 40)
    return source.error(component.line, f"This {name} has no END:{name}.")
