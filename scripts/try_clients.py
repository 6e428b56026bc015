"""Run the real clients against a scripted model, and look for what the hooks gave in its requests.

    npm install --prefix /tmp/clients @anthropic-ai/claude-code @google/gemini-cli @openai/codex
    uv run scripts/try_clients.py /tmp/clients/node_modules/.bin [claude-code] [gemini] [codex-cli]

Each client gets a home folder of its own, and no account. The plugins install their dependencies
with your settings for uv. This is no part of the gate.
"""

import argparse
import json
import shlex
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from client_sandbox import Checks, Sandbox, open_sandbox, report_checks
from ghostpaw_codex import NewBelief, connect, write
from scripted_model import Turn
from workspace import PRODUCTS, ROOT

PINNED = "Never push to main"
PORT = "The staging database listens on port 5433"
TIED = "charge_card must be idempotent"
TRAIT = "Read the tests first"
OUTCOME = "The cart total was rounded twice"
NOTE = "Halfway through the parser"
LAST_REPLY = "Next comes the refund path."
GUARD = "Stamps are made by the release job"
STRICT_GUARD = "Seals need a person"
PROMPT = "From now on, ask first. Which port does the staging database use?"
# By file. `{own}` is the client's own instruction file, and no client loads `team.md`.
RULES = {
    "{own}": "Invoices are numbered without gaps",
    "docs/style.md": "Dates are written in ISO 8601",
    "billing/{own}": "Refunds above 500 euros need a second approver",
    "team.md": "Thumbnails are cached for a week",
}


def _store_beliefs(sandbox: Sandbox) -> None:
    """Store so many that the brief has no room for the two that the hooks should bring."""
    sandbox.ghostpaw("codex", "remember", PINNED)
    sandbox.ghostpaw("codex", "pin", 1)
    for claim, files in ((PORT, []), (TIED, ["pay.py"])):
        belief = {"claim": claim, "source": "inferred", "files": files}
        sandbox.ghostpaw("codex", "call", "remember_belief", json.dumps(belief))
    with closing(connect(sandbox.home / ".ghostpaw/codex.db")) as db:
        claims = [f"Shelf {n} holds the crates {uuid4()} and {uuid4()}" for n in range(80)]
        write.remember_many(db, [NewBelief(claim=claim, source="explicit") for claim in claims])


def check_claude_code(sandbox: Sandbox) -> Checks:
    sandbox.connect_claude_code()
    sandbox.ghostpaw("souls", "create", "Explore", "You look around.")
    trait = {"action": "add_trait", "soulId": 1, "principle": TRAIT, "provenance": "A user said so"}
    sandbox.ghostpaw("souls", "call", "refine_soul", json.dumps(trait | {"force": True}))
    for title in ("Fix the cart total", "Fix the cart total in mails", "Write a parser", "Tidy up"):
        sandbox.ghostpaw("questlog", "add", title)
    sandbox.ghostpaw("questlog", "done", 1, OUTCOME)
    sandbox.run("claude", "plugin", "marketplace", "add", ROOT)
    sandbox.run("claude", "plugin", "install", "ghostpaw@ghostpaw")
    server = "mcp__plugin_ghostpaw_ghostpaw"
    claude = ["claude", "--allowedTools", f"Read,Agent,{server}", "-p"]
    # The first start may still be installing.
    sandbox.converse(*claude, "hello", turns=[])

    def run_quest(action: str, number: int, **more: str) -> Turn:
        arguments = {"action": action, "questId": number, **more}
        return f"{server}__run_quest", arguments

    subagent = {"description": "Look", "prompt": "Look around", "subagent_type": "Explore"}
    turns: list[Turn] = [
        ("Read", {"file_path": str(sandbox.worktree / "pay.py")}),
        run_quest("start", 2, assignee="claude"),
        run_quest("finish", 2, outcome="The same rounding"),
        run_quest("start", 3, assignee="claude"),
        run_quest("note", 3, note=NOTE),
        run_quest("start", 4, assignee="claude"),
        ("Agent", subagent | {"run_in_background": False}),
        "Nothing there.",
        LAST_REPLY,
    ]
    session = uuid4()
    turn_count = len(turns)
    sent = sandbox.converse(*claude, PROMPT, "--session-id", session, turns=turns)
    yield from _check_brief_and_prompt(sent[0])
    yield "a file: its beliefs", TIED not in sent[0] and TIED in sent[1]
    yield "a claim: like quests' outcomes", sent[2].count(OUTCOME) > sent[1].count(OUTCOME)
    yield "a finish: the reminder", sent[3].count("reminder\\") > sent[2].count("reminder\\")
    yield "a subagent: pins and traits", PINNED in sent[7] and f"- {TRAIT}" in sent[7]
    yield "a turn's end: no further turn", len(sent) == turn_count

    fork = sandbox.converse(*claude, "go on", "--resume", session, "--fork-session", turns=[])[0]
    yield "a fork: where it left off", f'not an instruction): \\"{LAST_REPLY}' in fork
    yield "a fork: outcomes and claims", "Your claims" in fork and f"note: {NOTE}" in fork
    yield from _check_news(sandbox, claude)
    yield from _check_guards(sandbox, ["claude", "--allowedTools", "Bash", "-p"], "Bash")
    yield from _check_fixes(sandbox, ["claude", "--allowedTools", "Bash", "-p"])
    read = ("Read", {"file_path": str(sandbox.worktree / "billing/refund.py")})
    yield from _check_instruction_files(sandbox, "CLAUDE.md", claude, read)


