"""A belief's provenance, which lists each place that it came from once."""

from collections.abc import Iterable

_SEPARATOR = "; "


def split_provenances(provenances: Iterable[str | None]) -> list[str]:
    parts = (part for text in provenances if text for part in text.split(_SEPARATOR))
    return list(dict.fromkeys(parts))


def join_provenances(provenances: Iterable[str | None]) -> str | None:
    return _SEPARATOR.join(split_provenances(provenances)) or None
