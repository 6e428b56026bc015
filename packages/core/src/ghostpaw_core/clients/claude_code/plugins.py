"""Claude Code's hooks that call a server, and where it keeps our plugins."""

import json
import os
import re
from pathlib import Path
from typing import Any

from ghostpaw_core.clients._interface import Fields, Plugins

_MARKETPLACE = "ghostpaw"
_PLUGIN_ID = rf"ghostpaw(?:-\w+)?@{_MARKETPLACE}"
# A plugin's data is in a folder that is named after its id. `--plugin-dir` gives the last name.
_DATA_FOLDER = rf"ghostpaw(?:-\w+)?-(?:{_MARKETPLACE}|inline)"
_CALL_TIMEOUT_SECONDS = 10
# The fields of each event that the server needs, besides the session's and the agent's id.
_EVENT_FIELDS = {
    "prompt": ["prompt"],
    "file": ["cwd", "tool_input.file_path", "tool_input.notebook_path"],
    "command": ["cwd", "tool_input.command"],
    "failure": ["cwd", "tool_input.command", "error", "is_interrupt"],
    "subagent": ["agent_type"],
    "stop": ["last_assistant_message"],
}


def build_server_hook(server: str, kind: str) -> Fields | None:
    """A hook that passes the event's fields to a tool. At a start, no server is running yet."""
    if kind not in _EVENT_FIELDS:
        return None
    arguments = {"kind": kind}
    for path in ("session_id", "agent_id", *_EVENT_FIELDS[kind]):
        arguments[path.split(".")[-1]] = "${" + path + "}"
    return {
        "type": "mcp_tool",
        "server": server,
        "tool": "hook",
        "input": arguments,
        "timeout": _CALL_TIMEOUT_SECONDS,
    }


def find_plugins(config: Path) -> Plugins:
    top = Path(os.environ.get("CLAUDE_CODE_PLUGIN_CACHE_DIR") or config / "plugins")
    register = top / "installed_plugins.json"
    entries: list[tuple[Path, tuple[str, ...]]] = []
    settings_files = [config / "settings.json"]
    for plugin, installations in _read_our_plugins(register, "plugins").items():
        entries.append((register, ("plugins", plugin)))
        for installation in installations:
            if "projectPath" in installation:
                folder = Path(installation["projectPath"], ".claude")
                settings_files += [folder / "settings.json", folder / "settings.local.json"]

    for file in dict.fromkeys(settings_files):
        for plugin in _read_our_plugins(file, "enabledPlugins"):
            entries.append((file, ("enabledPlugins", plugin)))
        if _MARKETPLACE in _read_object(file).get("extraKnownMarketplaces", {}):
            entries.append((file, ("extraKnownMarketplaces", _MARKETPLACE)))
    if _MARKETPLACE in _read_object(top / "known_marketplaces.json"):
        entries.append((top / "known_marketplaces.json", (_MARKETPLACE,)))

    folders = [top / "cache" / _MARKETPLACE, top / "marketplaces" / _MARKETPLACE]
    folders += [path for path in top.glob("data/*") if re.fullmatch(_DATA_FOLDER, path.name)]
    switches = _read_our_plugins(config / "settings.json", "enabledPlugins")
    enabled = [plugin.partition("@")[0] for plugin, is_on in switches.items() if is_on]
    return Plugins(enabled, entries, [folder for folder in folders if folder.is_dir()])


def _read_our_plugins(file: Path, key: str) -> dict[str, Any]:
    plugins = _read_object(file).get(key) or {}
    return {name: value for name, value in plugins.items() if re.fullmatch(_PLUGIN_ID, name)}


def _read_object(file: Path) -> dict[str, Any]:
    """Claude Code also takes no plugin from a file that isn't JSON."""
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
