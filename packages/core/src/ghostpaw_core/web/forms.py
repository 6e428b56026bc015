"""Forms that call tools. A field's name is its path in the tool's input, such as `quest.title`.

A name that ends in `[]` makes a list of the fields that share it, and one that ends in `,` a list
of its comma-separated parts. A blank field is left out, unless its name ends in `?`: then it is
null, which clears. Names that start with `_` are not input. The tool decodes the values.

A button called `_instead` sends its form with other values for some fields, as a query string.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any
from urllib.parse import parse_qsl, urlencode

from starlette.datastructures import ImmutableMultiDict

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.tools.envelope import Envelope, Json, dumps, to_json

# What the shell puts into a form, as against what a person types.
CONTROLS = {
    "_csrf",
    "_form",
    "_tool",
    "_input",
    "_then",
    "_builder",
    "_seen",
    "_project",
    "_instead",
}
GUARD = "_guard"

PostedFields = ImmutableMultiDict[str, str]


def parse_body(body: bytes) -> PostedFields:
    fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    instead = parse_qsl(dict(fields).get("_instead", ""), keep_blank_values=True)
    fields = [field for field in fields if field[0] not in dict(instead)] + instead
    # Browsers send every line end as CR LF.
    return ImmutableMultiDict([(name, value.replace("\r\n", "\n")) for name, value in fields])


def tool_input(typed: PostedFields, built: Json | None = None) -> Json:
    """The form's fixed input, with what was typed, and then with what a builder made of that."""
    try:
        given: Json = json.loads(typed.get("_input", "{}"))
        for name in typed:
            if not name.startswith("_"):
                _place(given, name, [value for value in typed.getlist(name) if value.strip()])
        return given | (built or {})
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InvalidInputError("The form is malformed.", recovery="Reload the page.") from None


def _place(given: Json, name: str, values: list[str]) -> None:
    value: Any
    if name.endswith("[]"):
        value = values
    elif name.endswith(","):
        value = [part.strip() for part in ",".join(values).split(",") if part.strip()]
    elif values or name.endswith("?"):
        value = values[-1] if values else None
    else:
        return
    *parents, leaf = name.rstrip("[],?").split(".")
    for parent in parents:
        given = given.setdefault(parent, {})
    given[leaf] = value


def digest(values: Iterable[str]) -> str:
    """The same for a text that was shown and for that text as a browser sends it back."""
    sent = sorted(re.sub("\r\n?", "\n", value).replace("\0", "\ufffd") for value in values)
    return sha256(ascii(sent).encode()).hexdigest()[:12]


def seen_in(typed: PostedFields) -> dict[str, str]:
    """The digest of what each field showed when the posted form was opened."""
    return dict(parse_qsl(typed.get("_seen", "")))


@dataclass
class Field:
    """`feeds` is its path in the tool's input. Fields that feed one path change together."""

    feeds: str
    label: str = ""
    required: bool = False
    stored: list[str] = field(default_factory=list)


@dataclass
class Form:
    """One form on a page. `typed` and `refusal` are set only on the one that was posted.

    It learns its fields as the template asks for their values.
    """

    hidden: dict[str, str]
    edit: bool
    guard: str | None
    typed: PostedFields | None = None
    refusal: Envelope | None = None
    fields: dict[str, Field] = field(default_factory=dict)

    def describe(self, name: str, label: str, required: object = False, feeds: str = "") -> str:
        known = self._field(name)
        known.label, known.required, known.feeds = label, bool(required), feeds or known.feeds
        return ""

    def value(self, name: str, default: object = None) -> str:
        stored = "" if default is None else str(default)
        self._field(name).stored = [stored]
        return self.typed.get(name, "") if self.typed and self.is_touched(name) else stored

    def has(self, name: str, value: object, default: bool = False) -> bool:
        """Whether a checkbox, a radio button or an option is chosen."""
        known = self._field(name)
        known.stored += [str(value)] * (bool(default) and str(value) not in known.stored)
        if self.typed and self.is_touched(name):
            return str(value) in self.typed.getlist(name)
        return default

    def is_touched(self, name: str) -> bool:
        """Whether the person changed the field. If not, it follows what is stored."""
        return self.typed is not None and self._seen.get(name) != digest(self.typed.getlist(name))

    def is_outdated(self, name: str) -> bool:
        """Whether what is stored for the field has changed since the form was opened."""
        return name in self._seen and self._seen[name] != digest(self.fields[name].stored)

    def clashes(self, name: str) -> bool:
        """Whether both the person and somebody else changed it, and not to the same."""
        feeds = self._field(name).feeds
        group = {each: known for each, known in self.fields.items() if known.feeds == feeds}
        touched = list(filter(self.is_touched, group))
        return any(map(self.is_outdated, group)) and any(
            self.typed and digest(self.typed.getlist(each)) != digest(group[each].stored)
            for each in touched
        )

    @property
    def guard_holds(self) -> bool:
        return self._seen.get(GUARD) == self.guard

    @property
    def seen(self) -> str:
        """For the hidden field, once all the others are known."""
        if not self.edit and self.guard is None:
            return ""
        digests = {name: digest(each.stored) for name, each in self.fields.items()}
        return urlencode(digests | ({GUARD: self.guard} if self.guard else {}))

    @cached_property
    def _seen(self) -> dict[str, str]:
        return seen_in(self.typed) if self.typed else {}

    def _field(self, name: str) -> Field:
        return self.fields.setdefault(name, Field(name.rstrip("[],?")))


@dataclass
class Forms:
    """Makes the forms of one page, and gives the posted one back what was typed."""

    controls: dict[str, str]
    typed: PostedFields
    refusal: Envelope | None
    posted: Form | None = field(default=None, init=False)

    def make(
        self, tool: str, fixed: Json, then: str, builder: str, edit: bool, guard: object
    ) -> Form:
        given = dumps(to_json(fixed))
        key = "f" + sha256(f"{tool} {given} {builder}".encode()).hexdigest()[:10]
        hidden = self.controls | {"_form": key, "_tool": tool, "_input": given}
        hidden |= {name: value for name, value in (("_then", then), ("_builder", builder)) if value}
        form = Form(hidden, edit, None if guard is None else digest([str(guard)]))
        if self.typed.get("_form") == key and not self.posted:
            form.typed, form.refusal, self.posted = self.typed, self.refusal, form
        return form

    @property
    def texts(self) -> list[str]:
        """What the person typed or chose, to keep where its form can't be shown again."""
        seen = seen_in(self.typed)
        return [
            value
            for name, value in self.typed.multi_items()
            if value.strip() and name not in CONTROLS and seen.get(name) != digest([value])
        ]
