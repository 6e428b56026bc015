"""Require [budget-ok] in a commit that raises a budget, and [api-ok] in one that changes the API.

A tag also approves the commits before it, so a forgotten one needs no rewriting of history.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent


class Rule(NamedTuple):
    file: str
    tag: str
    # Gets the file's JSON before and after a change.
    applies_to: Callable[[Any, Any], bool]


def raises_a_budget(before: Any, after: Any) -> bool:
    """Whether a limit is higher than it was, or gone."""
    for kind, old_limits in before.items():
        new_limits = after.get(kind, {})
        for name, old_limit in old_limits.items():
            if name not in new_limits or new_limits[name] > old_limit:
                return True
    return False


RULES = (
    Rule("budgets.json", "[budget-ok]", raises_a_budget),
    Rule("api-surface.json", "[api-ok]", lambda before, after: before != after),
)


def git(*arguments: str, check: bool = True) -> str:
    command = ["git", "-C", str(ROOT), *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=check).stdout


def read_json_at(revision: str, rule: Rule) -> Any:
    """The rule's file at a revision. None if either is missing, as in a shallow clone."""
    return json.loads(git("show", f"{revision}:{rule.file}", check=False) or "null")


def needs_tag(rule: Rule, before: Any, after: Any) -> bool:
    return before is not None and rule.applies_to(before, after or {})


def find_untagged_commits(rule: Rule) -> list[str]:
    """The commits that need the tag, and are neither tagged nor followed by one that is."""
    tagged = git("rev-list", "--fixed-strings", f"--grep={rule.tag}", "HEAD").split()
    options = ["--no-merges", "--full-history", "HEAD", "--not", *tagged]
    untagged = []
    for commit in git("rev-list", *options, "--", rule.file).split():
        if needs_tag(rule, read_json_at(f"{commit}^", rule), read_json_at(commit, rule)):
            untagged.append(git("log", "-1", "--format=%h (%s)", commit).strip())
    return untagged


def main() -> None:
    if not (ROOT / ".git").exists() or not git("rev-list", "-1", "--ignore-missing", "HEAD"):
        print("There is no git history here, so no commit messages were checked.")
        return
    problems = []
    for rule in RULES:
        for commit in find_untagged_commits(rule):
            problems.append(f"{commit} needs {rule.tag} for {rule.file}.")
        uncommitted = json.loads((ROOT / rule.file).read_text("utf-8"))
        if needs_tag(rule, read_json_at("HEAD", rule), uncommitted):
            print(f"The commit of your change to {rule.file} will need {rule.tag} in its message.")
    if problems:
        sys.exit("\n".join([*problems, "Amend the message, or approve it in a later commit's."]))


if __name__ == "__main__":
    main()
