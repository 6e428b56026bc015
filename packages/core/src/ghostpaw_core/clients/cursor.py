"""The Cursor editor."""

import json
import re
from pathlib import Path
from typing import Any

from ghostpaw_core.clients._instructions import Instructions, Workplace, read_files
from ghostpaw_core.clients._interface import Event, Fields, Objection, SettingsFiles, SetupClient

_EVENT_NAMES = {
    "start": "sessionStart",
    "prompt": "beforeSubmitPrompt",
    "file": "postToolUse",
    "command": "beforeShellExecution",
    "failure": "postToolUseFailure",
    "stop": "afterAgentResponse",
    "compact": "preCompact",
}
_MATCHERS = {"file": "Read|Write", "failure": "Shell"}
_HOOKS_FILE_HEADER = {"version": 1}
_FRONTMATTER = r"(?s)---\s*\n(.*?)\n---"
# `alwaysApply: true`, or `globs:` with a pattern. Other rules wait until somebody asks for them.
_APPLIES_BY_ITSELF = r"""(?m)^alwaysApply:\s*true\b|^globs:(?:\s*\n\s*-)?[ \["']*[\w*.{/]"""


class CursorEditor(SetupClient):
    name = "cursor"
    title = "Cursor"
    position = 4

    event_names = _EVENT_NAMES
    matchers = _MATCHERS
    project_variable = "CURSOR_PROJECT_DIR"
    session_fields = (*SetupClient.session_fields, "conversation_id")
    reply_fields = (*SetupClient.reply_fields, "text")
    shell_tools = ("Shell",)
    can_ask = True

    program = "cursor"
    project_argument = "${workspaceFolder}"
    hooks_file_header = _HOOKS_FILE_HEADER
    trust_notice = "It may ask you to enable the server and to trust the workspace."

    def read_folder(self, fields: Fields) -> str:
        if folder := super().read_folder(fields):
            return folder
        roots = fields.get("workspace_roots")
        if isinstance(roots, list) and roots and isinstance(roots[0], str):
            return roots[0]
        return ""

    def read_error(self, fields: Fields) -> str:
        if fields.get("failure_type") == "permission_denied":
            # The command never ran.
            return ""
        return super().read_error(fields)

    def format_objection(self, objection: Objection) -> str:
        action, reason = objection
        return json.dumps({"permission": action, "user_message": reason, "agent_message": reason})

    def format_reply(self, event: Event, text: str) -> str:
        if event.kind == "prompt":
            return json.dumps({"continue": True, "additional_context": text})
        return json.dumps({"additional_context": text})

    def read_instructions(self, workplace: Workplace) -> Instructions:
        loaded = read_files([workplace.folder / ".cursorrules"])
        for folder in (workplace.folder, *workplace.subfolders):
            loaded |= read_files([folder / "AGENTS.md"])
            for file, text in read_files(folder.glob(".cursor/rules/**/*.mdc")).items():
                frontmatter = re.match(_FRONTMATTER, text)
                if frontmatter and re.search(_APPLIES_BY_ITSELF, frontmatter[1]):
                    loaded[file] = text
        return loaded

    def user_folders(self) -> list[Path]:
        return [Path.home() / ".cursor"]

    def settings_files(self, project: Path | None) -> SettingsFiles:
        folder = (project or Path.home()) / ".cursor"
        return SettingsFiles(folder / "mcp.json", folder / "hooks.json", folder / "skills")

    def hook_entry(self, command: str) -> dict[str, Any]:
        return {"command": command, "timeout": self.hook_timeout}


CLIENT = CursorEditor()
