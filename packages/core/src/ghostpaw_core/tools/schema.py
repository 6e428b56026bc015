"""Flat JSON Schemas that every client accepts: no unions, constants or references."""

from functools import reduce
from typing import Literal, get_args, get_origin, is_typeddict

from ghostpaw_core.limits import MAX_INTEGER
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.tools.fields import Fields, Shape, fields_of, item_of

_TYPE_NAMES = {bool: "boolean", int: "integer", float: "number"}


def object_schema(fields: Fields) -> Json:
    listed = {name: field for name, field in fields.items() if field.shape.listed}
    properties = {name: _described(field.shape) for name, field in listed.items()}
    required = [name for name, field in listed.items() if field.required]
    return {"type": "object", "properties": properties} | _unless_empty("required", required)


def merged(schemas: list[Json]) -> Json:
    """One schema that admits what any of them does. The first description of a field wins."""
    return reduce(_merge, schemas)


def _described(shape: Shape) -> Json:
    return _schema(shape) | _unless_empty("description", shape.description)


def _schema(shape: Shape) -> Json:
    if shape.parsed:
        return {"type": "string"}
    if get_origin(shape.type) is Literal:
        return {"type": "string", "enum": list(get_args(shape.type))}
    if item := item_of(shape):
        return {"type": "array", "items": _described(item)}
    if is_typeddict(shape.type):
        return object_schema(fields_of(shape.type))
    schema: Json = {"type": _TYPE_NAMES[shape.type]}
    # The range of an id or a count tells a model nothing.
    if shape.between and shape.between.high < MAX_INTEGER:
        schema |= {"minimum": shape.between.low, "maximum": shape.between.high}
    return schema


def _merge(first: Json, second: Json) -> Json:
    if first["type"] != second["type"]:
        raise TypeError(f"Two actions declare one field as {first} and as {second}.")
    both = first | second | first
    if "enum" in both:
        both["enum"] = list(dict.fromkeys(first["enum"] + second["enum"]))
    if "items" in both:
        both["items"] = _merge(first["items"], second["items"])
    if "properties" in both:
        properties = both["properties"] = dict(first["properties"])
        for name, schema in second["properties"].items():
            properties[name] = _merge(properties[name], schema) if name in properties else schema
        required = [name for name in both.pop("required", ()) if name in second.get("required", ())]
        both |= _unless_empty("required", required if "required" in first else [])
    return both


def _unless_empty(key: str, value: object) -> Json:
    return {key: value} if value else {}
