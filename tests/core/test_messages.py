import copy
import pickle
from datetime import UTC, datetime
from importlib.resources import files
from zoneinfo import ZoneInfo

import pytest

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError, NotFoundError
from ghostpaw_core.messages import FieldName, Message, for_programs, join, reword
from ghostpaw_core.tools import success
from tests.core.notebook import edit_note


def error_for_long_title():
    with pytest.raises(InvalidInputError) as caught:
        limits.text("x" * 9, "title", 5)
    return caught.value


def test_an_error_has_the_code_and_the_values_of_its_message():
    error = error_for_long_title()
    assert str(error) == "title has 9 characters; the limit is 5."
    assert (error.code, error.message_code) == ("invalid_input", "too_long")
    assert error.values == {"field": "title", "length": 9, "limit": 5}
    plain_error = NotFoundError("There is no note 3.")
    assert (plain_error.message_code, plain_error.values) == ("not_found", {})


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda error: pickle.loads(pickle.dumps(error))]
)
def test_a_copy_of_an_error_keeps_them(duplicate):
    error = error_for_long_title()
    other = duplicate(error)
    assert (str(other), other.message_code, other.values) == (str(error), "too_long", error.values)
    assert isinstance(other.values["field"], FieldName)


def test_a_tool_names_its_fields_in_camel_case_and_leaves_the_users_text_alone():
    def refuse():
        problem = Message(
            "clash",
            "of {title} clashes with {other}",
            title="due_at {0}",
            other=FieldName("seen_at"),
        )
        raise limits.invalid_field("notes[2].due_at", problem)

    error = edit_note.run_guarded(refuse)["error"]
    assert error["message"] == "notes[2].dueAt of due_at {0} clashes with seenAt."
    assert error["details"] == {"field": "notes[2].dueAt"}


def test_a_shortened_summary_keeps_its_code_and_values():
    title = "two\nlines " * 100
    summary = success(Message("added", "Added {title}.", title=title))["summary"]
    assert summary.startswith("Added two lines two")
    assert len(summary) <= 300
    assert (summary.code, summary.values) == ("added", {"title": title})


def test_an_error_with_a_time_pickles_where_the_systems_zone_has_no_name(monkeypatch):
    # tzlocal reads an /etc/localtime that is no link like this, and such a zone can't be pickled.
    with (files("tzdata.zoneinfo") / "UTC").open("rb") as file:
        nameless_zone = ZoneInfo.from_file(file, key="local")
    monkeypatch.delenv("GHOSTPAW_TZ", raising=False)
    monkeypatch.setattr("tzlocal.get_localzone", lambda: nameless_zone)
    due = clock.time_in_message(datetime(2027, 3, 22, 9, tzinfo=UTC))
    error = InvalidInputError(Message("late", "It was due at {due}.", due=due))

    assert str(pickle.loads(pickle.dumps(error))) == "It was due at 2027-03-22T09:00:00+00:00."


@pytest.mark.parametrize("text", ["{", "}", "{field}", "{0.__class__}", 'it\'s "due_at"'])
def test_a_users_text_is_never_taken_for_a_template_or_a_field(text):
    with pytest.raises(InvalidInputError) as not_a_time:
        clock.parse(text, "due_at")
    sentences = [
        (not_a_time.value.message, repr(text)),
        (limits.unknown_name("state", text, ["open"]).message, repr(text)),
        (limits.invalid_field("due_at", f"is {text}").message, text),
        (join(["Added", text]), text),
        (for_programs(text), text),
    ]
    for sentence, users_text in sentences:
        assert users_text in reword(sentence, str.upper)
