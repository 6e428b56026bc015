"""A form's times, each a day and an optional hour. What the form shows is what is saved."""

from typing import NamedTuple

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.messages import FieldName, Message
from ghostpaw_core.web import PostedFields

_START = "scheduledStartAt"
_END = "scheduledEndAt"


class _FormTime(NamedTuple):
    day: str = ""
    hour: str = ""

    def to_iso(self) -> str:
        if self.day and self.hour:
            return f"{self.day}T{self.hour}"
        return self.day


def is_changed(form: PostedFields, name: str) -> bool:
    """Whether the person changed a field of a record, or filled it in for a new one."""
    if "_changed" in form:
        return name in form.getlist("_changed")
    return bool(form.get(name))


def changed_times(form: PostedFields) -> list[tuple[str, str]]:
    """The fields for the times that were changed. A new end is sent with its start."""
    names = [name.removeprefix("_day.") for name in form if name.startswith("_day.")]
    changes = {name: _read_time(form, name) for name in names if _is_time_changed(form, name)}
    fields = []
    for start_name in names:
        if not start_name.endswith(_START):
            continue
        prefix = start_name.removesuffix(_START)
        end_name = prefix + _END
        # A start that changes alone is sent alone, so that the slot keeps its length.
        if end_name in changes:
            start, end = _read_slot(form, start_name, end_name)
            changes[start_name] = start
            changes[end_name] = end
            is_all_day = start.day and not (start.hour or end.hour)
            fields.append((f"{prefix}allDay", "true" if is_all_day else "false"))
    for name, time in sorted(changes.items()):
        if time.hour and not time.day:
            message = Message("no_day", "{field} has a time, but no day.", field=FieldName(name))
            raise InvalidInputError(message, recovery="Choose its day.")
        # With the question mark, an empty value clears the field.
        fields.append((f"{name}?", time.to_iso()))
    return fields


def _is_time_changed(form: PostedFields, name: str) -> bool:
    return is_changed(form, f"_day.{name}") or is_changed(form, f"_hour.{name}")


def _read_slot(form: PostedFields, start_name: str, end_name: str) -> tuple[_FormTime, _FormTime]:
    start = _read_time(form, start_name)
    end = _read_time(form, end_name)
    if end.hour and not end.day:
        # An end time alone means the day on which the slot starts.
        end = _FormTime(start.day, end.hour)
    return start, end


def _read_time(form: PostedFields, name: str) -> _FormTime:
    """Clearing a day clears its hour, unless the person has just set that."""
    if f"_day.{name}" not in form:
        return _FormTime()
    day = form[f"_day.{name}"]
    if not day and not is_changed(form, f"_hour.{name}"):
        return _FormTime()
    return _FormTime(day, form.get(f"_hour.{name}", ""))
