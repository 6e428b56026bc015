"""The `hook` command.

It reads its own arguments. typer is slow, and exits with status 2 at a wrong argument, which makes
a client discard the user's prompt.
"""

import json
import os
import sqlite3
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple

from ghostpaw_core import limits
from ghostpaw_core.caller import Caller
from ghostpaw_core.clients import DEFAULT_CLIENT, HOOK_KINDS, Client, Event, load_client, read_event
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.hooks import quiet
from ghostpaw_core.hooks.answers import HookSource, answer_together, describe_failure, format_reply
from ghostpaw_core.hooks.context import HookContext, Hooks, join_nonempty_lines
from ghostpaw_core.hooks.journal import open_journal
from ghostpaw_core.projects import scope
from ghostpaw_core.settings import describe_source
from ghostpaw_core.storage import open_database
from ghostpaw_core.text import printable

_EXPLAIN = "explain"
# How long to wait for the end of standard input, which a caller may leave open.
_INPUT_SECONDS = 1
_READ_BYTES = 1024 * 1024
# An event may hold a tool's whole result, such as an image.
_MAX_INPUT_BYTES = 32 * 1024 * 1024
# After this, a hook other than the brief gives up, as the user is waiting for it.
_DEADLINE_SECONDS = 8


class HookRequest(NamedTuple):
    """The command's arguments. Only `explain` takes a prompt."""

    kind: str
    prompt: str
    client_name: str
    db_path: str | None
    # As `setup` writes it for a server with a fixed project.
    project: str | None = None

    def open_db(self, hooks: Hooks) -> closing[sqlite3.Connection]:
        return closing(open_database(hooks.schema, self.db_path))


def main(
    load_hooks: Callable[[str], Sequence[Hooks]], args: Sequence[str], program: str | None = None
) -> None:
    """Run the command line `args`, and end with status 0 whatever happens.

    A `program` for several products gives its name.
    """
    try:
        request = _parse_arguments(args)
        if request.kind not in ("start", _EXPLAIN):
            deadline = threading.Timer(_DEADLINE_SECONDS, os._exit, [0])
            deadline.daemon = True
            deadline.start()
        if program and request.db_path:
            raise InvalidInputError("--db names one product's file. Set its variable instead.")
        all_hooks = load_hooks(request.kind)
        run_request(program or all_hooks[0].command, all_hooks, request)
    except Exception as error:
        with suppress(OSError):
            print(f"The hook did nothing: {error}", file=sys.stderr)


def run_request(program: str, all_hooks: Sequence[Hooks], request: HookRequest) -> None:
    limits.choice(request.kind, "The kind", [*HOOK_KINDS, _EXPLAIN])
    client = load_client(request.client_name)
    if request.kind == _EXPLAIN:
        text = _explain_prompt(all_hooks, request, client)
    else:
        text = _answer_standard_input(program, all_hooks, request, client)
    if text:
        _print_reply(text)


def _print_reply(text: str) -> None:
    if sys.stdout.isatty():
        text = printable(text)
    # Not through `sys.stdout`, which would fail again at exit if the client has stopped listening.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        output.write(text.removesuffix("\n").encode(errors="backslashreplace") + b"\n")


def _parse_arguments(args: Sequence[str]) -> HookRequest:
    """Read `hook [KIND [PROMPT...]]`, with options anywhere. `--scope` sets its variable."""
    words, options = _split_options(args)
    kind = words[1] if len(words) > 1 else "start"
    prompt_words = words[2:]
    if words[:1] != ["hook"] or (prompt_words and kind != _EXPLAIN):
        raise InvalidInputError(f"Can't read the arguments {' '.join(args)!r}. See `hook --help`.")
    if "--scope" in options:
        os.environ[scope.VARIABLE] = options["--scope"]
    client_name = options.get("--client", DEFAULT_CLIENT)
    prompt = " ".join(prompt_words)
    return HookRequest(kind, prompt, client_name, options.get("--db"), options.get("--scope"))


