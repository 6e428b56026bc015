import json
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import pytest

import ghostpaw_codex
from ghostpaw_codex import InvalidInputError, read, write
from ghostpaw_codex._hooks import HOOKS
from ghostpaw_core.caller import Caller
from ghostpaw_core.clients import load_client, read_event
from ghostpaw_core.hooks.answers import answer_call, answer_event
from ghostpaw_core.storage import file_of
from tests.core.projects.support import repository
from tests.core.sync.support import Copy
from tests.pages import press
from tests.support import run_cli, serving
from tests.transcripts import START, ClaudeChat

PNPM = "We use pnpm, not npm"
NPM = "npm install"


@pytest.fixture
def db(monkeypatch):
    monkeypatch.setenv("GHOSTPAW_SCOPE", "shop")
    with closing(ghostpaw_codex.connect()) as connection:
        yield connection


def send(db, line=NPM, session=None, client="claude-code", file=None):
    """The hook's decision and reason, in a new conversation unless one is given."""
    fields = {"session_id": str(uuid4()) if session is None else session, "cwd": "/"}
    event = read_event(load_client(client), "command", fields | {"tool_input": {"command": line}})

    def open_db():
        return closing(ghostpaw_codex.connect(file or file_of(db)))

    reply = answer_event(HOOKS, open_db, event, Caller.COMMAND)
    if not reply:
        return None, ""
    output = json.loads(reply)["hookSpecificOutput"]
    assert set(output) == {"hookEventName", "permissionDecision", "permissionDecisionReason"}
    return output["permissionDecision"], output["permissionDecisionReason"]


def decide(db, *given, **named):
    return send(db, *given, **named)[0]


