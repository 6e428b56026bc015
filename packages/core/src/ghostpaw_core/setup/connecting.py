"""Planning how `init` connects a client, so that no product is connected twice."""

import shutil
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

from ghostpaw_core.clients import SettingsFiles, SetupClient, list_connectable_clients
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.setup.files import Changes, refuse_links_out_of
from ghostpaw_core.setup.plan import SetupPlanner
from ghostpaw_core.setup.register import Register, Repair, Target
from ghostpaw_core.setup.removal import remove_entries, restore_files
from ghostpaw_core.setup.servers import Server


def find_installed_clients() -> list[SetupClient]:
    """Those with a command on the PATH, or with a folder of settings."""
    return [
        client
        for client in list_connectable_clients()
        if client.settings_files(None).hooks.parent.is_dir() or shutil.which(client.program or "")
    ]


def plan_connection(
    products: Sequence[Product], client: SetupClient, project: Path | None, changes: Changes
) -> list[str]:
    """Add the edits and the register's notes on them. Returns what the user should know."""
    files = client.settings_files(project)
    user_files = client.settings_files(None)
    if files.hooks != user_files.hooks and remove_entries(products, client, user_files, Changes()):
        return ["Your own settings connect it for every project."]
    register = Register.load(changes)
    edits_before = changes.list_edits()
    original = deepcopy(changes)
    notes = _plan_servers(products, client, project, changes)
    if files.hooks != user_files.hooks and project:
        refuse_links_out_of(project, changes.list_edits())
    folder_files = client.settings_files(Path.cwd())
    if files.hooks != folder_files.hooks:
        for file in remove_entries(products, client, folder_files, Changes()):
            notes.append(f"{file} connects it too, so its tools come twice in this folder.")
    if changes.list_edits() == edits_before:
        return notes

    restore_files(remove_entries(products, client, files, original), register, original)
    _note_repairs(products, client, files, original, deepcopy(changes), register)
    register.targets.append(Target(client.name, files))
    register.new_folders += changes.list_new_folders()
    register.save(changes)
    return notes


def _note_repairs(
    products: Sequence[Product],
    client: SetupClient,
    files: SettingsFiles,
    original: Changes,
    trial: Changes,
    register: Register,
) -> None:
    """Try the removal now, and note where it would differ from the original."""
    for file in remove_entries(products, client, files, trial):
        register.repairs.pop(file, None)
        original_text = original.read(file)
        if original_text is not None and original_text != trial.read(file):
            register.repairs[file] = Repair.between(trial.read(file) or "", original_text)


def _plan_servers(
    products: Sequence[Product], client: SetupClient, project: Path | None, changes: Changes
) -> list[str]:
    """The one server, unless a product has a connection that it can't take the place of."""
    files = client.settings_files(project)
    one_server = SetupPlanner(Server.for_all(products), client, files, changes)
    plugins = client.find_plugins().enabled
    if one_server.command in plugins:
        # A project's entries are also for teammates, who may lack the plugin.
        if project is None and not _is_users_own(one_server):
            one_server.remove()
        return [f"The plugin {one_server.command} connects it already."]

    own_servers = [
        SetupPlanner(Server.for_product(one), client, files, changes) for one in products
    ]
    unconnected, notes = _find_unconnected(own_servers, plugins)
    if key := one_server.find_entry_written_by_user():
        return [f"Your server {key} connects it already, and gets no hooks from here."]
    if notes and one_server.has_custom_entry():
        planners = [one_server]
        notes.append("So does the one server, which has settings of yours. Some tools come twice.")
    elif notes:
        one_server.remove_entries()
        planners = unconnected
        notes.append("So each product has a server of its own.")
    else:
        planners = [one_server]
        for planner in own_servers:
            if planner.remove_entries():
                notes.append(f"The one server takes the place of {planner.command}.")
    for planner in planners:
        planner.install({}, is_for_project=project is not None)
        notes += planner.notes
    return notes


def _find_unconnected(
    own_servers: list[SetupPlanner], plugins: Sequence[str]
) -> tuple[list[SetupPlanner], list[str]]:
    """Those that we may write, and a note on each connection that must stay."""
    notes = []
    unconnected = []
    for planner in own_servers:
        if planner.command in plugins:
            notes.append(f"The plugin {planner.command} stays.")
        elif key := planner.find_entry_written_by_user():
            notes.append(f"Your server {key} stays, and gets no hooks from here.")
        else:
            unconnected.append(planner)
            if planner.has_custom_entry():
                notes.append(f"The server {planner.command} stays, as it has settings of yours.")
    return unconnected, notes


def _is_users_own(planner: SetupPlanner) -> bool:
    return planner.has_custom_entry() or planner.find_entry_written_by_user() is not None
