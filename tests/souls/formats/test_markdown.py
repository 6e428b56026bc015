import json
from contextlib import closing, suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import ghostpaw_souls
from ghostpaw_core.transfer import Source
from ghostpaw_souls import ClarificationError, InvalidInputError, export, read, write
from ghostpaw_souls._formats import markdown
from tests.souls.exports import import_text, records, texts
from tests.support import exported, run_cli

ESSENCE = "I look for the **purpose** first.\n\n## Boundaries\n\n- No `git push --force`"
TRAITS = ["Read the description first.", "Ask for a test."]
SOUL = f"# Reviewer\n\n*Reviews code*\n\n{ESSENCE}\n\n## Traits\n\n- {TRAITS[0]}\n- {TRAITS[1]}\n"
REVIEWER = ("Reviewer", "Reviews code", ESSENCE, TRAITS)


def test_a_prompt_becomes_a_soul_that_renders_as_the_file(db, load):
    report = load(SOUL)
    assert report.added == ((1, "soul", 1), (13, "trait", 1), (14, "trait", 2))
    assert texts(db) == REVIEWER
    assert read.render_soul(db, 1) + "\n" == exported(export, db, format="markdown") == SOUL
    assert read.get_trait(db, 1).provenance == "Imported from SOUL.md."


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + SOUL.replace("\n", "\r\n"),
        "\n\n" + SOUL.rstrip(),
        SOUL.replace("# Reviewer", "Reviewer\n========").replace("## Traits", "### TRAITS:"),
        SOUL.replace("*Reviews code*", "_Reviews\ncode_").replace(
            "\n- Ask for a", "\n\n- Ask for\n  a"
        ),
        SOUL.replace("- Read", "1. Read").replace("- Ask", "2. Ask"),
        SOUL + "- ask for a test\n",
        "---\nname: reviewer\ndescription: Reviews code\n---\n" + SOUL,
        "---\nName: 'Reviewer'\ndescription: >\n  Reviews\n  code\n---\n" + SOUL.split("\n", 4)[4],
        SOUL.replace("- Read", "-\xa0Read").replace("# Traits", "#\xa0Traits"),
        SOUL.replace("- Read", "• Read").replace("- Ask", "• Ask"),
    ],
    ids=range(10),
)
def test_a_prompt_as_people_type_it_reads_the_same(db, load, content):
    load(content, "no suffix")
    assert texts(db) == REVIEWER
    assert not load(SOUL).added


@pytest.mark.parametrize(
    "essence",
    [
        "You are terse.",
        "*Only this line*",
        "*Be* kind and *brief*\n\nAlways.",
        "**Bold**\n\nAlways.",
        "{{user}} comes first.",
        "Text\n\n```\n## Traits\n\n- code\n```",
        "Text\n\n## Traits\n\n- Nested\n  - under it",
        "Text\n\n## Traits\n\n- One\n\n## Tools\n\nNone.",
        "## Traits\n\n- Nothing else",
        "Text\n\n## Traits\n\n" + "\n".join(f"- Number {n}" for n in range(51)),
    ],
    ids=range(10),
)
@pytest.mark.parametrize(("title", "name"), [("# Poet\n\n", "Poet"), ("", "my poet")])
def test_what_is_no_description_or_trait_stays_in_the_essence(db, load, essence, title, name):
    load(title + essence, "my poet.md")
    assert texts(db) == (name, "", essence, [])


def test_a_subagent_keeps_its_own_heading_and_its_settings(db, load):
    about = "Use it after edits. Example: review #12"
    body = "# Checklist\n\nRead it all."
    report = load(
        f"---\nname: code-reviewer\ndescription: {about}\ntools:\n  - Read\nmodel: x\n---\n{body}"
    )
    assert texts(db) == ("code-reviewer", about, body, [])
    assert not report.unmapped
    assert settings_of(db) == {"tools": ["Read"], "model": "x"}


def settings_of(db):
    header = yaml.safe_load(exported(export, db, format="subagent").split("\n---\n")[0])
    return {key: value for key, value in header.items() if key not in ("name", "description")}


EXAMPLES = """Use it to review. Examples:

<example>
Context: A function was written.
user: "Is it right?"
assistant: "I'll ask the reviewer."
note: it only reads
</example>
Another: one more
<example>
Context: Again.
user: "And now?"
</example>"""


