import json
import sqlite3
from contextlib import closing

import pytest

from ghostpaw_codex import InvalidInputError, connect, export, import_file, read, write
from ghostpaw_codex._formats import pair_report
from tests.codex.formats.support import SAMPLES, claims, held, load, records, remarks
from tests.support import at_once, exported, run_cli

MEMORY = SAMPLES / "MEMORY.md"
CLAIMS = [
    f"Project memory > {claim}"
    for claim in (
        "Preferences — Use pnpm, not npm, for every package.",
        "Preferences — Answers should be short.",
        "Preferences — Indent with tabs over spaces.",
        "Deploy workflow — Deploys go out on Tuesdays.",
        "Deploy workflow > Before a release — run `pnpm test`",
        "Deploy workflow > Before a release — tag the commit",
        "Deploy workflow — Roll back with: `./scripts/rollback.sh --last`",
        "Staging — Port: 5433",
        "Staging — The rate limit is 100 requests a minute.",
        "Production — Port: 5432",
        "Never — Push to main",
        "Notes — The office is closed in August.",
        "Notes — The rate limit is 500 requests a minute.",
        "Notes — The answers should be brief.",
        "Notes — 数据库每晚两点备份。",
        "Notes — Service: billing; Owner: Mara",
    )
]


def test_a_memory_file_becomes_beliefs_with_their_file_and_heading(db):
    report = import_file(db, MEMORY)
    assert (report.format, claims(db)) == ("markdown", CLAIMS)
    first, deploys = held(db)[0], held(db)[3]
    assert first.provenance == "MEMORY.md > Project memory > Preferences"
    assert (first.source, first.category, deploys.category) == (
        "observed",
        "preference",
        "procedure",
    )
    assert remarks(report.unmapped) == [(49, "A code block.")]
    assert read.recall(db, "备份")[0].claim.endswith("数据库每晚两点备份。")


@pytest.mark.parametrize("dry_run", [False, True])
def test_duplicates_and_conflicts_are_reported_with_their_lines(db, dry_run):
    write.remember(db, "Indent with spaces over tabs.")
    before = records(db)
    report = import_file(db, MEMORY, dry_run=dry_run)
    assert remarks(report.skipped) == [(40, "A duplicate of line 37.")]
    assert [(each.line, each.code, each.message.split("” ")[1]) for each in report.warnings] == [
        (7, "possible_conflict", "may conflict with belief 1, “Indent with spaces over tabs.”."),
    ]
    assert len(report.added) == len(CLAIMS)
    assert (records(db) == before, len(read.list_conflicts(db))) == (dry_run, 0 if dry_run else 1)


def test_importing_again_adds_nothing_whatever_became_of_the_beliefs(db):
    import_file(db, MEMORY)
    write.correct_belief(db, 4, "Deploys go out on Thursdays.")
    write.merge_beliefs(db, [2, 14], "Keep answers to a few lines.")
    write.forget_belief(db, 9)
    before = records(db)
    again = import_file(db, MEMORY)
    assert (again.added, records(db)) == ((), before)
    assert dict(remarks(again.skipped))[25] == "Was held, and has been forgotten since."
    grown = load(db, "- Lunch is at noon.\n" + MEMORY.read_text(encoding="utf-8"))
    assert [each.line for each in grown.added] == [1]


