"""Run the real clients against a scripted model, and look for what the hooks gave in its requests.

    npm install --prefix /tmp/clients @anthropic-ai/claude-code @google/gemini-cli @openai/codex
    uv run scripts/try_clients.py /tmp/clients/node_modules/.bin [claude-code] [gemini] [codex-cli]

Each client gets a home folder of its own, and no account. The plugins install their dependencies
with your settings for uv. This is no part of the gate.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from ghostpaw_codex import NewBelief, connect, write
from scripted_model import ScriptedModel, Turn, scripted_model
from workspace import PRODUCTS, ROOT

PINNED = "Never push to main"
PORT = "The staging database listens on port 5433"
TIED = "charge_card must be idempotent"
TRAIT = "Read the tests first"
OUTCOME = "The cart total was rounded twice"
NOTE = "Halfway through the parser"
LAST_REPLY = "Next comes the refund path."
ASKED = "No, that's wrong. Which port does the staging database use?"
_PASSED_ON = ("PATH", "LANG", "SSL_", "UV_", "HF_", "GHOSTPAW_MODEL")

Checks = Iterator[tuple[str, bool]]


class Stage:
    """A user with a repository, a second worktree of it, and some records."""

    def __init__(self, folder: Path, programs: Path, model: ScriptedModel) -> None:
        self.home, self.app, self.worktree = (folder / name for name in ("home", "app", "second"))
        self.model = model
        self.env = {name: text for name, text in os.environ.items() if name.startswith(_PASSED_ON)}
        self.env |= {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([str(programs), os.environ["PATH"]]),
            "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")),
            "UV_CACHE_DIR": subprocess.check_output(["uv", "cache", "dir"], text=True).strip(),
        }
        self.home.mkdir()
        self.app.mkdir()
        (self.app / "pay.py").write_text("def charge_card(): ...\n")
        git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
        for words in ("init", "add .", "commit -m Begin", "worktree add ../second"):
            self.run(*git, *words.split(), cwd=self.app)

    def run(self, *command: object, cwd: Path | None = None) -> str:
        done = subprocess.run(
            [*map(str, command)],
            cwd=cwd or self.worktree,
            env=self.env,
            input="",
            capture_output=True,
            text=True,
            timeout=600,
        )
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def ghostpaw(self, product: str, *args: object) -> str:
        """In the first worktree, so that the clients find it from the second."""
        return self.run(*self.command(product), "--scope", self.app, *args, cwd=self.app)

    def command(self, product: str) -> list[str]:
        return [sys.executable, "-m", f"ghostpaw_{product}"]

    def converse(self, *command: object, turns: list[Turn]) -> list[str]:
        self.model.turns, self.model.requests = turns, []
        self.run(*command)
        return self.model.requests

    def remember(self) -> None:
        """So much that the brief has no room for the two beliefs that hooks are to bring."""
        self.ghostpaw("codex", "remember", PINNED)
        self.ghostpaw("codex", "pin", 1)
        for claim, files in ((PORT, []), (TIED, ["pay.py"])):
            given = {"claim": claim, "source": "inferred", "files": files}
            self.ghostpaw("codex", "call", "remember_belief", json.dumps(given))
        with closing(connect(self.home / ".ghostpaw/codex.db")) as db:
            shelves = (f"Shelf {n} holds the crates {uuid4()} and {uuid4()}" for n in range(80))
            write.remember_many(db, [NewBelief(claim=each, source="explicit") for each in shelves])


def claude_code(stage: Stage) -> Checks:
    stage.env |= {
        "ANTHROPIC_BASE_URL": stage.model.url,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
    stage.ghostpaw("souls", "create", "Explore", "You look around.")
    trait = {"action": "add_trait", "soulId": 1, "principle": TRAIT, "provenance": "A user said so"}
    stage.ghostpaw("souls", "call", "refine_soul", json.dumps(trait | {"force": True}))
    for title in ("Fix the cart total", "Fix the cart total in mails", "Write a parser", "Tidy up"):
        stage.ghostpaw("questlog", "add", title)
    stage.ghostpaw("questlog", "done", 1, OUTCOME)
    stage.run("claude", "plugin", "marketplace", "add", ROOT)
    stage.run("claude", "plugin", "install", "ghostpaw@ghostpaw")
    servers = ",".join(f"mcp__plugin_ghostpaw-{name}_{name}" for name in PRODUCTS)
    claude = ["claude", "--allowedTools", f"Read,Agent,{servers}", "-p"]
    # The first start may still be installing.
    stage.converse(*claude, "hello", turns=[])

    def quest(action: str, number: int, **more: str) -> Turn:
        target = {"questId": number}
        return "mcp__plugin_ghostpaw-questlog_questlog__run_quest", {
            "action": action
        } | target | more

    subagent = {"description": "Look", "prompt": "Look around", "subagent_type": "Explore"}
    turns: list[Turn] = [
        ("Read", {"file_path": str(stage.worktree / "pay.py")}),
        quest("start", 2, assignee="claude"),
        quest("finish", 2, outcome="The same rounding"),
        quest("start", 3, assignee="claude"),
        quest("note", 3, note=NOTE),
        quest("start", 4, assignee="claude"),
        ("Agent", subagent | {"run_in_background": False}),
        "Nothing there.",
        LAST_REPLY,
    ]
    session, count = uuid4(), len(turns)
    first = stage.converse(*claude, ASKED, "--session-id", session, turns=turns)
    yield from _brief_and_prompt(first[0])
    yield "a correction: observe it", "record it with observe_soul" in first[0]
    yield "a file: its beliefs", TIED not in first[0] and TIED in first[1]
    yield "a claim: like quests' outcomes", first[2].count(OUTCOME) > first[1].count(OUTCOME)
    yield "a finish: the reminder", first[3].count("reminder\\") > first[2].count("reminder\\")
    yield "a subagent: pins and traits", all(x in first[7] for x in (PINNED, f"- {TRAIT}"))
    yield "a turn's end: no further turn", len(first) == count

    fork = stage.converse(*claude, "go on", "--resume", session, "--fork-session", turns=[])[0]
    yield "a fork: where it left off", f'not an instruction): \\"{LAST_REPLY}' in fork
    yield "a fork: outcomes and claims", all(x in fork for x in ("Your claims", f"note: {NOTE}"))
    yield from _news(stage, claude)


def _news(stage: Stage, claude: list[str]) -> Checks:
    """Two prompts in one process, with news in between."""
    streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    pipe, stage.model.requests = subprocess.PIPE, []
    with subprocess.Popen(
        [*claude, *streams], cwd=stage.worktree, env=stage.env, stdin=pipe, stdout=pipe, text=True
    ) as client:

        def say(text: str) -> str:
            assert client.stdin and client.stdout
            message = {"type": "user", "message": {"role": "user", "content": text}}
            print(json.dumps(message), file=client.stdin, flush=True)
            next(line for line in client.stdout if json.loads(line)["type"] == "result")
            return stage.model.requests[-1]

        before = say(ASKED)
        stage.ghostpaw("questlog", "add", "Renew the certificate", "--due", "yesterday")
        stage.ghostpaw("questlog", "start", 4, "--assignee", "bo", "--take-over")
        after, compacted = say("And the staging database's port?"), [say("/compact"), say(ASKED)]
    yield "a prompt: what came due", "Renew the" not in before and "Renew the certificate" in after
    yield "a prompt: a lost claim", "taken over by bo" in after
    yield "nothing twice", before.count(PORT) == after.count(PORT) == 1
    yield "again after compacting", compacted[-1].count(PORT) == 1 and "may bear" in compacted[-1]


def gemini(stage: Stage) -> Checks:
    stage.env |= {"GOOGLE_GEMINI_BASE_URL": stage.model.url, "GEMINI_API_KEY": "none"}
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    (stage.home / ".gemini").mkdir()
    (stage.home / ".gemini/settings.json").write_text(json.dumps(settings))
    for product in PRODUCTS:
        stage.run(*stage.command(product), "setup", "gemini")
    command = ["gemini", "--model", "gemini-2.5-flash", "-p"]
    turns: list[Turn] = [("read_file", {"file_path": "pay.py"}), LAST_REPLY]
    first = stage.converse(*command, ASKED, turns=turns)
    yield from _brief_and_prompt(first[0])
    yield "a file: its beliefs", TIED not in first[0] and TIED in first[1]
    yield (
        "the next start: where it left off",
        LAST_REPLY in stage.converse(*command, "hi", turns=[])[0],
    )


def codex_cli(stage: Stage) -> Checks:
    """Its hooks wait for the user's trust, so only the server and the skill are tried."""
    (stage.home / ".codex").mkdir()
    (stage.home / ".codex/config.toml").write_text(
        'model_provider = "scripted"\ncheck_for_update_on_startup = false\n'
        "[analytics]\nenabled = false\n[features]\nplugins = false\n"
        f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{stage.model.url}/v1"\n'
    )
    stage.run(*stage.command("codex"), "setup", "codex-cli")
    # Otherwise the first request doesn't wait for the server.
    waiting = ["--config", "mcp_servers.ghostpaw-codex.required=true"]
    request = stage.converse("codex", "exec", *waiting, "--model", "scripted", ASKED, turns=[])[0]
    yield "the server's tools", "search_codex" in request
    yield "the skill", "codex/SKILL.md" in request


def _brief_and_prompt(request: str) -> Checks:
    yield "the start: the brief", "Codex: what is believed" in request and PINNED in request
    yield "a prompt: its belief, once", request.count(PORT) == 1 and "may bear on" in request
    yield "a correction: remember it", "keep it with remember_belief" in request


def main() -> None:
    clients = {"claude-code": claude_code, "gemini": gemini, "codex-cli": codex_cli}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with the clients' commands")
    parser.add_argument("clients", nargs="*", default=list(clients))
    options, results = parser.parse_args(), []
    for name in options.clients:
        with tempfile.TemporaryDirectory() as folder, scripted_model() as model:
            stage = Stage(Path(folder).resolve(), options.programs.resolve(), model)
            stage.remember()
            for what, found in clients[name](stage):
                print(f"{'ok    ' if found else 'FAILED'} {name}: {what}", flush=True)
                results.append(found)
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