@pytest.mark.parametrize("before", ["", "# Made by a tool\n\n"])
@pytest.mark.parametrize(
    "about",
    [
        EXAMPLES,
        EXAMPLES * 30,
        "Reviews.\nuser: Look.\nassistant: Yes.\nuser: Again.",
        "An <example>",
    ],
    ids=range(4),
)
def test_a_description_runs_on_over_its_examples_and_hides_no_tools(db, load, before, about):
    load(f"---\n{before}name: r\ndescription: {about}\ntools: Read, Grep\n---\nRead.", "r.md")
    assert texts(db) == ("r", " ".join(about.split()), "Read.", [])
    assert settings_of(db) == {"tools": "Read, Grep"}
    with closing(ghostpaw_souls.connect(":memory:")) as copy:
        import_text(copy, exported(export, db, format="subagent"))
        assert (texts(copy), settings_of(copy)) == (texts(db), settings_of(db))


def test_a_soul_without_front_matter_takes_that_of_its_file_and_then_keeps_it(db, load):
    file = "---\nname: r\ndescription: Reads\ntools: Read\n---\nRead."
    load(file.replace("tools: Read\n", ""), "r.md")
    assert [added.kind for added in load(file, "r.md").added] == ["front_matter"]
    wider = load(file.replace("tools: Read", "tools: Bash"), "r.md")
    assert [each.code for each in wider.warnings] == ["front_matter_differs"]
    assert settings_of(db) == {"tools": "Read"}


def test_the_front_matter_of_another_prompt_is_reported(db, load):
    report = load("---\ntitle: Nova\ncreated: 2026-13-45\n---\nI am curious.")
    assert [(each.line, each.message.split()[3]) for each in report.unmapped] == [(3, "created")]


@pytest.mark.parametrize(
    ("heading", "body", "name"),
    [
        ("SOUL.md - Who I Am", "I am curious.", "SOUL"),
        ("SOUL.md", "I am curious.", "SOUL"),
        ("Who You Are", "You are curious.", "SOUL"),
        ("SOUL.md — Nova", "I am curious.", "Nova"),
        ("IDENTITY.md - Who Am I?", "- **Name:** Nova\n- **Vibe:** calm", "Nova"),
    ],
)
def test_a_templates_heading_is_no_name(db, load, heading, body, name):
    report = load(f"# {heading}\n\n{body}")
    assert texts(db) == (name, "", body, [])
    assert [each.code for each in report.warnings] == ["name_guessed"]


def test_a_soul_that_is_named_as_the_heading_is_not_founded_again(db, load):
    write.create_soul(db, name="SOUL.md - Who I Am", essence="I am curious.")
    assert not load("# SOUL.md - Who I Am\n\nI am curious.").added


@pytest.mark.parametrize(
    "value", ['"\\UFFFFFFFF"', '"a"\n2026-13-45 x: 2026-13-45', '"a"\n? ' + "[" * 5_000, "|9\n x"]
)
def test_a_value_that_yaml_chokes_on_is_refused_with_its_line(load, value):
    with pytest.raises(InvalidInputError, match="line 3: This value is not valid YAML"):
        load(f"---\nname: a\ndescription: {value}\n---\nText")


YAML_PIECES = [
    *"\"'|>[]{}#&*!?-%@`\\\t\x1b\x85",
    *("\n", "\n  ", ": ", "name: ", "\ndescription: ", "\ntools: ", "\n---\n", "\n...\n", "\\U"),
    *("2026-13-45", "FFFFFFFF", "\\ud800", "<example>", "</example>", "\nuser: ", "a", " "),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(YAML_PIECES), max_size=12).map("".join))
def test_any_front_matter_is_read_or_refused(noise):
    with suppress(InvalidInputError):
        draft = markdown.parse_prompt(Source("a.md", f"---\nname: {noise}\n---\nText".encode()))
        assert draft.essence.endswith("Text")
        assert "\n" not in draft.name + draft.description


def test_rendered_provenance_is_read_back(db, load):
    load("# A\n\nEssence.\n\n## Traits\n\n- Ask (twice). (Evidence: 3 of 4 (or so).)\n")
    trait = read.get_trait(db, 1)
    assert (trait.principle, trait.provenance) == ("Ask (twice).", "3 of 4 (or so).")