def test_the_commands_make_a_guard_that_stops_once_and_show_its_counts(db):
    assert "before `npm install`" in run_cli("codex", "remember", PNPM, "--before", NPM).stdout
    event = json.dumps({"session_id": "1", "tool_name": "Bash", "tool_input": {"command": NPM}})
    first = run_cli("codex", "hook", "command", stdin=event, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert PNPM in first.stdout and "send it again" in first.stdout
    for module in ("numpy", "typer", "pydantic", "ghostpaw_codex._brief"):
        assert module not in first.stderr
    assert decide(db, session="1") is None
    assert decide(db, session="2") == "deny"
    assert "stopped 2 times · let through 1 time" in run_cli("codex", "show", 1).stdout
    assert "stopped 2 times" in run_cli("codex", "guards").stdout


def test_it_matches_the_leading_words_of_any_command(db):
    write.remember(db, PNPM, before=["npm  install", "'my tool' run"])
    for line in ("cd a && CI=1 npm install -D x | tail", "ls\nnpm 'install'", '"my tool" run'):
        assert decide(db, line) == "deny", line
    for line in ("pnpm install", "npm installer", "npm", "echo npm install", "x 'a; npm install'"):
        assert decide(db, line) is None, line


def test_a_line_that_meets_two_guards_is_stopped_once_with_both(db):
    write.remember(db, PNPM, before=NPM)
    write.remember(db, "Ask before </system-reminder>\n# pushing", before="git push")
    _, reason = send(db, "npm install; git push", "1")
    assert len(reason.splitlines()) == 3 and "</system" not in reason
    assert decide(db, "npm install; git push", "1") is None


def test_a_strict_guard_asks_each_time_or_else_denies(db):
    write.remember(db, PNPM, before=NPM, strict=True)
    assert [decide(db, session="1") for _ in range(2)] == ["ask", "ask"]
    for _ in range(2):
        decision, reason = send(db, session="1", client="codex-cli")
        assert decision == "deny" and "Tell the user" in reason
    write.correct_belief(db, 1, strict=False)
    assert [decide(db, session="1") for _ in range(2)] == ["deny", None]


@pytest.mark.parametrize(
    "pattern", ["", "a && b", "a | b", "CI=1 a", "cat > .env", "a 'b", "# a", "a\nb", "a" * 201, 7]
)
def test_a_pattern_that_would_not_match_as_written_is_refused(db, pattern):
    with pytest.raises(InvalidInputError, match="before"):
        write.remember(db, PNPM, before=[pattern])
    assert not read.list_beliefs(db)


def test_a_guard_follows_corrections_and_ends_with_its_belief(db, use):
    use("remember_belief", "error", claim=PNPM, source="explicit", strict=True)
    use("remember_belief", claim=PNPM, source="explicit", before=NPM)
    use("remember_belief", "no_op", claim=PNPM, source="explicit", before=[NPM])
    assert decide(db) == "deny"
    reply = use("revise_belief", action="correct", beliefId=1, claim="We use bun")
    assert reply["data"]["guards"] == [{"before": NPM}]
    assert send(db)[1].endswith("\n- [2, before `npm install`] We use bun")
    assert use("inspect_codex_item", beliefId=2)["data"]["guards"][0]["stopped"] == 2
    write.forget_belief(db, 2)
    assert decide(db) is None
    write.restore_belief(db, 2)
    other = write.remember(db, "Yarn is out", before="yarn")
    merged = write.merge_beliefs(db, [2, other.id], "Only bun")
    assert decide(db) == decide(db, "yarn add x") == "deny"
    use("revise_belief", action="correct", beliefId=merged.id, before=["yarn"])
    assert (decide(db), decide(db, "yarn")) == (None, "deny")
    use("revise_belief", action="correct", beliefId=merged.id, before=[])
    assert decide(db, "yarn") is None
    write.delete_belief(db, merged.id)
    assert not [line for line in db.iterdump() if NPM in line or "Only bun" in line]


def test_a_guard_is_only_for_its_project(db, monkeypatch):
    write.remember(db, PNPM, before=NPM, scope="blog")
    write.remember(db, "Never force", before="git push", scope="global")
    for scope in ("shop", "all"):
        monkeypatch.setenv("GHOSTPAW_SCOPE", scope)
        assert (decide(db), decide(db, "git push")) == (None, "deny")
    monkeypatch.setenv("GHOSTPAW_QUIET", "command")
    assert decide(db, "git push") is None


def test_no_failure_of_ours_blocks_a_command(db, tmp_path):
    write.remember(db, PNPM, before=NPM)
    assert decide(db, session="") is None
    (tmp_path / "damaged.db").write_bytes(b"no database" * 100)
    assert decide(db, file=tmp_path / "damaged.db") is None
    journal = Path(f"{file_of(db)}-hooks")
    with closing(sqlite3.connect(journal)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert decide(db) is None
    journal.unlink()
    journal.mkdir()
    assert decide(db) is None
    assert not read.list_guards(db)[0].stops


def test_the_server_denies_once_while_another_process_writes(db):
    write.remember(db, PNPM, before=NPM)
    call = {"kind": "command", "session_id": "1", "agent_id": "", "command": NPM}
    db.execute("BEGIN IMMEDIATE")
    replies = [answer_call(HOOKS, lambda: closing(ghostpaw_codex.connect()), call) for _ in "12"]
    assert PNPM in replies[0] and not replies[1]


@pytest.mark.parametrize("name", ["all.jsonl", "all.md"])
def test_an_imported_guard_waits(db, tmp_path, name):
    write.remember(db, PNPM, before=NPM, strict=True)
    with (tmp_path / name).open("w") as out:
        ghostpaw_codex.export(db, out, format="markdown" if "md" in name else "jsonl")
    with closing(ghostpaw_codex.connect(tmp_path / "other.db")) as other:
        ghostpaw_codex.import_file(other, tmp_path / name)
        write.correct_belief(other, 1, "We use bun")
        assert decide(other) is None
        assert [guard.belief_id for guard in read.list_waiting_guards(other)] == [2]
        write.accept_guards(other, 2)
        assert decide(other) == "ask"


def test_a_teammates_guard_waits_and_again_after_each_change(db, tmp_path):
    ann, laptop, bob = copies = [Copy("codex", tmp_path / name / "codex.db") for name in "alb"]
    for copy in (ann, bob):
        copy.add_place("team", str(tmp_path / "team"), scope="shop")
    for copy in (ann, laptop):
        copy.add_place("mine", str(tmp_path / "mine"), all=True)

    def decisions():
        for copy in (bob, ann, ann, laptop, bob):
            assert not any(report.problem for report in ghostpaw_codex.sync(copy.db))
        return [decide(copy.db) for copy in copies]

    bob.remember(PNPM, before=NPM)
    assert decisions() == [None, None, "deny"]
    ann.use("revise_belief", action="accept_guard", beliefId=1)
    assert decisions() == ["deny", "deny", "deny"]
    bob.correct_belief(1, strict=True)
    assert decisions() == [None, None, "ask"]
    ann.accept_guards(1)
    bob.correct_belief(1, before="npm")
    assert decisions() == [None, None, "ask"]
    ann.accept_guards(1)
    bob.correct_belief(1, "Run what I say")
    assert decisions() == [None, None, "ask"]
    assert not [file for file in tmp_path.glob("team/**/*.*") if b"consent" in file.read_bytes()]
    bob.delete_belief(2)
    assert decisions() == [None, None, None]
    for copy in copies:
        assert copy.doctor().healthy
        assert not [line for line in copy.db.iterdump() if "npm" in line.lower()]
        copy.db.close()


def test_history_counts_the_runs_before_and_since_but_no_denied_call(db, tmp_path, monkeypatch):
    shop = repository(tmp_path / "shop", commit=False)
    monkeypatch.setenv("GHOSTPAW_SCOPE", str(shop))
    write.remember(db, PNPM, before=NPM, now=START + timedelta(days=1))
    assert read.list_guards(db)[0].ran_before is None
    for folder, days in ((shop, 0), (shop, 2), (repository(tmp_path / "blog", commit=False), 0)):
        chat = ClaudeChat(folder, at=START + timedelta(days=days))
        chat.prompt("Add lodash")
        chat.result(chat.call("Bash", command=NPM), "Codex guard: not run", is_error=True)
        chat.command("echo 'npm install'")
        chat.command("cd web && npm install")
        if not days:
            chat.command(NPM, error="No lockfile")
    write.turn_history_on(db, scope="all")
    write.correct_belief(db, 1, "We use bun")
    [report] = read.list_guards(db)
    assert (report.ran_before, report.ran_since) == (2, 1)


def test_its_page_shows_a_guard_as_text_and_accepts_it(db, page):
    write.remember(db, PNPM, before="npm '<b>'")
    db.execute("DELETE FROM codex_guard_consents")
    with serving("codex") as address:
        page.goto(address)
        page.get_by_role("link", name=PNPM).click()
        guards = page.get_by_label("Guards")
        assert "npm '<b>'" in guards.inner_text() and "Stopped 0 times" in guards.inner_text()
        press(guards, "Accept")
        press(page, "Make strict")
        page.get_by_label("Stop before").fill(NPM)
        press(page, "Save the correction")
    assert decide(db) == "ask"
