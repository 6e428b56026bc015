"""No hook repeats what the client loads by itself, or what it has said under another id."""

import json
from contextlib import closing

import pytest

from ghostpaw_codex import connect, import_file, write
from tests.core.hooks.support import printed, told
from tests.support import run_cli

RULE = "The staging database listens on port 5433"
TEXT = f"# Staging\n\n- {RULE}\n"
ASKED = "which port does the staging database use?"


@pytest.fixture
def db(app, monkeypatch):
    monkeypatch.setenv("GHOSTPAW_SCOPE", str(app))
    with closing(connect()) as db:
        yield db


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def import_rule(db, app, name="CLAUDE.md"):
    write_files(app, {name: TEXT})
    import_file(db, app / name)


def import_chain(first, hops):
    """Files that lead from `first` to the last in this many imports."""
    names = [first, *(f"{number}.md" for number in range(1, hops))]
    return {name: f"See @{number}.md" for number, name in enumerate(names, 1)}


GEMINI_SETTINGS = {".gemini/settings.json": json.dumps({"context": {"fileName": ["AGENTS.md"]}})}
EXCLUDED = {".claude/settings.json": json.dumps({"claudeMdExcludes": ["**/src/CLAUDE.md"]})}


@pytest.mark.parametrize(
    ("client", "name", "other_files", "is_given"),
    [
        ("claude-code", "CLAUDE.md", {}, False),
        ("claude-code", ".claude/rules/deep/db.md", {}, False),
        ("claude-code", "src/CLAUDE.md", {}, False),
        ("claude-code", "src/CLAUDE.md", EXCLUDED, True),
        ("claude-code", "AGENTS.md", {}, False),
        ("claude-code", "AGENTS.md", {"CLAUDE.md": "Be brief"}, True),
        ("claude-code", "AGENTS.md", {"CLAUDE.md": "@AGENTS.md @CLAUDE.md"}, False),
        ("claude-code", "team.md", {"CLAUDE.md": "`@team.md`, [rules](team.md)"}, True),
        ("claude-code", "team.md", {"CLAUDE.md": TEXT}, False),
        ("claude-code", "team.md", {"CLAUDE.md": f"<!--\n{TEXT}-->"}, True),
        ("claude-code", "team.md", {"CLAUDE.md": "@a\0b @src/../team.md"}, False),
        ("claude-code", "team.md", {"CLAUDE.md": "@../far.md", "../far.md": TEXT}, True),
        ("claude-code", "4.md", import_chain("CLAUDE.md", 4), False),
        ("claude-code", "5.md", import_chain("CLAUDE.md", 5), True),
        ("codex-cli", "CLAUDE.md", {}, True),
        ("codex-cli", "AGENTS.md", {}, False),
        ("codex-cli", "AGENTS.md", {"AGENTS.override.md": "Be brief"}, True),
        ("codex-cli", "src/AGENTS.md", {}, True),
        ("codex-cli", "team.md", {"AGENTS.md": "@team.md"}, True),
        ("codex-cli", "team.md", {"AGENTS.md": "Be brief\n" * 4_000 + TEXT}, True),
        ("gemini", "AGENTS.md", {}, True),
        ("gemini", "AGENTS.md", GEMINI_SETTINGS, False),
        ("gemini", "src/team.md", {"src/GEMINI.md": "@./team.md"}, False),
        ("cursor", "AGENTS.md", {}, False),
        ("cursor", "team.md", {".cursor/rules/a.mdc": f"---\nglobs: *.py\n---\n{TEXT}"}, False),
        ("cursor", "team.md", {".cursor/rules/a.mdc": f"---\nglobs:\nx: y\n---\n{TEXT}"}, True),
    ],
)
def test_a_line_goes_only_to_a_client_that_lacks_it(db, app, client, name, other_files, is_given):
    import_rule(db, app, name)
    write_files(app, other_files)
    assert (RULE in printed("codex", "start", app, "--client", client)) == is_given


def test_every_hook_leaves_a_loaded_line_out_but_the_brief_command_keeps_it(db, app):
    write_files(app, {"CLAUDE.md": TEXT})
    write.remember(db, RULE, files=["src/pay.py"])
    run_cli("codex", "pin", 1, check=True)
    assert "beyond your instruction files" in told("codex", "start", app)
    assert told("codex", "prompt", app, prompt=ASKED) == ""
    assert told("codex", "file", app, tool_input={"file_path": "src/pay.py"}) == ""
    assert told("codex", "subagent", app, agent_type="general-purpose") == ""
    assert RULE in told("codex", "subagent", app, agent_type="Explore")
    assert RULE in printed("codex", "prompt", app, "--client", "gemini", prompt=ASKED)
    assert RULE in run_cli("codex", "brief").stdout
    assert "Claude Code loads CLAUDE.md:3" in run_cli("codex", "hook", "explain", ASKED).stdout


def test_the_files_are_those_of_this_worktree_and_may_be_links(db, app, worktree):
    import_rule(db, app)
    env = {"CLAUDE_PROJECT_DIR": str(worktree)}
    assert RULE in printed("codex", "start", worktree, env=env)
    write_files(worktree, {"team.md": TEXT})
    (worktree / "CLAUDE.md").symlink_to("team.md")
    assert RULE not in printed("codex", "start", worktree, env=env)


def test_a_conflict_with_a_loaded_line_names_its_place(db, app):
    import_rule(db, app)
    write.remember(db, RULE.replace("5433", "5434"))
    brief = told("codex", "start", app)
    assert "] the line at CLAUDE.md:3 vs [2, " in brief
    assert RULE not in brief


def test_one_claim_under_two_ids_is_given_once(db, app):
    write.remember(db, RULE, files=["src/pay.py"])
    run_cli("codex", "remember", f"{RULE}.", env={"GHOSTPAW_SCOPE": ""}, check=True)
    assert db.execute("SELECT count(*) FROM codex_beliefs").fetchone()[0] == 2
    assert told("codex", "start", app).count(RULE) == 1
    assert told("codex", "prompt", app, prompt=ASKED) == ""
    assert told("codex", "prompt", app, prompt=ASKED, session_id="s2").count(RULE) == 1
    assert told("codex", "file", app, tool_input={"path": "src/pay.py"}, session_id="s2") == ""


def test_a_conversation_gets_five_beliefs_for_a_file_and_twenty_for_all(db, app):
    for number in range(30):
        write.remember(db, f"Shelf {number} holds crate {number}", files=["src"])

    def read(name):
        return told("codex", "file", app, tool_input={"file_path": f"src/{name}"}).count("\n- ")

    assert [read(name) for name in "aabcde"] == [5, 0, 5, 5, 5, 0]
    told("codex", "compact", app)
    assert read("a") == 5
