import json

import pytest

from ghostpaw_souls import InvalidInputError, read
from tests.souls.formats.support import records, texts

V1 = {
    "name": "Mira",
    "description": "{{char}} keeps an inn.\r\n{{// a comment}}She greets {{user}}.",
    "personality": "{{Char}} is dry.",
    "scenario": "<BOT> locks up.",
}
ESSENCE = (
    "Mira keeps an inn.\nShe greets the user.\n\n"
    "Personality: Mira is dry.\n\nScenario: Mira locks up."
)


def card(version=2, **fields):
    return {"spec": f"chara_card_v{version}", "spec_version": f"{version}.0", "data": V1 | fields}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(V1),
        json.dumps(card(), indent=2),
        json.dumps(V1 | card(3, system_prompt=None, tags=[], extensions={}, creator="")),
        json.dumps([{key.title(): value for key, value in V1.items()}]),
        "\ufeff" + json.dumps(card(), indent=1).replace("\n", "\r\n"),
    ],
    ids=range(5),
)
def test_every_version_of_a_card_gives_the_same_soul(db, load, content):
    report = load(content, "mira.txt")
    assert (report.format, report.unmapped) == ("character-card", ())
    assert texts(db) == ("Mira", "", ESSENCE, [])
    assert not load(json.dumps(V1)).added


def test_the_makers_notes_are_reported_and_never_enter_the_prompt(db, load):
    notes = {"creator": "Zed", "creator_notes": "Use a low temperature.", "first_mes": "Hello."}
    report = load(json.dumps(card(system_prompt="{{original}} Play {{char}}.", **notes)))
    assert read.render_soul(db, 1, include_provenance=True) == f"# Mira\n\nPlay Mira.\n\n{ESSENCE}"
    assert {remark.message.split()[2] for remark in report.unmapped} == notes.keys()


def test_a_name_is_text_where_it_replaces_a_placeholder(db, load):
    load(json.dumps({"name": r"\1 {{user}}", "description": "I am {{char}}."}))
    assert texts(db)[2] == r"I am \1 {{user}}."


def test_several_cards_may_share_a_name(db, load):
    lines = "\n".join(map(json.dumps, [card(), card(scenario="Dawn."), card()]))
    report = load(lines)
    assert [soul.name for soul in read.list_souls(db)] == ["Mira", "Mira (2)"]
    assert [remark.line for remark in (*report.warnings, *report.skipped)] == [2, 3]
    assert not load(lines).added


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (json.dumps(card(name="")), "name must not be blank"),
        (json.dumps(card(personality=["dry"])), "personality must be text"),
        (json.dumps(card(description="x" * 199_999)), "essence has 200,0"),
        (json.dumps({"name": "Mute", "scenario": " "}), "The card has no text"),
        ("7", "A character card must be a JSON object"),
        (json.dumps(card())[:-9], "This is not valid JSON"),
    ],
    ids=range(6),
)
def test_one_bad_card_stops_the_import(db, load, second, cause):
    with pytest.raises(InvalidInputError, match=f"line 2: {cause}"):
        load(f"{json.dumps(card(name='Fine'))}\n{second}")
    assert records(db) == []


@pytest.mark.parametrize("before", ["```json\n", "// My card\n"])
def test_a_json_file_that_starts_wrongly_is_not_taken_for_a_prompt(db, load, before):
    card = json.dumps({"name": "Mira", "description": "Kind.", "creator_notes": "Private"})
    with pytest.raises(InvalidInputError, match="line 1: This is not valid JSON"):
        load(before + card, "mira.json")
    assert records(db) == []
