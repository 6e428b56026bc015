"""What a person's own save changed in the other forms of its page.

A draft in one of those must clash with an agent's change, but not with these. See drafts.js.
"""

from collections.abc import Iterable
from urllib.parse import parse_qsl

from ghostpaw_core.web.forms.state import Form

# The digests before and after the save, by form and field.
OwnChanges = dict[str, dict[str, tuple[str, str | None]]]


def compare_forms(before: Iterable[Form], after: Iterable[Form]) -> OwnChanges:
    digests_before = _digests_by_form(before)
    changes: OwnChanges = {}
    for form_id, new in _digests_by_form(after).items():
        old = digests_before.get(form_id, {})
        for name in old:
            if old[name] != new.get(name):
                changes.setdefault(form_id, {})[name] = (old[name], new.get(name))
    return changes


def _digests_by_form(forms: Iterable[Form]) -> dict[str, dict[str, str]]:
    return {form.hidden["_form"]: dict(parse_qsl(form.seen_digests)) for form in forms}
