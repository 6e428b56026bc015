"""A form changes only what the person changed, and not what somebody else changed meanwhile."""

from ghostpaw_core.errors import ConflictError
from ghostpaw_core.web.forms import Form, PostedFields

STALE = "This has changed since you opened the page, so nothing was saved."


def changes_in(typed: PostedFields, form: Form | None) -> PostedFields | None:
    """What to send of the posted form, given that form as it stands now. None for no change.

    The names of the fields that the person changed are added as `_changed`.
    """
    if form is None:
        raise ConflictError(STALE, recovery="The page shows how it stands now.")
    if clashing := [each.label for name, each in form.fields.items() if form.clashes(name)]:
        named = " and ".join(f"“{label}”" for label in dict.fromkeys(clashing) if label)
        raise ConflictError(
            f"{named} has changed since you opened the page, so nothing was saved."
            if named
            else STALE,
            recovery="Compare it with yours, which is kept. Sending the form again replaces it.",
        )
    if not form.guard_holds:
        raise ConflictError(STALE, recovery="Look at how it stands now, before you try again.")
    touched = list(filter(form.is_touched, form.fields))
    if form.edit and not touched:
        return None
    fed = {form.fields[name].feeds for name in touched}
    sent = [
        item for item in typed.multi_items() if item[0] in touched or item[0] not in form.fields
    ]
    for name, each in form.fields.items():
        is_needed = each.required or each.feeds in fed or name.startswith("_") or not form.edit
        if name not in touched and is_needed:
            sent += [(name, value) for value in each.stored]
    return PostedFields([*sent, *(("_changed", name) for name in touched)])
