"""Google's Gemini CLI."""

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ghostpaw_core.clients._instructions import (
    Instructions,
    Workplace,
    follow_imports,
    read_files,
    read_setting,
)
from ghostpaw_core.clients._interface import (
    Event,
    Fields,
    Objection,
    SettingsFiles,
    SetupClient,
    read_field,
)

if TYPE_CHECKING:
    from ghostpaw_core.clients._one_shot import OneShot
    from ghostpaw_core.clients._transcripts import Transcripts

_EVENT_NAMES = {
    "start": "SessionStart",
    "prompt": "BeforeAgent",
    "file": "AfterTool",
    "command": "BeforeTool",
    # This follows every command. `read_error` tells those that failed.
    "failure": "AfterTool",
    "stop": "AfterAgent",
    "compact": "PreCompress",
}
_MATCHERS = {
    "file": "^(read_file|write_file|replace)$",
    "command": "^run_shell_command$",
    "failure": "^run_shell_command$",
    # The automatic PreCompress comes in every turn, whether or not anything is compressed.
    "compact": "manual",
}
# A command's result has the exit code only if it isn't 0. Only the client's own lines follow it.
_FAILED_RESULT = (
    r"(?s)(?:<untrusted_context[^>]*>\s*)?Output: (?P<error>.*\nExit Code: -?\d+)"
    r"(?:\n(?:Signal|Background PIDs|Process Group PGID): [^\n]*)*\s*(?:</untrusted_context>)?"
)
_MOST_IMPORT_HOPS = 5
# It keeps these from a server: by their name, or a proxy's address if it has a password.
_WITHHELD_VARIABLE = r"(?i)TOKEN|SECRET|PASSW|KEY|AUTH|CRED|PRIVATE|CERT|(?<!NO)_PROXY"
# The files that a prompt names with `@` are appended to it.
_ATTACHED_FILES = r"(?s)--- Content from referenced files ---.*"
_BACKGROUND_NEWS = r"(?s)Background execution update:\n<background_output>.*"


class GeminiCli(SetupClient):
    name = "gemini"
    title = "Gemini CLI"
    position = 3

    event_names = _EVENT_NAMES
    matchers = _MATCHERS
    starts_after_compaction = False
    project_variable = "GEMINI_PROJECT_DIR"
    path_fields = ("file_path", "absolute_path", "path")
    reply_fields = (*SetupClient.reply_fields, "prompt_response")
    shell_tools = ("run_shell_command",)
    # It takes an undocumented "ask", but then waits for ever if it has no terminal. That would
    # also turn a denial by the user's own policy into a question.
    can_ask = False
    wrapper_tags = ("hook_context",)
    prompt_tags = ("hook_context", "session_context")
    prompt_additions = (_ATTACHED_FILES, _BACKGROUND_NEWS)

    program = "gemini"
    # In milliseconds.
    hook_timeout = 15_000
    trust_notice = (
        "It asks you to trust the folder and the tools. Without a terminal, it offers the "
        'tools only if you add "trust": true to the server.'
    )

    def read_error(self, fields: Fields) -> str:
        response = fields.get("tool_response")
        if not isinstance(response, dict):
            return ""
        if failure := re.fullmatch(_FAILED_RESULT, read_field(response, "llmContent").strip()):
            return failure["error"]
        return ""

    def format_reply(self, event: Event, text: str) -> str:
        return json.dumps({"hookSpecificOutput": {"additionalContext": text}})

    def format_objection(self, objection: Objection) -> str:
        return json.dumps({"decision": objection.action, "reason": objection.reason})

    def read_instructions(self, workplace: Workplace) -> Instructions:
        user_settings = self.settings_files(None).servers
        project_settings = self.settings_files(workplace.folder).servers
        names = read_setting(project_settings, "context", "fileName")
        if not names:
            names = read_setting(user_settings, "context", "fileName")
        names.append("GEMINI.md")
        user_folder = user_settings.parent.resolve()
        user_files = read_files(user_folder / name for name in names)
        folders = [*workplace.folders_from_top(), *workplace.subfolders]
        project_files = read_files(folder / name for folder in folders for name in names)
        loaded = follow_imports(user_files, _MOST_IMPORT_HOPS, within=user_folder)
        return loaded | follow_imports(project_files, _MOST_IMPORT_HOPS, within=workplace.top)

    def load_one_shot(self) -> "OneShot":
        from ghostpaw_core.clients.gemini.one_shot import GeminiOneShot

        return GeminiOneShot()

    def load_transcripts(self) -> "Transcripts":
        from ghostpaw_core.clients.gemini.transcripts import GeminiTranscripts

        return GeminiTranscripts()

    def user_folders(self) -> list[Path]:
        return [Path.home() / ".gemini", self.settings_files(None).servers.parent]

    def settings_files(self, project: Path | None) -> SettingsFiles:
        top = project or Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
        settings = top / ".gemini/settings.json"
        return SettingsFiles(servers=settings, hooks=settings, skills=top / ".gemini/skills")

    def forward_variables(self, names: list[str], entry: Fields) -> dict[str, Any]:
        withheld = {name: f"${name}" for name in names if re.search(_WITHHELD_VARIABLE, name)}
        return {"env": withheld | entry.get("env", {})}


CLIENT = GeminiCli()
