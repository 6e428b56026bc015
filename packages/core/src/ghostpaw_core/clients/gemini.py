"""Google's Gemini CLI."""

import json
import os
from pathlib import Path

from ghostpaw_core.clients._interface import Event, SettingsFiles, SetupClient

_EVENT_NAMES = {
    "start": "SessionStart",
    "prompt": "BeforeAgent",
    "file": "AfterTool",
    "stop": "AfterAgent",
    "compact": "PreCompress",
}
_MATCHERS = {
    "file": "^(read_file|write_file|replace)$",
    # The automatic PreCompress comes in every turn, whether or not anything is compressed.
    "compact": "manual",
}
# The files that a prompt names with `@` are appended to it.
_ATTACHED_FILES = r"(?s)--- Content from referenced files ---.*"


class GeminiCli(SetupClient):
    name = "gemini"
    title = "Gemini CLI"
    position = 3

    event_names = _EVENT_NAMES
    matchers = _MATCHERS
    project_variable = "CLAUDE_PROJECT_DIR"
    path_fields = ("file_path", "absolute_path", "path")
    reply_fields = (*SetupClient.reply_fields, "prompt_response")
    wrapper_tags = ("hook_context",)
    prompt_tags = ("hook_context", "session_context")
    prompt_additions = (_ATTACHED_FILES,)

    # In milliseconds.
    hook_timeout = 15_000
    trust_notice = (
        "It asks you to trust the folder and the tools. Without a terminal, it offers the "
        'tools only if you add "trust": true to the server.'
    )

    def format_reply(self, event: Event, text: str) -> str:
        return json.dumps({"hookSpecificOutput": {"additionalContext": text}})

    def user_folders(self) -> list[Path]:
        return [Path.home() / ".gemini", self.settings_files(None).servers.parent]

    def settings_files(self, project: Path | None) -> SettingsFiles:
        top = project or Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
        settings = top / ".gemini/settings.json"
        return SettingsFiles(servers=settings, hooks=settings, skills=top / ".gemini/skills")


CLIENT = GeminiCli()
