"""Claude Code. It is connected by `ghostpaw init`, or by a plugin, which `surfaces` generates."""

import os
import re
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ghostpaw_core.clients._instructions import (
    Instructions,
    Workplace,
    follow_imports,
    read_files,
    read_setting,
)
from ghostpaw_core.clients._interface import Event, Fields, Plugins, SettingsFiles, SetupClient

if TYPE_CHECKING:
    from ghostpaw_core.clients._one_shot import OneShot
    from ghostpaw_core.clients._transcripts import Transcripts

# The plugin `ghostpaw`, or a server of that name, in a Python list's text.
_FOR_ALL_PRODUCTS = r"'ghostpaw@|'ghostpaw':"
PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"
EVENT_NAMES = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "file": "PostToolUse",
    "command": "PreToolUse",
    "failure": "PostToolUseFailure",
    "subagent": "SubagentStart",
    "stop": "Stop",
    "compact": "PostCompact",
}
_SHELL_TOOLS = ("Bash", "PowerShell")
MATCHERS = {
    "file": "Read|Edit|Write|MultiEdit|NotebookEdit",
    "command": "|".join(_SHELL_TOOLS),
    "failure": "|".join(_SHELL_TOOLS),
}
PLAN_START = "Implement the following plan:\n"

_OWN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
# It reads these only where it finds none of its own.
_FALLBACK_FILES = ("AGENTS.md", ".claude/AGENTS.md")
_MOST_IMPORT_HOPS = 4
# These subagents start without instructions, but still get the nested files.
_BARE_AGENTS = ("Explore", "Plan")
_MEMORY_LINES = 200
_MEMORY_CHARS = 25_000
_COMMENT_BLOCK = r"(?ms)^ {0,3}<!--.*?-->"
_PROMPT_TAGS = (
    "task-notification",
    "system-reminder",
    "teammate-message",
    "(?:user-prompt-submit|session-start)-hook",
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
    PLAN_START,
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


class ClaudeCode(SetupClient):
    name = "claude-code"
    title = "Claude Code"
    position = 1

    event_names = EVENT_NAMES
    project_variable = PROJECT_VARIABLE
    path_fields = ("file_path", "notebook_path", "path")
    shell_tools = _SHELL_TOOLS
    can_ask = True
    # It diverts longer output to a file.
    size_limit = 10_000
    # As in `<system-reminder>` and `<user-prompt-submit-hook>`.
    wrapper_tags = ("system[-_ ]reminder", r"[\w-]+-hook")
    prompt_tags = _PROMPT_TAGS
    prompt_additions = _PROMPT_ADDITIONS
    paste_pattern = _PASTE
    memory_paths = (r"/projects/-[^/]*/memory/", r"/\.claude/agent-memory-local/")

    def read_project(self, fields: Fields) -> str:
        """Codex CLI may run a hook without `--client`, and only inherits the variable."""
        # Its events have a turn's id, or a transcript that is null or a rollout.
        transcript = fields.get("transcript_path", "")
        if "turn_id" in fields or transcript is None or Path(str(transcript)).match("rollout-*"):
            return ""
        return super().read_project(fields)

    program = "claude"
    has_plugins = True
    matchers = MATCHERS
    hook_timeout = 30
    trust_notice = "It asks you to trust a new folder, and before it first uses a tool."

    def format_reply(self, event: Event, text: str) -> str:
        if event.kind == "start":
            return text
        return super().format_reply(event, text)

    def read_instructions(self, workplace: Workplace) -> Instructions:
        config = config_folder()
        start_folders = [workplace.folder, *workplace.folder.parents]
        has_own_file = any(_read_own_files(folder) for folder in start_folders)
        folders = list(workplace.subfolders)
        loaded: Instructions = {}
        if workplace.agent_type not in _BARE_AGENTS:
            folders += start_folders
            user_files = read_files([config / "CLAUDE.md", *config.glob("rules/**/*.md")])
            loaded |= follow_imports(user_files, _MOST_IMPORT_HOPS, within=None)
            loaded |= _read_memory_index(config, workplace.main_top)
        for folder in folders:
            files = _read_own_files(folder)
            if not files and not has_own_file:
                files = read_files(folder / name for name in _FALLBACK_FILES)
            files |= read_files(folder.glob(".claude/rules/**/*.md"))
            files = _drop_excluded(files, config, workplace.folder)
            # An import from elsewhere waits for the user's approval.
            loaded |= follow_imports(files, _MOST_IMPORT_HOPS, within=workplace.folder)
        loaded = _drop_excluded(loaded, config, workplace.folder)
        return {file: _blank_comments(text) for file, text in loaded.items()}

    def load_one_shot(self) -> "OneShot":
        from ghostpaw_core.clients.claude_code.one_shot import ClaudeCodeOneShot

        return ClaudeCodeOneShot()

    def load_transcripts(self) -> "Transcripts":
        from ghostpaw_core.clients.claude_code.transcripts import ClaudeCodeTranscripts

        return ClaudeCodeTranscripts()

    def user_folders(self) -> list[Path]:
        return [Path.home() / ".claude", config_folder()]

    def settings_files(self, project: Path | None) -> SettingsFiles:
        if project:
            servers = project / ".mcp.json"
            folder = project / ".claude"
        else:
            servers = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
            folder = config_folder()
        return SettingsFiles(servers, folder / "settings.json", folder / "skills")

    def hook_entry(self, command: str) -> dict[str, Any]:
        entry = super().hook_entry(command)
        if os.name == "nt":
            # It would take Git Bash where there is one.
            entry["hooks"][0]["shell"] = "powershell"
        return entry

    def server_hook(self, server: str, kind: str) -> Fields | None:
        from ghostpaw_core.clients.claude_code.plugins import build_server_hook

        return build_server_hook(server, kind)

    def find_plugins(self) -> Plugins:
        from ghostpaw_core.clients.claude_code.plugins import find_plugins

        return find_plugins(config_folder())

    def connection_files(self) -> list[Path]:
        user_files = self.settings_files(None)
        return [
            user_files.hooks,
            user_files.servers,
            Path(".claude/settings.json"),
            Path(".claude/settings.local.json"),
            Path(".mcp.json"),
        ]

    def is_connected(self, settings: Fields, command: str) -> bool:
        """As an enabled plugin, or as a server that the user added."""
        plugins = settings.get("enabledPlugins", {})
        enabled_plugins = [name for name, is_enabled in plugins.items() if is_enabled]
        project = settings.get("projects", {}).get(str(Path.cwd()), {})
        names = str([enabled_plugins, settings.get("mcpServers"), project.get("mcpServers")])
        # A server may name the command anywhere: as its key, its program or an argument.
        return command in names or re.search(_FOR_ALL_PRODUCTS, names) is not None


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _read_own_files(folder: Path) -> Instructions:
    files = [folder / name for name in _OWN_FILES]
    # That one is the user's, though the home folder lies above most projects.
    user_file = Path.home().resolve() / ".claude/CLAUDE.md"
    return read_files(file for file in files if file != user_file)


def _read_memory_index(config: Path, main_top: Path) -> Instructions:
    """The start of its automatic memory's index. The notes that it links to aren't loaded."""
    project = re.sub(r"[^A-Za-z0-9]", "-", str(main_top))
    index = read_files([config / "projects" / project / "memory/MEMORY.md"])
    return {
        file: "\n".join(text[:_MEMORY_CHARS].splitlines()[:_MEMORY_LINES])
        for file, text in index.items()
    }


def _drop_excluded(files: Instructions, config: Path, folder: Path) -> Instructions:
    if not files:
        return files
    patterns = read_setting(config / "settings.json", "claudeMdExcludes")
    for name in ("settings.json", "settings.local.json"):
        patterns += read_setting(folder / ".claude" / name, "claudeMdExcludes")
    return {
        file: text
        for file, text in files.items()
        if not any(fnmatch(file.as_posix(), pattern) for pattern in patterns)
    }


def _blank_comments(text: str) -> str:
    """The model doesn't get them. The other lines keep their numbers."""
    return re.sub(_COMMENT_BLOCK, lambda comment: "\n" * comment[0].count("\n"), text)


CLIENT = ClaudeCode()
