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
    needs_tag: Callable[[Any, Any], bool]


def raises_a_budget(before: Any, after: Any) -> bool:
    """Dropping a budget raises it without limit."""
    return any(
        after.get(kind, {}).get(name, float("inf")) > limit
        for kind, limits in before.items()
        for name, limit in limits.items()
    )


RULES = (
    Rule("budgets.json", "[budget-ok]", raises_a_budget),
    Rule("api-surface.json", "[api-ok]", lambda before, after: before != after),
)


def git(*arguments: str, check: bool = True) -> str:
    command = ["git", "-C", str(ROOT), *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=check).stdout


def content(revision: str, rule: Rule) -> Any:
    """None where there is no such file, or no such commit, as before a shallow clone's first."""
    return json.loads(git("show", f"{revision}:{rule.file}", check=False) or "null")


def needs_tag(rule: Rule, before: Any, after: Any) -> bool:
    return before is not None and rule.needs_tag(before, after or {})


def offenders(rule: Rule) -> list[str]:
    """The commits that need the tag, and are neither tagged nor followed by one that is."""
    tagged = git("rev-list", "--fixed-strings", f"--grep={rule.tag}", "HEAD").split()
    options = ["--no-merges", "--full-history", "HEAD", "--not", *tagged]
    return [
        git("log", "-1", "--format=%h (%s)", commit).strip()
        for commit in git("rev-list", *options, "--", rule.file).split()
        if needs_tag(rule, content(f"{commit}^", rule), content(commit, rule))
    ]


def main() -> None:
    if not (ROOT / ".git").exists() or not git("rev-list", "-1", "--ignore-missing", "HEAD"):
        print("There is no git history here, so no commit messages were checked.")
        return
    problems = []
    for rule in RULES:
        problems += [f"{each} needs {rule.tag} for {rule.file}." for each in offenders(rule)]
        uncommitted = json.loads((ROOT / rule.file).read_text("utf-8"))
        if needs_tag(rule, content("HEAD", rule), uncommitted):
            print(f"The commit of your change to {rule.file} will need {rule.tag} in its message.")
    if problems:
        sys.exit("\n".join([*problems, "Amend the message, or approve it in a later commit's."]))


if __name__ == "__main__":
    main()
