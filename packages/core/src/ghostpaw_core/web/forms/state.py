"""The forms on a page: what their fields show, and who has changed which since it was opened.

A form that edits a record carries, in its hidden field `_seen`, a digest of what each field showed.
If the posted value differs from that, the person changed it. If the stored one does, somebody else.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from urllib.parse import parse_qsl, urlencode

from ghostpaw_core.tools.envelope import Envelope, Json, dumps, to_json
from ghostpaw_core.tools.secret_check import KEEP_SECRET, asks_about_secret
from ghostpaw_core.web.forms.posted import PostedFields, input_path

# What the shell puts into a form, as against what a person types.
_CONTROL_FIELDS = {
    "_csrf",
    "_form",
    "_tool",
    "_input",
    "_then",
    "_builder",
    "_seen",
    "_labels",
    "_drafts",
    "_instead",
    KEEP_SECRET,
}
# Where `_seen` has the digest of the form's guard.
_GUARD_KEY = "_guard"


@dataclass
class FormField:
    """`feeds` is its path in the tool's input. Fields that feed one path change together."""

    feeds: str
    label: str = ""
    required: bool = False
    stored: list[str] = field(default_factory=list)


@dataclass
class Form:
    """One form on a page. `typed` and `refusal` are set only on the one that was posted.

    It learns its fields as the template asks for their values.
    """

    hidden: dict[str, str]
    edit: bool
    # Unique on the page, and the same each time that it is rendered.
    element_id: str = ""
    # The digest of a value that must still be the same when the form is posted.
    guard: str | None = None
    typed: PostedFields | None = None
    refusal: Envelope | None = None
    fields: dict[str, FormField] = field(default_factory=dict)
    # The labels of checkboxes and radio buttons, by `name=value`.
    choice_labels: dict[str, str] = field(default_factory=dict)

    def describe(self, name: str, label: str, required: object = False, feeds: str = "") -> str:
        """Note a field's label and role. The result is empty, as a template prints it."""
        form_field = self._get_or_add_field(name)
        form_field.label = label
        form_field.required = bool(required)
        if feeds:
            form_field.feeds = feeds
        return ""

    def describe_choice(self, name: str, value: object, label: str) -> str:
        """Note the label of a checkbox or a radio button. The result is empty."""
        self.choice_labels[f"{name}={value}"] = str(label)
        return ""

    def value(self, name: str, stored: object = None) -> str:
        """What a text field shows: the person's text if they changed it, and else `stored`."""
        text = "" if stored is None else str(stored)
        self._get_or_add_field(name).stored = [text]
        if self.typed and self.is_touched(name):
            return self.typed.get(name, "")
        return text

    def is_chosen(self, name: str, value: object, is_stored: bool = False) -> bool:
        """Whether a checkbox, a radio button or an option shows as chosen."""
        option = str(value)
        form_field = self._get_or_add_field(name)
        if is_stored and option not in form_field.stored:
            form_field.stored.append(option)
        if self.typed and self.is_touched(name):
            return option in self.typed.getlist(name)
        return is_stored

    def is_touched(self, name: str) -> bool:
        """Whether the person changed the field. If not, it follows what is stored."""
        if self.typed is None:
            return False
        return self._digests_when_opened.get(name) != _digest(self.typed.getlist(name))

    def clashes(self, name: str) -> bool:
        """Whether both the person and somebody else changed the field, and not to the same."""
        path = self._get_or_add_field(name).feeds
        group = [other for other in self.fields if self.fields[other].feeds == path]
        if not any(self._is_outdated(member) for member in group):
            return False
        return any(self._would_change_stored_value(member) for member in group)

    @property
    def asks_about_secret(self) -> bool:
        return self.refusal is not None and asks_about_secret(self.refusal)

    @property
    def keeps_secret(self) -> bool:
        return self.typed is not None and KEEP_SECRET in self.typed

    @property
    def guard_holds(self) -> bool:
        return self._digests_when_opened.get(_GUARD_KEY) == self.guard

    @property
    def seen_digests(self) -> str:
        """The value of `_seen`. Ask for it after the values of all other fields."""
        if not self.edit and self.guard is None:
            return ""
        digests = {name: _digest(form_field.stored) for name, form_field in self.fields.items()}
        if self.guard:
            digests[_GUARD_KEY] = self.guard
        return urlencode(digests)

    @property
    def labels(self) -> str:
        """The value of `_labels`, which names what was typed once the form itself is gone."""
        labels = {name: one.label for name, one in self.fields.items() if one.label}
        return urlencode(labels | self.choice_labels)

    @property
    def touched_names(self) -> list[str]:
        """With those of fields that only belong to the form by `form=`."""
        names = dict.fromkeys([*self.fields, *(self.typed or ())])
        return [name for name in names if name not in _CONTROL_FIELDS and self.is_touched(name)]

    @cached_property
    def _digests_when_opened(self) -> dict[str, str]:
        if not self.typed:
            return {}
        return _parse_seen(self.typed)

    def _is_outdated(self, name: str) -> bool:
        """Whether what is stored for the field has changed since the form was opened."""
        if name not in self._digests_when_opened:
            return False
        return self._digests_when_opened[name] != _digest(self.fields[name].stored)

    def _would_change_stored_value(self, name: str) -> bool:
        if not self.typed or not self.is_touched(name):
            return False
        return _digest(self.typed.getlist(name)) != _digest(self.fields[name].stored)

    def _get_or_add_field(self, name: str) -> FormField:
        return self.fields.setdefault(name, FormField(input_path(name)))


