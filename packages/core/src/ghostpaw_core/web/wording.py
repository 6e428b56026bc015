"""What a tool replied, in the words of the pages and with the labels of the form that called it."""

import re
from collections.abc import Mapping

from ghostpaw_core import messages
from ghostpaw_core.text import printable
from ghostpaw_core.tools import Envelope, secret_check
from ghostpaw_core.web.forms.state import Form
from ghostpaw_core.web.site import Site

# The pages' templates for core's messages, by code. A site's `wording` adds to them.
_WORDING = {
    messages.FOR_PROGRAMS: "",
    secret_check.ANSWER_CODE: "Take it out, or tick the box below and send the form again.",
    "missing_fields": "Fill in {fields}.",
    "not_a_time": "{field} {text!r} is not a day or a time, such as 2027-03-22 or "
    "2027-03-22 09:00.",
    "time": "{local:%Y-%m-%d %H:%M}",
}
# Without these, `new_quests[2].due_at` and `newQuests.dueAt` differ only in case.
_INDEX_OR_UNDERSCORE = re.compile(r"\[\d+\]|_")


def in_words(site: Site, text: str, form: Form | None = None) -> str:
    """A summary, a warning or a part of an error, as a page shows it."""

    def name_field(path: str) -> str:
        if label := _find_label(site, form, path):
            return f"“{label}”"
        return path

    reworded = messages.reword(text, name_field, {**_WORDING, **site.wording})
    return printable(reworded).strip()


def refusal_in_words(site: Site, envelope: Envelope, form: Form | None = None) -> str:
    """Why the form was refused, and the way out, if a person can take it."""
    if clarification := envelope.get("clarification"):
        return in_words(site, clarification["question"], form)
    error = envelope["error"]
    reason = in_words(site, error["message"], form)
    if _needs_absent_field(site, form, error["recovery"]):
        return reason
    advice = in_words(site, error["recovery"], form)
    return f"{reason} {advice}".strip()


def _needs_absent_field(site: Site, form: Form | None, advice: str) -> bool:
    """Whether the advice names a field that the form lacks, and the site has no other for it."""
    if isinstance(advice, messages.Message) and advice.code in site.wording:
        return False
    return any(_find_label(site, form, path) is None for path in messages.fields_in(advice))


def _find_label(site: Site, form: Form | None, path: str) -> str | None:
    form_labels = {}
    if form:
        form_labels = {field.feeds: field.label for field in form.fields.values() if field.label}
    return _nearest_label(form_labels, path) or _nearest_label(site.labels, path)


def _nearest_label(labels: Mapping[str, str], path: str) -> str | None:
    """The label of the field at `path`, or else of the first one that is inside it or around it."""
    wanted = _INDEX_OR_UNDERSCORE.sub("", path).lower()
    labels = {field_path.lower(): label for field_path, label in labels.items()}
    if wanted in labels:
        return labels[wanted]
    for field_path, label in labels.items():
        is_inside = field_path.startswith(f"{wanted}.")
        is_around = wanted.startswith(f"{field_path}.")
        # The library names `dueAt` alone, where the tool takes `quest.dueAt`.
        is_same = field_path.endswith(f".{wanted}")
        if is_inside or is_around or is_same:
            return label
    return None
