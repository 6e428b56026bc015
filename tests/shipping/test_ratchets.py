"""Each ratchet fails when it should, and only then."""

import json
import os
import shutil
import sys

import pytest

from tests.shipping.support import commit_all, run
from tests.support import ROOT


def script(repository, name, *arguments, status=0):
    """Run one of the copy's scripts on the copy's source."""
    source = {"PYTHONPATH": os.pathsep.join(map(str, repository.glob("packages/*/src")))}
    file = repository / "scripts" / name
    return run(sys.executable, file, *arguments, env=source, status=status)


def append(file, code):
    file.write_text(f"{file.read_text('utf-8')}\n{code}\n", "utf-8")


def test_a_change_to_any_kind_of_public_api_is_named(repository):
    codex = repository / "packages/codex/src/ghostpaw_codex"
    script(repository, "check_api.py", "--update")
    append(codex / "write.py", "remember.__kwdefaults__['category'] = 'custom'")
    append(codex / "read.py", "__all__.remove('recall')")
    append(codex / "__init__.py", "__getattr__('Erasure').__annotations__['novel'] = int")
    append(codex / "_cli/commands.py", "@cli.app.command()\ndef prune(deep: bool = False): ...")
    append(
        codex / "tools/__init__.py",
        "@_review.tool.action('orphans')\ndef orphans(db, now, *, depth: int = 0): ...",
    )
    report = script(repository, "check_api.py", status=1).stdout
    for line in (
        "+ ghostpaw_codex.write.remember: ",
        "- ghostpaw_codex.read.recall: ",
        "+ ghostpaw_codex.Erasure.novel: int",
        "+ ghostpaw-codex prune --deep: ",
        "+ tool review_codex input.depth: {type: integer}",
    ):
        assert line in report
    assert "ghostpaw_souls" not in report


def test_growing_past_any_kind_of_budget_fails(repository):
    budgets = json.loads((ROOT / "budgets.json").read_text())
    names = {
        "wheel_bytes": "souls",
        "tool_listing_bytes": "codex",
        "cold_start_ratio": "souls --version",
    }
    kept = {kind: {name: budgets[kind][name]} for kind, name in names.items()}
    # No command starts in a tenth of its baseline's time, however noisy the machine is.
    kept["cold_start_ratio"]["souls --version"] = 0.1
    (repository / "budgets.json").write_text(json.dumps(kept))
    souls = repository / "packages/souls/src/ghostpaw_souls"
    (souls / "ballast.bin").write_bytes(os.urandom(kept["wheel_bytes"]["souls"]))
    append(
        repository / "packages/codex/src/ghostpaw_codex/tools/__init__.py",
        "_search.tool.description += 'x' * 8000",
    )
    verdict = script(repository, "check_budgets.py", status=1).stderr
    assert all(f"{kind} of {name}" in verdict for kind, name in names.items())


@pytest.fixture
def history(tmp_path):
    """A repository of the two guarded files and the script that guards them."""
    folder = tmp_path / "history"
    (folder / "scripts").mkdir(parents=True)
    shutil.copy(ROOT / "scripts/check_commits.py", folder / "scripts")
    (folder / "api-surface.json").write_text('{"f": "()"}')
    set_budgets(folder, a=10, b=10)
    commit_all(folder, "Begin")
    return folder


def set_budgets(folder, **limits):
    (folder / "budgets.json").write_text(json.dumps({"bytes": limits}))


@pytest.mark.parametrize(
    ("limits", "message", "status"),
    [
        ({"a": 11, "b": 1}, "Raise one", 1),
        ({"a": 11, "b": 10}, "Raise one [api-ok]", 1),
        ({"a": 10}, "Drop one", 1),
        ({"a": 11, "b": 10}, "Raise one\n\nIt has to grow. [budget-ok]", 0),
        ({"a": 9, "b": 10, "c": 99}, "Lower one and add one", 0),
    ],
)
def test_raising_a_budget_needs_its_tag(history, limits, message, status):
    set_budgets(history, **limits)
    commit_all(history, message)
    commit_all(history, "Something else")
    done = script(history, "check_commits.py", status=status)
    assert ("needs [budget-ok]" in done.stderr) == bool(status)


def test_a_tag_approves_what_came_before_it_and_nothing_after(history):
    (history / "api-surface.json").write_text('{"f": "(x)"}')
    assert "will need [api-ok]" in script(history, "check_commits.py").stdout
    commit_all(history, "Change f")
    assert "(Change f) needs [api-ok]" in script(history, "check_commits.py", status=1).stderr
    commit_all(history, "Approve the change of f [api-ok]")
    script(history, "check_commits.py")
    (history / "api-surface.json").write_text('{"f": "(y)"}')
    commit_all(history, "Change f again")
    script(history, "check_commits.py", status=1)


def test_the_rule_works_with_all_some_or_none_of_the_history(history, tmp_path):
    commit_all(history, "Something else")
    set_budgets(history, a=11, b=10)
    commit_all(history, "Raise one")
    for depth, status in ((9, 1), (2, 1), (1, 0)):
        clone = tmp_path / f"depth-{depth}"
        run("git", "clone", f"--depth={depth}", history.as_uri(), clone)
        script(clone, "check_commits.py", status=status)
    shutil.rmtree(clone / ".git")
    assert "no git history" in script(clone, "check_commits.py").stdout
    run("git", "init", cwd=clone)
    assert "no git history" in script(clone, "check_commits.py").stdout
