"""A place gets its own project at its own address, and asks its user about anything else."""

import json
import os
import shutil
import stat
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from ghostpaw_core import clock
from ghostpaw_core.errors import ClarificationError, InvalidInputError
from ghostpaw_core.sync import state_file
from ghostpaw_core.sync.locations import open_carrier
from ghostpaw_core.sync.settings import get_place
from tests.core.projects.support import git, repository
from tests.core.sync.support import settle
from tests.support import command, run_cli, serving

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Needs modes and a terminal")


@pytest.fixture(autouse=True)
def global_settings(tmp_path, monkeypatch):
    """Sets one of git's global settings. Git can't leave this machine."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.chdir(tmp_path)
    return lambda key, value: git(tmp_path, "config", "--global", key, value)


@pytest.fixture
def bare(tmp_path):
    def bare(name):
        git(tmp_path, "init", "-q", "--bare", f"{name}.git")
        return str(tmp_path / f"{name}.git")

    return bare


@pytest.fixture
def person(machine, tmp_path):
    """A machine with one repository, which has one quest."""

    def person(name, origin=None):
        copy = machine("questlog", name, place=False)
        copy.folder = str(repository(tmp_path / name / "work", origin=origin))
        copy.create_quest(f"From {name}", scope=copy.folder)
        return copy

    return person


def published(remote):
    refs = git(remote, "for-each-ref", "--format=%(refname)", "refs/ghostpaw").split()
    return "".join(git(remote, "show", f"{ref}:state.jsonl") for ref in refs)


def in_folder(folder):
    return "".join(file.read_text() for file in folder.rglob("*.jsonl"))


def titles(copy):
    return sorted(quest.title for quest in copy.list_active_quests())


def try_sync(copy, name=None, **options):
    [report] = copy.package.sync(copy.db, name, **options)
    return report


def say(copy, *arguments, **options):
    result = run_cli(copy.product.name, "--db", copy.file, "--json", *arguments, **options)
    return json.loads(result.stdout)


def answer_at_terminal(answer, *arguments):
    """What questlog shows, up to its question."""
    import pty

    screen, terminal = pty.openpty()
    os.write(screen, f"{answer}\n".encode())
    result = subprocess.run([*command("questlog"), *arguments], stdin=terminal, stdout=terminal)
    assert result.returncode in (0, 3)
    os.close(terminal)
    shown = b""
    while b"Confirm?" not in shown:
        shown += os.read(screen, 10_000)
    os.close(screen)
    return shown


def change_stored_place(copy, **values):
    [stored] = copy.db.execute("SELECT settings FROM ghostpaw_places").fetchone()
    copy.db.execute(
        "UPDATE ghostpaw_places SET settings = ?", (json.dumps(json.loads(stored) | values),)
    )


@pytest.mark.parametrize("how", ["pushurl", "pushInsteadOf", "global pushInsteadOf"])
def test_records_go_to_the_push_address(person, bare, global_settings, how):
    upstream, fork = bare("upstream"), bare("fork")
    me = person("me", upstream)
    if how == "pushurl":
        git(me.folder, "remote", "set-url", "--push", "origin", fork)
    elif how == "pushInsteadOf":
        git(me.folder, "config", f"url.{fork}.pushInsteadOf", upstream)
    else:
        global_settings(f"url.{fork}.pushInsteadOf", upstream)
    assert me.add_place("team", "origin", scope=me.folder).address == fork
    me.sync()
    assert "From me" in published(fork)
    assert published(upstream) == ""
    assert me.sync().sent == {}


@pytest.mark.parametrize("setting", ["insteadOf", "pushInsteadOf"])
def test_a_later_git_setting_does_not_redirect_a_place(person, bare, global_settings, setting):
    shop, other = bare("shop"), bare("other")
    me = person("me", shop)
    me.add_place("team", "origin", scope=me.folder)
    global_settings(f"url.{other}.{setting}", shop)
    me.sync()
    assert "From me" in published(shop)
    assert published(other) == ""


def test_a_remote_with_two_push_addresses_is_refused(person, bare):
    me = person("me", bare("shop"))
    git(me.folder, "remote", "set-url", "--add", "origin", bare("mirror"))
    with pytest.raises(InvalidInputError, match="several addresses"):
        me.add_place("team", "origin", scope=me.folder)


@posix_only
def test_credentials_are_looked_up_only_for_the_same_address(person, tmp_path, monkeypatch):
    # Git runs this program for addresses that start with `vault://`, and gives it the address.
    helper = tmp_path / "bin" / "git-remote-vault"
    helper.parent.mkdir()
    helper.write_text(f'#!/bin/sh\necho "$2" >> {tmp_path}/asked\nexit 1\n')
    helper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{helper.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "vault")
    me = person("me", "vault://me:zebra77@host/shop")
    place = me.add_place("team", "origin", scope=me.folder)
    assert place.address == "vault://me@host/shop"
    assert "zebra77" not in try_sync(me).problem
    assert b"zebra77" not in b"".join(file.read_bytes() for file in me.file.parent.glob("*.db*"))
    assert set((tmp_path / "asked").read_text().split()) == {"vault://me:zebra77@host/shop"}

    (tmp_path / "asked").unlink()
    shutil.rmtree(me.folder)
    repository(tmp_path / "me" / "work", origin="vault://me:other@host/blog")
    try_sync(me)
    assert set((tmp_path / "asked").read_text().split()) == {"vault://me@host/shop"}


@pytest.mark.parametrize("is_reused", [False, True])
def test_a_place_that_stored_a_remotes_name_is_bound_where_it_has_published(
    person, bare, is_reused
):
    shop, blog = bare("shop"), bare("blog")
    me = person("me", shop)
    me.add_place("team", "origin", scope=me.folder)
    me.sync()
    me.create_quest("Later", scope=me.folder)
    change_stored_place(me, via="remote", address="origin", repository=me.folder, spellings=[])
    if is_reused:
        git(me.folder, "remote", "set-url", "origin", blog)
    assert try_sync(me).needs_confirmation == is_reused
    assert ("Later" in published(shop)) != is_reused
    git(me.folder, "remote", "set-url", "origin", blog)
    try_sync(me)
    assert published(blog) == ""


@pytest.mark.parametrize(
    "spelling",
    ["{shop}", "file://{shop}/", "{link}", "short:shop.git", "{fork}", "{work}", "{work}/.git"],
)
def test_all_is_refused_for_a_projects_repository(
    person, bare, tmp_path, global_settings, spelling
):
    shop, fork = bare("shop"), bare("fork")
    me = person("me", shop)
    git(me.folder, "remote", "add", "fork", fork)
    (tmp_path / "link").symlink_to(shop)
    global_settings(f"url.{tmp_path}/.insteadOf", "short:")
    location = spelling.format(shop=shop, fork=fork, link=tmp_path / "link", work=me.folder)
    with pytest.raises(InvalidInputError, match="every project's records"):
        me.add_place("mine", location, all=True, confirm=True)
    assert me.add_place("mine", bare("mine"), all=True).scope is None


def test_all_is_refused_in_a_repository_that_has_no_records_yet(machine, tmp_path, monkeypatch):
    monkeypatch.chdir(repository(tmp_path / "work", origin="git@example.invalid:acme/shop.git"))
    me = machine("codex", "me", place=False)
    for location in ("origin", "https://example.invalid/Acme/shop", "./state"):
        with pytest.raises(InvalidInputError, match="every project's records"):
            me.add_place("mine", location, all=True)


def test_all_stays_out_of_a_teams_folder(person, tmp_path):
    ann, bob, cy = person("ann"), person("bob"), person("cy")
    team = tmp_path / "team"
    cy.add_place("mine", str(team), all=True)
    ann.add_place("team", str(team), scope=ann.folder)
    ann.sync()
    with pytest.raises(InvalidInputError, match="team's place"):
        ann.add_place("mine", str(team / "mine"), all=True)
    with pytest.raises(InvalidInputError, match="a team's files"):
        bob.add_place("mine", str(team), all=True)
    assert try_sync(cy).needs_confirmation
    assert "From cy" not in in_folder(team)


@pytest.mark.parametrize("has_origin", [True, False])
@pytest.mark.parametrize("via", ["origin", "repository", "folder"])
def test_another_origin_joins_only_when_confirmed(person, bare, tmp_path, via, has_origin):
    shop = bare("shop")
    address = {"origin": shop, "repository": bare("records"), "folder": str(tmp_path / "team")}[via]
    fork = bare("fork") if has_origin else None
    ann, cy = person("ann", shop), person("cy", shop)
    bob, dee = person("bob", fork), person("dee", fork)
    ann.add_place("team", address, scope=ann.folder)
    ann.sync()
    with pytest.raises(ClarificationError, match="another origin") as question:
        bob.add_place("team", address, scope=bob.folder)
    assert "From bob" in str(question.value.details["leaving"])
    assert bob.list_places() == []

    bob.add_place("team", address, scope=bob.folder, confirm=True)
    cy.add_place("team", address, scope=cy.folder)
    settle(ann, bob, cy)
    assert titles(ann) == titles(bob) == titles(cy) == ["From ann", "From bob", "From cy"]
    with pytest.raises(ClarificationError):
        dee.add_place("team", address, scope=dee.folder)


def test_a_repository_whose_files_name_no_origin_is_asked_about_once(person, bare):
    shop = bare("shop")
    ann, bob, cy = person("ann", shop), person("bob", bare("fork")), person("cy", shop)
    ann.add_place("team", "origin", scope=ann.folder)
    place = get_place(ann.db, "questlog", "team")
    data, _ = state_file.encode(ann.product.schema, place, [], clock.now(), origins=[])
    open_carrier(ann.db, place, ann.file.parent / "scratch", may_prompt=False).write("older", data)
    cy.add_place("team", "origin", scope=cy.folder)
    with pytest.raises(ClarificationError, match="don't say"):
        bob.add_place("team", shop, scope=bob.folder)
    bob.add_place("team", shop, scope=bob.folder, confirm=True)
    assert bob.sync().sent == {"quest": 1}


def test_teammates_may_spell_their_origin_differently(person, bare, tmp_path, global_settings):
    shop = bare("shop")
    global_settings(f"url.{tmp_path}/.insteadOf", "https://example.invalid/")
    ann, bob = person("ann", shop), person("bob", "https://example.invalid/shop.git")
    for copy in (ann, bob):
        copy.add_place("team", "origin", scope=copy.folder)
    settle(ann, bob)
    assert titles(ann) == titles(bob) == ["From ann", "From bob"]


@posix_only
def test_an_ssh_alias_of_the_host_is_the_same_team(person, bare, tmp_path, monkeypatch):
    bare("shop")
    # Stands in for ssh: it runs git's command here, whatever the host.
    ssh = tmp_path / "fake-ssh"
    ssh.write_text(f'#!/bin/sh\ncd {tmp_path} && exec sh -c "$2"\n')
    ssh.chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "ssh")
    ann, bob = person("ann", "git@example.invalid:shop.git"), person("bob", "work.invalid:shop.git")
    for copy in (ann, bob):
        copy.add_place("team", "origin", scope=copy.folder)
    settle(ann, bob)
    assert titles(ann) == titles(bob) == ["From ann", "From bob"]


def test_a_later_sync_that_finds_another_origin_stops_and_asks(person, bare):
    shop = bare("shop")
    ann, bob = person("ann", shop), person("bob", bare("blog"))
    bob.add_place("team", shop, scope=bob.folder)
    ann.add_place("team", "origin", scope=ann.folder)
    ann.sync()
    reply = say(bob, "sync")
    assert reply["clarification"]["missing"] == ["confirm"]
    assert "From bob" in str(reply["data"]["places"][0]["leaving"])
    assert titles(bob) == ["From bob"]
    assert "From bob" not in published(shop)
    assert "`sync team --confirm`" in bob.brief()
    assert "another origin" in say(bob, "sync", "status")["data"]["places"][0]["question"]

    assert say(bob, "sync", "--confirm")["error"]["code"] == "invalid_input"
    assert say(bob, "sync", "team", "--confirm")["outcome"] == "success"
    settle(ann, bob)
    assert titles(ann) == titles(bob) == ["From ann", "From bob"]
    assert "Sync with" not in bob.brief()


def test_a_fork_that_published_first_is_skipped_until_it_confirms(person, bare):
    shop = bare("shop")
    ann, bob = person("ann", shop), person("bob", bare("fork"))
    bob.add_place("team", shop, scope=bob.folder)
    bob.sync()
    ann.add_place("team", "origin", scope=ann.folder)
    assert "another origin" in str(try_sync(ann).skipped)
    assert try_sync(bob).needs_confirmation
    bob.sync("team", confirm=True)
    assert ann.sync().added == {"quest": 1}


def test_the_origin_of_another_known_project_is_asked_about(person, bare, tmp_path):
    shop = bare("shop")
    me = person("me", shop)
    blog = str(repository(tmp_path / "blog", origin=bare("blog")))
    me.create_quest("Write a post", scope=blog)
    reply = say(me, "--scope", blog, "sync", "add", "team", shop)
    assert "the origin of another project" in reply["clarification"]["question"]
    assert "Write a post" in str(reply["data"]["leaving"])
    assert say(me, "--scope", blog, "sync", "add", "team", shop, "--confirm")["ok"]
    assert me.sync().sent == {"quest": 1}


@posix_only
@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_terminal_is_asked(person, bare, tmp_path, answer):
    ann, bob = person("ann", bare("shop")), person("bob", bare("fork"))
    ann.add_place("team", str(tmp_path / "team"), scope=ann.folder)
    ann.sync()
    arguments = ["--db", bob.file, "--scope", bob.folder, "sync", "add", "team", tmp_path / "team"]
    assert b"From bob" in answer_at_terminal(answer, *arguments)
    assert len(bob.list_places()) == (answer == "y")


def test_a_merge_publishes_only_at_the_targets_places_on_its_own_machine(machine, tmp_path):
    laptop, desk = machine("questlog", "laptop"), machine("questlog", "desk")
    for name in ("shop", "blog"):
        laptop.create_quest(f"For the {name}", scope=name)
        laptop.add_place(name, str(tmp_path / name), scope=name)
    desk.add_place("team", str(tmp_path / "team"), scope="shop")
    laptop.package.sync(laptop.db)
    desk.package.sync(desk.db)

    laptop.merge_projects("blog", "shop")
    assert "Sync with blog has stopped" in laptop.brief()
    reports = laptop.package.sync(laptop.db) + desk.package.sync(desk.db)
    assert [report.place for report in reports if report.needs_confirmation] == ["blog", "team"]
    assert "For the blog" in in_folder(tmp_path / "shop")
    assert "For the shop" not in in_folder(tmp_path / "blog")
    assert "For the blog" not in in_folder(tmp_path / "team")
    assert "For the blog" in str(reports[-1].leaving)
    desk.sync("team", confirm=True)
    assert "For the blog" in in_folder(tmp_path / "team")


def test_a_place_of_souls_has_a_project(machine, tmp_path, monkeypatch):
    me = machine("souls", "me", place=False)
    me.create_soul(name="Reviewer", essence="Careful")
    monkeypatch.chdir(repository(tmp_path / "work"))
    place = me.add_place("team", str(tmp_path / "team"), souls=["Reviewer"], author="me")
    assert place.scope.startswith("work")
    me.sync()
    change_stored_place(me, scope=None)
    assert say(me, "sync")["warnings"][0]["code"] == "place_without_project"
    again = me.add_place("team", str(tmp_path / "team"), souls=["Reviewer"], scope="shop")
    assert (again.scope, again.copy, again.author) == ("shop", place.copy, "me")
    assert not me.sync().lacks_project
    assert len(list((tmp_path / "team").rglob("*.jsonl"))) == 1


@posix_only
@pytest.mark.parametrize(
    ("holds", "folder_mode", "expected"),
    [
        ({"all": True}, 0o775, (0o700, 0o600)),
        ({"scope": "shop"}, 0o755, (0o700, 0o600)),
        ({"scope": "shop"}, 0o775, (0o770, 0o660)),
    ],
)
def test_state_files_are_not_for_other_accounts(machine, tmp_path, holds, folder_mode, expected):
    folder = tmp_path / "place"
    folder.mkdir()
    folder.chmod(folder_mode)
    me = machine("questlog", "me", place=False)
    copy = me.add_place("p", str(folder), **holds).copy
    paths = (folder / "questlog", folder / "questlog" / f"{copy}.jsonl")
    for _ in range(2):
        me.sync()
        assert tuple(stat.S_IMODE(path.stat().st_mode) for path in paths) == expected
        for path in paths:
            path.chmod(0o755)


def test_a_copy_is_named_after_its_author(machine, tmp_path):
    me = machine("questlog", "me", place=False)
    place = me.add_place("team", str(tmp_path / "team"), scope="shop", author="Anon")
    assert place.copy.rpartition("-")[0] == "anon"


def test_conflict_copies_are_listed_warned_of_and_dropped(machine, tmp_path):
    me = machine("codex", "me")
    belief = me.remember("The door is blue")
    me.sync()
    [file] = (tmp_path / "place").rglob("*.jsonl")
    names = (f"{file.stem} (conflicted copy).jsonl", f"{file.stem}.sync-conflict-2027-AB.jsonl")
    for name in names:
        shutil.copy(file, file.with_name(name))
    me.delete_belief(belief.id)
    assert me.list_places()[0].conflict_copies == names
    assert names[0] in str(say(me, "sync")["warnings"])
    for name in names:
        me.drop_copy("mine", name)
    assert "blue" not in in_folder(tmp_path / "place")


def test_a_sync_names_what_a_teammate_changed(machine, tmp_path):
    ann, bob = machine("questlog", "ann", place=False), machine("questlog", "bob", place=False)
    for name, copy in (("ann", ann), ("bob", bob)):
        copy.add_place("team", str(tmp_path / "team"), scope="shop", author=name)
    quest = ann.create_quest("Ship", scope="shop")
    settle(ann, bob)
    ann.update_quest(quest.id, title="Ship on Friday")
    ann.sync()
    [change] = say(bob, "sync")["data"]["places"][0]["changedRecords"]
    assert (change["author"], change["title"]) == ("ann", "Ship on Friday")


def test_a_dry_run_shows_the_texts_that_would_leave(machine, tmp_path):
    me = machine("questlog", "me", place=False)
    me.add_place("team", str(tmp_path / "team"), scope="shop")
    me.create_quest("Sent before", scope="shop")
    me.sync()
    me.create_quest("Of another client", scope="blog")
    for number in range(100):
        me.create_quest(f"Quest {number}", objective="Grüße " * 100, scope="shop")
    output = run_cli("questlog", "--db", me.file, "sync", "--dry-run").stdout
    [report] = json.loads(output)["data"]["places"]
    assert "Grüße" in output
    assert "Sent before" not in output
    assert "another client" not in output
    assert report["leavingTotal"] == 100
    assert len(output.encode()) < 40_000


def test_a_fork_is_asked_although_nobody_has_synced_upstream_yet(person, bare):
    shop, fork = bare("shop"), bare("fork")
    ann, bob, cy = person("ann", shop), person("bob", fork), person("cy", shop)
    git(ann.folder, "push", "-q", "origin", "main")
    git(bob.folder, "push", "-q", "origin", "main")
    git(bob.folder, "remote", "add", "upstream", shop)
    with pytest.raises(ClarificationError, match="isn't this project's origin"):
        bob.add_place("team", "upstream", scope=bob.folder)
    bob.add_place("team", "upstream", scope=bob.folder, confirm=True)
    bob.sync()
    ann.add_place("team", "origin", scope=ann.folder)
    assert ann.sync().added == {"quest": 1}

    git(cy.folder, "remote", "set-url", "--push", "origin", fork)
    cy.add_place("team", "origin", scope=cy.folder)
    assert cy.sync().sent == {"quest": 1}


def test_a_fork_that_could_not_reach_upstream_is_asked_at_its_first_sync(person, bare, tmp_path):
    bob = person("bob", bare("fork"))
    bob.add_place("team", f"file://{tmp_path}/shop.git", scope=bob.folder)
    shop = bare("shop")
    git(bob.folder, "push", "-q", shop, "main")
    assert try_sync(bob).needs_confirmation
    assert published(shop) == ""


@pytest.mark.parametrize("stores_name", [False, True])
def test_an_unbound_place_asks_before_it_ignores_a_push_address(person, bare, stores_name):
    shop = bare("shop")
    me = person("me", shop)
    me.add_place("team", "origin", scope=me.folder)
    me.sync()
    me.create_quest("Later", scope=me.folder)
    git(me.folder, "remote", "set-url", "--push", "origin", bare("fork"))
    change_stored_place(me, spellings=[])
    if stores_name:
        change_stored_place(me, via="remote", address="origin", repository=me.folder)
    assert "fork.git" in try_sync(me).problem
    assert "Later" not in published(shop)
    me.sync("team", confirm=True)
    assert "Later" in published(shop)
    me.sync()


def test_a_copy_gives_up_a_name_that_says_more_than_its_author(person, bare):
    shop = bare("shop")
    me = person("me", shop)
    me.add_place("team", "origin", scope=me.folder, author="big-laptop")
    me.sync()
    change_stored_place(me, author="anon", published_origins=None)
    me.sync()
    [ref] = git(shop, "for-each-ref", "--format=%(refname)").split()
    assert ref.startswith("refs/ghostpaw/questlog/anon-")
    assert "From me" in published(shop)
    assert me.list_places()[0].copies == ()


def test_a_dry_run_of_adding_shows_the_texts_that_would_leave(person, tmp_path):
    me = person("me")
    for number in range(100):
        me.create_quest(f"Quest {number}", objective="Grüße " * 100, scope=me.folder)
    reply = say(me, "--scope", me.folder, "sync", "add", "team", tmp_path / "team", "--dry-run")
    assert "From me" in str(reply["data"]["place"]["leavingTexts"])
    assert reply["data"]["place"]["leavingTextsTotal"] == 101
    assert len(json.dumps(reply, ensure_ascii=False).encode()) < 40_000
    assert me.list_places() == []


@posix_only
@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_terminal_is_asked_during_a_sync(person, tmp_path, answer):
    ann, bob = person("ann", "/srv/shop"), person("bob", "/srv/fork")
    for copy in (ann, bob):
        copy.add_place("team", str(tmp_path / "team"), scope=copy.folder)
    ann.sync()
    assert b"From bob" in answer_at_terminal(answer, "--db", bob.file, "sync")
    assert ("From bob" in in_folder(tmp_path / "team")) == (answer == "y")


@pytest.mark.parametrize("is_confirmed", [False, True])
def test_records_leave_a_first_origin_again_unless_its_team_got_them(
    person, bare, tmp_path, is_confirmed
):
    shop = bare("shop")
    me = person("me", shop)
    me.add_place("team", "origin", scope=me.folder)
    draft = repository(tmp_path / "draft")
    me.create_quest("Draft", scope=str(draft))
    git(draft, "remote", "add", "origin", shop)
    me.list_active_quests(scope=str(draft))
    assert try_sync(me, "team", confirm=is_confirmed).needs_confirmation != is_confirmed

    git(draft, "remote", "set-url", "origin", bare("blog"))
    assert list(me.list_active_quests(scope=str(draft))) == []
    me.sync()
    assert ("Draft" in published(shop)) == is_confirmed


def test_all_is_refused_for_a_remote_that_only_one_of_two_clones_has(person, bare, tmp_path):
    shop, fork = bare("shop"), bare("fork")
    me = person("me", shop)
    git(me.folder, "remote", "add", "fork", fork)
    me.create_quest("Second", scope=str(repository(tmp_path / "second", origin=shop)))
    with pytest.raises(InvalidInputError, match="the remote fork"):
        me.add_place("mine", fork, all=True)


def test_an_unbound_place_for_everything_stops_at_a_projects_remote(person, bare):
    me, fork = person("me", bare("shop")), bare("fork")
    me.add_place("mine", fork, all=True)
    git(me.folder, "remote", "add", "fork", fork)
    change_stored_place(me, spellings=[])
    assert try_sync(me).needs_confirmation
    assert published(fork) == ""


def test_the_pages_show_that_a_place_has_stopped(machine, tmp_path):
    me = machine("questlog", "me", place=False)
    for name in ("shop", "blog"):
        me.create_quest(f"For the {name}", scope=name)
    me.add_place("team", str(tmp_path / "team"), scope="blog")
    me.merge_projects("blog", "shop")
    with serving("questlog", "--db", me.file) as address:
        connection = HTTPConnection(urlsplit(address).netloc)
        connection.request("GET", f"/?{urlsplit(address).query}")
        html = connection.getresponse().read().decode()
        connection.close()
    assert "Stopped</span> Its project was merged" in html
