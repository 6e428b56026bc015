"""What the trials of the real clients share: a user with no account, and the report."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scripted_model import ScriptedModel, Turn, scripted_model

_INHERITED_VARIABLES = ("PATH", "LANG", "SSL_", "UV_", "HF_", "GHOSTPAW_MODEL")

# What each check looks for, and whether it passed.
Checks = Iterator[tuple[str, bool]]


class Sandbox:
    """A user with a repository, a second worktree of it, and some records."""

    def __init__(self, folder: Path, programs: Path, model: ScriptedModel) -> None:
        self.home = folder / "home"
        self.app = folder / "app"
        self.worktree = folder / "second"
        self.model = model
        self.env = {
            name: text for name, text in os.environ.items() if name.startswith(_INHERITED_VARIABLES)
        }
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
        process = subprocess.run(
            [*map(str, command)],
            cwd=cwd or self.worktree,
            env=self.env,
            input="",
            capture_output=True,
            text=True,
            timeout=600,
        )
        if process.returncode:
            sys.exit(f"{command} failed:\n{process.stdout}{process.stderr}")
        return process.stdout

    def ghostpaw(self, product: str, *args: object) -> str:
        """Run a product in the first worktree. Clients must find its records from the second."""
        return self.run(*self.command(product), "--scope", self.app, *args, cwd=self.app)

    def command(self, product: str) -> list[str]:
        return [sys.executable, "-m", f"ghostpaw_{product}"]

    def converse(self, *command: object, turns: list[Turn]) -> list[str]:
        """Run a client while the model plays `turns`, and return the model's requests."""
        self.model.turns = turns
        self.model.requests = []
        self.run(*command)
        return self.model.requests

    def connect_claude_code(self) -> None:
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "none",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def connect_gemini(self) -> None:
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "none"}
        settings = {
            "security": {
                "auth": {"selectedType": "gemini-api-key"},
                "folderTrust": {"enabled": False},
            },
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        (self.home / ".gemini").mkdir()
        (self.home / ".gemini/settings.json").write_text(json.dumps(settings))

    def connect_codex_cli(self) -> None:
        (self.home / ".codex").mkdir()
        (self.home / ".codex/config.toml").write_text(
            'model_provider = "scripted"\ncheck_for_update_on_startup = false\n'
            "[analytics]\nenabled = false\n[features]\nplugins = false\n"
            '[model_providers.scripted]\nname = "scripted"\n'
            f'base_url = "{self.model.url}/v1"\n'
        )


@contextmanager
def open_sandbox(programs: Path) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory() as folder, scripted_model() as model:
        yield Sandbox(Path(folder).resolve(), programs.resolve(), model)


def report_checks(name: str, checks: Checks) -> bool:
    """Print each verdict as it comes, and return whether all passed."""
    results = []
    for check, passed in checks:
        verdict = "ok" if passed else "FAILED"
        print(f"{verdict:<6} {name}: {check}", flush=True)
        results.append(passed)
    return all(results)
