"""Which branch work belongs to, and which checkouts have it."""

import subprocess

import pytest

from ghostpaw_core.projects.branch_work import describe_work, find_merged_work, find_present_work
from ghostpaw_core.projects.checkout import checkout_of


@pytest.fixture
def git(tmp_path):
    def git(*arguments, check=True):
        identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
        command = ["git", *identity, *arguments]
        subprocess.run(command, cwd=tmp_path, check=check, capture_output=True)

    return git


@pytest.fixture
def commit(git, tmp_path):
    def commit(name, text="text"):
        (tmp_path / name).write_text(text)
        git("add", name)
        git("commit", "-m", f"Write {name}")

    return commit


@pytest.fixture
def checkout(git, commit, tmp_path):
    git("init", "-b", "trunk")
    commit("first")
    return checkout_of(tmp_path.resolve())


def test_the_first_branch_stays_the_main_one(git, checkout):
    assert describe_work(checkout, 0) is None
    git("switch", "-c", "feature")
    work = describe_work(checkout, 0)
    assert work.branch == "feature"
    assert not find_merged_work(checkout, [work])
    git("switch", "trunk")
    assert not find_present_work(checkout, [work])


def test_a_rebase_stays_on_its_branch(git, commit, checkout):
    git("branch", "feature")
    commit("first", "theirs")
    git("switch", "feature")
    commit("first", "ours")
    work = describe_work(checkout, 0)
    git("rebase", "trunk", check=False)
    assert checkout.branch is None
    assert find_present_work(checkout, [work])
    assert describe_work(checkout, 0).branch == "feature"


@pytest.mark.parametrize("merge", ["--ff-only", "--no-ff"])
def test_rebased_work_stays_merged_when_its_branch_is_deleted(git, commit, checkout, merge):
    git("branch", "feature")
    commit("second")
    git("switch", "feature")
    commit("work")
    work = describe_work(checkout, 0)
    git("rebase", "trunk")
    git("switch", "trunk")
    git("merge", "--no-edit", merge, "feature")
    git("branch", "-d", "feature")
    assert find_present_work(checkout, [work]) == find_merged_work(checkout, [work]) == {work}


@pytest.mark.parametrize(
    ("subject", "is_merged"),
    [
        ("Merge pull request #7 from acme/fix", True),
        ("Merge remote-tracking branch 'origin/fix'", True),
        ("Merged in fix (pull request #7)", True),
        ("Merge branch 'ann/fix'", False),
        ("Merge pull request #7 from acme/ann/fix", False),
        ("Merge a fix for the login", False),
    ],
)
def test_only_a_merge_of_that_very_branch_counts(git, commit, checkout, subject, is_merged):
    git("switch", "-c", "other")
    teammate_s = describe_work(checkout, 0)._replace(branch="fix")
    commit("work")
    git("switch", "trunk")
    git("merge", "--no-ff", "-m", subject, "other")
    assert bool(find_present_work(checkout, [teammate_s])) == is_merged
