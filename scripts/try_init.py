"""Install GhostPaw outside the checkout, and go from `init` to `uninstall` with the real client.

    npm install --prefix /tmp/clients @anthropic-ai/claude-code
    uv run scripts/try_init.py /tmp/clients/node_modules/.bin [wheels] [git] [plugin]

Each trial gets a home folder of its own, and no account. `git` installs the last commit. This is
no part of the gate.
"""

import argparse
import json
import os
import sys
from pathlib import Path

from client_sandbox import Checks, Sandbox, open_sandbox, report_checks
from scripted_model import Turn
from workspace import ROOT

RULE = "Invoices are numbered without gaps"
GUARD = "Stamps are made by the release job"
BRIEF = "Codex: what is believed"
OWN_SETTINGS = '{\n    "hooks": {},\n    "cleanupPeriodDays": 90\n}'
CLAUDE = ["claude", "--allowedTools", "Bash,mcp__ghostpaw", "-p"]


def check_wheels(sandbox: Sandbox) -> Checks:
    wheels = sandbox.home.parent / "wheels"
    sandbox.run("uv", "build", "--all-packages", "--wheel", "--out-dir", wheels, cwd=ROOT)
    environment = sandbox.home.parent / "the user's tools"
    sandbox.run("uv", "venv", "--python", sys.executable, environment)
    sandbox.run("uv", "pip", "install", "--python", environment, *wheels.glob("*.whl"))
    yield from _check_from_init_to_uninstall(sandbox, environment / "bin")


def check_git(sandbox: Sandbox) -> Checks:
    clone = sandbox.home.parent / "clone"
    sandbox.run("git", "clone", "--quiet", ROOT, clone)
    sandbox.run("uv", "tool", "install", "--python", sys.executable, f"git+{clone.as_uri()}")
    yield from _check_from_init_to_uninstall(sandbox, sandbox.home / ".local/bin")


def check_plugin(sandbox: Sandbox) -> Checks:
    """Beside a product's plugin, `init` adds only the others. `uninstall` takes the plugin too."""
    ghostpaw = [sys.executable, "-m", "ghostpaw_core.suite"]
    sandbox.connect_claude_code()
    sandbox.ghostpaw("questlog", "add", RULE)
    sandbox.run("claude", "plugin", "marketplace", "add", ROOT)
    sandbox.run("claude", "plugin", "install", "ghostpaw-questlog@ghostpaw")
    sandbox.run(*ghostpaw, "init", "--yes", "--client", "claude-code")
    servers = json.loads((sandbox.home / ".claude.json").read_text())["mcpServers"]
    yield "init: the other products alone", list(servers) == ["ghostpaw-codex", "ghostpaw-souls"]
    sandbox.converse(*CLAUDE, "hello", turns=[])
    plugins = sandbox.home / ".claude/plugins"
    yield "the plugin has an environment", any(plugins.glob("data/ghostpaw*"))

    sandbox.run(*ghostpaw, "uninstall", "--yes")
    request = sandbox.converse(*CLAUDE, "hello", turns=[])[0]
    yield "uninstall: no hook, tool or skill", "questlog" not in request.lower()
    yield "uninstall: no copy or environment", not any(plugins.glob("*/ghostpaw*"))
    yield "uninstall: no plugin", "ghostpaw" not in sandbox.run("claude", "plugin", "list")


def _check_from_init_to_uninstall(sandbox: Sandbox, programs: Path) -> Checks:
    sandbox.env["PATH"] = os.pathsep.join([str(programs), sandbox.env["PATH"]])
    sandbox.connect_claude_code()
    sandbox.connect_gemini()
    sandbox.connect_codex_cli()
    (sandbox.home / ".claude").mkdir()
    (sandbox.home / ".claude/settings.json").write_text(OWN_SETTINGS)
    (sandbox.worktree / "AGENTS.md").write_text(f"- {RULE}\n")
    (sandbox.worktree / "CLAUDE.md").write_text("# Notes\n")
    before = _read_settings(sandbox)

    print(sandbox.run("ghostpaw", "init", "--yes"))
    connected = _read_settings(sandbox)
    again = json.loads(sandbox.run("ghostpaw", "init", "--yes", "--json"))
    is_same = again["outcome"] == "no_op" and _read_settings(sandbox) == connected
    yield "init: a second run changes nothing", is_same

    belief = {"claim": GUARD, "source": "explicit", "before": ["mkdir stamp"]}
    turns: list[Turn] = [("mcp__ghostpaw__remember_belief", belief), "Done."]
    sent = sandbox.converse(*CLAUDE, "From now on, leave the stamps alone.", turns=turns)
    yield "a conversation: the brief, once", sent[0].count(BRIEF) == 1 and RULE in sent[0]
    yield "a conversation: the first soul", "learn from their corrections" in sent[0]
    yield "a conversation: the prompt's hook", "keep it with remember_belief" in sent[0]
    sent = sandbox.converse(*CLAUDE, "Go on", turns=[("Bash", {"command": "mkdir stamp"})])
    has_run = (sandbox.worktree / "stamp").exists()
    yield "a conversation: a guard stops a command", "Codex guard" in sent[1] and not has_run
    yield "week: what was learned", GUARD in sandbox.run("ghostpaw", "week")

    print(sandbox.run("ghostpaw", "uninstall", "--yes"))
    yield "uninstall: the settings are as they were", _read_settings(sandbox) == before
    yield "uninstall: the data stays", (sandbox.home / ".ghostpaw/codex.db").is_file()
    request = sandbox.converse(*CLAUDE, "hello", turns=[])[0]
    yield "uninstall: no hook or tool", BRIEF not in request and "mcp__ghostpaw" not in request


def _read_settings(sandbox: Sandbox) -> dict[Path, object]:
    """Claude Code keeps its own state beside its servers, so only those count of that file."""
    settings: dict[Path, object] = {}
    for name in (".claude/settings.json", ".claude/skills", ".gemini", ".codex", ".agents"):
        top = sandbox.home / name
        for path in (top, *top.glob("**/*")):
            if path.exists():
                settings[path] = path.is_file() and path.read_bytes()
    state = sandbox.home / ".claude.json"
    settings[state] = None
    if state.exists():
        settings[state] = json.loads(state.read_text()).get("mcpServers")
    return settings


def main() -> None:
    trials = {"wheels": check_wheels, "git": check_git, "plugin": check_plugin}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with the clients' commands")
    parser.add_argument("trials", nargs="*", default=list(trials))
    options = parser.parse_args()
    results = []
    for name in options.trials:
        with open_sandbox(options.programs) as sandbox:
            results.append(report_checks(name, trials[name](sandbox)))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
