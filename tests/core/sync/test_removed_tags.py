"""A removed tag is named to every place that has had it, and to no other."""

import subprocess

from ghostpaw_core.storage import execute, fetch_column
from tests.core.sync.support import settle


def remove_tag(copy, name):
    target = {"kind": "quest", "id": 1}
    assert copy.use("tag_work", action="remove", target=target, tagNames=[name])["ok"]


def test_a_tag_that_was_only_in_a_refused_push_is_never_named(machine, tmp_path):
    remote = tmp_path / "team.git"
    subprocess.run(["git", "init", "-q", "--bare", remote], check=True)
    hook = remote / "hooks" / "pre-receive"
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o700)
    ann = machine("questlog", "ann", place=False)
    ann.add_place("team", str(remote), scope="shop")
    ann.create_quest("Ship", scope="shop", tags=["globex"])
    [report] = ann.package.sync(ann.db)
    assert report.problem

    remove_tag(ann, "globex")
    hook.unlink()
    ann.sync()
    command = ["git", "-C", remote, "cat-file", "--batch", "--batch-all-objects"]
    published = subprocess.check_output(command)
    assert b"Ship" in published and b"globex" not in published


def test_a_removal_reaches_a_teammate_though_the_sending_was_not_noted(machine, tmp_path):
    ann, bob = (machine("questlog", name, place=False) for name in ("ann", "bob"))
    for copy in (ann, bob):
        copy.add_place("team", str(tmp_path / "team"), scope="shop")
    ann.create_quest("Ship", scope="shop", tags=["old"])
    ann.sync(), bob.sync()
    # As after a kill, or a place that is added again.
    for table in ("ghostpaw_team_links", "ghostpaw_copies"):
        execute(ann.db, f"DELETE FROM {table}")
    remove_tag(ann, "old")
    settle(ann, bob)
    assert fetch_column(bob.db, "SELECT tag FROM questlog_quest_tags") == []
