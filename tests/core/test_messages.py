import copy
import pickle

import pytest

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError, NotFoundError
from ghostpaw_core.messages import FieldName, Message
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
        raise limits.invalid("notes[2].due_at", problem)

    error = edit_note.guarded(refuse)["error"]
    assert error["message"] == "notes[2].dueAt of due_at {0} clashes with seenAt."
    assert error["details"] == {"field": "notes[2].dueAt"}


def test_a_shortened_summary_keeps_its_code_and_values():
    title = "two\nlines " * 100
    summary = success(Message("added", "Added {title}.", title=title))["summary"]
    assert summary.startswith("Added two lines two")
    assert len(summary) <= 300
    assert (summary.code, summary.values) == ("added", {"title": title})
