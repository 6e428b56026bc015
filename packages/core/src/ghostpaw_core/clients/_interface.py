"""What core needs to know about a client. The defaults are what most clients have in common."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from ghostpaw_core.clients._instructions import Instructions, Workplace

if TYPE_CHECKING:
    from ghostpaw_core.clients._one_shot import OneShot
    from ghostpaw_core.clients._transcripts import Transcripts

HOOK_KINDS = ("start", "prompt", "file", "command", "failure", "subagent", "stop", "compact")

Fields = Mapping[str, Any]


class Event(NamedTuple):
    """A client's event, in the same shape for every client. A field that it left out is empty."""

    kind: str
    client: "Client"
    # The client's own name for the event.
    name: str = ""
    # A subagent has a context, and so a conversation, of its own.
    conversation: str = ""
    folder: str = ""
    # Why a conversation starts: startup, resume, clear, compact or fork.
    source: str = ""
    prompt: str = ""
    paths: tuple[str, ...] = ()
    agent_type: str = ""
    # The agent's last message.
    reply: str = ""
    # True for `hook explain`, which must leave no trace.
    is_trial: bool = False
    # The shell line that is about to run, or that has failed.
    command: str = ""
    # What a failed command printed, with its exit status as the client words it.
    error: str = ""


class Objection(NamedTuple):
    """A `command` hook's answer. There is none that approves or rewrites a command.

    The model reads the reason for a denial, and the person the reason for a question.
    """

    action: Literal["deny", "ask"]
    reason: str


class Client:
    """A client that runs hooks: how to read its events, and how to reply to them."""

    # For `--client` and `setup`. It is the module's name, with hyphens.
    name: ClassVar[str]
    title: ClassVar[str]
    # Where it stands in lists.
    position: ClassVar[int] = 100

    # Its event for each of the `HOOK_KINDS` that it has.
    event_names: ClassVar[Mapping[str, str]]
    # Whether a `start` event follows a compaction.
    starts_after_compaction: ClassVar[bool] = True
    # The variable in which it gives a hook the project's folder. Another client's may be
    # inherited from a conversation in another project.
    project_variable: ClassVar[str | None] = None
    # The names of some fields of its events.
    session_fields: ClassVar[tuple[str, ...]] = ("session_id",)
    path_fields: ClassVar[tuple[str, ...]] = ("file_path", "path")
    reply_fields: ClassVar[tuple[str, ...]] = ("last_assistant_message",)
    # Its tools that run a shell line.
    shell_tools: ClassVar[tuple[str, ...]] = ("Bash",)
    # Whether a hook can make it ask the person before a command runs.
    can_ask: ClassVar[bool] = False

    # A brief stays below this size, as `measure_text` gives it.
    size_limit: ClassVar[int] = 10_000
    # Whether its JSON replies are plain ASCII.
    escapes_non_ascii: ClassVar[bool] = True
    # Patterns for the names of tags. A hook can't be sure who runs it, so all clients' tags count.
    # Those that it puts around a hook's text, and which stored text therefore can't use.
    wrapper_tags: ClassVar[tuple[str, ...]] = ()
    # Those around what it adds to a prompt itself, such as the result of a task in the background.
    prompt_tags: ClassVar[tuple[str, ...]] = ()
    # Patterns for whatever else it adds to a prompt, or sends in the user's place. They are only
    # tried on a prompt that has a `<`, a `[`, a colon or a line break.
    prompt_additions: ClassVar[tuple[str, ...]] = ()
    # The pattern for a paste that it has marked. The group `text` is what was pasted.
    paste_pattern: ClassVar[str | None] = None

    # Patterns for the paths of its memory of a user, in whichever home or copy of it they are.
    memory_paths: ClassVar[tuple[str, ...]] = ()

    def read_event(self, kind: str, fields: Fields) -> Event:
        """This also gets other clients' events, so no method may count on a field being there."""
        tool_input = fields.get("tool_input")
        if not isinstance(tool_input, dict):
            # Through the server, the tool's input comes beside the event's own fields.
            tool_input = fields
        event = Event(
            kind,
            self,
            name=read_field(fields, "hook_event_name"),
            conversation=self.read_conversation(kind, fields),
            folder=self.read_folder(fields),
            source=read_field(fields, "source"),
            prompt=read_field(fields, "prompt"),
            paths=tuple(self.read_paths(tool_input)),
            agent_type=read_field(fields, "agent_type"),
            reply=read_field(fields, *self.reply_fields),
        )
        if kind in ("command", "failure") and self._is_about_shell(fields):
            command = read_field(tool_input, "command")
            return event._replace(command=command, error=self.read_error(fields))
        return event

    def _is_about_shell(self, fields: Fields) -> bool:
        """Other tools have a `command` too. An event that only a shell has names no tool."""
        return read_field(fields, "tool_name") in ("", *self.shell_tools)

    def read_error(self, fields: Fields) -> str:
        """Empty if the command didn't fail, or if the user interrupted it."""
        # Through the server, every field is a string.
        if fields.get("is_interrupt") in (True, "true"):
            return ""
        return read_field(fields, "error", "error_message")

    def read_conversation(self, kind: str, fields: Fields) -> str:
        session = read_field(fields, *self.session_fields)
        if not session:
            return ""
        agent = read_field(fields, "agent_id")
        if kind == "subagent" and not agent:
            # It must not be mistaken for the conversation that started it.
            return ""
        return f"{session}/{agent}"

    def read_project(self, fields: Fields) -> str:
        """The folder that it was started in, if it tells a hook that."""
        if self.project_variable is None:
            return ""
        return os.environ.get(self.project_variable, "")

    def read_folder(self, fields: Fields) -> str:
        return read_field(fields, "cwd")

    def read_paths(self, tool_input: Fields) -> list[str]:
        """The files that a tool read or changed."""
        paths = [read_field(tool_input, name) for name in self.path_fields]
        return [path for path in paths if path]

    def measure_text(self, text: str) -> int:
        """In UTF-16 units, of which an emoji is two."""
        return len(text.encode("utf-16-le", "surrogatepass")) // 2

    def format_reply(self, event: Event, text: str) -> str:
        """What a hook prints so that the client's model gets `text`."""
        event_name = self.event_names[event.kind]
        if event.kind == "file" and "ToolUse" in event.name:
            # The reply must name its own event, and a user may also run this hook on PreToolUse.
            event_name = event.name
        output = {"hookEventName": event_name, "additionalContext": text}
        return json.dumps({"hookSpecificOutput": output}, ensure_ascii=self.escapes_non_ascii)

    def format_objection(self, objection: Objection) -> str:
        """What a hook prints so that the command doesn't run, or only if the person agrees."""
        output = {
            "hookEventName": self.event_names["command"],
            "permissionDecision": objection.action,
            "permissionDecisionReason": objection.reason,
        }
        return json.dumps({"hookSpecificOutput": output})

    def read_instructions(self, workplace: Workplace) -> Instructions:
        """What it gives its model by itself: at the start, or once a file near it is read.

        No hook repeats these lines, so leave out a file that it may not load.
        """
        return {}

    def load_transcripts(self) -> "Transcripts | None":
        """The reader of its past conversations, if there is one. Import it only here."""
        return None

    def load_one_shot(self) -> "OneShot | None":
        """The way to ask its model one question, if there is one. Import it only here."""
        return None

    def user_folders(self) -> list[Path]:
        """Where it keeps the user's own instructions and memory: by default, and as configured."""
        return []

    def connection_files(self) -> list[Path]:
        """The JSON files that may connect a product in another way than by `setup`."""
        return []

    def is_connected(self, settings: Fields, command: str) -> bool:
        """Whether the `settings` of one of those files connect the product with this command."""
        return False


