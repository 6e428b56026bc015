"""Planning the edits that put a product's server, hooks and skill into a client's settings."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from ghostpaw_core.clients import SetupClient
from ghostpaw_core.errors import ConflictError
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.product.skill import skill_text
from ghostpaw_core.setup.files import FileEdit, read_text, report_unreadable
from ghostpaw_core.setup.hook_entries import set_hooks
from ghostpaw_core.setup.jsonc import JsonDocument
from ghostpaw_core.setup.toml import TomlDocument

# The new text of each file. None deletes it.
_Texts = dict[Path, str | None]


class SetupPlanner:
    """Plans for the folder `project`, or with None for the user.

    It writes nothing, so that no file is touched if one of them can't be read.
    """

    def __init__(self, product: Product, client: SetupClient, project: Path | None) -> None:
        self._product = product
        self._client = client
        self._project = project
        self._files = client.settings_files(project)
        self._server_path = (client.servers_key, product.command)
        # The product's command or its module, as in `ghostpaw-NAME` and `-m ghostpaw_NAME`.
        self._product_pattern = rf"\bghostpaw[-_]{product.name}\b"
        # As in `/bin/ghostpaw-NAME hook prompt --client CLIENT`, whatever follows.
        self._hook_pattern = rf"{self._product_pattern}\S* hook( \w+)? --client {client.name}\b"

    def plan_install(self, db_path: str | None) -> list[FileEdit]:
        """`db_path` is a file other than the usual one. Without it, the entry's `--db` stays."""
        files = self._files
        program = _find_program(self._product, is_for_project=self._project is not None)
        texts: _Texts = {}

        with report_unreadable(files.servers):
            servers = _parse_settings(files.servers, read_text(files.servers) or "")
            db_option = self._db_option(db_path, servers)
            scope_option = ["--scope", self._client.project_argument]
            self._put_server(servers, [*program, "mcp", *scope_option, *db_option])
        texts[files.servers] = servers.text

        with report_unreadable(files.hooks):
            # A client may keep its servers and its hooks in the same file.
            hooks = JsonDocument(texts.get(files.hooks) or read_text(files.hooks) or "")
            commands = self._hook_commands(program, db_option)
            set_hooks(hooks, self._client, commands, self._hook_pattern)
        texts[files.hooks] = hooks.text

        if self._is_skill_folder_taken():
            raise ConflictError(
                f"{self._skill_folder} holds another skill.", recovery="Move or rename it."
            )
        texts.update(self._skill_texts())
        return _list_edits(texts)

    def plan_removal(self) -> list[FileEdit]:
        texts = self._settings_without_product()
        if not self._is_skill_folder_taken():
            for file in self._skill_texts():
                texts[file] = None
        return _list_edits(texts)

    def find_connecting_files(self) -> list[Path]:
        """The settings files that have the product's server or one of its hooks."""
        return list(self._settings_without_product())

    def _db_option(self, db_path: str | None, servers: JsonDocument | TomlDocument) -> list[str]:
        if db_path:
            return ["--db", str(Path(db_path).expanduser().absolute())]
        arguments = self._client.server_arguments(servers.get(self._server_path) or {})
        if "--db" not in arguments:
            return []
        start = arguments.index("--db")
        return arguments[start : start + 2]

    def _put_server(self, servers: JsonDocument | TomlDocument, command_line: list[str]) -> None:
        """Set one field at a time, so that what the user added to the entry stays."""
        for field, value in self._client.server_entry(command_line).items():
            servers.put((*self._server_path, field), value)
        for keys, value in self._client.server_defaults(self._product.name).items():
            path = (*self._server_path, *keys)
            if servers.get(path) is None:
                servers.put(path, value)

    def _hook_commands(self, program: list[str], db_option: list[str]) -> dict[str, str]:
        """The command for each kind of hook that both the product and the client have."""
        kinds = ["start"]
        if self._product.hooks:
            kinds.extend(self._product.hooks.handlers)
        kinds.append("compact")

        commands = {}
        for kind in kinds:
            if kind not in self._client.event_names:
                continue
            words = [*program, "hook"]
            if kind != "start":
                words.append(kind)
            commands[kind] = _join_for_shell([*words, "--client", self._client.name, *db_option])
        return commands

    def _settings_without_product(self) -> _Texts:
        """The new texts of the files that have the product's server or one of its hooks."""
        files = self._files
        texts: _Texts = {}

        with report_unreadable(files.servers):
            servers = _parse_settings(files.servers, read_text(files.servers) or "")
            if servers.get(self._server_path) is not None:
                servers.remove(self._server_path)
                texts[files.servers] = self._none_if_empty(servers.text)

        with report_unreadable(files.hooks):
            hooks = JsonDocument(texts.get(files.hooks, read_text(files.hooks)) or "")
            text_before = hooks.text
            set_hooks(hooks, self._client, {}, self._hook_pattern)
            if hooks.text != text_before:
                texts[files.hooks] = self._none_if_empty(hooks.text)
        return texts

    def _none_if_empty(self, text: str) -> str | None:
        """A file is deleted if nothing of the user's is left in it, not even a comment."""
        header = json.dumps(self._client.hooks_file_header, separators=(",", ":"))
        if re.sub(r"\s", "", text) in ("", "{}", header):
            return None
        return text

    @property
    def _skill_folder(self) -> Path:
        return self._files.skills / self._product.name

    def _is_skill_folder_taken(self) -> bool:
        text = read_text(self._skill_folder / "SKILL.md")
        return text is not None and not re.search(self._product_pattern, text)

    def _skill_texts(self) -> dict[Path, str]:
        texts = {}
        for name, text in self._product.workflows.items():
            texts[self._skill_folder / "references" / f"{name}.md"] = text
        texts[self._skill_folder / "SKILL.md"] = skill_text(self._product)
        return texts


def _parse_settings(file: Path, text: str) -> JsonDocument | TomlDocument:
    if file.suffix == ".toml":
        return TomlDocument(text)
    return JsonDocument(text)


def _list_edits(texts: _Texts) -> list[FileEdit]:
    edits = [FileEdit(file, read_text(file), text) for file, text in texts.items()]
    return [edit for edit in edits if edit.before != edit.after]


def _find_program(product: Product, *, is_for_project: bool) -> list[str]:
    """The words that start the product.

    They give this installation's path, as a client's PATH may lack it. A project's settings are
    shared with a team, so they get the command's name alone.
    """
    if is_for_project and shutil.which(product.command):
        return [product.command]
    if script := shutil.which(product.command, path=Path(sys.executable).parent):
        return [script]
    return [sys.executable, "-m", f"ghostpaw_{product.name}"]


def _join_for_shell(words: list[str]) -> str:
    if os.name == "posix":
        return shlex.join(words)
    return subprocess.list2cmdline(words)
