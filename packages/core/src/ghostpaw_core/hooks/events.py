"""The clients' events in one shape, and the reply that each client reads."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"
CLAUDE_CODE, CODEX_CLI, GEMINI, CURSOR = CLIENTS = ("claude-code", "codex-cli", "gemini", "cursor")

# Each kind of hook, with its event's name in Claude Code and Codex CLI.
EVENT_NAMES = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "file": "PostToolUse",
    "subagent": "SubagentStart",
    "stop": "Stop",
    "compact": "PostCompact",
}
FILE_TOOLS = "Read|Edit|Write|MultiEdit|NotebookEdit"

_PATH_FIELDS = ("file_path", "notebook_path", "absolute_path", "path")
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$"
# Clients wrap a hook's text in these tags, so stored text must neither end nor open one.
_CLIENTS_TAG = r"(?i)<(?=\s*/?\s*(?:system[-_ ]reminder|hook_context|[\w-]+-hook)\b)"


class Event(NamedTuple):
    """What a client said. A field that it left out is empty."""

    kind: str
    client: str = CLAUDE_CODE
    name: str = ""
    # A subagent has a context, and so a conversation, of its own.
    conversation: str = ""
    folder: str = ""
    source: str = ""
    prompt: str = ""
    paths: tuple[str, ...] = ()
    agent_type: str = ""
    reply: str = ""
    # From `hook explain`, which must leave no trace.
    is_trial: bool = False


def read_event(kind: str, client: str, given: Mapping[str, Any]) -> Event:
    """The event of a client's JSON, in whichever of the clients' words."""

    def text(*names: str) -> str:
        return next(iter(_texts(given, names)), "")

    session, agent = text("session_id", "conversation_id"), text("agent_id")
    # Without an id, the subagent must not be mistaken for the conversation that started it.
    is_known = session and (agent or kind != "subagent")
    roots = given.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
    return Event(
        kind,
        client,
        name=text("hook_event_name"),
        conversation=f"{session}/{agent}" if is_known else "",
        folder=text("cwd") or root,
        source=text("source"),
        prompt=text("prompt"),
        paths=_paths(given),
        agent_type=text("agent_type"),
        reply=text("last_assistant_message", "prompt_response", "text"),
    )


def reply_to(event: Event, text: str) -> str:
    """What to print so that the client's model gets `text`."""
    text = re.sub(_CLIENTS_TAG, "&lt;", text)
    if not text or (event.kind, event.client) == ("start", CLAUDE_CODE):
        return text
    if event.client == CURSOR:
        goes_on = {"continue": True} if event.kind == "prompt" else {}
        return json.dumps(goes_on | {"additional_context": text})
    is_tools = event.kind == "file" and "ToolUse" in event.name
    name = event.name if is_tools else EVENT_NAMES[event.kind]
    named = {} if event.client == GEMINI else {"hookEventName": name}
    return json.dumps({"hookSpecificOutput": named | {"additionalContext": text}})


def _texts(given: Mapping[str, Any], names: tuple[str, ...]) -> list[str]:
    """Half of a surrogate pair, as where a client cut an emoji, couldn't be stored or embedded."""
    values = (value for value in map(given.get, names) if isinstance(value, str) and value)
    return [value.encode(errors="replace").decode().replace("\0", " ") for value in values]


def _paths(given: Mapping[str, Any]) -> tuple[str, ...]:
    """Through the server, the fields of a tool's input come beside the event's own."""
    tool = given.get("tool_input")
    fields = tool if isinstance(tool, dict) else given
    patches = _texts(fields, ("command",))
    patched = (path for patch in patches for path in re.findall(_PATCHED_FILE, patch))
    return (*_texts(fields, _PATH_FIELDS), *patched)