class SettingsFiles(NamedTuple):
    """`servers` is JSON or TOML, `hooks` is JSON, and `skills` is a folder."""

    servers: Path
    hooks: Path
    skills: Path


class Plugins(NamedTuple):
    """What a client holds of our plugins."""

    # The names of those that are switched on for the user.
    enabled: list[str]
    # Each is a JSON file, and the keys that lead to an entry of ours in it.
    entries: list[tuple[Path, tuple[str, ...]]]
    # Their copies and environments.
    folders: list[Path]


class SetupClient(Client):
    """A client whose settings the `setup` command writes."""

    # What the client will ask the user to trust. `setup` says so, and never answers for them.
    trust_notice: ClassVar[str]
    # Its command. Where that is on the PATH, the client is installed.
    program: ClassVar[str | None] = None
    has_plugins: ClassVar[bool] = False

    # The key of its MCP servers, and how a server's arguments name the project's folder.
    servers_key: ClassVar[str] = "mcpServers"
    project_argument: ClassVar[str] = "."

    # For the kinds of hook that only run on some of their events.
    matchers: ClassVar[Mapping[str, str]] = {}
    # In the client's own unit.
    hook_timeout: ClassVar[int] = 15
    # What its hooks file must hold beside the hooks.
    hooks_file_header: ClassVar[Fields] = {}

    def settings_files(self, project: Path | None) -> SettingsFiles:
        """Those of a project's folder, or with None the user's own."""
        raise NotImplementedError

    def server_entry(self, command_line: list[str]) -> dict[str, Any]:
        """The fields of a server's entry that `setup` always writes."""
        return {"command": command_line[0], "args": command_line[1:]}

    def server_arguments(self, entry: Fields) -> list[str]:
        """The arguments in a server's entry, in which `setup` looks for `--db`."""
        return list(entry.get("args") or [])

    def forward_variables(self, names: list[str], entry: Fields) -> dict[str, Any]:
        """The fields that pass these variables to a server, by name. What `entry` sets stays."""
        return {}

    def server_hook(self, server: str, kind: str) -> Fields | None:
        """A hook that calls the running server, where the client can do that."""
        return None

    def find_plugins(self) -> Plugins:
        return Plugins([], [], [])

    def hook_entry(self, command: str) -> dict[str, Any]:
        """An item for an event's list of hooks. `setup` adds the matcher."""
        return {"hooks": [{"type": "command", "command": command, "timeout": self.hook_timeout}]}


def read_field(fields: Fields, *names: str) -> str:
    """The text of the first of these fields that has any."""
    for name in names:
        value = fields.get(name)
        if isinstance(value, str) and value:
            # Half of a surrogate pair, as where a client cut an emoji, can't be stored or embedded.
            return value.encode(errors="replace").decode().replace("\0", " ")
    return ""