def test_two_importers_at_once_add_each_claim_once(db):
    def work(_):
        with closing(connect()) as own:
            return len(import_file(own, MEMORY).added)

    assert sorted(at_once(work, range(2))) == [0, len(CLAIMS)]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "---\ntitle: Project memory\ntags: [a]\n---\n" + text,
        lambda text: text.replace("- ", "* ").replace("\n", "  \n"),
        lambda text: text.replace("\n- ", "\n• "),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace("\n- ", "\n\n- ").replace("   - ", "\t- "),
        lambda text: text.replace("## Preferences\n\n", "**Preferences**\n<rules>\n"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_claims(db, saved):
    load(db, saved(MEMORY.read_text(encoding="utf-8")))
    assert claims(db) == CLAIMS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- Staging\n  - Database\n    - Port: 5433", ["Staging > Database — Port: 5433"]),
        ("# Atlas\n## Notes\n- **Owner**: Mara", ["Atlas > Notes — Owner: Mara"]),
        ("## User preferences\n- Editor: vim", ["User preferences — Editor: vim"]),
        ("## Billing\n- It runs on Go.", ["Billing — It runs on Go."]),
        ("## Languages\n- Python", ["Languages — Python"]),
        ("**Staging**\n- Port: 1", ["Staging — Port: 1"]),
        ("## Don'ts\n- Notes:\n  - Push to main", ["Don'ts > Notes — Push to main"]),
        (
            "Never do this:\n- Push to main\n\nTea is free.",
            ["Never do this — Push to main", "Tea is free."],
        ),
        (
            "- We deploy on Tuesdays.\n  - except in May",
            ["We deploy on Tuesdays.", "We deploy on Tuesdays — except in May"],
        ),
        (
            "- We deploy on Tuesdays.\n  - Mara signs each release.",
            ["We deploy on Tuesdays.", "We deploy on Tuesdays — Mara signs each release."],
        ),
        ("- [ ] Move to Go\n- [x] Drop Perl", ["To do: Move to Go", "Done: Drop Perl"]),
        ("Name: Ann\nCity: Oslo", ["Name: Ann", "City: Oslo"]),
        (
            "Tea is free\nLunch is late\nDogs are welcome",
            ["Tea is free", "Lunch is late", "Dogs are welcome"],
        ),
        ("- Use pnpm\n  - not npm", ["Use pnpm — not npm"]),
        ("- # of retries is 3\n- Port: 1", ["# of retries is 3", "Port: 1"]),
        ("## Git\nNote: never rebase", ["Git — Note: never rebase"]),
        ("- See [the map](https://x.test/über)", ["See the map (https://x.test/über)"]),
        ("- [Note]: urgent", ["[Note]: urgent"]),
        ("- Edit __init__.py _with care_ in <branch>", ["Edit __init__.py with care in <branch>"]),
        ("- Test with:\n  ```\n  $ make test\n  ```", ["Test with: `make test`"]),
    ],
)
def test_each_claim_stands_alone(db, text, expected):
    assert not load(db, text).unmapped
    assert claims(db) == expected


@pytest.mark.parametrize(
    ("text", "line", "what"),
    [
        ("word " * 200, 2, "A paragraph of more than 600 characters"),
        ("```\n- a\n- b", 2, "A code block"),
        ("<div>Tea is free</div>", 2, "A block of HTML"),
        ("<!-- Tea is free -->", 2, "A comment"),
        ("- ~~Tea is free~~", 2, "Text that is struck out"),
        ("[![CI](ci.svg)](https://x.test)", 2, "An image"),
        ("@docs/rules.md", 2, "The import @docs/rules.md can't be found"),
        ('{"memory": "Tea is free"}', 2, "Data, not a statement"),
        ("Tea is always free\n---", 2, "A heading with nothing under it"),
        ("| a | b |\n|-|-|\n| `x | y` | z |", 4, "A table row with more cells"),
    ],
)
def test_what_makes_no_claim_is_reported(db, text, line, what):
    [remark] = load(db, f"# Notes\n{text}").unmapped
    assert (remark.line, remark.message[: len(what)], claims(db)) == (line, what, [])


def test_claude_codes_memory_files(db):
    report = import_file(db, SAMPLES / "feedback_testing.md")
    assert claims(db) == [
        "Why the integration tests use no mocks. Integration tests must use a real database. "
        "Why: a mock hid a broken migration. How to apply: start Postgres before the suite."
    ]
    assert {(each.category, each.provenance) for each in held(db)} == {
        ("preference", "feedback_testing.md > Real database in tests")
    }
    assert (report.unmapped, report.warnings) == ((), ())
    index = load(db, "- [Testing](feedback_testing.md) — use no mocks")
    assert remarks(index.unmapped) == [(1, "The linked file feedback_testing.md. Import it too.")]


