"""OpenAI's Codex CLI."""

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ghostpaw_core.clients._instructions import Instructions, Workplace, read_files
from ghostpaw_core.clients._interface import Fields, SettingsFiles, SetupClient, read_field

if TYPE_CHECKING:
    from ghostpaw_core.clients._one_shot import OneShot
    from ghostpaw_core.clients._transcripts import Transcripts

_EVENT_NAMES = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "file": "PostToolUse",
    # It has no event for a failure, and PostToolUse doesn't say how a command ended.
    "command": "PreToolUse",
    "subagent": "SubagentStart",
    "stop": "Stop",
}
_MATCHERS = {"file": "apply_patch", "command": "^Bash$"}
# A line of a patch such as `*** Update File: src/pay.py`.
PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$"
# Its editor extension puts open tabs, the selection and attached files before the typed words.
_PROMPT_TAGS = (
    "environment_context",
    "hook_prompt",
    "subagent_notification",
    "turn_aborted",
    "user_instructions",
)
_EDITOR_CONTEXT = (
    r"(?s)\A\s*# (?:Context from my IDE setup|Files mentioned by the user):"
    r".*\n## My request(?: for Codex)?:"
)
# Of the project's instruction files together, it reads this much by default.
_MOST_INSTRUCTION_BYTES = 32 * 1024


class CodexCli(SetupClient):
    name = "codex-cli"
    title = "Codex CLI"
    position = 2

    event_names = _EVENT_NAMES
    matchers = _MATCHERS
    # It cuts the middle out of a hook's text at 10,000 bytes. The rest is for the JSON around it.
    size_limit = 9_800
    # Escapes would double the size of Chinese, but PowerShell may garble what isn't ASCII.
    escapes_non_ascii = os.name == "nt"
    # `hook_prompt` is a stop hook's feedback.
    prompt_tags = _PROMPT_TAGS
    prompt_additions = (_EDITOR_CONTEXT,)

    program = "codex"
    servers_key = "mcp_servers"
    trust_notice = (
        "It skips the hooks until you trust them with /hooks, and reads a project's "
        "settings only if you trust the project."
    )

    def read_paths(self, tool_input: Fields) -> list[str]:
        patch = read_field(tool_input, "command")
        return [*super().read_paths(tool_input), *re.findall(PATCHED_FILE, patch)]

    def measure_text(self, text: str) -> int:
        """In bytes, as the reply's JSON has them."""
        quoted = json.dumps(text, ensure_ascii=self.escapes_non_ascii)
        return len(quoted.encode(errors="backslashreplace")) - len('""')

    def read_instructions(self, workplace: Workplace) -> Instructions:
        """It follows no imports, and reads nothing below the folder that it was started in."""
        loaded = _read_agents_file(self.settings_files(None).servers.parent)
        room = _MOST_INSTRUCTION_BYTES
        for folder in workplace.folders_from_top():
            for file, text in _read_agents_file(folder).items():
                kept_bytes = text.encode()[:room]
                loaded[file] = kept_bytes.decode(errors="ignore")
                room -= len(kept_bytes)
        return loaded

    def load_one_shot(self) -> "OneShot":
        from ghostpaw_core.clients.codex_cli.one_shot import CodexCliOneShot

        return CodexCliOneShot()

    def load_transcripts(self) -> "Transcripts":
        from ghostpaw_core.clients.codex_cli.transcripts import CodexCliTranscripts

        return CodexCliTranscripts()

    def user_folders(self) -> list[Path]:
        return [Path.home() / ".codex", self.settings_files(None).servers.parent]

    def settings_files(self, project: Path | None) -> SettingsFiles:
        top = project or Path.home()
        folder = top / ".codex"
        if project is None:
            folder = Path(os.environ.get("CODEX_HOME") or folder)
        return SettingsFiles(folder / "config.toml", folder / "hooks.json", top / ".agents/skills")

    def forward_variables(self, names: list[str], entry: Fields) -> dict[str, Any]:
        """It gives a hook all of the user's variables, but a server only those listed here."""
        listed = entry.get("env_vars", [])
        return {"env_vars": [*listed, *(name for name in names if name not in listed)]}


def _read_agents_file(folder: Path) -> Instructions:
    return read_files([folder / "AGENTS.override.md"]) or read_files([folder / "AGENTS.md"])


CLIENT = CodexCli()
