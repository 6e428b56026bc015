"""A form's times, each a day and an optional hour. What the form shows is what is saved."""

from typing import NamedTuple

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.messages import FieldName, Message
from ghostpaw_core.web import PostedFields

_START, _END = "scheduledStartAt", "scheduledEndAt"


class _Time(NamedTuple):
    day: str = ""
    hour: str = ""

    @property
    def value(self) -> str:
        return f"{self.day}T{self.hour}" if self.day and self.hour else self.day


def is_changed(typed: PostedFields, name: str) -> bool:
    """Whether the person changed a field of a record, or filled it in for a new one."""
    return name in typed.getlist("_changed") if "_changed" in typed else bool(typed.get(name))


def changed_times(typed: PostedFields) -> list[tuple[str, str]]:
    """The fields for the times that were changed. A slot changes as a whole."""
    names = [name.removeprefix("_day.") for name in typed if name.startswith("_day.")]
    times = {name: _shown(typed, name) for name in names}
    changed = {
        n for n in names if is_changed(typed, f"_day.{n}") or is_changed(typed, f"_hour.{n}")
    }
    fields = []
    for start in (name for name in names if name.endswith(_START)):
        prefix = start.removesuffix(_START)
        if not changed.isdisjoint((start, end := prefix + _END)):
            first = times[start]
            last = times.get(end, _Time()) if first.day or end in changed else _Time()
            # An end time alone means the day on which the slot starts.
            times[end] = _Time(last.day or (last.hour and first.day), last.hour)
            changed |= {start, end}
            is_all_day = first.day and not (first.hour or last.hour)
            fields.append((f"{prefix}allDay", "true" if is_all_day else "false"))
    for name in sorted(changed):
        if times[name].hour and not times[name].day:
            message = Message("no_day", "{field} has a time, but no day.", field=FieldName(name))
            raise InvalidInputError(message, recovery="Choose its day.")
        fields.append((f"{name}?", times[name].value))
    return fields


def _shown(typed: PostedFields, name: str) -> _Time:
    """Clearing a day clears its time."""
    day, hour = typed.get(f"_day.{name}", ""), typed.get(f"_hour.{name}", "")
    return _Time(day, hour) if day or is_changed(typed, f"_hour.{name}") else _Time()
