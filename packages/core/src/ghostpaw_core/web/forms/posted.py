"""A posted form as a tool's input. A field's name is its path there, such as `quest.title`.

A name that ends in `[]` makes a list of the fields that share it, and one that ends in `,` a list
of its comma-separated parts. A blank field is left out, unless its name ends in `?`: then it is
null, which clears. Names that start with `_` are not input. The tool decodes the values.

A button called `_instead` sends its form with other values for some fields, as a query string.
"""

import json
from typing import Any
from urllib.parse import parse_qsl

from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.tools.envelope import Json

PostedFields = ImmutableMultiDict[str, str]

NO_FIELDS = PostedFields()
_MAX_FORM_BYTES = 8 * 1024 * 1024


async def read_form(request: Request) -> PostedFields | None:
    """The posted fields, or None if the body is too large."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_FORM_BYTES:
            return None
    if request.method != "POST":
        return NO_FIELDS
    return parse_body(bytes(body))


def parse_body(body: bytes) -> PostedFields:
    fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    overrides = parse_qsl(dict(fields).get("_instead", ""), keep_blank_values=True)
    overridden_names = {name for name, _ in overrides}
    fields = [(name, value) for name, value in fields if name not in overridden_names]
    fields += overrides
    # Browsers send every line end as CR LF.
    return ImmutableMultiDict([(name, value.replace("\r\n", "\n")) for name, value in fields])


def tool_input(typed: PostedFields, from_builder: Json | None = None) -> Json:
    """The form's fixed input, with what was typed, and then with what a builder made of that."""
    try:
        result: Json = json.loads(typed.get("_input", "{}"))
        for name in typed:
            if not name.startswith("_"):
                values = [value for value in typed.getlist(name) if value.strip()]
                _set_field(result, name, values)
        return result | (from_builder or {})
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise malformed_form_error() from None


def malformed_form_error() -> InvalidInputError:
    return InvalidInputError("The form is malformed.", recovery="Reload the page.")


def input_path(name: str) -> str:
    """A field's name without the ending that says how to read its values."""
    return name.rstrip("[],?")


def _set_field(target: Json, name: str, values: list[str]) -> None:
    value: Any
    if name.endswith("[]"):
        value = values
    elif name.endswith(","):
        parts = ",".join(values).split(",")
        value = [part.strip() for part in parts if part.strip()]
    elif values:
        value = values[-1]
    elif name.endswith("?"):
        value = None
    else:
        return
    *parents, leaf = input_path(name).split(".")
    for parent in parents:
        target = target.setdefault(parent, {})
    target[leaf] = value
