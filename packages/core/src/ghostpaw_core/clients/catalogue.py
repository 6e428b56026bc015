"""The clients that `setup` knows: where their settings are, and what they call things."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core.hooks.events import CODEX_CLI, CURSOR, EVENT_NAMES, GEMINI


class Files(NamedTuple):
    servers: Path
    hooks: Path
    skills: Path


class Client(NamedTuple):
    name: str
    title: str
    # These start in the project or in the home folder.
    paths: tuple[str, str, str]
    # For each kind of hook, the event and its matcher.
    events: Mapping[str, tuple[str, str | None]]
    timeout: int
    # How a server's arguments name the project's folder.
    project_folder: str
    # What the client will ask of the user, who alone should answer.
    trust: str

    def files(self, project: Path | None) -> Files:
        home = os.environ.get("GEMINI_CLI_HOME") if self.name == GEMINI else None
        files = Files(*((project or Path(home or Path.home())) / path for path in self.paths))
        own = os.environ.get("CODEX_HOME") if self.name == CODEX_CLI and not project else None
        if own:
            return Files(Path(own, files.servers.name), Path(own, files.hooks.name), files.skills)
        return files


_AS_CLAUDE_CODE = {
    kind: (EVENT_NAMES[kind], None) for kind in ("start", "prompt", "subagent", "stop")
}

CLIENTS = {
    CODEX_CLI: Client(
        CODEX_CLI,
        "Codex CLI",
        (".codex/config.toml", ".codex/hooks.json", ".agents/skills"),
        _AS_CLAUDE_CODE | {"file": (EVENT_NAMES["file"], "apply_patch")},
        timeout=15,
        project_folder=".",
        trust="It skips the hooks until you trust them with /hooks, and reads a project's "
        "settings only if you trust the project.",
    ),
    GEMINI: Client(
        GEMINI,
        "Gemini CLI",
        (".gemini/settings.json", ".gemini/settings.json", ".gemini/skills"),
        {
            "start": ("SessionStart", None),
            "prompt": ("BeforeAgent", None),
            "file": ("AfterTool", "^(read_file|write_file|replace)$"),
            "stop": ("AfterAgent", None),
            # The automatic one comes in every turn, whether or not anything is compressed.
            "compact": ("PreCompress", "manual"),
        },
        timeout=15_000,
        project_folder=".",
        trust="It asks you to trust the folder and the tools. Without a terminal, it offers the "
        'tools only if you add "trust": true to the server.',
    ),
    CURSOR: Client(
        CURSOR,
        "Cursor",
        (".cursor/mcp.json", ".cursor/hooks.json", ".cursor/skills"),
        {
            "start": ("sessionStart", None),
            "prompt": ("beforeSubmitPrompt", None),
            "file": ("postToolUse", "Read|Write"),
            "stop": ("afterAgentResponse", None),
            "compact": ("preCompact", None),
        },
        timeout=15,
        project_folder="${workspaceFolder}",
        trust="It may ask you to enable the server and to trust the workspace.",
    ),
}