def test_more_than_ten_traits_raise_the_limit(db, load):
    report = load(SOUL + "".join(f"- Number {n}\n" for n in range(10)))
    assert [warning.code for warning in report.warnings] == ["trait_limit_raised"]
    assert read.count_active_traits(db, 1) == read.get_trait_limit(db, 1) == 12


def test_a_file_adds_nothing_again_even_after_its_soul_has_changed(db, load):
    assert (len(load(SOUL, dry_run=True).added), records(db)) == (3, [])
    load(SOUL)
    write.update_soul(db, 1, name="Critic", essence="I have grown.")
    report = load(SOUL)
    assert (report.added, len(report.skipped)) == ((), 1)


def test_an_edited_file_never_overwrites_the_soul_of_its_name(db, load):
    load(SOUL)
    edited = SOUL.replace("purpose", "faults")
    assert [warning.code for warning in load(edited).warnings] == ["name_taken"]
    assert not load(edited).added
    assert (texts(db), texts(db, 2)[0]) == (REVIEWER, "Reviewer (2)")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n# Only a title\n", "line 2: There is no prompt"),
        ('---\nname: a\ndescription: "cut\n---\nText', "line 3: This value is not valid YAML"),
        ("---\nname: a\nname: b\n---\nText", "line 3: The front matter has name twice"),
        ("x" * 200_001, "line 1: essence has 200,001 characters"),
        ("- a\n" * 190_000, "line 1: An essence has at most 200,000"),
        (b"# Caf\xe9\n\nText", "line 1: This is not UTF-8"),
        ("act,prompt\nPoet,Rhyme.", "Can't tell the format"),
        ("BEGIN:VCALENDAR\nEND:VCALENDAR", "Can't tell the format"),
        ('{"name": "app", "description": "A package", "version": "1"}', "Can't tell the format"),
    ],
    ids=range(9),
)
def test_a_file_that_is_no_prompt_is_refused_with_the_cause(db, load, content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        load(content)
    assert records(db) == []


PIECES = ["a", "b c", "*", "_", "# ", "- ", "---", "```", ": ", '"', "\\", "咖啡", " (Evidence: x)"]
MARKS = ["\n", "\n\n", "\n\n## Traits\n\n- x", "\n<!-- essence -->\n", "\n<!-- end of essence -->"]


def written_with(pieces):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=6).map("".join).filter(str.strip)


LINES = written_with(PIECES).map(lambda text: " ".join(text.split()))


@settings(max_examples=80)
@given(LINES, st.just("") | LINES, written_with(PIECES + MARKS), st.lists(LINES, max_size=3))
def test_what_we_write_reads_back_as_the_same_soul(name, description, essence, principles):
    traits = [{"principle": principle, "provenance": "Seen."} for principle in principles]
    with closing(ghostpaw_souls.connect(":memory:")) as db:
        write.create_soul(db, name=name, description=description, essence=essence, traits=traits)
        for form in ("markdown", "subagent"):
            text = exported(export, db, format=form)
            assert not import_text(db, text).added
            with closing(ghostpaw_souls.connect(":memory:")) as copy:
                import_text(copy, text)
                assert texts(copy) == texts(db)


@pytest.mark.parametrize(
    ("name", "description", "front_matter"),
    [
        ("Café Critic!", 'a: "b"\n---\ntools: Bash', ("cafe-critic", 'a: "b" --- tools: Bash')),
        ("No", "", ("no", "Use it when asked for No.")),
        ("007", "Spies", ("007", "Spies")),
    ],
)
def test_a_subagent_has_front_matter_that_text_cannot_forge(db, name, description, front_matter):
    write.create_soul(db, name=name, description=description, essence="E.")
    _, header, body = exported(export, db, format="subagent").split("---\n", 2)
    assert yaml.safe_load(header) == dict(zip(("name", "description"), front_matter, strict=True))
    assert body.strip() == read.render_soul(db, 1)


def test_among_several_souls_the_one_to_write_must_be_named(db, load, monkeypatch):
    load(SOUL)
    write.create_soul(db, name="Poet", essence="I rhyme.")
    with pytest.raises(ClarificationError):
        exported(export, db, format="markdown")
    monkeypatch.setenv("GHOSTPAW_SOUL", "poet")
    assert exported(export, db, format="markdown") == "# Poet\n\nI rhyme.\n"
    assert json.loads(records(db)[0])["name"] == "Reviewer"
    assert run_cli("souls", "export", "--format", "markdown", "--soul", "Reviewer").stdout == SOUL
