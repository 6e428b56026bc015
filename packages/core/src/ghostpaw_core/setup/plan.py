"""Planning the edits that put a server, its hooks and its skills into a client's settings."""

import json
import re
from pathlib import Path

from ghostpaw_core.clients import Fields, SettingsFiles, SetupClient
from ghostpaw_core.setup.files import Changes, report_unreadable
from ghostpaw_core.setup.hook_entries import set_hooks
from ghostpaw_core.setup.jsonc import JsonDocument
from ghostpaw_core.setup.options import (
    Options,
    drop_options,
    list_option_words,
    read_argument_options,
    read_variable_options,
    translate_for_hooks,
)
from ghostpaw_core.setup.servers import Server
from ghostpaw_core.setup.shell import join_for_shell
from ghostpaw_core.setup.skills import SkillFolder
from ghostpaw_core.setup.toml import TomlDocument


class SetupPlanner:
    """It only adds to `changes`, so that no file is touched if one of them can't be read."""

    def __init__(
        self, server: Server, client: SetupClient, files: SettingsFiles, changes: Changes
    ) -> None:
        self.command = server.command
        self._server = server
        self._client = client
        self._files = files
        self._changes = changes
        self._server_path = (client.servers_key, server.command)
        # As in `/bin/COMMAND.exe' hook prompt --client CLIENT`, whatever follows.
        program = rf"\b(?:{server.command}|{re.escape(server.module)})(?![\w-])[^\s/\\]*"
        self._server_pattern = rf"{program} (?:.* )?mcp\b"
        command_hook = rf"{program} hook( \w+)? --client {client.name}\b"
        self._hook_pattern = rf"{command_hook}|\Amcp_tool {server.command} hook "
        # What the user should know about the changes.
        self.notes: list[str] = []

    @property
    def skills(self) -> list[SkillFolder]:
        products = self._server.products
        return [SkillFolder(product, self._files.skills, self._changes) for product in products]

    def install(self, given: Options, *, is_for_project: bool) -> None:
        """An option that isn't given keeps the value that the entry has."""
        program = self._server.find_program(is_for_project=is_for_project)
        with report_unreadable(self._files.servers):
            hook_options = self._put_server(program, given)
        self._set_hooks(self._build_hooks(program, hook_options))
        for skill in self.skills:
            if skill.holds_another_skill():
                self.notes.append(f"{skill.folder} holds another skill, so ours is left out.")
                continue
            for file in skill.install():
                self.notes.append(f"Kept your edits in {file}. Delete it to get ours again.")

    def remove(self) -> None:
        self.remove_entries()
        for skill in self.skills:
            if not skill.holds_another_skill():
                self.notes += [f"Kept {file}, which you have edited." for file in skill.remove()]

    def remove_entries(self) -> list[Path]:
        """Take the server and its hooks out, and return the files that had any."""
        changed = []
        with report_unreadable(self._files.servers):
            servers = self._parse_servers()
            if servers.get(self._server_path) is not None:
                servers.remove(self._server_path)
                self._changes.write(self._files.servers, servers.text)
                changed.append(self._files.servers)
        if self._set_hooks({}):
            changed.append(self._files.hooks)
        for file in changed:
            if self._is_empty(self._changes.read(file) or ""):
                self._changes.write(file, None)
        return list(dict.fromkeys(changed))

    def find_entry_under_other_key(self) -> str | None:
        """The key of an entry that the user wrote for this server."""
        with report_unreadable(self._files.servers):
            entries = self._parse_servers().get((self._client.servers_key,)) or {}
            for key, entry in entries.items():
                if key == self.command or not isinstance(entry, dict):
                    continue
                words = [entry.get("command"), *self._client.server_arguments(entry)]
                if re.search(self._server_pattern, " ".join(map(str, words))):
                    return str(key)
        return None

    def find_entry_written_by_user(self) -> str | None:
        """The key of an entry with a name or a command line of the user's, as for Docker."""
        with report_unreadable(self._files.servers):
            entry = self._parse_servers().get(self._server_path)
            if entry and not self._has_our_command_line(entry):
                return self.command
        return self.find_entry_under_other_key()

    def has_custom_entry(self) -> bool:
        """Whether the server's entry holds a choice of the user's, such as a file or trust."""
        with report_unreadable(self._files.servers):
            entry = self._parse_servers().get(self._server_path) or {}
            options = read_argument_options(self._client.server_arguments(entry))
            if translate_for_hooks(options, entry, self._client):
                return True
            forwarding = self._client.forward_variables(self._server.variables, {})
            for field in entry.keys() - self._client.server_entry([""]).keys():
                if field not in forwarding or not _is_within(entry[field], forwarding[field]):
                    return True
        return False

    def _has_our_command_line(self, entry: Fields) -> bool:
        """As `install` writes it, from any installation."""
        words = drop_options(self._client.server_arguments(entry))
        if words == ["-m", self._server.module, "mcp"]:
            return True
        return words == ["mcp"] and Path(entry.get("command", "")).stem == self.command

    def _put_server(self, program: list[str], given: Options) -> Options:
        """Returns the options for the hooks."""
        servers = self._parse_servers()
        entry = servers.get(self._server_path) or {}
        in_variables = read_variable_options(entry, self._server)
        in_arguments = read_argument_options(self._client.server_arguments(entry))
        for name, value in (in_variables | in_arguments).items():
            if name not in given and value != self._client.project_argument:
                self.notes.append(f"Kept {name} {value} of the entry that was there.")

        options = in_arguments | given
        if options.get("--scope") == "." or "--scope" not in options | in_variables:
            options["--scope"] = self._client.project_argument
        fields = self._client.server_entry([*program, "mcp", *list_option_words(options)])
        fields |= self._client.forward_variables(self._server.variables, entry)
        # One value at a time, so that what the user added to the entry stays.
        for field, value in fields.items():
            if isinstance(value, dict):
                for key, item in value.items():
                    servers.put((*self._server_path, field, key), item)
            else:
                servers.put((*self._server_path, field), value)
        self._changes.write(self._files.servers, servers.text)
        return translate_for_hooks(in_variables | options, entry, self._client)

    def _build_hooks(self, program: list[str], options: Options) -> dict[str, str | Fields]:
        """For each kind that the client has too: a command, or a call of the running server."""
        hooks: dict[str, str | Fields] = {}
        for kind in self._server.hook_kinds:
            if kind not in self._client.event_names:
                continue
            words = [*program, "hook"]
            if kind != "start":
                words.append(kind)
            words += ["--client", self._client.name, *list_option_words(options)]
            server_hook = self._client.server_hook(self._server.command, kind)
            hooks[kind] = server_hook or join_for_shell(words)
        return hooks

    def _set_hooks(self, hooks: dict[str, str | Fields]) -> bool:
        """Returns whether that changes the file."""
        file = self._files.hooks
        with report_unreadable(file):
            document = JsonDocument(self._changes.read(file) or "")
            text_before = document.text
            set_hooks(document, self._client, hooks, self._hook_pattern)
        if document.text == text_before:
            return False
        self._changes.write(file, document.text)
        return True

    def _parse_servers(self) -> JsonDocument | TomlDocument:
        text = self._changes.read(self._files.servers) or ""
        if self._files.servers.suffix == ".toml":
            return TomlDocument(text)
        return JsonDocument(text)

    def _is_empty(self, text: str) -> bool:
        """Nothing of the user's is left in it, not even a comment."""
        header = json.dumps(self._client.hooks_file_header, separators=(",", ":"))
        return re.sub(r"\s", "", text) in ("", "{}", header)


def _is_within(part: Fields | list[str], whole: Fields | list[str]) -> bool:
    if isinstance(part, dict) and isinstance(whole, dict):
        return part.items() <= whole.items()
    return all(item in whole for item in part)
