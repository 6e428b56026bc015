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
from ghostpaw_core.tools.fields import Between, Fields, Shape, fields_of, item_of

# A validator isn't told which field it checks. Its error names this one, until pydantic says which.
_THIS_FIELD = "\0"
_ANY_NUMBER = Between(-limits.MAX_INTEGER, limits.MAX_INTEGER)
_MAX_MISSING_NAMED = 20
_strict = pydantic.with_config(strict=True, allow_inf_nan=False)


def validate_arguments(action: object, values: Mapping[str, Any]) -> dict[str, Any]:
    """The keyword arguments for the function `action`, from its fields' values by JSON name."""
    try:
        return _adapter(action).validate_python(values)
    except ValidationError as error:
        raise _translate_problems(error.errors(include_url=False, include_input=False)) from None


def decode_value(value: object) -> Any:
    """The value that a client meant by a JSON string, a whole float or a tuple."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, tuple):
        return list(value)
    return value


@cache
def _adapter(action: object) -> TypeAdapter[dict[str, Any]]:
    return TypeAdapter(_object_type(fields_of(action)))


def _object_type(fields: Fields) -> Any:
    """The type with which pydantic validates an object of these fields."""
    hints = {}
    for name, field in fields.items():
        hint = _value_type(field.shape)
        if field.shape.nullable:
            hint = hint | None
        hint = Annotated[hint, pydantic.Field(alias=name)]
        if not field.required:
            hint = NotRequired[hint]
        hints[field.parameter] = hint
    typed_dict = TypedDict("Input", hints)  # type: ignore[misc]
    return Annotated[_strict(typed_dict), BeforeValidator(partial(_prepare_object, fields))]


def _value_type(shape: Shape) -> Any:
    """The type with which pydantic validates one field's value."""
    if parser := shape.parser:
        return Annotated[Any, PlainValidator(lambda value: parser.parse(value, _THIS_FIELD))]
    if get_origin(shape.type) is Literal:
        options = get_args(shape.type)
        validator = PlainValidator(lambda value: limits.choice(value, _THIS_FIELD, options))
        return Annotated[Any, validator]
    if is_typeddict(shape.type):
        return _object_type(fields_of(shape.type))
    if item := item_of(shape):
        list_type = list[_value_type(item)]  # type: ignore[misc, valid-type]
        return Annotated[list_type, BeforeValidator(partial(_prepare_list, shape))]
    if shape.type is bool:
        return Annotated[bool, BeforeValidator(decode_value)]
    bounds = shape.between or _ANY_NUMBER
    in_bounds = pydantic.Field(ge=bounds.low, le=bounds.high)
    return Annotated[shape.type, in_bounds, BeforeValidator(decode_value)]


def _prepare_list(shape: Shape, value: object) -> list[Any]:
    items = decode_value(value)
    if isinstance(items, list):
        return limits.batch(items, _THIS_FIELD)
    if shape.takes_lone_text and isinstance(value, str):
        return [value]
    raise limits.invalid_field(_THIS_FIELD, "must be a list")


def _prepare_object(fields: Fields, value: object) -> dict[str, Any]:
    """Refuse unknown fields, and leave out the nulls of fields that can't be null."""
    values = decode_value(value)
    if not isinstance(values, Mapping):
        raise limits.invalid_field(_THIS_FIELD, "must be an object")
    result = {}
    for name, item in values.items():
        if name not in fields:
            raise limits.unknown_name(f"{_THIS_FIELD} field", name, fields)
        shape = fields[name].shape
        is_text = shape.parser is not None and shape.parser.is_text
        is_null = item is None or (not is_text and item == "null")
        if not is_null:
            result[name] = item
        elif shape.nullable:
            result[name] = None
    return result


def _translate_problems(problems: list[ErrorDetails]) -> GhostPawError:
    """The error for the first wrong value, or else the question for the missing ones."""
    for problem in problems:
        if problem["type"] != "missing":
            return _wrong_value_error(problem)
    return limits.missing_fields([_path_of(problem) for problem in problems[:_MAX_MISSING_NAMED]])


def _wrong_value_error(problem: ErrorDetails) -> InvalidInputError:
    path = _path_of(problem)
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, InvalidInputError):
        message = messages.reword(cause.message, lambda field: field.replace(_THIS_FIELD, path))
        return InvalidInputError(message, recovery=cause.recovery, details={"field": path})
    # pydantic's own messages read like "Input should be a valid integer".
    return limits.invalid_field(path, problem["msg"].removeprefix("Input "))


def _path_of(problem: ErrorDetails) -> str:
    """As in `notes[0].title`."""
    path = ""
    for step in problem["loc"]:
        if isinstance(step, int):
            path += f"[{step}]"
        else:
            path += f".{step}"
    return path.removeprefix(".") or "input"
