"""Which clients are connected to a product, and when each last ran one of its hooks."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ghostpaw_core import clock
from ghostpaw_core.clients import Client, SetupClient, list_clients
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.hooks.journal import open_journal_or_empty
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.records.frozen import record
from ghostpaw_core.setup.files import Changes, read_text
from ghostpaw_core.setup.jsonc import JsonDocument
from ghostpaw_core.setup.plan import SetupPlanner
from ghostpaw_core.setup.servers import Server


@record
class Connection:
    """`settings` are the files that connect the client, for the user or in the current folder."""

    client: str
    connected: bool
    settings: tuple[Path, ...]
    last_hook: str | None = None
    last_hook_at: datetime | None = None
    failure: str | None = None


def list_connections(product: Product, db_file: Path | None) -> list[Connection]:
    with open_journal_or_empty(db_file, create=False) as journal:
        last_runs = journal.last_runs()
    connections = []
    for client in list_clients():
        files = _find_connecting_files(product, client)
        if run := last_runs.get(client.name):
            connection = Connection(
                client.name, bool(files), files, run.kind, run.ran_at, run.failure
            )
        else:
            connection = Connection(client.name, bool(files), files)
        connections.append(connection)
    return connections


def describe_connection(connection: Connection) -> str:
    text = "not connected"
    if connection.connected:
        text = f"connected by {connection.settings[0]}"
    if connection.last_hook_at:
        ran_at = clock.to_local(connection.last_hook_at)
        text += f"; its {connection.last_hook} hook last ran {ran_at:%Y-%m-%d %H:%M}"
        if connection.failure:
            text += f", and failed: {connection.failure}"
    elif connection.connected:
        text += "; no hook has run yet"
    return text


def _find_connecting_files(product: Product, client: Client) -> tuple[Path, ...]:
    """A file that can't be read counts as connecting nothing."""
    files = []
    if isinstance(client, SetupClient):
        for server in (Server.for_product(product), Server.for_all([product])):
            for project in (None, Path.cwd()):
                planner = SetupPlanner(server, client, client.settings_files(project), Changes())
                with suppress(GhostPawError, OSError):
                    files += planner.remove_entries()
    for file in client.connection_files():
        with suppress(GhostPawError, OSError, ValueError, AttributeError):
            settings = JsonDocument(read_text(file) or "").get(())
            if client.is_connected(settings, product.command):
                files.append(file.absolute())
    # In the home folder, the user's files are also the project's.
    return tuple(dict.fromkeys(files))
