import os
import stat
import subprocess

import pytest

from ghostpaw_core.sync.exclusive import hold_sync_lock
from ghostpaw_core.sync.git_settings import select_connection_settings

ADDRESS = "git@work.invalid:shop.git"


def git(folder, *args):
    return subprocess.check_output(["git", "-C", folder, *map(str, args)], text=True)


@pytest.fixture
def work(tmp_path, monkeypatch):
    """Make a project whose origin only the ssh command of an included file can reach."""

    def work(condition="gitdir:**/shop/", hash_name="sha1"):
        ssh = tmp_path / "ssh"
        ssh.write_text(f'#!/bin/sh\nfor last; do :; done\ncd "{tmp_path}" && exec sh -c "$last"\n')
        ssh.chmod(0o700)
        (tmp_path / "included").write_text(
            f"[core]\nsshCommand = {ssh}\n[user]\nemail = ann@work.example\n"
        )
        (tmp_path / "global").write_text(
            "[core]\nsshCommand = false\n[user]\nname = Ann Lee\nemail = ann@home.example\n"
            f'[includeIf "{condition}"]\npath = included\n'
        )
        for name in [name for name in os.environ if name.startswith("GIT_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "global"))
        git(tmp_path, "init", "-q", "--bare", f"--object-format={hash_name}", "shop.git")
        git(tmp_path, "init", "-q", "shop")
        git(tmp_path / "shop", "remote", "add", "origin", ADDRESS)
        return str(tmp_path / "shop")

    return work


def publish(machine, name, location, **options):
    copy = machine("questlog", name, place=False)
    copy.add_place("team", location, **options)
    copy.create_quest(title=f"Task of {name}", scope=options.get("scope", "global"))
    return copy.sync()


def signatures(tmp_path):
    return git(tmp_path / "shop.git", "log", "--all", "--format=%an %ae %cn %ce").strip()


@pytest.mark.parametrize(
    ("condition", "author", "signature"),
    [
        ("gitdir:**/shop/", None, "Ann Lee ann@work.example"),
        ("hasconfig:remote.*.url:git@work.invalid:*", "ann", "Ann Lee ann@work.example"),
        ("gitdir:**/shop/", "anon", "GhostPaw sync@ghostpaw.invalid"),
    ],
)
def test_the_projects_key_and_identity_apply(work, machine, tmp_path, condition, author, signature):
    publish(machine, "ann", "origin", scope=work(condition), author=author)
    assert signatures(tmp_path) == f"{signature} {signature}"


def test_an_address_gets_the_projects_ssh_alias(work, machine, tmp_path):
    project = work()
    with (tmp_path / "included").open("a") as file:
        file.write('[url "git@work.invalid:"]\ninsteadOf = git@plain.invalid:\n')
    copy = machine("questlog", "ann", place=False)
    assert copy.add_place("team", "git@plain.invalid:shop.git", scope=project).address == ADDRESS


def test_a_sha256_place_for_everything_gets_the_settings_of_its_address(work, machine):
    work("hasconfig:remote.*.url:git@work.invalid:*", "sha256")
    publish(machine, "laptop", ADDRESS, all=True)
    assert publish(machine, "desktop", ADDRESS, all=True).added


def test_a_refusal_of_the_neutral_address_says_the_way_out(work, machine, tmp_path):
    project = work()
    hook = tmp_path / "shop.git/hooks/pre-receive"
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o700)
    copy = machine("questlog", "ann", place=False)
    copy.add_place("team", "origin", scope=project, author="anon")
    [report] = copy.package.sync(copy.db)
    assert "--as" in report.problem


def test_a_header_is_sent_once():
    header = ("http.extraheader", "X: 1")
    assert select_connection_settings([header, ("core.bare", "false")]) == [(header[0], ""), header]


def test_read_only_objects_are_deleted_under_the_rule_of_windows(machine, monkeypatch):
    unlink = os.unlink

    def unlink_if_writable(path, *, dir_fd=None):
        if not os.stat(path, dir_fd=dir_fd).st_mode & stat.S_IWRITE:
            raise PermissionError(path)
        unlink(path, dir_fd=dir_fd)

    with hold_sync_lock(machine("questlog", "ann", place=False).db) as scratch:
        (scratch / "objects").mkdir(parents=True)
        (scratch / "objects/ab").touch(0o444)
        monkeypatch.setattr(os, "unlink", unlink_if_writable)
    assert not scratch.exists()
