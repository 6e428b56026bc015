"""A page's address, such as `/~Jq4x…/@shop/codex/beliefs/3`.

First comes the entrance, which `guard` explains. The project follows, so each tab has its own.
"""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote, urlencode

ENTRANCE_SIGN = "~"
_PROJECT_SIGN = "@"
# These parameters act on one request, and no link repeats them.
_PASSING_PARAMETERS = ("token", "project", "done")


class Address(NamedTuple):
    """The printed address has neither an entrance nor a project."""

    entrance: str
    project: str | None
    path: str


def parse_address(raw_path: str) -> Address:
    """It is split before it is decoded, as a project's name may hold a slash."""
    segments = raw_path.split("/")[1:]
    entrance = ""
    project = None
    if segments and segments[0].startswith(ENTRANCE_SIGN):
        entrance = "/" + segments.pop(0)
    if segments and segments[0].startswith(_PROJECT_SIGN):
        project = unquote(segments.pop(0).removeprefix(_PROJECT_SIGN))
    return Address(entrance, project, unquote("/" + "/".join(segments)))


def project_root(entrance: str, project: str) -> str:
    return f"{entrance}/{_PROJECT_SIGN}{quote(project, safe='')}"


def with_query(path: str, query: Mapping[str, str], /, **changes: object) -> str:
    """A page's address, with some parameters changed. None removes one."""
    parameters = {**query, **dict.fromkeys(_PASSING_PARAMETERS), **changes}
    parameters = {name: value for name, value in parameters.items() if value not in (None, "")}
    if not parameters:
        return path
    return f"{path}?{urlencode(parameters)}"
