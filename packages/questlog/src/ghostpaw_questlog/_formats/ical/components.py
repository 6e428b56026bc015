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
_FOLDED = re.compile(r"^\S.*(?:\n+[ \t].*)*", re.MULTILINE)
_FOLD = re.compile(r"\n+[ \t]")
# Lines are folded by bytes, and RFC 5545 has readers put up with a fold within a character.
_FOLD_IN_CHARACTER = re.compile(rb"(?<=[\x80-\xff])([\r\n]++[ \t])([\x80-\xbf]+)")
_NO_PARAMETERS = Parameters()
_START = re.compile(r"^[ \t]*BEGIN:V(?:CALENDAR|EVENT|TODO)\b", re.IGNORECASE | re.MULTILINE)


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
        return ", ".join(value) if isinstance(value, list) else str(value)


@dataclass
class Component:
    """An empty property counts as missing. `text` is a time zone as it stands in the file."""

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
        found = self.first(name)
        return (found.text or None) if found else None


def parse_calendars(source: Source) -> Iterator[Component]:
    """Each VCALENDAR. An event or to-do that stands alone gets one around it."""
    source = Source(source.name, _FOLD_IN_CHARACTER.sub(rb"\2\1", source.data))
    opened: list[tuple[Component, int]] = []
    for line, found in _lines(source):
        if not opened and not _START.match(found[0]):
            _check_outside(source, line, found[0])
            continue
        prop = _property(source, line, found[0])
        name = prop.raw.strip().upper()
        if prop.name == "BEGIN":
            opened.append((Component(name, line), found.start()))
        elif prop.name == "END":
            component, start = opened.pop()
            if component.name != name:
                raise _unclosed(source, component)
            if name == "VTIMEZONE":
                component.text = source.text[start : found.end()]
            if opened:
                opened[-1][0].parts.append(component)
            else:
                yield component if name == "VCALENDAR" else Component("", line, parts=[component])
        elif name:
            opened[-1][0].properties[prop.name].append(prop)
    if opened:
        raise _unclosed(source, opened[-1][0])


def _lines(source: Source) -> Iterator[tuple[int, re.Match[str]]]:
    start = _START.search(source.text)
    if start is None:
        raise source.error(1, "This is no calendar, as it has no BEGIN:VCALENDAR.")
    if start[0][0].isspace():
        line = source.text.count("\n", 0, start.start()) + 1
        raise source.error(line, "The calendar is indented, which joins each line to the last.")
    line, counted = 1, 0
    for found in _FOLDED.finditer(source.text):
        line += source.text.count("\n", counted, found.start())
        counted = found.start()
        yield line, found


def _property(source: Source, line: int, folded: str) -> Property:
    text = _FOLD.sub("", folded)
    try:
        name, parameters, raw = Contentline(text).raw_parts()
    except ValueError:
        raise source.error(line, f"{clip(text, 60)!r} is not NAME:VALUE.") from None
    return Property(line, intern(name.upper()), parameters or _NO_PARAMETERS, raw)


def _check_outside(source: Source, line: int, text: str) -> None:
    """Words around a calendar are passed over, but not the remains of one."""
    if re.match(r"(BEGIN|END):V", text, re.IGNORECASE):
        raise source.error(line, f"{clip(text, 60)!r} stands outside a calendar.")


def _unclosed(source: Source, component: Component) -> Exception:
    name = clip(component.name, 40)
    return source.error(component.line, f"This {name} has no END:{name}.")
