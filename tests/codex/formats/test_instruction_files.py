"""Files such as AGENTS.md: their commands, their rules, and what is no claim."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostpaw_codex import import_file, read
from tests.codex.formats.support import claims, held, load

COMMANDS = """## Checks

Before you push:

```bash
ruff check src  # Lint the code
# Run the tests
pytest -m "not slow # or flaky" \\
  --quiet
```

## Setting up

```
$ npm install
added 12 packages
$ npm run dev
```
"""


def test_a_block_of_commands_is_found_by_what_it_is_for(db, either_embedder):
    assert not load(db, COMMANDS).unmapped
    assert claims(db) == [
        "Checks > Before you push — Lint the code: `ruff check src`",
        'Checks > Before you push — Run the tests: `pytest -m "not slow # or flaky" --quiet`',
        "Setting up — `npm install`, `npm run dev`",
    ]
    assert {each.category for each in held(db)} == {"procedure"}
    assert read.recall(db, "how do I lint")[0].id == 1


@pytest.mark.parametrize(
    "code",
    ["python\nimport os\nos.exit()", "\nsrc/\n├── app.py", "\nsrc/app\nsrc/lib", "\nx = f(1)"],
)
def test_other_code_is_reported(db, code):
    [remark] = load(db, f"# Notes\n```{code}\n```").unmapped
    assert (remark.message, claims(db)) == ("A code block.", [])


@pytest.mark.parametrize(
    "text",
    [
        "- [Describe your project]",
        "- Owner: {{owner}}",
        "- TODO",
        "Add your rules here.",
        "const rules = [",
        "// Folder Structure",
        "- [Testing](feedback_testing.md) — use no mocks",
    ],
)
def test_placeholders_scraps_and_index_lines_are_no_claims(db, text):
    assert len(load(db, f"# Notes\n{text}").unmapped) == 1
    assert claims(db) == []


@pytest.mark.parametrize(
    "line",
    ["- See [debugging](debugging.md) for more", "- `user.md`: the role", "1. [A](a.md) (hint)"],
)
def test_an_index_is_no_claim_however_it_points_to_its_files(db, tmp_path, line):
    (index := tmp_path / "MEMORY.md").write_text(f"{line}\n- The changelog is in NEWS.md")
    assert len(import_file(db, index).unmapped) == 1
    assert claims(db) == ["The changelog is in NEWS.md"]


def test_rules_are_procedures_or_preferences(db):
    expected = {
        "Never commit secrets": "procedure",
        "When a test fails, fix the cause": "procedure",
        "Public functions must have docstrings": "procedure",
        "Lint: `ruff check .`": "procedure",
        "Prefer small functions": "preference",
        "The service talks to Redis": "fact",
        "Build is slow on Windows": "fact",
    }
    load(db, "".join(f"- {text}\n" for text in expected))
    assert {each.claim: each.category for each in held(db)} == expected


@pytest.mark.parametrize("value", ["2026-13-45", '"\\UFFFFFFFF"', "[" * 5000, "**/*"])
def test_odd_front_matter_costs_nothing(db, value):
    load(db, f"---\nname: {value}\ndate: {value}\nmetadata:\n  type: feedback\n---\nTea is free.")
    [belief] = held(db)
    assert (belief.claim.split(" — ")[-1], belief.category) == ("Tea is free.", "preference")


PIECES = [
    "```",
    "```sh",
    "$ a 'b",
    "x \\",
    "# c",
    "## Never",
    "- ",
    "  - d:",
    "e:",
    '"f g",',
    "`;",
    "",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_no_file_breaks_the_reader(db, lines):
    report = load(db, "\n".join(["Start here.", "", *lines]), dry_run=True)
    assert all(1 <= each.line <= len(lines) + 2 for each in report.added + report.unmapped)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("```sh\nruff .  # Lint\npytest\n```", ["Work — Lint: `ruff .`", "Work — `pytest`"]),
        ("```sh\n# Lint\nruff .\n\npytest\n```", ["Work — Lint: `ruff .`", "Work — `pytest`"]),
        ("```sh\nfor f in *; do\n  wc $f\ndone\n```", ["Work — `for f in *; do\n  wc $f\ndone`"]),
        ("**Bad**\n```sh\ngit add -A\n```", ["Work > Bad — `git add -A`"]),
        (
            "Never run this.\n```sh\nrm -r x\n```",
            ["Work — Never run this.", "Work > Never run this — `rm -r x`"],
        ),
    ],
)
def test_a_command_gets_only_the_words_that_are_about_it(db, text, expected):
    load(db, f"# Work\n{text}")
    assert claims(db) == expected
