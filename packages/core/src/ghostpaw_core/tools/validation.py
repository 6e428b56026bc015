"""Turning a tool's JSON input into an action's arguments, with pydantic.

Validation is strict, after mending what clients are known to mangle: values sent as JSON strings,
whole numbers sent as floats, and nulls for fields that were meant to be left out.
"""

import json
from collections.abc import Mapping
from functools import cache, partial
from typing import Annotated, Any, Literal, NotRequired, get_args, get_origin, is_typeddict

import pydantic
from pydantic import BeforeValidator, PlainValidator, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails
from typing_extensions import TypedDict

from ghostpaw_core import limits, messages
from ghostpaw_core.errors import GhostPawError, InvalidInputError
from ghostpaw_core.tools.fields import Fields, Shape, fields_of, item_of

# Stands for a field's name in an error until pydantic has said where the field is.
_HERE = "\0"
_ANY_NUMBER = (-limits.MAX_INTEGER, limits.MAX_INTEGER)
_strict = pydantic.with_config(strict=True, allow_inf_nan=False)


def arguments_for(action: object, given: Mapping[str, Any]) -> dict[str, Any]:
    """The keyword arguments that `given` holds for the function `action`."""
    try:
        return _adapter(action).validate_python(given)
    except ValidationError as error:
        raise _explained(error.errors(include_url=False, include_input=False)) from None


def decoded(value: object) -> Any:
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return list(value) if isinstance(value, tuple) else value


@cache
def _adapter(action: object) -> TypeAdapter[dict[str, Any]]:
    return TypeAdapter(_record(fields_of(action)))


def _record(fields: Fields) -> Any:
    hints = {}
    for name, field in fields.items():
        hint = _validated(field.shape) | None if field.shape.nullable else _validated(field.shape)
        hint = Annotated[hint, pydantic.Field(alias=name)]
        hints[field.parameter] = hint if field.required else NotRequired[hint]
    record = TypedDict("Input", hints)  # type: ignore[misc]
    return Annotated[_strict(record), BeforeValidator(partial(_tidied, fields))]


def _validated(shape: Shape) -> Any:
    if parsed := shape.parsed:
        return Annotated[Any, PlainValidator(lambda value: parsed.parse(value, _HERE))]
    if get_origin(shape.type) is Literal:
        options = get_args(shape.type)
        return Annotated[Any, PlainValidator(lambda value: limits.choice(value, _HERE, options))]
    if is_typeddict(shape.type):
        return _record(fields_of(shape.type))
    if item := item_of(shape):
        items = list[_validated(item)]  # type: ignore[misc, valid-type]
        return Annotated[items, BeforeValidator(lambda value: limits.batch(_list(value), _HERE))]
    if shape.type is bool:
        return Annotated[bool, BeforeValidator(decoded)]
    low, high = (shape.between.low, shape.between.high) if shape.between else _ANY_NUMBER
    return Annotated[shape.type, pydantic.Field(ge=low, le=high), BeforeValidator(decoded)]


def _list(value: object) -> list[Any]:
    if not isinstance(items := decoded(value), list):
        raise limits.invalid(_HERE, "must be a list")
    return items


def _tidied(fields: Fields, value: object) -> dict[str, Any]:
    if not isinstance(given := decoded(value), Mapping):
        raise limits.invalid(_HERE, "must be an object")
    tidy = {}
    for name, item in given.items():
        if name not in fields:
            raise limits.unknown(f"{_HERE} field", name, fields)
        field = fields[name]
        is_text = field.shape.parsed and field.shape.parsed.is_text
        if item is not None and (is_text or item != "null"):
            tidy[name] = item
        elif field.shape.nullable:
            tidy[name] = None
    return tidy


def _explained(problems: list[ErrorDetails]) -> GhostPawError:
    wrong = next((problem for problem in problems if problem["type"] != "missing"), None)
    if wrong is None:
        return limits.missing([_path(problem) for problem in problems[:20]])
    path = _path(wrong)
    cause = wrong.get("ctx", {}).get("error")
    if isinstance(cause, InvalidInputError):
        message = messages.reword(cause.message, lambda field: field.replace(_HERE, path))
        return InvalidInputError(message, recovery=cause.recovery, details={"field": path})
    return limits.invalid(path, wrong["msg"].removeprefix("Input "))


def _path(problem: ErrorDetails) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in problem["loc"])
    return "".join(steps).removeprefix(".") or "input"
