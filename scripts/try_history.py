"""Let each real client hold a conversation, and have the others' agents find it in history.

    uv run scripts/try_history.py /tmp/clients/node_modules/.bin

The clients are installed as for `try_clients.py`. Nothing here needs a network, so it also runs in
a namespace that has only loopback. This is no part of the gate.
"""

import argparse
import json
import shlex
import sys
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from client_sandbox import Checks, Sandbox, open_sandbox, report_checks
from scripted_model import Turn
from workspace import ROOT

RULE = "Fix the rounding, and leave the schema alone"
PRIVATE = "Walrus"


class Client(NamedTuple):
    """`subject` is a word that only its own conversation has, and `fact` is only in the reply."""

    name: str
    command: list[str]
    tool_prefix: str
    subject: str
    fact: str


CLAUDE_CODE = Client(
    "claude-code",
    ["claude", "--allowedTools", "mcp__ghostpaw-codex", "-p"],
    "mcp__ghostpaw-codex__",
    "invoices",
    "They are numbered without gaps",
)
GEMINI = Client(
    "gemini",
    ["gemini", "--yolo", "--model", "gemini-2.5-flash", "-p"],
    "mcp_ghostpaw-codex_",
    "thumbnails",
    "They are cached for a week",
)
CODEX_CLI = Client(
    "codex-cli",
    # Without `required`, the first request doesn't wait for the server.
    ["codex", "exec", "-c", "mcp_servers.ghostpaw-codex.required=true", "--model", "scripted"],
    "mcp__ghostpaw_codex.",
    "refunds",
    "They need a second approver",
)
CLIENTS = (CLAUDE_CODE, GEMINI, CODEX_CLI)


def set_up(sandbox: Sandbox) -> None:
    """History is on before the first conversation, and no later command makes it read."""
    sandbox.connect_claude_code()
    sandbox.connect_gemini()
    sandbox.connect_codex_cli()
    _set_up_claude_code(sandbox)
    for client in (GEMINI, CODEX_CLI):
        sandbox.run(*sandbox.command("codex"), "setup", client.name)
    sandbox.ghostpaw("codex", "history", "on")


def _set_up_claude_code(sandbox: Sandbox) -> None:
    """The plugin would need a network to install, so this gives its server and its first hook."""
    codex = sandbox.command("codex")
    options = ["--scope", "user", "--env", "GHOSTPAW_SCOPE=."]
    sandbox.run("claude", "mcp", "add", "ghostpaw-codex", *options, "--", *codex, "mcp")
    plugin = json.loads((ROOT / "packages/codex/hooks/hooks.json").read_text())
    (start,) = plugin["hooks"]["SessionStart"]
    start["hooks"][0]["command"] = shlex.join([*codex, "hook"])
    (sandbox.home / ".claude").mkdir(exist_ok=True)
    settings = {"hooks": {"SessionStart": [start]}}
    (sandbox.home / ".claude/settings.json").write_text(json.dumps(settings))


def check_finding(sandbox: Sandbox) -> Checks:
    for client in CLIENTS:
        prompt = f"What about {client.subject}? <private>{PRIVATE}</private>"
        sandbox.converse(*client.command, prompt, turns=[client.fact])
    for seeker in CLIENTS:
        others = [client for client in CLIENTS if client != seeker]
        tool = f"{seeker.tool_prefix}search_codex"
        turns: list[Turn] = [(tool, {"query": one.subject, "within": "history"}) for one in others]
        sent = sandbox.converse(*seeker.command, "Look it up", turns=turns)
        for number, other in enumerate(others, 1):
            is_found = other.fact in sent[number] and f"What about {other.subject}?" in sent[number]
            yield f"{seeker.name} finds what {other.name} said", is_found
        is_unasked = any(other.fact in sent[0] for other in others)
        yield f"{seeker.name} gets nothing unasked", not is_unasked
        yield f"{seeker.name} gets nothing private", PRIVATE not in sent[-1]


def check_compaction(sandbox: Sandbox) -> Checks:
    """The scripted summary keeps nothing, so without the hook the request lacks the rule."""
    claude = CLAUDE_CODE.command

    def request_after_compaction() -> str:
        session = uuid4()
        sandbox.converse(*claude, RULE, "--session-id", session, turns=[])
        sandbox.converse(*claude, "And now the totals", "--resume", session, turns=[])
        sandbox.converse(*claude, "/compact", "--resume", session, turns=["We talked."])
        return sandbox.converse(*claude, "Go on", "--resume", session, turns=[])[0]

    request = request_after_compaction()
    yield "what was typed comes back, once", request.count(RULE) == 1
    yield "no other conversation comes with it", CLAUDE_CODE.subject not in request
    sandbox.env["GHOSTPAW_QUIET"] = "history"
    yield "without the recap it is lost", RULE not in request_after_compaction()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with the clients' commands")
    with open_sandbox(parser.parse_args().programs) as sandbox:
        set_up(sandbox)
        results = [
            report_checks("a search", check_finding(sandbox)),
            report_checks("a compaction", check_compaction(sandbox)),
        ]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