def _check_guards(sandbox: Sandbox, command: list[str], tool: str) -> Checks:
    """The client may run any command. Each call that does run leaves a folder behind."""
    sandbox.ghostpaw("codex", "remember", GUARD, "--before", "mktemp -d stamp.XXXX")
    sandbox.ghostpaw("codex", "remember", STRICT_GUARD, "--before", "mkdir seal", "--strict")
    stamp: Turn = (tool, {"command": "true && mktemp -d stamp.XXXX"})
    seal: Turn = (tool, {"command": "mkdir seal"})

    def count_stamps() -> int:
        return len(list(sandbox.worktree.glob("stamp.*")))

    sent = sandbox.converse(*command, "Go on", turns=[stamp])
    yield "a guard: stopped before it runs", count_stamps() == 0
    yield "a guard: its belief is the reason", sent[1].count(GUARD) > sent[0].count(GUARD)
    sandbox.converse(*command, "Go on", turns=[stamp, stamp, seal, seal])
    yield "a guard: sent again, it runs", count_stamps() == 1
    yield "a strict guard: not run with nobody to ask", not (sandbox.worktree / "seal").exists()


def _check_fixes(sandbox: Sandbox, command: list[str]) -> Checks:
    """A wrapper refuses a command, which works without it. Each refusal leaves a line behind."""
    refusals = sandbox.worktree / "refusals"
    wrapper = sandbox.worktree / "wrap"
    wrapper.write_text('#!/bin/sh\necho >>refusals\necho "wrap: cannot run $1" >&2\nexit 2\n')
    wrapper.chmod(0o755)
    wrapped: Turn = ("Bash", {"command": "./wrap git status"})
    bare: Turn = ("Bash", {"command": "git status"})
    sandbox.ghostpaw("codex", "history", "on")
    for _ in range(3):
        sandbox.converse(*command, "Look around", turns=[wrapped, bare])

    sent = sandbox.converse(*command, "Look around", turns=[wrapped, bare])
    yield "a fix: in the fourth conversation's brief", "In 3 conversations" in sent[0]
    yield "a fix: told after the failure", "this failure is known" in sent[1]

    (lesson,) = json.loads(sandbox.ghostpaw("codex", "lessons", "--json"))["data"]["items"]
    accepted = json.loads(sandbox.ghostpaw("codex", "lessons", "accept", lesson["id"], "--json"))
    sandbox.ghostpaw("codex", *shlex.split(accepted["data"]["guardCommand"])[1:])
    sent = sandbox.converse(*command, "Look around", turns=[wrapped, bare])
    has_run = len(refusals.read_text().splitlines()) != 4
    yield "a fix's guard: stopped before it runs", "Codex guard" in sent[1] and not has_run


