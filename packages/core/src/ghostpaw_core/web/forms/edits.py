"""A form changes only what the person changed, and not what somebody else changed meanwhile."""

from ghostpaw_core.errors import ConflictError
from ghostpaw_core.web.forms.consents import collect_consents
from ghostpaw_core.web.forms.posted import PostedFields
from ghostpaw_core.web.forms.state import Form

_HAS_CHANGED = "has changed since you opened the page, so nothing was saved."


def changes_to_submit(typed: PostedFields, form: Form | None) -> PostedFields | None:
    """What to send of the posted form, given that form as it stands now. None for no change.

    The names of the fields that the person changed are added as `_changed`.
    """
    if form is None:
        raise ConflictError(f"This {_HAS_CHANGED}", recovery="The page shows how it stands now.")
    consents = collect_consents(typed, form)
    _check_for_conflicts(form)
    touched_names = [name for name in form.fields if form.is_touched(name)]
    if form.edit and not touched_names:
        return None

    fields = [
        (name, value)
        for name, value in typed.multi_items()
        if name in touched_names or name not in form.fields
    ]
    # An untouched field that the tool or a builder needs is sent as it is stored now.
    touched_paths = {form.fields[name].feeds for name in touched_names}
    for name, field in form.fields.items():
        if name in touched_names:
            continue
        is_for_builder = name.startswith("_")
        if not form.edit or field.required or is_for_builder or field.feeds in touched_paths:
            fields.extend((name, value) for value in field.stored)
    fields.extend(("_changed", name) for name in touched_names)
    return PostedFields([*fields, *consents])


def _check_for_conflicts(form: Form) -> None:
    clashing_labels = [field.label for name, field in form.fields.items() if form.clashes(name)]
    if clashing_labels:
        quoted_labels = [f"“{label}”" for label in dict.fromkeys(clashing_labels) if label]
        subject = " and ".join(quoted_labels) or "This"
        raise ConflictError(
            f"{subject} {_HAS_CHANGED}",
            recovery="Compare it with yours, which is kept. Sending the form again replaces it.",
        )
    if not form.guard_holds:
        raise ConflictError(
            f"This {_HAS_CHANGED}", recovery="Look at how it stands now, before you try again."
        )
