"""Imported lines are given as their file has them, in the worktree that the caller is in."""

import subprocess
from contextlib import closing
from datetime import UTC, datetime

import pytest

from ghostpaw_codex import connect, export, import_file, read, write
from ghostpaw_codex._brief import render_brief
from ghostpaw_codex._entities.statements.file_reading import read_statements
from ghostpaw_codex.tools import get_codex_tool_by_name
from tests.codex.formats.support import claims, held, load, records
from tests.core.hooks.support import printed
from tests.core.sync.support import Copy
from tests.pages import fetch
from tests.support import exported, run_cli, serving

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
OLD = (
    "## Deploys\n- Deploy with helm on Tuesdays\n- Use tabs\n- Sign tags\n## Never\n- Skip tests\n"
)
NEW = OLD.replace("Tuesdays", "Fridays").replace("- Sign tags\n", "") + "- Push to main\n"


def git(folder, *arguments):
    identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def commit(folder, text):
    (folder / "AGENTS.md").write_text(text)
    git(folder, "add", "AGENTS.md")
    git(folder, "commit", "-m", "Write the rules")


@pytest.fixture
def enter(monkeypatch):
    def enter(folder):
        monkeypatch.chdir(folder)
        monkeypatch.setenv("GHOSTPAW_SCOPE", str(folder))
        return folder / "AGENTS.md"

    return enter


@pytest.fixture
def file(db, tmp_path, enter):
    (main := tmp_path / "shop").mkdir()
    git(main, "init", "-b", "main")
    git(main, "remote", "add", "origin", "https://example.com/acme/shop")
    commit(main, OLD)
    import_file(db, enter(main), now=LONG_AGO)
    return main / "AGENTS.md"


def given(db):
    return [line for line in render_brief(db, 4000).splitlines() if line.startswith("- [")]


def call(db, tool, **fields):
    return get_codex_tool_by_name(tool).handler(db, fields)["data"]


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("Tuesdays", "Fridays", "- [1] Deploys — Deploy with helm on Fridays"),
        ("Use tabs", "Indent by four spaces", "- [2] Deploys — Indent by four spaces"),
        ("## Never", "## Always", "- [4] Always — Skip tests"),
        ("- Sign tags\n## Never\n", "## Never\n- Sign tags\n", "- [3] Never — Sign tags"),
        ("- Sign tags", "\nAsk first:\n- Sign tags", "- [3] Deploys > Ask first — Sign tags"),
    ],
)
def test_an_edited_line_is_given_as_it_reads_now_and_nothing_is_written(db, file, old, new, line):
    before = records(db)
    file.write_text(OLD.replace(old, new))
    assert (line in given(db), len(given(db)), records(db)) == (True, 4, before)


def test_a_line_that_left_is_not_given_even_if_pinned_and_a_new_one_is_pointed_to(db, file):
    write.pin_belief(db, 3)
    file.write_text(NEW)
    brief = render_brief(db, 4000)
    assert ("Sign tags" in brief, "Push to main" in brief, "left out" in brief) == (False,) * 3
    assert "Pinned, but no longer in its file here: belief 3." in brief
    assert "AGENTS.md has 1 line not imported, so read it: 6." in brief
    file.unlink()
    assert given(db) == []
    file.write_text(OLD)
    assert len(given(db)) == 4


def test_what_was_forgotten_or_erased_does_not_return_with_an_edit(db, file):
    write.forget_belief(db, 2)
    write.delete_belief(db, 3)
    file.write_text(OLD.replace("- Deploy with helm on Tuesdays\n", ""))
    assert given(db) == ["- [4] Never — Skip tests"]


def test_search_and_inspect_show_the_present_wording(db, file):
    file.write_text(NEW)
    write.confirm_belief(db, 1)
    found = call(db, "search_codex", query="deploy with helm")["items"][0]
    assert (found["claim"], found["flags"]) == (
        "Deploys — Deploy with helm on Fridays",
        ["source_changed"],
    )
    inspected = call(db, "inspect_codex_item", beliefId=1)["belief"]
    assert (inspected["claim"], inspected["importedAs"]) == (found["claim"], claims(db)[0])
    assert call(db, "search_codex", query="sign tags")["items"][0]["leftItsFile"]