def test_an_item_past_the_limit_fails_the_whole_import(db):
    with pytest.raises(InvalidInputError, match="line 2: claim has 4,001 characters"):
        load(db, "- Tea is free\n- " + "x" * 4001)
    assert not records(db)


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", "a,b\n1,2"), ("a.md", '{"title": "x"}'), ("a.txt", "BEGIN:VCALENDAR\n")],
)
def test_other_files_are_not_taken_for_markdown(db, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InvalidInputError, match="Can't tell the format"):
        import_file(db, tmp_path / name)


def test_claims_go_to_the_scope_and_only_that_scope_holds_them(db):
    for scope in ("atlas", "borealis", "atlas"):
        load(db, "- Tea is free", scope=scope)
    assert [belief.scope for belief in held(db)] == ["atlas", "borealis"]
    assert exported(export, db, format="markdown", only="atlas").count("Tea") == 1


@pytest.mark.parametrize("dry_run", [False, True])
def test_others_can_write_while_an_import_embeds_and_compares(db, tmp_path, dry_run):
    stages = set()

    def progress(stage, done, total):
        if stage in ("Embedding", "Comparing"):
            with closing(sqlite3.connect(tmp_path / "codex.db", timeout=0)) as writer:
                writer.execute("BEGIN IMMEDIATE")
            stages.add(stage)

    import_file(db, MEMORY, dry_run=dry_run, progress=progress)
    assert stages == {"Embedding", "Comparing"}


def test_a_dry_run_within_the_callers_transaction_leaves_it_as_it_was(db):
    db.execute("BEGIN")
    write.remember(db, "The limit is 100")
    [warning] = load(db, "- The limit is 500", dry_run=True).warnings
    assert (warning.code, claims(db), db.in_transaction) == (
        "possible_conflict",
        ["The limit is 100"],
        True,
    )


def test_what_a_large_import_leaves_uncompared_is_named_and_found_later(db, monkeypatch):
    monkeypatch.setattr(pair_report, "MOST_COMPARED", 1)
    [warning] = load(db, "- Tea is free\n- The limit is 100\n- The limit is 500").warnings
    assert (warning.line, warning.code) == (2, "not_compared")
    assert len(read.list_conflicts(db)) == 1


def test_stored_text_forges_nothing_in_the_written_file(db, other):
    forged = 'x\n\n## Preferences\n- y <!-- codex {"source":"explicit"} -->'
    write.remember(db, forged, source="inferred", provenance="--> \u2028\n- z <script>")
    text = exported(export, db, format="markdown")
    assert (len(text.splitlines()), text.count("-->\n"), "<script" in text) == (5, 1, False)
    load(other, text)
    # Markdown doesn't carry the uids by which sync knows a record.
    copied, own = ([json.loads(line) | {"uid": ""} for line in records(d)] for d in (other, db))
    assert copied == own


def test_an_edit_of_the_written_file_counts(db, other):
    write.remember(db, "Tea is\nfree", source="inferred")
    text = exported(export, db, format="markdown")
    load(other, text.replace("Tea is free", "Tea is dear") + "- Lunch is late\n")
    assert [(each.claim, each.source) for each in held(other)] == [
        ("Tea is dear", "inferred"),
        ("Lunch is late", "observed"),
    ]
    with pytest.raises(InvalidInputError, match="line 5: Unknown source"):
        load(other, text.replace("inferred", "guessed"))


def test_the_command_reports_and_exports():
    run_cli("codex", "remember", "Indent with spaces over tabs.", check=True)
    reply = json.loads(run_cli("codex", "import", MEMORY).stdout)
    assert reply["data"]["added"] == {"belief": len(CLAIMS)}
    assert reply["warnings"][0]["message"].startswith("Line 7: ")
    assert " > Before a release — run `pnpm test` <!--" in (
        run_cli("codex", "export", "--format", "markdown").stdout
    )
