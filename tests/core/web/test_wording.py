from dataclasses import replace
from datetime import UTC, datetime

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import ConflictError
from ghostpaw_core.messages import FieldName, Message, for_programs, join, term
from ghostpaw_core.tools import failure
from ghostpaw_core.web.forms.state import Form
from ghostpaw_core.web.wording import in_words, refusal_in_words
from tests.core.notebook import edit_note
from tests.core.notebook.web import site


def form_with_due_field():
    form = Form(hidden={}, edit=False)
    form.describe("_due", "Due", feeds="note.dueAt")
    return form


def refusal(error, on=site):
    return refusal_in_words(on, failure(error), form_with_due_field())


def test_a_field_is_named_by_its_label_however_the_error_spells_its_path():
    for path in ("note.dueAt", "dueAt", "due_at"):
        error = limits.invalid_field(path, "has a time, but no day")
        assert refusal(error) == "“Due” has a time, but no day."


def test_the_site_labels_a_field_that_the_form_does_not():
    labelled_site = replace(site, labels={"note.title": "Title", "note.dueAt": "Deadline"})
    error = limits.missing_fields(["note.title", "note.dueAt"])
    assert refusal(error, labelled_site) == "Fill in “Title” and “Due”."


def test_what_the_person_typed_is_shown_as_it_is(db):
    note = {"title": "x", "dueAt": "dueAt {0}. Use `x` 2027-01-05T25:00"}
    envelope = edit_note.handler(db, {"action": "add", "note": note})
    words = refusal_in_words(site, envelope, form_with_due_field())
    assert words.startswith(f"“Due” {note['dueAt']!r} is not a day or a time")


def test_advice_is_shown_only_if_a_person_can_follow_it():
    def refusal_with(recovery, on=site):
        return refusal(ConflictError("It is taken.", recovery=recovery), on)

    def give(field):
        return Message("give_field", "Give {field}.", field=FieldName(field))

    assert refusal_with(None) == "It is taken."
    assert (
        refusal_with(join(["Wait.", for_programs("Or call list_notes.")])) == "It is taken. Wait."
    )
    assert refusal_with(give("due_at")) == "It is taken. Give “Due”."
    assert refusal_with(give("force")) == "It is taken."
    own_site = replace(site, wording={"give_field": "Open it."})
    assert refusal_with(give("force"), own_site) == "It is taken. Open it."


def test_terms_and_times_are_put_into_the_words_of_the_site():
    due = clock.time_in_message(datetime(2027, 3, 29, 7, tzinfo=UTC))
    summary = Message(
        "added", "Added {note} {title}, for {due}.", note=term("note"), title="note", due=due
    )
    assert summary == "Added note note, for 2027-03-29T09:00:00+02:00."
    own_site = replace(site, wording={"note": "memo"})
    assert in_words(own_site, summary) == "Added memo note, for 2027-03-29 09:00."