def test_an_edited_line_is_found_by_its_new_words(db, file):
    file.write_text(OLD.replace("Deploy with helm on Tuesdays", "Roll out with argocd"))
    assert [each.current_claim for each in read.recall(db, "argocd")] == [
        "Deploys — Roll out with argocd"
    ]
    assert not read.recall(db, "argocd", as_of=datetime.now(UTC))
    asked = printed("codex", "prompt", file.parent, "--client", "gemini", prompt="roll out argocd")
    assert "Roll out with argocd" in asked


def test_the_log_and_the_correction_form_have_the_present_wording(db, file):
    file.write_text(NEW)
    fridays = "Deploys — Deploy with helm on Fridays"
    assert read.list_log(db, belief_id=1)[0].claim == fridays
    with serving("codex") as address:
        assert f"{fridays}</textarea>" in fetch(address, "/beliefs/1")[1]
    assert write.correct_belief(db, 1, fridays, category="custom").id == 1
    assert write.correct_belief(db, 1, category="fact").reads_now == fridays


def test_the_old_wording_holds_again_once_somebody_states_it(db, file):
    file.write_text(NEW)
    for claim in ("Deploys — Deploy with helm on Tuesdays", "Deploys — Sign tags"):
        call(db, "remember_belief", claim=claim, source="explicit")
        assert any(claim.removeprefix("Deploys — ") in line for line in given(db))


def test_a_markdown_export_has_the_present_wording_and_loses_nothing(db, file):
    file.write_text(NEW)
    text = exported(export, db, format="markdown")
    assert ("Fridays" in text, "Tuesdays" in text) == (True, False)
    assert "### No longer in their files\n\n- Deploys — Sign tags <!--" in text
    before = {(each.current_claim, each.category) for each in held(db)}
    with closing(connect(":memory:")) as other:
        load(other, text)
        assert {(each.claim, each.category) for each in held(other)} == before
    # As the shell leaves it for `export > AGENTS.md`.
    file.write_text("")
    assert "No longer" not in exported(export, db, format="markdown")


def test_a_rule_follows_its_files_patterns_and_keeps_them_when_corrected(db, file):
    rule = file.with_name("api.md")
    rule.write_text("---\npaths: api/**\n---\n- Validate with zod\n")
    import_file(db, rule)
    rule.write_text("---\npaths: web/**\n---\n- Validate with zod\n")
    assert [len(read.list_file_beliefs(db, path)) for path in ("api/a.ts", "web/a.ts")] == [0, 1]
    corrected = write.correct_belief(db, 5, "Validate with valibot")
    assert corrected.claim == "For files `web/**` — Validate with valibot"
    assert [each.id for each in read.list_file_beliefs(db, "web/a.ts")] == [corrected.id]
    assert write.correct_belief(db, 6, "Validate", files=[]).claim == "Validate"


def test_an_earlier_releases_pieces_of_a_note_hand_over_their_pin(db, file):
    note = file.with_name("note.md")
    body = "Never mock it.\n\nWhy: a mocked test once hid a badly broken migration.\n"
    note.write_text(body)
    import_file(db, note)
    with db:
        db.execute("UPDATE codex_ties SET marks = substr(marks, 1, 8) WHERE path = 'note.md'")
    write.pin_belief(db, 5)
    note.write_text(f"---\nname: db\ndescription: Use a real database\ntype: project\n---\n{body}")
    assert import_file(db, note, update=True).updated == {"corrected": 2}
    assert [each.id for each in read.list_pinned(db)] == [7]


@pytest.mark.parametrize("command", [["review", "beliefs"], ["review", "flags"], ["show", "3"]])
def test_the_commands_mark_a_line_that_left(db, file, command):
    file.write_text(NEW)
    assert run_cli("codex", *command).stdout.count("left its file") == 1


def test_the_pages_show_the_present_wording(db, file):
    file.write_text(NEW)
    with serving("codex") as address:
        _, page = fetch(address, "/")
    assert ("Fridays" in page, "Tuesdays" in page, "left its file" in page) == (True, False, True)


