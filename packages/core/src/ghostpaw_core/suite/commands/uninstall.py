"""`ghostpaw uninstall`."""

import shutil
import sys
from copy import deepcopy
from pathlib import Path
from typing import Annotated

import typer

from ghostpaw_core.cli.runner import bind
from ghostpaw_core.clients import list_connectable_clients
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.setup.files import Changes, remove_empty_folders
from ghostpaw_core.setup.register import Register, Target, register_file
from ghostpaw_core.setup.removal import (
    list_renamed_servers,
    remove_entries,
    remove_plugin_entries,
    restore_files,
)
from ghostpaw_core.setup.skills import SkillFolder
from ghostpaw_core.storage.connection import database_path
from ghostpaw_core.suite.app import Suite
from ghostpaw_core.suite.commands.init import PANEL
from ghostpaw_core.tools import no_op, success


def add_command(suite: Suite) -> None:
    suite.add_command("uninstall", bind(uninstall, suite), PANEL)


def uninstall(
    suite: Suite, yes: Annotated[bool, typer.Option("--yes", "-y", help="Don't ask.")] = False
) -> None:
    """Take GhostPaw out of your clients' settings, with its plugins. Your data stays."""
    removal = _Removal(suite.products)
    files = [database_path(product.name) for product in suite.products]
    data_folders = list(dict.fromkeys(file.parent for file in files if file.exists()))
    notes = removal.notes
    if data_folders:
        notes.append(f"Your data stays in {' and '.join(map(str, data_folders))}.")
    else:
        notes.append(f"No data was deleted. Its usual place is {files[0].parent}.")
    data = {"removedFrom": removal.paths, "dataFolders": data_folders}
    if not removal.paths and not removal.changes.list_edits():
        suite.exit_with_summary(no_op(" ".join(["There is nothing to remove.", *notes]), data))

    listing = [f"  {path}" for path in removal.paths]
    if not yes:
        if suite.wants_json or not sys.stdin.isatty():
            paths = ", ".join(map(str, removal.paths))
            raise ClarificationError(
                f"Run this in a terminal, or give --yes to remove GhostPaw from: {paths}.",
                missing=["yes"],
            )
        suite.print_text("\n".join(["GhostPaw is in:", *listing]))
        if not typer.confirm("Remove it from there? Your data stays."):
            suite.exit_with_summary(no_op("Nothing was changed."))
        listing = []

    removal.apply()
    summary = "Removed GhostPaw from your clients. Restart those that are running."
    lines = "\n".join([summary, *listing, *notes])
    envelope = success(" ".join([summary, *notes]), data)
    suite.exit_with_summary(envelope, lambda _: suite.print_text(lines))


class _Removal:
    """Making one plans it. Only `apply` changes anything."""

    def __init__(self, products: list[Product]) -> None:
        self.changes = Changes()
        self.notes: list[str] = []
        self._products = products
        self._register = Register.load(self.changes)
        self._settings: list[Path] = []
        self._skills: list[SkillFolder] = []
        # Where a plugin that isn't given a folder keeps its environment.
        self._plugin_folders = list(register_file().parent.glob("plugins"))
        self._plan()

    @property
    def paths(self) -> list[Path]:
        skills = [skill.folder for skill in self._skills]
        return list(dict.fromkeys([*self._settings, *skills, *self._plugin_folders]))

    def apply(self) -> None:
        self.changes.apply()
        for folder in self._plugin_folders:
            if folder.is_symlink():
                folder.unlink()
            else:
                shutil.rmtree(folder)
        folders = [*self._register.new_folders, register_file().parent]
        for skill in self._skills:
            folders += skill.list_folders()
        remove_empty_folders(folders)

    def _plan(self) -> None:
        for client in list_connectable_clients():
            # The user's settings may also have entries of a product's own `setup`.
            targets = [Target(client.name, client.settings_files(None)), *self._register.targets]
            for name, files in dict.fromkeys(targets):
                if name != client.name:
                    continue
                changed = remove_entries(self._products, client, files, self.changes)
                restore_files(changed, self._register, self.changes)
                self._settings += changed
                for key in list_renamed_servers(self._products, client, files, self.changes):
                    self.notes.append(f"Kept your own server {key} in {files.servers}.")
                self._plan_skills(files.skills)
            plugins = client.find_plugins()
            remove_plugin_entries(plugins, self.changes)
            self._settings += [file for file, _ in plugins.entries]
            self._plugin_folders += plugins.folders

            # `setup --project` writes files that a team shares, so they aren't changed unasked.
            files = client.settings_files(Path.cwd())
            for file in remove_entries(self._products, client, files, deepcopy(self.changes)):
                self.notes.append(f"{file} still has entries that `init` didn't write.")
        self.changes.write(register_file(), None)

    def _plan_skills(self, skills: Path) -> None:
        for product in self._products:
            skill = SkillFolder(product, skills, self.changes)
            if not skill.folder.is_dir() or skill.holds_another_skill():
                continue
            edits_before = self.changes.list_edits()
            self.notes += [f"Kept {file}, which you have edited." for file in skill.remove()]
            if self.changes.list_edits() != edits_before:
                self._skills.append(skill)