@dataclass
class FormFactory:
    """Makes the forms of one page, and gives the posted one back what was typed."""

    # The hidden fields that every form on the page has.
    controls: dict[str, str]
    typed: PostedFields
    refusal: Envelope | None
    posted_form: Form | None = field(default=None, init=False)
    made: list[Form] = field(default_factory=list, init=False)
    _id_counts: Counter[str] = field(default_factory=Counter, init=False)

    def make(
        self, tool: str, fixed: Json, then: str, builder: str, edit: bool, guard: object
    ) -> Form:
        """The arguments are those of the macro `form`, in shell.html."""
        fixed_json = dumps(to_json(fixed))
        # The same each time that the page is rendered, so that the posted form is recognised.
        form_id = "f" + sha256(f"{tool} {fixed_json} {builder}".encode()).hexdigest()[:10]
        hidden = self.controls | {"_form": form_id, "_tool": tool, "_input": fixed_json}
        if then:
            hidden["_then"] = then
        if builder:
            hidden["_builder"] = builder

        form = Form(hidden, edit, self.unique_id(form_id))
        self.made.append(form)
        if guard is not None:
            form.guard = _digest([str(guard)])
        if self.typed.get("_form") == form_id and not self.posted_form:
            form.typed = self.typed
            form.refusal = self.refusal
            self.posted_form = form
        return form

    def take_over(self, form: Form, *, with_input: bool) -> str:
        """Let the form stand in for a refused one that the page no longer has. The result is empty.

        Call it before the form's fields. `with_input` is for a form with the same fields: those
        that the person changed keep their text, and the others show what is stored now.
        """
        if self.refusal and not self.posted_form:
            form.refusal = self.refusal
            self.posted_form = form
            if with_input:
                form.typed = self.typed
        return ""

    @property
    def typed_texts(self) -> list[tuple[str, str]]:
        """Each label with what the person typed or chose, for where the form can't be shown."""
        labels = dict(parse_qsl(self.typed.get("_labels", "")))
        digests = _parse_seen(self.typed)
        texts = []
        for name, value in self.typed.multi_items():
            is_touched = digests.get(name) != _digest([value])
            if not is_touched or not value.strip() or name in _CONTROL_FIELDS:
                continue
            if choice_label := labels.get(f"{name}={value}"):
                texts.append((choice_label, "Yes"))
            else:
                texts.append((labels.get(name, input_path(name)), value))
        return texts

    def unique_id(self, element_id: str) -> str:
        """An id for a form or a row, numbered if its record is on the page more than once."""
        self._id_counts[element_id] += 1
        count = self._id_counts[element_id]
        if count == 1:
            return element_id
        return f"{element_id}-{count}"


def _parse_seen(typed: PostedFields) -> dict[str, str]:
    """The digest of what each field showed when the posted form was opened."""
    return dict(parse_qsl(typed.get("_seen", "")))


def _digest(values: Iterable[str]) -> str:
    """The same for a text that was shown and for that text as a browser sends it back."""
    # A browser changes line ends and replaces NUL.
    normalized = sorted(re.sub("\r\n?", "\n", value).replace("\0", "\ufffd") for value in values)
    return sha256(ascii(normalized).encode()).hexdigest()[:12]
