"""A tool's reply in the words of the form that called it."""

import re

from ghostpaw_core import errors
from ghostpaw_core.tools import Envelope
from ghostpaw_core.web.forms import Form
from ghostpaw_core.web.site import Site

_SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?=[A-Z`])")
_FOR_PROGRAMS = re.compile(r"\b[a-z]+(?:[A-Z][a-z]+)+\b|\b[a-z]+(?:_[a-z]+)+\b|`|\s--\w")
# What a person wrote stands in quotes, and is left as it is.
_QUOTED = re.compile(r"""((?<!\w)'[^']*'(?!\w)|"[^"]*"|“[^”]*”)""")
_USUAL_ADVICE = {
    each.recovery
    for each in vars(errors).values()
    if isinstance(each, type) and issubclass(each, errors.GhostPawError) and each.kind != "system"
}


def refusal_in_words(site: Site, envelope: Envelope, form: Form | None = None) -> str:
    """Why the form was refused, and the way out, if a person can take it."""
    labels = {
        each.feeds: each.label for each in (form.fields.values() if form else ()) if each.label
    }
    if asked := envelope.get("clarification"):
        wanted = [_label_of(path, labels) for path in asked.get("missing", ())]
        if wanted and all(wanted) and asked["question"].startswith("What should"):
            return f"Fill in {' and '.join(map(str, wanted))}."
        return in_words(site, asked["question"], labels)
    error = envelope["error"]
    message, field = error["message"], error.get("details", {}).get("field", "")
    if error["kind"] == "system":
        return f"{message} {error['recovery']}"
    if field and message.startswith(field) and (label := _label_of(field, labels)):
        message = label + message.removeprefix(field)
    advice = (
        "" if error["recovery"] in _USUAL_ADVICE else _reworded(site, error["recovery"], labels)
    )
    return " ".join([in_words(site, message, labels), *_for_people(advice)])


def in_words(site: Site, text: str, labels: dict[str, str] | None = None) -> str:
    """`text` without the later sentences that send a program to a tool or a field."""
    first, *rest = _SENTENCE_END.split(_reworded(site, text, labels or {}), maxsplit=1)
    return " ".join([first, *_for_people("".join(rest))])


def _reworded(site: Site, text: str, labels: dict[str, str]) -> str:
    def ours(part: str) -> str:
        part = re.sub(r"\ban ISO 8601 time", "a day or a time", part)
        part = re.sub(r"\b(\d{4}-\d\d-\d\d)T(\d\d:\d\d)(:00)?([+-]\d\d:\d\d)?", r"\1 \2", part)
        return _FOR_PROGRAMS.sub(lambda name: _label_of(name[0], labels) or name[0], part)

    parts = _QUOTED.split(site.reword(text))
    return "".join(part if at % 2 else ours(part) for at, part in enumerate(parts))


def _for_people(text: str) -> list[str]:
    sentences = filter(None, _SENTENCE_END.split(text))
    return [each for each in sentences if not _FOR_PROGRAMS.search(_QUOTED.sub("", each))]


def _label_of(path: str, labels: dict[str, str]) -> str | None:
    """The label of the field at `path`, or else of the first one that is inside it or around it."""
    wanted = re.sub(r"\[\d+\]|_", "", path).lower()
    fed = {feeds.lower(): label for feeds, label in labels.items()}
    near = (
        label
        for feeds, label in fed.items()
        if feeds.startswith(f"{wanted}.")
        or wanted.startswith(f"{feeds}.")
        or feeds.endswith(f".{wanted}")
    )
    label = fed.get(wanted) or next(near, None)
    return label and f"“{label}”"
