"""Which clients are connected to a product, and when each last ran one of its hooks."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ghostpaw_core import clock
from ghostpaw_core.clients.catalogue import CLIENTS
from ghostpaw_core.clients.jsonc import Document
from ghostpaw_core.clients.setup import Setup, read_text
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.hooks.events import CLAUDE_CODE
from ghostpaw_core.hooks.journal import open_journal_or_empty
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.records.frozen import record


@record
class Connection:
    """`settings` are the files that connect it, for the user or in the current folder."""

    client: str
    connected: bool
    settings: tuple[Path, ...]
    last_hook: str | None
    last_hook_at: datetime | None
    failure: str | None


def list_connections(product: Product, file: Path | None) -> list[Connection]:
    with open_journal_or_empty(file, create=False) as journal:
        runs = journal.last_runs()
    found = []
    for name in (CLAUDE_CODE, *CLIENTS):
        files = _in_claude_code(product) if name == CLAUDE_CODE else _set_up(product, name)
        settings = tuple(dict.fromkeys(files))
        _, kind, ran_at, failure = runs.get(name) or (name, None, None, None)
        found.append(Connection(name, bool(settings), settings, kind, ran_at, failure))
    return found


def describe_connection(found: Connection) -> str:
    state = f"connected by {found.settings[0]}" if found.connected else "not connected"
    if not found.last_hook_at:
        return state + "; no hook has run yet" * found.connected
    ran = f"its {found.last_hook} hook last ran {clock.local(found.last_hook_at):%Y-%m-%d %H:%M}"
    return f"{state}; {ran}" + (f", and failed: {found.failure}" if found.failure else "")


def _set_up(product: Product, name: str) -> Iterator[Path]:
    for project in (None, Path()):
        with suppress(GhostPawError, OSError):
            yield from Setup(product, CLIENTS[name], project and project.absolute()).connections()


def _in_claude_code(product: Product) -> Iterator[Path]:
    """As an enabled plugin, or as a server that the user added."""
    own = os.environ.get("CLAUDE_CONFIG_DIR")
    for file in (
        Path(own or Path.home() / ".claude", "settings.json"),
        Path(own or Path.home(), ".claude.json"),
        *map(Path, (".claude/settings.json", ".claude/settings.local.json", ".mcp.json")),
    ):
        with suppress(GhostPawError, OSError, ValueError, AttributeError):
            settings = Document(read_text(file) or "").get(())
            enabled = [name for name, is_on in settings.get("enabledPlugins", {}).items() if is_on]
            here = settings.get("projects", {}).get(str(Path.cwd()), {})
            if product.command in str(
                [enabled, settings.get("mcpServers"), here.get("mcpServers")]
            ):
                yield file.absolute()
