"""Rules for some files, `@imports`, and the notes of auto-memory."""

import json
import subprocess
import sys

import pytest

from ghostpaw_codex import import_file, read


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "shop"
    folder.mkdir()
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("GHOSTPAW_SCOPE", str(folder))
    return folder


def save(project, name, text):
    file = project / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8")
    return file


def claims(db, condition="1"):
    sql = f"SELECT claim FROM codex_beliefs WHERE {condition} ORDER BY claim"
    return [row[0] for row in db.execute(sql)]


def rules_for(db, path):
    return [belief.claim for belief in read.list_file_beliefs(db, path)]


@pytest.mark.parametrize(
    "front_matter",
    [
        'paths:\n  - "src/**/*.ts"  # code\n  - "src/**/*.tsx"',
        "paths:\n- src/**/*.{ts,tsx}",
        "paths: [\"./src/api/*.tsx\", 'lib/**']",
        "description: API\nglobs: *.py,*.tsx\nalwaysApply: false",
        'applyTo: "**/*.{ts,tsx}, **/*.py"',
        "globs: src/**, !*.css",
        "paths: " + ", ".join(f"folder{n}/**" for n in range(20)) + ", src/api/**, " + "x, y",
    ],
)
def test_a_rule_holds_for_its_files(db, project, front_matter):
    import_file(db, save(project, "rule.md", f"---\n{front_matter}\n---\n- Validate with zod\n"))
    [claim] = rules_for(db, project / "src/api/cart.tsx")
    assert claim.startswith("For files `")
    assert claim.endswith("` — Validate with zod")
    assert rules_for(db, "src/api/cart.tsx") == [claim]
    assert rules_for(db, "docs/cart.css") == []
    assert rules_for(db, project.parent / "src/api/cart.tsx") == []


@pytest.mark.parametrize(
    "front_matter", ["globs: *.ts\nalwaysApply: true", "applyTo: '**'", "globs:"]
)
def test_a_rule_for_everything_has_no_label(db, project, front_matter):
    import_file(db, save(project, "rule.mdc", f"---\n{front_matter}\n---\n- Validate with zod\n"))
    assert claims(db) == ["Validate with zod"]


def test_a_subfolders_rule_and_its_imports_stay_in_that_folder(db, project):
    save(project, "web/.cursor/rules/a.mdc", "---\nglobs: *.ts\n---\n- Use zod\n\n@../../b.md\n")
    save(project, "web/b.md", "- Avoid enums\n")
    import_file(db, project)
    assert sorted(rules_for(db, "web/src/a.ts")) == [
        "For files `web/**/*.ts` — Avoid enums",
        "For files `web/**/*.ts` — Use zod",
    ]
    assert rules_for(db, "api/a.ts") == []
    import_file(db, save(project, "web/b.md", "- Avoid enums\n- Sort the keys\n"))
    assert claims(db, "id > 2") == ["For files `web/**/*.ts` — Sort the keys"]


def test_the_hook_gives_the_rule_unflagged(db, project):
    rule = "---\napplyTo: src/**\n---\n- Validate with zod\n"
    import_file(db, save(project, ".github/instructions/a.instructions.md", rule))
    event = {"session_id": "s", "cwd": str(project), "tool_input": {"file_path": "src/new.ts"}}
    command = [sys.executable, "-m", "ghostpaw_codex", "hook", "file"]
    reply = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True).stdout
    context = json.loads(reply)["hookSpecificOutput"]["additionalContext"]
    assert "- [1] For files `src/**` — Validate with zod" in context


def test_imports_are_followed_inside_the_project(db, project):
    save(project, "../secret.md", "- Outside\n")
    save(project, "code.md", "- In code\n")
    save(project, ".env", "- Setting\n")
    (project / "link.md").symlink_to("../secret.md")
    for number in range(1, 6):
        save(project, f"docs/{number}.md", f"- Rule {number}\n\n@{number + 1}.md\n@../CLAUDE.md\n")
    text = (
        "@../secret.md\n@link.md\n@gone.md\n@.env\n\nAsk @ann about `@code.md`, see @docs/1.md.\n"
    )
    report = import_file(db, save(project, "CLAUDE.md", text + "\n~~~\n@code.md\n~~~\n"))
    assert claims(db)[1:] == ["Rule 1", "Rule 2", "Rule 3", "Rule 4"]
    assert [remark.message.removesuffix(", and was not read.") for remark in report.unmapped] == [
        "The import @../secret.md is outside the project",
        "The import @link.md is outside the project",
        "The import @gone.md is missing",
        "The import @.env is no Markdown or text file",
        "A code block.",
        "The import @5.md is more than 4 imports deep",
    ]


@pytest.mark.parametrize("names", [["CLAUDE.local.md"], ["."], ["me.md", "CLAUDE.md"]])
def test_what_a_personal_file_imports_is_private(db, project, names):
    save(project, "CLAUDE.local.md", "@me.md\n@team.md\n")
    save(project, "CLAUDE.md", "@team.md\n@CLAUDE.local.md\n")
    save(project, "me.md", "@health.md\n")
    save(project, "health.md", "- The clinic is on Tuesdays\n")
    save(project, "team.md", "- The port is 8080\n")
    for name in names:
        import_file(db, name)
    assert claims(db, "private") == ["The clinic is on Tuesdays"]
    assert claims(db, "NOT private") == ["The port is 8080"]


@pytest.mark.parametrize("kind", ["type: feedback", "metadata:\n  type: feedback"])
def test_a_note_is_one_belief_and_its_index_adds_none(db, project, kind):
    memory = project.parent / "projects/-home-ann-shop/memory"
    body = "Don't mock `a/**/b`.\n\n**Why:** A mock hid a bug.\n\n**How to apply:** Use SQLite.\n"
    save(memory, "db.md", f"---\nname: real-db\ndescription: Test for real\n{kind}\n---\n\n{body}")
    index = "- [Real database](db.md) — no mocks\n- Mocks are banned, see db.md\n- CI is slow\n"
    save(memory, "MEMORY.md", index)
    report = import_file(db, memory)
    assert claims(db, "private") == [
        "CI is slow",
        "Test for real. Don't mock `a/**/b`. Why: A mock hid a bug. How to apply: Use SQLite.",
    ]
    assert (len(report.added), report.unmapped) == (2, ())
