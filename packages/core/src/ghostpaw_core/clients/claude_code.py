"""Claude Code. It is connected by a plugin, which `surfaces` generates, and not by `setup`."""

import os
from pathlib import Path

from ghostpaw_core.clients._interface import Client, Event, Fields

PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"
EVENT_NAMES = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "file": "PostToolUse",
    "subagent": "SubagentStart",
    "stop": "Stop",
    "compact": "PostCompact",
}
FILE_TOOLS = "Read|Edit|Write|MultiEdit|NotebookEdit"

_PROMPT_TAGS = (
    "task-notification",
    "system-reminder",
    "teammate-message",
    r"ide_\w+",
    r"local-command-\w+",
    "command-(?:name|message)",
    "bash-(?:input|stdout|stderr)",
)
# A prompt that starts with one of these is not the user's at all.
_OWN_MESSAGE_STARTS = (
    "Stop hook feedback:",
    "Operation stopped by hook:",
    "Another Claude session sent a message:",
    # The model wrote the plan.
    "Implement the following plan:\n",
)
_PROMPT_ADDITIONS = (
    rf"(?s)\A\s*(?:{'|'.join(_OWN_MESSAGE_STARTS)}).*",
    r"\[Request interrupted by user(?: for tool use)?\]",
    r"\[Image #\d+\]",
    r"\[Pasted text #\d+(?: \+\d+ lines)?\]",
    # This follows a task's notification, outside its tag.
    r"\n(?:Read the output file to retrieve the result|Full transcript available at): .*",
    # Between these stands what the user typed after a slash command.
    "</?command-args>",
)
# As in `<pasted_content id="7">…</pasted_content id="7">`.
_PASTE = r'(?s)<pasted_content( id="[^"<]*")>(?P<text>.*?)(?:</pasted_content\1>|\Z)'


class ClaudeCode(Client):
    name = "claude-code"
    title = "Claude Code"
    position = 1

    event_names = EVENT_NAMES
    project_variable = PROJECT_VARIABLE
    path_fields = ("file_path", "notebook_path", "path")
    # It diverts longer output to a file.
    size_limit = 10_000
    # As in `<system-reminder>` and `<user-prompt-submit-hook>`.
    wrapper_tags = ("system[-_ ]reminder", r"[\w-]+-hook")
    prompt_tags = _PROMPT_TAGS
    prompt_additions = _PROMPT_ADDITIONS
    paste_pattern = _PASTE
    memory_paths = (r"/projects/-[^/]*/memory/", r"/\.claude/agent-memory-local/")

    def format_reply(self, event: Event, text: str) -> str:
        if event.kind == "start":
            return text
        return super().format_reply(event, text)

    def user_folders(self) -> list[Path]:
        folders = [Path.home() / ".claude"]
        if config_folder := os.environ.get("CLAUDE_CONFIG_DIR"):
            folders.append(Path(config_folder))
        return folders

    def connection_files(self) -> list[Path]:
        if config_folder := os.environ.get("CLAUDE_CONFIG_DIR"):
            user_files = [Path(config_folder, "settings.json"), Path(config_folder, ".claude.json")]
        else:
            user_files = [Path.home() / ".claude/settings.json", Path.home() / ".claude.json"]
        return [
            *user_files,
            Path(".claude/settings.json"),
            Path(".claude/settings.local.json"),
            Path(".mcp.json"),
        ]

    def is_connected(self, settings: Fields, command: str) -> bool:
        """As an enabled plugin, or as a server that the user added."""
        plugins = settings.get("enabledPlugins", {})
        enabled_plugins = [name for name, is_enabled in plugins.items() if is_enabled]
        project = settings.get("projects", {}).get(str(Path.cwd()), {})
        # A server may name the command anywhere: as its key, its program or an argument.
        return command in str(
            [enabled_plugins, settings.get("mcpServers"), project.get("mcpServers")]
        )


CLIENT = ClaudeCode()
