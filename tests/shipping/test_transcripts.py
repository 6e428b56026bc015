"""The README and the tutorial print what they show. `…` stands for what differs each time."""

import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from ghostpaw_core.embeddings.model_files import configured_model
from tests.shipping.support import run
from tests.support import ROOT
from tests.transcripts import ClaudeChat

_BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
# Only a busy machine shows these lines.
_PROGRESS = re.compile(r"^[A-Z]\w+ing: \d+ of \d+\n", re.MULTILINE)
_COMMAND = re.compile(r"^(laptop)?\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
AGENTS_MD = "# Rules\n\n- Use pnpm, not npm.\n- Deploys go out on Tuesdays.\n"


class Machine:
    """A home with a clone of `shop`, and a Dropbox folder that it shares with the other."""

    def __init__(self, home):
        self.home, self.exports = home, []
        run("git", "init", "--quiet", home / "shop")
        run("git", "remote", "add", "origin", "git@example.org:acme/shop.git", cwd=home / "shop")
        (home / "shop" / "AGENTS.md").write_text(AGENTS_MD)
        (home.parent / "Dropbox").mkdir(exist_ok=True)
        (home / "Dropbox").symlink_to(home.parent / "Dropbox")

    def repeat_a_mistake(self):
        for _ in range(3):
            chat = ClaudeChat(self.home / "shop")
            chat.prompt("Run the tests")
            chat.command("npm test", error="This project is configured to use pnpm")
            chat.command("pnpm test")

    def type(self, command):
        """What a terminal would show. Every question gets a yes."""
        self.exports += [command] * command.startswith("export ")
        settings = {name: value for name, value in os.environ.items() if "GHOSTPAW" not in name}
        settings |= {
            "HOME": str(self.home),
            "CLAUDE_CONFIG_DIR": str(self.home / ".claude"),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HF_HUB_CACHE": str(configured_model().folder.parent),
            "GHOSTPAW_AUTHOR": f"me@{self.home.name}",
            "COLUMNS": "110",
            "TERM": "xterm",
        }
        ours, theirs = pty.openpty()
        script, shown = "\n".join([*self.exports, command]), b""
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        with subprocess.Popen(
            ["sh", "-c", script], cwd=self.home / "shop", env=settings, **streams
        ):
            os.close(theirs)
            with suppress(OSError):  # Linux ends a terminal's output with an error.
                while chunk := os.read(ours, 4096):
                    shown += chunk
                    if shown.endswith(b"]: "):
                        os.write(ours, b"y\n")
        os.close(ours)
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", shown.decode())


def tidy(text):
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


def test_the_readmes_lesson_and_guard_read_as_it_shows(tmp_path, model, monkeypatch):
    readme, machine = (ROOT / "README.md").read_text("utf-8"), Machine(tmp_path / "desk")
    first_command = re.search(r"^uv run ghostpaw-codex .*", readme, re.MULTILINE)[0]
    assert "Found 1 belief" in machine.type(first_command.replace("uv run ", ""))

    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(machine.home / ".claude"))
    machine.repeat_a_mistake()
    lesson, stop = re.findall(r"```text\n(.*?)\n```", readme, re.DOTALL)
    assert lesson in machine.type("ghostpaw init").replace("\r", "")
    machine.type('ghostpaw-codex lessons accept 1 "Run the tests with pnpm" --scope .')
    machine.type('ghostpaw-codex correct 4 --before "npm test" --scope .')
    event = '{"session_id": "1", "tool_name": "Bash", "tool_input": {"command": "npm test"}}'
    reply = json.loads(machine.type(f"echo '{event}' | GHOSTPAW_SCOPE=. ghostpaw hook command"))
    assert reply["hookSpecificOutput"]["permissionDecisionReason"] == stop


def test_the_tutorial_prints_what_it_shows(tmp_path, model, monkeypatch):
    machines = {None: Machine(tmp_path / "desk"), "laptop": Machine(tmp_path / "laptop")}
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "desk/.claude"))
    machines[None].repeat_a_mistake()
    parts = _COMMAND.split("".join(_BLOCK.findall((ROOT / "docs/tutorial.md").read_text("utf-8"))))[
        1:
    ]
    assert parts
    for machine, command, expected in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        shown = _PROGRESS.sub("", tidy(machines[machine].type(command)))
        pattern = ".*".join(map(re.escape, tidy(expected).split("…")))
        assert re.fullmatch(pattern, shown, re.DOTALL), f"$ {command}\n{shown}"
