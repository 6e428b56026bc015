"""Reading a tool's fields from the annotations of a function or a TypedDict."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    NamedTuple,
    NotRequired,
    Required,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from ghostpaw_core.caller import Caller
from ghostpaw_core.records.keep import Keep
from ghostpaw_core.text import camel_case

# Marks a field that is accepted but costs no bytes in the listing.
UNLISTED = object()


@dataclass(frozen=True)
class Between:
    low: float
    high: float


@dataclass(frozen=True)
class Parser:
    """A field that is listed as a string, and read by `parse(value, field)`.

    `parse` raises its errors with `limits.invalid(field, …)`. With `is_text`, the string "null" is
    a value like any other.
    """

    parse: Callable[[object, str], object]
    is_text: bool = False


class Shape(NamedTuple):
    """An annotation taken apart. In `Annotated`, a plain string is the description."""

    type: Any
    nullable: bool
    listed: bool
    description: str | None
    between: Between | None
    parser: Parser | None
    # For `list[…] | str`, which is listed as the list, and takes a lone text as its one item.
    takes_lone_text: bool = False


class InputField(NamedTuple):
    """A field of a tool. `parameter` is its name in Python."""

    parameter: str
    shape: Shape
    required: bool


Fields = dict[str, InputField]


@cache
def fields_of(source: Any) -> Fields:
    """By JSON name: a TypedDict's keys, or a function's `**Unpack[…]` and keyword parameters."""
    hints = get_type_hints(source, include_extras=True)
    fields: Fields = {}

    def add_field(name: str, *, required: bool) -> None:
        # The adapter passes the caller, so it is no field of the input.
        if hints[name] is not Caller:
            fields[camel_case(name)] = InputField(name, shape_of(hints[name]), required)

    if is_typeddict(source):
        for name in hints:
            add_field(name, required=name in source.__required_keys__)
        return fields

    parameters = inspect.signature(source).parameters.values()
    # The fields that several actions share come first.
    for parameter in parameters:
        if parameter.kind is parameter.VAR_KEYWORD:
            [typed_dict] = get_args(hints[parameter.name])
            fields.update(fields_of(typed_dict))
    for parameter in parameters:
        if parameter.kind is parameter.KEYWORD_ONLY:
            add_field(parameter.name, required=parameter.default is parameter.empty)
    return fields


@cache
def takes_caller(action: Any) -> bool:
    """Whether the action has a `caller` parameter, to be told who calls it."""
    return "caller" in inspect.signature(action).parameters


def all_names(fields: Fields) -> Iterator[str]:
    """The names of the fields, and of those inside them."""
    for name, field in fields.items():
        yield name
        shape = item_of(field.shape) or field.shape
        if is_typeddict(shape.type):
            yield from all_names(fields_of(shape.type))


def shape_of(hint: Any) -> Shape:
    types, marks = _unwrap(hint)
    value_types = [member for member in types if member not in (NoneType, Keep)]
    return Shape(
        type=value_types[0],
        nullable=NoneType in types,
        listed=UNLISTED not in marks,
        description=_last_mark(marks, str),
        between=_last_mark(marks, Between),
        parser=_last_mark(marks, Parser),
        takes_lone_text=str in value_types[1:],
    )


def item_of(shape: Shape) -> Shape | None:
    """The shape of a list's items; None for anything but a list."""
    if get_origin(shape.type) is not list:
        return None
    return shape_of(get_args(shape.type)[0])


def _unwrap(hint: Any) -> tuple[list[Any], list[Any]]:
    """The types that an annotation allows, and its marks from `Annotated`, innermost first."""
    origin = get_origin(hint)
    if origin in (Annotated, Required, NotRequired):
        inner_hint, *outer_marks = get_args(hint)
        types, marks = _unwrap(inner_hint)
        return types, marks + outer_marks
    if origin in (Union, UnionType):
        types = []
        marks = []
        for member in get_args(hint):
            member_types, member_marks = _unwrap(member)
            types += member_types
            marks += member_marks
        return types, marks
    return [hint], []


def _last_mark(marks: list[Any], mark_type: type) -> Any:
    """The outermost mark wins, so that a field can give a shared type its own description."""
    for mark in reversed(marks):
        if isinstance(mark, mark_type):
            return mark
    return None