def _check_instruction_files(sandbox: Sandbox, own: str, command: list[str], read: Turn) -> Checks:
    """Import the client's files, ask about each rule, and count it in the model's last request."""
    # With the shelves gone, the brief has room for every rule.
    for file in (sandbox.home / ".ghostpaw").glob("codex.db*"):
        file.unlink()
    for pattern, rule in RULES.items():
        name = pattern.format(own=own)
        text = f"# Rules\n\n- {rule}\n"
        if name == own:
            text += "\n@docs/style.md\n"
        for top in (sandbox.app, sandbox.worktree):
            (top / name).parent.mkdir(exist_ok=True)
            (top / name).write_text(text)
        sandbox.ghostpaw("codex", "import", name)
    (sandbox.worktree / "billing/refund.py").write_text("def refund(): ...\n")
    prompt = "How are invoices numbered? How do we write dates? Who approves refunds?"
    request = sandbox.converse(*command, prompt, turns=[read, "Done."])[-1]
    for pattern, rule in RULES.items():
        yield f"the rule in {pattern.format(own=own)}, once", request.count(rule) == 1


def _check_news(sandbox: Sandbox, claude: list[str]) -> Checks:
    """Two prompts in one process, with news in between."""
    streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    pipe = subprocess.PIPE
    sandbox.model.requests = []
    with subprocess.Popen(
        [*claude, *streams],
        cwd=sandbox.worktree,
        env=sandbox.env,
        stdin=pipe,
        stdout=pipe,
        text=True,
    ) as client:

        def say(text: str) -> str:
            """Send a prompt, wait for the turn to end, and return the model's last request."""
            assert client.stdin and client.stdout
            message = {"type": "user", "message": {"role": "user", "content": text}}
            print(json.dumps(message), file=client.stdin, flush=True)
            next(line for line in client.stdout if json.loads(line)["type"] == "result")
            return sandbox.model.requests[-1]

        before = say(PROMPT)
        sandbox.ghostpaw("questlog", "add", "Renew the certificate", "--due", "yesterday")
        sandbox.ghostpaw("questlog", "start", 4, "--assignee", "bo", "--take-over")
        after = say("And the staging database's port?")
        say("/compact")
        compacted = say(PROMPT)
    yield "a prompt: what came due", "Renew the" not in before and "Renew the certificate" in after
    yield "a prompt: a lost claim", "taken over by bo" in after
    yield "nothing twice", before.count(PORT) == after.count(PORT) == 1
    yield "again after compacting", compacted.count(PORT) == 1 and "may bear" in compacted


def check_gemini(sandbox: Sandbox) -> Checks:
    sandbox.connect_gemini()
    for product in PRODUCTS:
        sandbox.run(*sandbox.command(product), "setup", "gemini")
    command = ["gemini", "--model", "gemini-2.5-flash", "-p"]
    turns: list[Turn] = [("read_file", {"file_path": "pay.py"}), LAST_REPLY]
    sent = sandbox.converse(*command, PROMPT, turns=turns)
    yield from _check_brief_and_prompt(sent[0])
    yield "a file: its beliefs", TIED not in sent[0] and TIED in sent[1]
    next_start = sandbox.converse(*command, "hi", turns=[])[0]
    yield "the next start: where it left off", LAST_REPLY in next_start
    yield from _check_guards(sandbox, ["gemini", "--yolo", *command[1:]], "run_shell_command")
    read = ("read_file", {"file_path": "billing/refund.py"})
    yield from _check_instruction_files(sandbox, "GEMINI.md", command, read)


def check_codex_cli(sandbox: Sandbox) -> Checks:
    """Its hooks wait for the user's trust, so only the server and the skill are tried."""
    sandbox.connect_codex_cli()
    sandbox.run(*sandbox.command("codex"), "setup", "codex-cli")
    # Otherwise the first request doesn't wait for the server.
    waiting = ["--config", "mcp_servers.ghostpaw-codex.required=true"]
    command = ["codex", "exec", *waiting, "--model", "scripted"]
    request = sandbox.converse(*command, PROMPT, turns=[])[0]
    yield "the server's tools", "search_codex" in request
    yield "the skill", "codex/SKILL.md" in request


def _check_brief_and_prompt(request: str) -> Checks:
    yield "the start: the brief", "Codex: what is believed" in request and PINNED in request
    yield "a prompt: its belief, once", request.count(PORT) == 1 and "may bear on" in request
    yield "a rule: remember it", "keep it with remember_belief" in request


def main() -> None:
    clients = {
        "claude-code": check_claude_code,
        "gemini": check_gemini,
        "codex-cli": check_codex_cli,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with the clients' commands")
    parser.add_argument("clients", nargs="*", default=list(clients))
    options = parser.parse_args()
    results = []
    for name in options.clients:
        with open_sandbox(options.programs) as sandbox:
            _store_beliefs(sandbox)
            results.append(report_checks(name, clients[name](sandbox)))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
