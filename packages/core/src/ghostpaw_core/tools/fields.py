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
    """Declared as a string, and read by `parse(value, field)`, which raises `InvalidInputError`."""

    parse: Callable[[object, str], object]
    is_text: bool = False


class Shape(NamedTuple):
    """An annotation taken apart. In `Annotated`, a plain string is the description."""

    type: Any
    nullable: bool
    listed: bool
    description: str | None
    between: Between | None
    parsed: Parser | None


class Field(NamedTuple):
    parameter: str
    shape: Shape
    required: bool


Fields = dict[str, Field]


@cache
def fields_of(source: Any) -> Fields:
    """By JSON name: a TypedDict's keys, or a function's `**Unpack[…]` and keyword parameters."""
    hints = get_type_hints(source, include_extras=True)
    shared: Fields = {}
    if is_typeddict(source):
        required = {key: key in source.__required_keys__ for key in hints}
    else:
        parameters = inspect.signature(source).parameters.values()
        required = {p.name: p.default is p.empty for p in parameters if p.kind is p.KEYWORD_ONLY}
        for rest in (p for p in parameters if p.kind is p.VAR_KEYWORD):
            shared = fields_of(*get_args(hints[rest.name]))
    # The adapter passes the caller, so it is no field of the input.
    required = {key: needed for key, needed in required.items() if hints[key] is not Caller}
    return shared | {
        camel_case(key): Field(key, shape_of(hints[key]), needed)
        for key, needed in required.items()
    }


@cache
def takes_caller(action: Any) -> bool:
    """Whether the action has a `caller` parameter, to be told who calls it."""
    return "caller" in inspect.signature(action).parameters


def all_names(fields: Fields) -> Iterator[str]:
    """The names of the fields, and of those inside them."""
    for name, field in fields.items():
        yield name
        if is_typeddict(inner := (item_of(field.shape) or field.shape).type):
            yield from all_names(fields_of(inner))


def shape_of(hint: Any) -> Shape:
    marks: list[Any] = []
    types = list(_alternatives(hint, marks))

    def last(kind: type) -> Any:
        return next((mark for mark in reversed(marks) if isinstance(mark, kind)), None)

    main = next(each for each in types if each not in (NoneType, Keep))
    listed = UNLISTED not in marks
    return Shape(main, NoneType in types, listed, last(str), last(Between), last(Parser))


def item_of(shape: Shape) -> Shape | None:
    """The shape of a list's items; None for anything but a list."""
    return shape_of(get_args(shape.type)[0]) if get_origin(shape.type) is list else None


def _alternatives(hint: Any, marks: list[Any]) -> Iterator[Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        for argument in arguments:
            yield from _alternatives(argument, marks)
    elif origin in (Annotated, Required, NotRequired):
        yield from _alternatives(arguments[0], marks)
        marks += arguments[1:]
    else:
        yield hint
