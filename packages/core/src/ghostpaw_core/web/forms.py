"""Forms that call tools. A field's name is its path in the tool's input, such as `quest.title`.

A name that ends in `[]` makes a list of the fields that share it, and one that ends in `,` a list
of its comma-separated parts. A blank field is left out, unless its name ends in `?`: then it is
null, which clears. Names that start with `_` are not input. The tool decodes the values.

A button called `_instead` sends its form with other values for some fields, as a query string.
"""

import json
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any
from urllib.parse import parse_qsl

from starlette.datastructures import ImmutableMultiDict

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.tools.envelope import Envelope, Json, dumps, to_json

Typed = ImmutableMultiDict[str, str]


def parse_body(body: bytes) -> Typed:
    fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    instead = parse_qsl(dict(fields).get("_instead", ""), keep_blank_values=True)
    fields = [field for field in fields if field[0] not in dict(instead)] + instead
    # Browsers send every line end as CR LF.
    return ImmutableMultiDict([(name, value.replace("\r\n", "\n")) for name, value in fields])


def tool_input(typed: Typed, built: Json | None = None) -> Json:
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


@dataclass(frozen=True)
class Form:
    """One form on a page. `typed` and `refusal` are set only on the one that was posted."""

    key: str
    hidden: dict[str, str]
    typed: Typed | None
    refusal: Envelope | None

    def value(self, name: str, default: object = None) -> str:
        if self.typed is not None:
            return self.typed.get(name, "")
        return "" if default is None else str(default)

    def has(self, name: str, value: object, default: bool = False) -> bool:
        """Whether a checkbox, a radio button or an option is chosen."""
        return default if self.typed is None else str(value) in self.typed.getlist(name)


@dataclass
class Forms:
    """Makes the forms of one page, and gives the posted one back what was typed."""

    secret: str
    typed: Typed
    refusal: Envelope | None
    posted_is_shown: bool = field(default=False, init=False)

    def make(self, tool: str, fixed: Json, then: str = "", builder: str = "") -> Form:
        given = dumps(to_json(fixed))
        key = "f" + sha256(f"{tool} {given} {builder}".encode()).hexdigest()[:10]
        hidden = {"_csrf": self.secret, "_form": key, "_tool": tool, "_input": given}
        hidden |= {name: value for name, value in (("_then", then), ("_builder", builder)) if value}
        if self.typed.get("_form") != key:
            return Form(key, hidden, None, None)
        self.posted_is_shown = True
        return Form(key, hidden, self.typed, self.refusal)