def test_the_hooks_give_the_present_wording_to_a_client_that_lacks_it(db, file):
    write.pin_belief(db, 1)
    write.pin_belief(db, 3)
    write.remember(db, "Never sign tags")
    file.write_text(NEW)
    for kind, event in (("start", {}), ("subagent", {"agent_type": "Explore"})):
        text = printed("codex", kind, file.parent, "--client", "claude-code", **event)
        assert ("Fridays" in text, "Tuesdays" in text) == (kind == "subagent", False)
        assert "Sign tags" not in text
        assert "conflicts with" not in text
    asked = printed("codex", "prompt", file.parent, "--client", "gemini", prompt="deploy with helm")
    assert ("Fridays" in asked, "Tuesdays" in asked) == (True, False)


def test_a_line_that_its_file_has_does_not_fade_and_the_file_is_not_parsed(db, file):
    read_statements.cache_clear()
    assert {each.strength for each in held(db)} == {"strong"}
    assert read.get_status(db).by_strength["strong"] == len(given(db)) == 4
    assert "stale" not in read.get_belief_detail(db, 3).flags
    assert not read_statements.cache_info().misses
    file.write_text(NEW)
    assert [each.strength for each in held(db)] == ["strong", "strong", "faint", "strong"]
    assert read.list_beliefs(db, order="strongest")[-1].id == 3


@pytest.mark.parametrize("is_worktree", [True, False])
def test_an_import_in_an_older_checkout_leaves_mains_rules(db, file, enter, is_worktree):
    main = file.parent
    git(main, "branch", "older")
    commit(main, NEW)
    import_file(db, file, update=True)
    mains_claims, mains_brief = claims(db), given(db)
    if is_worktree:
        git(main, "worktree", "add", "../older", "older")
        file = enter(main.with_name("older"))
    else:
        git(main, "checkout", "older")
    report = import_file(db, file, update=True)
    assert (claims(db), report.left, report.warnings[0].code) == (
        mains_claims,
        (),
        "other_checkout",
    )
    assert "- [5] Deploys — Deploy with helm on Tuesdays" in given(db)
    git(main, "checkout", "main")
    enter(main)
    assert given(db) == mains_brief


def test_a_branchs_edit_holds_there_and_on_main_once_it_is_merged(db, file, enter):
    main = file.parent
    before = given(db)
    git(main, "worktree", "add", "../feature")
    commit(main.with_name("feature"), NEW)
    import_file(db, enter(main.with_name("feature")), update=True)
    on_branch = given(db)
    enter(main)
    assert given(db) == before != on_branch
    git(main, "merge", "feature")
    import_file(db, file, update=True)
    assert (given(db), len(claims(db))) == (on_branch, 4)


def test_a_file_that_git_does_not_track_serves_every_worktree(db, file, enter):
    (local := file.with_name("CLAUDE.local.md")).write_text("- Call me Ann\n")
    import_file(db, local)
    git(file.parent, "worktree", "add", "../feature")
    enter(file.parent.with_name("feature")).unlink()
    assert given(db) == ["- [5] Call me Ann"]


def test_a_teammate_who_is_behind_gets_their_wording_and_undoes_nothing(db, file, enter, tmp_path):
    git(tmp_path, "clone", "shop", "bobs")
    git(tmp_path / "bobs", "remote", "set-url", "origin", "https://example.com/acme/shop")
    commit(file.parent, NEW)
    import_file(db, file, update=True)
    ann = Copy("codex", tmp_path / "codex.db")
    bob = Copy("codex", tmp_path / "bob.db")
    with closing(ann.db), closing(bob.db):
        ann.add_place("team", str(tmp_path / "team"), scope=str(file.parent), author="ann")
        ann.sync()
        bobs_file = enter(tmp_path / "bobs")
        bob.add_place("team", str(tmp_path / "team"), scope=str(bobs_file.parent), author="bob")
        bob.sync()
        assert "by ann] Deploys — Deploy with helm on Tuesdays" in render_brief(bob.db, 4000)
        import_file(bob.db, bobs_file, update=True)
        assert sorted(claims(bob.db)) == sorted(claims(db))
        git(bobs_file.parent, "pull", str(file.parent), "main")
        commit(bobs_file.parent, NEW.replace("- Push to main\n", ""))
        assert import_file(bob.db, bobs_file, update=True).updated["forgotten"] == 1
