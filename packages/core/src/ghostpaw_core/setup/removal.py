"""Planning the edits that take all of GhostPaw out of a client's settings."""

from collections.abc import Sequence
from pathlib import Path

from ghostpaw_core.clients import Plugins, SettingsFiles, SetupClient
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.setup.files import Changes, report_unreadable
from ghostpaw_core.setup.jsonc import JsonDocument
from ghostpaw_core.setup.plan import SetupPlanner
from ghostpaw_core.setup.register import Register
from ghostpaw_core.setup.servers import Server


def remove_entries(
    products: Sequence[Product], client: SetupClient, files: SettingsFiles, changes: Changes
) -> list[Path]:
    """The one server, each product's own, and their hooks. Returns the files that had any."""
    texts = [changes.read(files.servers) or "", changes.read(files.hooks) or ""]
    if not any("ghostpaw" in text for text in texts):
        # A broken file that has nothing of ours needn't stop anything.
        return []
    changed = []
    for server in (Server.for_all(products), *map(Server.for_product, products)):
        changed += SetupPlanner(server, client, files, changes).remove_entries()
    return list(dict.fromkeys(changed))


def list_renamed_servers(
    products: Sequence[Product], client: SetupClient, files: SettingsFiles, changes: Changes
) -> list[str]:
    """The keys that the user gave our servers. `remove_entries` leaves those."""
    if "ghostpaw" not in (changes.read(files.servers) or ""):
        return []
    servers = [Server.for_all(products), *map(Server.for_product, products)]
    planners = [SetupPlanner(server, client, files, changes) for server in servers]
    return [key for planner in planners if (key := planner.find_entry_under_other_key())]


def restore_files(files: Sequence[Path], register: Register, changes: Changes) -> None:
    for file in files:
        if file in register.repairs:
            register.repairs[file].apply(file, changes)


def remove_plugin_entries(plugins: Plugins, changes: Changes) -> None:
    for file, keys in plugins.entries:
        with report_unreadable(file):
            document = JsonDocument(changes.read(file) or "")
            if document.get(keys) is None:
                continue
            # The client's own lists must stay, even if they are empty.
            document.remove(keys, keep_parent=keys[0] == "plugins")
        changes.write(file, document.text)