def _split_options(args: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The plain words, and the value of each `--name value` or `--name=value`."""
    words = []
    options = {}
    remaining_args = iter(args)
    for arg in remaining_args:
        name, equals_sign, value = arg.partition("=")
        if name in ("--db", "--scope", "--client"):
            if not equals_sign:
                value = next(remaining_args, "")
            if not value:
                raise InvalidInputError(f"{name} needs a value.")
            options[name] = value
        elif arg != "--json":
            words.append(arg)
    return words, options


def _answer_standard_input(
    program: str, all_hooks: Sequence[Hooks], request: HookRequest, client: Client
) -> str:
    try:
        fields = _read_event_fields()
        project = request.project or _find_project(client, fields)
        event = read_event(client, request.kind, fields)
    except InvalidInputError as error:
        project = request.project or _find_project(client, {})
        event = Event(request.kind, client)
        # A brief needs nothing from the event but the folder.
        lacks_folder = not project and any(hooks.needs_folder for hooks in all_hooks)
        if request.kind != "start" or lacks_folder:
            return format_reply(event, describe_failure(program, event, error))
    # The event's folder is only the second choice, as it follows the agent into subfolders.
    os.environ[scope.VARIABLE] = project or event.folder or "."
    sources = [HookSource(hooks, partial(request.open_db, hooks)) for hooks in all_hooks]
    return answer_together(program, sources, event, Caller.COMMAND)


def _find_project(client: Client, fields: dict[str, Any]) -> str | None:
    """The client's variable comes first. A plugin's server gets it too, so the two agree."""
    return client.read_project(fields) or os.environ.get(scope.VARIABLE)


def _read_event_fields() -> dict[str, Any]:
    try:
        fields = json.loads(_read_standard_input() or "{}")
    except (ValueError, RecursionError) as error:
        raise limits.invalid_field("The event", f"is not JSON: {error}") from None
    if not isinstance(fields, dict):
        raise limits.invalid_field("The event", "is not a JSON object")
    return fields


def _read_standard_input() -> str:
    """What has arrived within `_INPUT_SECONDS`. A terminal isn't read."""
    if os.isatty(0):
        return ""
    chunks: list[bytes] = []

    def read_chunks() -> None:
        size = 0
        with suppress(OSError):
            while size <= _MAX_INPUT_BYTES and (chunk := os.read(0, _READ_BYTES)):
                chunks.append(chunk)
                size += len(chunk)

    reader = threading.Thread(target=read_chunks, daemon=True)
    reader.start()
    reader.join(_INPUT_SECONDS)
    data = b"".join(chunks)
    if len(data) > _MAX_INPUT_BYTES:
        raise limits.invalid_field("The input", f"is larger than {_MAX_INPUT_BYTES // 2**20} MiB")
    return data.decode("utf-8-sig", "replace").strip()


def _explain_prompt(all_hooks: Sequence[Hooks], request: HookRequest, client: Client) -> str:
    """What the prompt would get in a conversation that has been told nothing, and why."""
    if quiet.is_project_quiet():
        return f"The agent would get nothing. {quiet.describe_quiet_project(all_hooks[0].command)}"
    if not quiet.is_help_enabled("prompt"):
        return f"The agent would get nothing: {describe_source('quiet')} switches `prompt` off."
    if not os.environ.get(scope.VARIABLE):
        os.environ[scope.VARIABLE] = "."
    prompt = request.prompt
    if prompt in ("", "-"):
        prompt = _read_standard_input()
    event = client.read_event("prompt", {"prompt": prompt})._replace(is_trial=True)

    texts = []
    reasons: list[str] = []
    for hooks in all_hooks:
        with request.open_db(hooks) as db, open_journal(None) as journal:
            context = HookContext(db, event, journal, Caller.COMMAND)
            if "prompt" in hooks.handlers:
                texts.append(str(hooks.handlers["prompt"](context)))
        reasons.extend(f"  {reason}" for reason in context.reasons)

    text = join_nonempty_lines(texts)
    result = f"The agent would get:\n\n{text}" if text else "The agent would get nothing."
    return "\n".join([result, "", "Why:", *reasons])
