"""Records that reach a copy late, twice, or by way of another place."""

import io
import json

import pytest

from tests.core.projects.support import git, repository
from tests.core.sync.support import as_newer_release, settle
from tests.support import run_cli


@pytest.fixture
def teammate(machine, tmp_path):
    def teammate(product, name, **holds):
        copy = machine(product, name, place=False)
        copy.add_place("team", str(tmp_path / "team"), **(holds or {"scope": "shop"}))
        return copy

    return teammate


def test_an_erasure_takes_the_twin_that_was_merged_into_the_belief_elsewhere(machine):
    a, b = machine("codex", "a"), machine("codex", "b")
    first = a.remember("The door code is zebra77")
    b.remember("The door code is zebra77")
    a.sync()
    [clash] = b.sync().clashes
    assert "Both remembered it" in clash.settled
    assert b"zebra77" in b.bytes_on_disk()
    a.delete_belief(first.id)
    settle(a, b)
    assert b"zebra77" not in a.bytes_on_disk() + b.bytes_on_disk()


def test_an_erasure_reaches_the_team_through_a_machine_that_never_had_the_record(
    machine, teammate, tmp_path
):
    laptop, desktop, other = (teammate("codex", name) for name in ("laptop", "desktop", "other"))
    belief = laptop.remember("The door code is zebra77", scope="shop")
    laptop.sync(), other.sync()
    laptop.delete_belief(belief.id)
    for copy in (laptop, desktop):
        copy.add_place("mine", str(tmp_path / "place"), all=True)
    assert laptop.sync("mine").sent == {"erased": 1, "event": 1}
    desktop.sync("mine"), desktop.sync("team")
    assert other.sync().erased == {"belief": 1}


@pytest.mark.parametrize("change", ["forget_belief", "delete_belief"])
def test_a_record_that_moves_back_in_gets_what_the_team_did_meanwhile(teammate, change):
    me, other = teammate("codex", "me"), teammate("codex", "other")
    belief = me.remember("We use pnpm", scope="shop")
    settle(me, other)
    me.move_belief(belief.id, "private")
    getattr(other, change)(belief.id)
    settle(me, other)
    assert len(me.list_beliefs()) == 1
    me.move_belief(belief.id, "shop")
    me.sync()
    assert me.list_beliefs() == []


def test_a_soul_that_is_made_after_its_place_was_added_is_shared(teammate):
    me, other = (teammate("souls", name, souls=["Reviewer"]) for name in ("me", "other"))
    (
        me.create_soul(name="Reviewer", essence="Careful"),
        me.create_soul(name="Diarist", essence="Private"),
    )
    settle(me, other)
    assert [soul.name for soul in other.list_souls()] == ["Reviewer"]


def test_a_file_that_both_imported_gives_each_quest_once(machine):
    a, b = machine("questlog", "a"), machine("questlog", "b")
    issue = json.dumps({"id": "bd-1", "title": "Ship", "status": "open", "priority": 1})
    for copy in (a, b):
        copy.import_file(io.BytesIO(issue.encode()), format="beads")
    assert settle(a, b) == []
    for copy in (a, b):
        assert [quest.title for quest in copy.list_open_quests()] == ["Ship"]


def test_two_quests_with_one_external_id_are_reported(machine):
    a, b = machine("questlog", "a"), machine("questlog", "b")
    for copy in (a, b):
        copy.create_quest("Ship", external_id="beads:bd-1")
    a.sync()
    assert list(map(str, b.sync().clashes)) == [
        "Quest 2, externalId: Both imported it, so it is quest 1 too. Hide one of the two."
    ]


def test_merging_a_shared_project_says_what_will_leave(teammate):
    me = teammate("questlog", "me")
    me.create_quest("Ours", scope="shop"), me.create_quest("Mine", scope="private")
    merged = run_cli("questlog", "--db", me.file, "--json", "projects", "merge", "private", "shop")
    [warning] = json.loads(merged.stdout)["warnings"]
    assert warning["message"].startswith("The next sync sends all of shop to team.")


def test_merging_a_shared_project_into_another_says_that_its_place_stops(teammate):
    me = teammate("questlog", "me")
    me.create_quest("Ours", scope="shop"), me.create_quest("Mine", scope="private")
    merged = run_cli("questlog", "--db", me.file, "--json", "projects", "merge", "shop", "private")
    [warning] = json.loads(merged.stdout)["warnings"]
    assert warning["message"].startswith("Nothing more is sent to team")


def test_the_brief_tells_of_a_copy_that_is_skipped(machine, tmp_path):
    a, b = machine("questlog", "a"), machine("questlog", "b")
    a.sync()
    [file] = (tmp_path / "place").rglob("*.jsonl")
    whole = file.read_bytes()
    file.write_bytes(as_newer_release(whole))
    b.package.sync(b.db)
    assert "Sync with mine skipped 1 copy (A newer release made this." in b.brief()
    file.write_bytes(whole)
    b.sync()
    assert "Sync with" not in b.brief()


def test_the_hooks_of_the_users_git_settings_do_not_run(machine, tmp_path, monkeypatch):
    git(tmp_path, "init", "--bare", "remote.git")
    git(tmp_path / "remote.git", "config", "core.hooksPath", "hooks")
    (hook := tmp_path / "reference-transaction").write_text("#!/bin/sh\nexit 1")
    hook.chmod(0o755)
    (tmp_path / "gitconfig").write_text(f"[core]\nhooksPath = {tmp_path.as_posix()}")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    a, b = (machine("questlog", name, place=False) for name in "ab")
    for copy in (a, b):
        copy.add_place("mine", str(tmp_path / "remote.git"), all=True)
    a.create_quest("Ship")
    a.sync()
    assert b.sync().added == {"quest": 1}


def test_a_restore_says_what_becomes_of_the_places(machine, tmp_path):
    a = machine("questlog", "a")
    saved = a.backup(tmp_path / "saved.db")
    a.remove_place("mine"), a.add_place("new", str(tmp_path / "new"), all=True)
    restored = run_cli("questlog", "--db", a.file, "--json", "restore-backup", saved)
    [warning] = json.loads(restored.stdout)["warnings"]
    assert warning["message"] == (
        "The backup has no place new; `sync add` adds it. The backup syncs with mine. "
        "A sync brings back what was published since."
    )


def test_two_projects_that_were_given_one_folder_do_not_mix(teammate, tmp_path):
    copies = []
    for name, origin in (("a", "git@example.org:acme/shop"), ("b", "git@example.org:me/blog")):
        folder = str(repository(tmp_path / name / "work", origin=origin))
        copies.append(copy := teammate("questlog", name, scope=folder))
        copy.create_quest(name, scope=folder)
    copies[0].sync()
    [report] = copy.package.sync(copy.db)
    assert (report.added, report.sent, "another origin" in report.problem) == ({}, {}, True)
    # The place stays the blog's, whatever becomes of its folder.
    git(folder, "remote", "set-url", "origin", "https://example.org/acme/shop")
    copy.list_active_quests(scope=folder)
    [report] = copy.package.sync(copy.db)
    assert (report.added, report.sent, report.needs_confirmation) == ({}, {}, True)


def test_options_take_keys(machine):
    a = machine("questlog", "a")
    quest, line = a.create_quest("First"), a.create_questline("Plan")
    keys = ("--after", a.key_of("quest", quest.id), "--line", a.key_of("questline", line.id))
    assert run_cli("questlog", "--db", a.file, "add", "Second", *keys).returncode == 0
    assert [(q.title, q.questline_id) for q in a.list_blocked_quests()] == [("Second", line.id)]
