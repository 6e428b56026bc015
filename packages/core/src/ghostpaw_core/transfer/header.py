"""The first line of an export or a state file, which names its format and version."""

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.storage import Schema
from ghostpaw_core.tools.envelope import Json

FORMAT_PREFIX = "ghostpaw-"


def format_name(schema: Schema) -> str:
    return FORMAT_PREFIX + schema.product


def check_header(header: object, schema: Schema, format_suffix: str = "") -> Json:
    """Return the header if it is this product's, and of a version that can be read."""
    expected = format_name(schema) + format_suffix
    if not isinstance(header, dict) or "format" not in header:
        raise InvalidInputError(
            f"An export of {expected} starts with its header, which is missing."
        )
    if header["format"] != expected:
        raise InvalidInputError(
            f"This is an export of {header['format']!a:.60}, not of {expected}."
        )
    if limits.integer(header.get("version"), "version", 1) > schema.version:
        raise InvalidInputError(f"A newer release made this. Upgrade {format_name(schema)}.")
    return header
