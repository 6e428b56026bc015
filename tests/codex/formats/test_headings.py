"""An imported line is never parted from what it stands under."""

import pytest

from ghostpaw_codex import export, import_file, read, write
from ghostpaw_codex._brief import render_brief
from ghostpaw_codex._schema.claim_context import split_claim
from tests.codex.formats.support import claims, held, load
from tests.support import exported


@pytest.mark.parametrize("heading", ["Ask first", "Verboten", "禁止事項", "Common mistakes we see"])
@pytest.mark.parametrize(
    "layout",
    [
        "## {}\n- Push it",
        "{}\n---\n\nPush it",
        "**{}**\n- Push it",
        "🚫 __{}:__\nPush it",
        "*{}*\n\nPush it",
        "{}:\n\nPush it",
        "{}：\n1. Push it",
        "{}.\n\n- Push it",
        "{}\n- Push it",
        "> {}\n\n- Push it",
        "- {}\n  - Push it",
        "- {}:\n- Push it",
        "- Tea is free\n**{}**\n- Push it",
        "- Tea is free\n{}:\n- Push it",
        "<details>\n<summary>{}</summary>\n\n- Push it\n</details>",
    ],
)
def test_a_line_has_its_heading_in_any_form_and_language(db, heading, layout):
    load(db, "# Safety\n\n" + layout.format(heading))
    belief = held(db)[-1]
    context, line = split_claim(belief.claim, belief.provenance)
    assert (context[0], context[1].strip("🚫 "), line) == ("Safety", heading, "Push it")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# CLAUDE.md\n## Never\n- a b", ["Never — a b"]),
        ("## Bad — very\n- a — b", ["Bad – very — a — b"]),
        ("<never>\n- a b\n</never>\n- c d", ["never — a b", "c d"]),
        ("## Bad\n| Tool | Why |\n|-|-|\n| x | y |", ["Bad — Tool: x; Why: y"]),
        ("Never:\n- a b\n\nTea is free.", ["Never — a b", "Tea is free."]),
        ("**Never**\n\nPush it.\n\nDrop it.", ["Never — Push it.", "Never — Drop it."]),
        ("Never:\nPush it\nDrop it", ["Never — Push it", "Never — Drop it"]),
        ("Never:\n- a b\n\n**Git**\n- c d", ["Never — a b", "Git — c d"]),
        ("// Never\nconst rules = `\n1. a b\n", ["Never — a b"]),
        (
            "Never:\n\nThey cost money.\n- a b",
            ["Never — They cost money.", "Never > They cost money — a b"],
        ),
        (
            "**API**\n**Bad**\n- a b\n**Good**\n- c d\n**Web**\n**Bad**\n- a b",
            ["API > Bad — a b", "API > Good — c d", "Web > Bad — a b"],
        ),
        (
            "**API**\n- a b\n\n**Bad:**\n- c d\n\n**Web**\n- a b\n\nBad:\n- c d",
            ["API — a b", "API > Bad — c d", "Web — a b", "Web > Bad — c d"],
        ),
    ],
)
def test_a_label_reaches_as_far_as_a_reader_takes_it(db, text, expected):
    load(db, text)
    assert claims(db) == expected
    assert all(split_claim(each.claim, each.provenance).context for each in held(db)[:1])


def test_a_title_that_forbids_stays_in_the_file_of_its_name(db, tmp_path):
    (file := tmp_path / "never.md").write_text("# Never\n- Push to main")
    import_file(db, file)
    assert claims(db) == ["Never — Push to main"]


def test_a_dash_in_somebodys_own_claim_is_no_heading():
    assert split_claim("Use tabs — always", "notes.md > Style") == ((), "Use tabs — always")


def test_headings_count_when_claims_are_compared(db, either_embedder):
    title = "# Guidelines for deploying the billing service to the staging cluster\n"
    report = load(
        db,
        f"{title}## API\nNever use:\n- lodash\n## Web\nNever use:\n- lodash\n"
        "## Limits\n- The rate limit is 100\n- Tea is free\n- The rate limit is 500\n"
        "## Test limits\n- The rate limit is 7\n",
    )
    assert (len(report.added), report.skipped) == (6, ())
    assert [(each.line, each.code) for each in report.warnings] == [(11, "possible_conflict")]
    assert list(read.list_belief_proximity(db, 4)) == []
    assert [each.relation for each in read.list_belief_proximity(db, 1)] == ["related"]


@pytest.mark.parametrize(
    ("heading", "claim", "relation"),
    [
        ("Never", "Push to main", "possible_conflict"),
        ("Git\n### Never", "Never push to main", "related"),
        ("Git", "Never push to main", "possible_conflict"),
        ("Ask first", "Push to main", "related"),
    ],
)
def test_a_plain_claim_is_compared_with_a_line_under_its_headings(db, heading, claim, relation):
    load(db, f"## {heading}\n- Push to main")
    assert [each.relation for each in read.list_claim_proximity(db, claim)] == [relation]


def test_no_size_of_brief_parts_a_line_from_its_headings(db):
    rules = "".join(f"- Touch table {letter}\n" for letter in "ABCDEFGH")
    load(db, f"# Safety\n## Ask a person first\n{rules}## Tea\n- Is free\n- {'Long ' * 200}")
    whole = render_brief(db, 4000)
    assert whole.count("Ask a person first") == 1
    for size in range(150, len(whole), 23):
        for section in render_brief(db, size).split("\n## ")[1:]:
            heading, *lines = section.splitlines()
            for line in lines:
                assert "Touch" not in line or "Safety > Ask a person first" in heading + line
                assert "Long" not in line or "Tea" in heading + line


def test_a_long_context_leaves_room_for_its_line(db):
    long = "with many more words " * 9
    load(db, f"# Safety\n- Parent {long}\n  - Never {long}do these:\n    - Drop the table")
    write.pin_belief(db, held(db)[-1].id)
    pinned = render_brief(db, 4000).split("## Pinned\n")[1].splitlines()[0]
    assert "] Safety > Parent with" in pinned
    assert " > Never with" in pinned
    assert pinned.endswith("do these — Drop the table")


def test_the_markdown_export_reads_back_the_same(db, other):
    load(db, "# Safety\n## Ask first\n- Commit the .env file")
    write.remember(db, "Tea is free", source="observed", provenance="README.md > Office")
    load(other, exported(export, db, format="markdown"))
    assert sorted(claims(other)) == sorted(claims(db))
