"""A belief's provenance, which lists each place that it came from once."""

import re
from collections.abc import Iterable
from pathlib import Path

from ghostpaw_codex._schema.tables import PROVENANCE_SEPARATOR

# The usual homes: "~", "/home/ann", "/Users/ann", "/root" and "C:\Users\ann".
_ANY_HOME = r"~(?=[/\\])|(?:[A-Za-z]:)?[/\\](?:home|Users)[/\\][^/\\\s;,]+|/root"
# What follows a home up to the file's name: "/clients/acme" in "~/clients/acme/notes.md".
_FOLDERS = r"""(?:[/\\][^;,<>"'`\n]*(?=[/\\]))?"""


def split_provenances(provenances: Iterable[str | None]) -> list[str]:
    """The distinct places that the provenances list, in order."""
    places: list[str] = []
    for provenance in provenances:
        if provenance:
            places.extend(provenance.split(PROVENANCE_SEPARATOR))
    return list(dict.fromkeys(places))


def join_provenances(provenances: Iterable[str | None]) -> str | None:
    return PROVENANCE_SEPARATOR.join(split_provenances(provenances)) or None


def mask_home_folders(provenance: str) -> str:
    """Leave only the file's name of a path in a home: the rest may name a user or a client."""
    from ghostpaw_core.text.secrets import MASK

    if "/" not in provenance and "\\" not in provenance:
        return provenance
    own_home = re.escape(str(Path.home()))
    # "example.com/home/ann" is no such path.
    folders = rf"(?<![\w.])(?:{own_home}|{_ANY_HOME})(?![\w.-]){_FOLDERS}"
    return re.sub(folders, MASK, provenance)
