"""Using the repository as a stranger would: from copies, in environments of their own."""

import json
import os
import shutil
import subprocess
import sys

from tests.support import ROOT

UV = os.environ.get("UV") or shutil.which("uv")

# For each product, a call that stores something, and what its brief must then say.
WRITES = {
    "codex": ("remember_belief", {"claim": "Deploys go out on Tuesdays", "source": "explicit"}),
    "questlog": (
        "shape_work",
        {"action": "create_quest", "quest": {"title": "Deploy on Tuesdays"}},
    ),
    "souls": ("manage_soul", {"action": "create", "name": "Ada", "essence": "Deploy on Tuesdays"}),
}
STORED = "on Tuesdays"

_SHIPPED = ("packages", "scripts", "docs/reference", ".claude-plugin", ".agents")
_TOP_FILES = ("pyproject.toml", "budgets.json", "api-surface.json")


def copy_repository(folder):
    """The working tree's shipped files, with no lock file, environment or history."""
    for name in _SHIPPED:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in _TOP_FILES:
        shutil.copy(ROOT / name, folder)
    return folder


def outside_environment():
    """The environment without ours, so that nothing can be imported from the checkout."""
    ours = ("PYTHONPATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "CLAUDE_PROJECT_DIR")
    kept = {name: value for name, value in os.environ.items() if name not in ours}
    return kept | {"UV_PYTHON": sys._base_executable}


def run(*command, cwd=None, env=None, stdin="", status=0):
    """The finished process, which must have ended with `status`."""
    done = subprocess.run(
        [*map(str, command)],
        cwd=cwd,
        env=outside_environment() | (env or {}),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=900,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def commit_all(folder, message):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    plain = {"GIT_CONFIG_GLOBAL": os.devnull}
    run("git", "init", "--quiet", cwd=folder, env=plain)
    run("git", "add", "--all", cwd=folder, env=plain)
    run("git", *identity, "commit", "--allow-empty", "-m", message, cwd=folder, env=plain)


def store_over_mcp(product, *server, **options):
    """Start the server, make the product's write, and check that it succeeded."""
    tool, arguments = WRITES[product]
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    reply = json.loads(run(*server, stdin=f"{request}\n", **options).stdout)
    assert reply["result"]["structuredContent"]["outcome"] == "success"


def read_json(file):
    return json.loads(file.read_text("utf-8"))
