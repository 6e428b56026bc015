"""The agents' clients. Each has one module here, which holds all that is particular to it.

To add one, write a module that is named after it (`codex_cli.py` for `codex-cli`), with a subclass
of `Client` or `SetupClient`, and an instance of that as `CLIENT`. Nothing else needs to change.
Every hook imports its client's module, so the module must import nothing slow.
"""

from importlib import import_module
from pathlib import Path

from ghostpaw_core import limits
from ghostpaw_core.clients._interface import HOOK_KINDS, Client, Event, SettingsFiles, SetupClient

__all__ = [
    "DEFAULT_CLIENT",
    "HOOK_KINDS",
    "Client",
    "Event",
    "SettingsFiles",
    "SetupClient",
    "list_clients",
    "list_setup_clients",
    "load_client",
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
    return [client for client in list_clients() if isinstance(client, SetupClient)]


def _client_names() -> list[str]:
    names = []
    for file in Path(__file__).parent.iterdir():
        if file.suffix == ".py" and not file.name.startswith(("_", ".")):
            names.append(file.stem.replace("_", "-"))
    return names
