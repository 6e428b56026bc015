import json
import zlib
from base64 import b64encode
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghostpaw_core.transfer import Source
from ghostpaw_souls import InvalidInputError, read
from ghostpaw_souls._formats import png
from tests.souls.exports import records, texts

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


def chunk(kind, body):
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def text_chunk(keyword, content, kind=b"tEXt"):
    text = b64encode(json.dumps(content, ensure_ascii=False).encode())
    packed = {b"tEXt": text, b"zTXt": b"\0" + zlib.compress(text), b"iTXt": b"\0\0en\0\0" + text}
    return chunk(kind, keyword + b"\0" + packed[kind])


def picture(*chunks):
    header = chunk(b"IHDR", bytes([0, 0, 0, 1, 0, 0, 0, 1, 8, 0, 0, 0, 0]))
    pixels = chunk(b"IDAT", zlib.compress(b"\0\0"))
    return b"".join([png.SIGNATURE, header, pixels, *chunks, chunk(b"IEND", b"")])


OLDEST = {"char_name": "Mira", "char_persona": V1["description"], "world_scenario": V1["scenario"]}


@pytest.mark.parametrize(
    "content",
    [
        picture(text_chunk(b"chara", V1)),
        picture(text_chunk(b"Chara", card(), b"zTXt"), chunk(b"tEXt", b"Software\0Paint")),
        picture(text_chunk(b"chara", card(), b"iTXt")),
        picture(text_chunk(b"ccv3", card(3)), text_chunk(b"chara", card(name="Old"))),
        json.dumps(OLDEST | {"personality": V1["personality"]}),
        json.dumps(OLDEST | V1 | {"char_persona": V1["personality"]}),
    ],
    ids=range(6),
)
def test_a_card_in_a_picture_or_the_oldest_form_gives_the_same_soul(db, load, content):
    report = load(content, "mira.png")
    assert (report.format, report.unmapped) == ("character-card", ())
    assert texts(db) == ("Mira", "", ESSENCE, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (picture(), "a picture without a character card"),
        (picture(text_chunk(b"chara", V1))[:-40], "is damaged"),
        (picture(chunk(b"zTXt", b"chara\0\0junk")), "is damaged"),
        (picture(chunk(b"tEXt", b"chara\0")), "is damaged"),
        (picture(text_chunk(b"chara", 7)), "must be a JSON object"),
        (b"PK\x03\x04charx", "WebP, JPEG or ZIP"),
    ],
    ids=range(6),
)
def test_a_picture_without_a_whole_card_is_refused_with_the_cause(load, content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        load(content, "mira.png")


@settings(max_examples=300)
@given(st.sampled_from([b"tEXt", b"zTXt", b"iTXt"]), st.integers(8, 330), st.binary(max_size=9))
def test_a_damaged_picture_gives_its_card_or_is_refused(kind, at, noise):
    whole = picture(text_chunk(b"chara", V1, kind))
    assert json.loads(png.extract_card(Source("a.png", whole)).text) == V1
    with suppress(InvalidInputError):
        found = png.extract_card(Source("a.png", whole[:at] + noise + whole[at + 3 :]))
        assert json.loads(found.text) == V1
    with suppress(InvalidInputError):
        assert png.extract_card(Source("a.png", picture(chunk(kind, b"ccv3\0" + noise)))).data


@pytest.mark.parametrize(
    ("written", "meanings"),
    [
        ("{{char}}, <BOT> and {{ CHAR }}", {"Mi, Mi and Mi"}),
        ("a{{comment: {{char}} lies}}{{hidden_key:inn}}{{//x}}b", {"ab"}),
        ("{{random:ale,wine\\, red}}", {"ale", "wine, red"}),
        ("{{random::a, b::c}}", {"a, b", "c"}),
        ("{{pick::{{user}},Bo}}", {"the user", "Bo"}),
        ("{{roll:d3}}", {"1", "2", "3"}),
        ("{{roll:2d1+3}} {{roll:1}} {{reverse:live}}", {"5 1 evil"}),
        ("{{roll:0}} {{mood}} }} {{{char}}} {{char", {"{{roll:0}} {{mood}} }} {Mi} {{char"}),
    ],
)
def test_the_macros_of_version_3(db, load, written, meanings):
    content = json.dumps(card(3, nickname="Mi", description=written, personality="", scenario=""))
    assert not load(content).unmapped
    assert texts(db)[0] == "Mira"
    assert texts(db)[2] in meanings
    assert not load(content).added
