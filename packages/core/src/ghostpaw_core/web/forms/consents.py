"""A checkbox that agrees to one state of things, such as taking a record from its present holder.

Its name has a digest of that state. Once the state changes, the page has another box, which is
unticked, and a tick of the old one is refused.
"""

from hashlib import sha256

from ghostpaw_core.errors import ConflictError
from ghostpaw_core.web.forms.posted import PostedFields
from ghostpaw_core.web.forms.state import Form

_PREFIX = "_consent-"


def consent_name(state: object, tool_field: str) -> str:
    return _PREFIX + sha256(ascii((tool_field, state)).encode()).hexdigest()[:12]


def has_consent(typed: PostedFields) -> bool:
    return any(name.startswith(_PREFIX) for name in typed)


def collect_consents(typed: PostedFields, form: Form) -> list[tuple[str, str]]:
    """The tool's fields for the ticked boxes, given the form as it stands now."""
    fields = []
    for name, value in typed.multi_items():
        if not name.startswith(_PREFIX):
            continue
        if name not in form.fields:
            raise ConflictError(
                "What you ticked has changed since you opened the page, so nothing was saved.",
                recovery=_ask_again(form),
            )
        fields.append((form.fields[name].feeds, value))
    return fields


def _ask_again(form: Form) -> str:
    labels = [f"“{one.label}”" for name, one in form.fields.items() if name.startswith(_PREFIX)]
    if not labels:
        return "It isn't needed now. Check the form, and send it again."
    return f"If you still mean it, tick {' and '.join(labels)}."
