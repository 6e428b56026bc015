"""Finding, adding and removing a product's hooks among the user's own."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ghostpaw_core.clients import Fields, SetupClient
from ghostpaw_core.setup.jsonc import JsonDocument, Keys


class _InstalledHook(NamedTuple):
    event_name: str
    command: str
    # What to remove in order to be rid of it: the hook, or the group that holds nothing else.
    path: Keys


def set_hooks(
    document: JsonDocument, client: SetupClient, hooks: Mapping[str, str | Fields], pattern: str
) -> None:
    """Make `hooks`, by kind, the only ones that match `pattern`. A string is a command."""
    # Two kinds may share an event.
    wanted = {(client.event_names[kind], _describe_hook(hook)) for kind, hook in hooks.items()}
    # Search anew after each removal, which shifts the later items of a list.
    while outdated := _find_outdated_hook(document, pattern, wanted):
        document.remove(outdated.path)
    installed = {(hook.event_name, hook.command) for hook in _find_hooks(document, pattern)}
    for kind, hook in hooks.items():
        if (client.event_names[kind], _describe_hook(hook)) not in installed:
            _append_hook(document, client, kind, hook)


def _describe_hook(hook: str | Fields) -> str:
    """Its command. For a call of a server, that is `mcp_tool SERVER TOOL INPUT`."""
    if isinstance(hook, str):
        return hook
    if hook.get("type") == "mcp_tool":
        arguments = json.dumps(hook.get("input"), sort_keys=True)
        return f"mcp_tool {hook.get('server')} {hook.get('tool')} {arguments}"
    return str(hook.get("command"))


def _append_hook(
    document: JsonDocument, client: SetupClient, kind: str, hook: str | Fields
) -> None:
    for key, value in client.hooks_file_header.items():
        if document.get((key,)) is None:
            document.put((key,), value)
    entry = client.hook_entry(hook) if isinstance(hook, str) else {"hooks": [hook]}
    if kind in client.matchers:
        entry = {"matcher": client.matchers[kind], **entry}
    event_name = client.event_names[kind]
    entries = document.get(("hooks", event_name)) or []
    document.put(("hooks", event_name, len(entries)), entry)


def _find_outdated_hook(
    document: JsonDocument, pattern: str, wanted: set[tuple[str, str]]
) -> _InstalledHook | None:
    for hook in _find_hooks(document, pattern):
        if (hook.event_name, hook.command) not in wanted:
            return hook
    return None


def _find_hooks(document: JsonDocument, pattern: str) -> Iterator[_InstalledHook]:
    events = document.get(("hooks",)) or {}
    for event_name, entries in events.items():
        if not isinstance(entries, list):
            continue
        for index, entry in enumerate(entries):
            for path, hook in _hooks_in_entry(("hooks", event_name, index), entry):
                if isinstance(hook, dict) and re.search(pattern, _describe_hook(hook)):
                    yield _InstalledHook(event_name, _describe_hook(hook), path)


def _hooks_in_entry(path: Keys, entry: object) -> Iterator[tuple[Keys, object]]:
    """An entry is a hook itself, or a group with a list of `hooks`."""
    if not isinstance(entry, dict):
        return
    yield path, entry
    group = entry.get("hooks", [])
    for index, hook in enumerate(group):
        if len(group) == 1:
            yield path, hook
        else:
            yield (*path, "hooks", index), hook
