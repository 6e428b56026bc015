"""Flat JSON Schemas that every client accepts: no unions, constants or references."""

from functools import reduce
from typing import Literal, get_args, get_origin, is_typeddict

from ghostpaw_core.limits import MAX_INTEGER
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.tools.fields import Fields, Shape, fields_of, item_of

_TYPE_NAMES = {bool: "boolean", int: "integer", float: "number"}


def object_schema(fields: Fields) -> Json:
    listed = {name: field for name, field in fields.items() if field.shape.listed}
    properties = {name: _field_schema(field.shape) for name, field in listed.items()}
    schema: Json = {"type": "object", "properties": properties}
    required = [name for name, field in listed.items() if field.required]
    if required:
        schema["required"] = required
    return schema


def merge_schemas(schemas: list[Json]) -> Json:
    """One schema that admits what any of them does. The first description of a field wins."""
    return reduce(_merge_pair, schemas)


def _field_schema(shape: Shape) -> Json:
    schema = _type_schema(shape)
    if shape.description:
        schema["description"] = shape.description
    return schema


def _type_schema(shape: Shape) -> Json:
    if shape.parser:
        return {"type": "string"}
    if get_origin(shape.type) is Literal:
        return {"type": "string", "enum": list(get_args(shape.type))}
    if item := item_of(shape):
        return {"type": "array", "items": _field_schema(item)}
    if is_typeddict(shape.type):
        return object_schema(fields_of(shape.type))
    schema: Json = {"type": _TYPE_NAMES[shape.type]}
    # The range of an id or a count tells a model nothing.
    if shape.between and shape.between.high < MAX_INTEGER:
        schema["minimum"] = shape.between.low
        schema["maximum"] = shape.between.high
    return schema


def _merge_pair(first: Json, second: Json) -> Json:
    if first["type"] != second["type"]:
        raise TypeError(f"Two actions declare one field as {first} and as {second}.")
    schema = dict(first)
    for keyword, value in second.items():
        schema.setdefault(keyword, value)
    if "enum" in schema:
        schema["enum"] = list(dict.fromkeys(first["enum"] + second["enum"]))
    if "items" in schema:
        schema["items"] = _merge_pair(first["items"], second["items"])
    if "properties" in schema:
        schema["properties"] = _merge_properties(first["properties"], second["properties"])
        # A field stays required only if both require it.
        schema.pop("required", None)
        also_required = second.get("required", ())
        required = [name for name in first.get("required", ()) if name in also_required]
        if required:
            schema["required"] = required
    return schema


def _merge_properties(first: Json, second: Json) -> Json:
    properties = dict(first)
    for name, schema in second.items():
        if name in properties:
            properties[name] = _merge_pair(properties[name], schema)
        else:
            properties[name] = schema
    return properties
