import json

import pytest

from tests.core.notebook import add_note, edit_note, list_notes


def echo(db, **given):
    return edit_note.handler(db, {"action": "echo", **given})


def test_the_schema_is_flat_and_says_what_each_action_needs():
    schema = edit_note.input_schema
    assert schema["required"] == ["action"]
    assert (
        schema["properties"]["action"]["description"]
        == "Required fields: add(note); change|erase(noteId)"
    )
    assert schema["properties"]["priority"] == {"type": "integer", "minimum": 0, "maximum": 4}
    assert schema["properties"]["notes"]["items"]["required"] == ["title"]
    assert not {"now", "seenAt"} & set(schema["properties"])
    assert not any(word in json.dumps(schema) for word in ("anyOf", "oneOf", "const", "$ref"))


def test_values_sent_as_json_strings_are_decoded_but_text_is_not(db):
    notes = '[{"title": "[1]"}]'
    data = echo(db, priority="3", force="true", noteIds='["1", 2.0]', notes=notes, title="null")[
        "data"
    ]
    assert (data["priority"], data["force"], data["note_ids"]) == (3, True, [1, 2])
    assert (data["notes"], data["title"]) == ([{"title": "[1]"}], "null")


def test_null_clears_a_clearable_field_and_is_otherwise_left_out(db):
    data = echo(db, dueAt=None, priority=None, noteId=None)["data"]
    assert (data["due_at"], data["priority"]) == ("cleared", 2)
    assert "due_at" not in echo(db)["data"]


def test_now_and_unlisted_fields_are_accepted(db):
    data = echo(db, now="2027-03-29T09:00", seenAt=1806303600000)["data"]
    assert data["now"] == data["seen_at"] == "2027-03-29T09:00:00+02:00"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"titel": "x"}, "Unknown field 'titel'. Did you mean 'title'?"),
        ({"action": "ehco"}, "Did you mean 'echo'?"),
        ({"action": ["echo"]}, "Unknown action"),
        ({"noteId": 3}, "noteId doesn't apply to the action echo"),
        (
            {"notes": [{"title": "x", "due": 1}]},
            "Unknown notes[0] field 'due'. Did you mean 'dueAt'",
        ),
        ({"colour": "gren"}, "Unknown colour 'gren'. Did you mean 'green'?"),
        ({"title": " \u200b"}, "title must not be blank"),
        ({"title": "a\0b"}, "title contains a NUL"),
        ({"title": "a\ud800"}, "title contains a lone surrogate"),
        ({"title": "x" * 501}, "title has 501 characters; the limit is 500"),
        ({"title": 5}, "title must be text"),
        ({"priority": True}, "priority should be a valid integer"),
        ({"priority": 5}, "priority should be less than or equal to 4"),
        ({"force": 1}, "force should be a valid boolean"),
        ({"weight": float("nan")}, "weight should be"),
        ({"weight": 10**400}, "weight should be"),
        ({"noteIds": [2**63]}, "noteIds[0] should be less"),
        ({"noteIds": [1] * 1001}, "noteIds has more than 1,000"),
        ({"noteIds": {"a": 1}}, "noteIds must be a list"),
        ({"notes": ["x"]}, "notes[0] must be an object"),
        ({"dueAt": 1806303600}, "dueAt 1806303600 looks like seconds"),
        ({"now": "soon"}, "now 'soon' is not an ISO 8601 time"),
        ({"\ud800": 1}, "Unknown field"),
    ],
)
def test_bad_input_is_named(db, given, words):
    envelope = echo(db, **given)
    assert (envelope["ok"], envelope["error"]["code"]) == (False, "invalid_input")
    assert words in envelope["error"]["message"]
    json.dumps(envelope, ensure_ascii=False).encode()


@pytest.mark.parametrize(
    ("given", "missing"),
    [
        ({}, "action"),
        ({"action": "erase"}, "noteId"),
        ({"action": "add", "note": {}}, "note.title"),
    ],
)
def test_a_missing_field_is_a_question(db, given, missing):
    envelope = edit_note.handler(db, given)
    assert (envelope["ok"], envelope["outcome"]) == (False, "needs_clarification")
    assert envelope["clarification"]["missing"] == [missing]


def test_the_handler_never_raises(db):
    assert edit_note.handler(db, [1])["error"]["code"] == "invalid_input"
    assert edit_note.handler(db, {"action": "erase", "noteId": 9})["error"]["code"] == "not_found"
    crash = edit_note.handler(db, {"action": "misbehave", "crash": True})
    assert (crash["error"]["kind"], crash["entities"], crash["data"]) == ("system", [], {})


def test_pages_of_long_rows_stay_under_40_kb_and_skip_nothing(db):
    ids = [add_note(db, "語" * 500) for _ in range(60)]
    seen = []
    given = {"limit": 100}
    while True:
        envelope = list_notes.handler(db, given)
        assert len(json.dumps(envelope, ensure_ascii=False).encode()) < 40_000
        assert envelope["data"]["total"] == 60
        seen += [entity["id"] for entity in envelope["entities"]]
        if "nextCursor" not in envelope["data"]:
            break
        given["cursor"] = envelope["data"]["nextCursor"]
    assert seen == ids
    assert list_notes.handler(db, {"cursor": "99"})["data"] == {"items": [], "total": 60}
