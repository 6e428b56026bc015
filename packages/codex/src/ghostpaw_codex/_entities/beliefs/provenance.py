"""A belief's provenance, which lists each place that it came from once."""

from collections.abc import Iterable

_SEPARATOR = "; "


def split_provenances(provenances: Iterable[str | None]) -> list[str]:
    """The distinct places that the provenances list, in order."""
    places: list[str] = []
    for provenance in provenances:
        if provenance:
            places.extend(provenance.split(_SEPARATOR))
    return list(dict.fromkeys(places))


def join_provenances(provenances: Iterable[str | None]) -> str | None:
    return _SEPARATOR.join(split_provenances(provenances)) or None
