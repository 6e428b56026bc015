"""The agents' clients. Each has one module here, which holds all that is particular to it.

To add one, write a module that is named after it (`codex_cli` for `codex-cli`), with a subclass
of `Client` or `SetupClient`, and an instance of that as `CLIENT`. Nothing else needs to change.
Hooks import these modules, so they must import nothing slow. A client whose transcripts can be read
is a package, with the reader in a module of its own.
"""

import os
import re
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ghostpaw_core import limits
from ghostpaw_core.clients._instructions import (
    Instructions,
    Workplace,
    find_import_names,
    follow_imports,
    read_files,
)
from ghostpaw_core.clients._interface import (
    HOOK_KINDS,
    Client,
    Event,
    Fields,
    Objection,
    Plugins,
    SettingsFiles,
    SetupClient,
    read_field,
)
from ghostpaw_core.clients._marks import may_have_marks, separate_marked_text
from ghostpaw_core.lazy import lazy_exports

if TYPE_CHECKING:
    from ghostpaw_core.clients._one_shot import OneShot, Question, format_input
    from ghostpaw_core.clients._transcripts import (
        TYPED_KINDS,
        Bookmark,
        Reading,
        Step,
        StepKind,
        TranscriptFile,
        Transcripts,
    )
else:
    # Hooks read no transcripts, and run no client.
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = [
    "DEFAULT_CLIENT",
    "HOOK_KINDS",
    "TYPED_KINDS",
    "Bookmark",
    "Client",
    "Event",
    "Fields",
    "Instructions",
    "Objection",
    "OneShot",
    "Plugins",
    "Question",
    "Reading",
    "SettingsFiles",
    "SetupClient",
    "Step",
    "StepKind",
    "TranscriptFile",
    "Transcripts",
    "Workplace",
    "find_import_names",
    "follow_imports",
    "format_input",
    "is_user_file",
    "list_clients",
    "list_connectable_clients",
    "list_setup_clients",
    "load_client",
    "may_have_marks",
    "read_event",
    "read_field",
    "read_files",
    "separate_marked_text",
]

# The client of a hook without `--client`, and of one that is sent to the MCP server.
DEFAULT_CLIENT = "claude-code"


def load_client(name: str) -> Client:
    """Import this client alone. An unknown name raises an error that lists the known ones."""
    if name not in _client_names():
        name = limits.choice(name, "--client", [client.name for client in list_clients()])
    module = import_module(f"{__name__}.{name.replace('-', '_')}")
    client: Client = module.CLIENT
    return client


def list_clients() -> list[Client]:
    clients = [load_client(name) for name in _client_names()]
    return sorted(clients, key=lambda client: (client.position, client.name))


def list_setup_clients() -> list[SetupClient]:
    """Those of a product's own `setup`. The others have a plugin for each product."""
    return [client for client in list_connectable_clients() if not client.has_plugins]


def list_connectable_clients() -> list[SetupClient]:
    return [client for client in list_clients() if isinstance(client, SetupClient)]


def is_user_file(file: Path) -> bool:
    """Whether a file holds a client's memory of the user, or the user's own instructions to it."""
    # The file may be a link, and so may a client's folder.
    spellings = {Path(os.path.abspath(file)), Path(os.path.realpath(file))}  # noqa: PTH100
    return any(_is_kept_by(client, path) for client in list_clients() for path in spellings)


def read_event(client: Client, kind: str, fields: Fields) -> Event:
    """Read the event as `client` does, and look for what it lacks under other clients' names.

    One client may run a hook that was written for another, or that has no `--client`.
    """
    event = client.read_event(kind, fields)
    # The usual event is complete, and then the other clients aren't even imported.
    if not fields or _is_complete(event):
        return event
    for other_client in list_clients():
        other_event = other_client.read_event(kind, fields)
        event = event._replace(
            conversation=event.conversation or other_event.conversation,
            folder=event.folder or other_event.folder,
            paths=event.paths or other_event.paths,
            reply=event.reply or other_event.reply,
        )
        if not event.command:
            event = event._replace(command=other_event.command, error=other_event.error)
    return event


def _is_kept_by(client: Client, file: Path) -> bool:
    if any(re.search(pattern, file.as_posix()) for pattern in client.memory_paths):
        return True
    for folder in client.user_folders():
        for top in (folder, Path(os.path.realpath(folder))):
            # Some clients also keep their checkouts of a project there.
            if file.is_relative_to(top) and not file.is_relative_to(top / "worktrees"):
                return True
    return False


def _is_complete(event: Event) -> bool:
    if event.kind == "file" and not event.paths:
        return False
    if event.kind in ("command", "failure") and not event.command:
        return False
    if event.kind == "stop" and not event.reply:
        return False
    return bool(event.conversation and event.folder)


@cache
def _client_names() -> tuple[str, ...]:
    names = []
    for file in Path(__file__).parent.iterdir():
        is_module = file.suffix == ".py" or (file / "__init__.py").is_file()
        if is_module and not file.name.startswith(("_", ".")):
            names.append(file.stem.replace("_", "-"))
    return tuple(names)
