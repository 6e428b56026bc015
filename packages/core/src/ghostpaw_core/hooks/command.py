"""The `hook` command. It reads its own arguments: typer is slow, and exits with 2 at a wrong one,
which makes a client discard the user's prompt.
"""

import json
import os
import sqlite3
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import Any, NamedTuple

from ghostpaw_core import limits
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.hooks import quiet
from ghostpaw_core.hooks.dispatch import HookContext, Hooks, answer, failed
from ghostpaw_core.hooks.events import (
    CLAUDE_CODE,
    CLIENTS,
    EVENT_NAMES,
    PROJECT_VARIABLE,
    Event,
    read_event,
)
from ghostpaw_core.hooks.journal import open_journal
from ghostpaw_core.projects import scope
from ghostpaw_core.storage import open_database
from ghostpaw_core.text import printable

EXPLAIN = "explain"

# For a caller that leaves standard input open.
_INPUT_SECONDS = 1
_LONGEST_SECONDS = 8


class Request(NamedTuple):
    kind: str = "start"
    prompt: str = ""
    client: str = CLAUDE_CODE
    db: str | None = None

    def open(self, hooks: Hooks) -> closing[sqlite3.Connection]:
        return closing(open_database(hooks.schema, self.db))


def main(load: Callable[[], Hooks], args: Sequence[str]) -> None:
    """Run the command line `args`, and end with status 0 whatever happens."""
    try:
        request = _parsed(args)
        if request.kind not in ("start", EXPLAIN):
            deadline = threading.Timer(_LONGEST_SECONDS, os._exit, [0])
            deadline.daemon = True
            deadline.start()
        run(load(), request)
    except Exception as error:
        with suppress(OSError):
            print(f"The hook did nothing: {error}", file=sys.stderr)


def run(hooks: Hooks, request: Request) -> None:
    limits.choice(request.kind, "The kind", [*EVENT_NAMES, EXPLAIN])
    limits.choice(request.client, "--client", CLIENTS)
    text = _explained(hooks, request) if request.kind == EXPLAIN else _answered(hooks, request)
    if text:
        shown = printable(text) if sys.stdout.isatty() else text
        # Unbuffered, so that a client that has stopped listening causes no failure at exit.
        with open(sys.stdout.fileno(), "wb", closefd=False) as out:
            out.write(shown.removesuffix("\n").encode(errors="backslashreplace") + b"\n")


def _parsed(args: Sequence[str]) -> Request:
    words: list[str] = []
    options: dict[str, str] = {}
    rest = iter(args)
    for arg in rest:
        name, has_value, value = arg.partition("=")
        if name in ("--db", "--scope", "--client"):
            options[name] = value if has_value else next(rest, "")
            if not options[name]:
                raise InvalidInputError(f"{name} needs a value.")
        elif arg != "--json":
            words.append(arg)
    _, kind, *prompt = words if len(words) > 1 else [*words, "start"]
    if words[0] != "hook" or (prompt and kind != EXPLAIN):
        raise InvalidInputError(f"Can't read the arguments {' '.join(args)!r}. See `hook --help`.")
    if "--scope" in options:
        os.environ[scope.VARIABLE] = options["--scope"]
    client = options.get("--client", CLAUDE_CODE)
    return Request(kind, " ".join(prompt), client, options.get("--db"))


def _answered(hooks: Hooks, request: Request) -> str:
    """The project is the one that the plugin's server gets as its scope, so that the two agree.

    The event's folder is only the last choice, as it follows the agent into subfolders.
    """
    project = os.environ.get(PROJECT_VARIABLE) or os.environ.get(scope.VARIABLE)
    event = Event(request.kind, request.client)
    try:
        event = read_event(request.kind, request.client, _given())
    except InvalidInputError as error:
        if request.kind != "start" or (hooks.needs_folder and not project):
            return failed(hooks.command, event, error)
    os.environ[scope.VARIABLE] = project or event.folder or "."
    return answer(hooks, lambda: request.open(hooks), event, Caller.COMMAND)


def _given() -> dict[str, Any]:
    try:
        given = json.loads(_standard_input() or "{}")
    except (ValueError, RecursionError) as error:
        raise limits.invalid("The event", f"is not JSON: {error}") from None
    if not isinstance(given, dict):
        raise limits.invalid("The event", "is not a JSON object")
    return given


def _standard_input() -> str:
    chunks: list[bytes] = []

    def read() -> None:
        with suppress(OSError):
            while not os.isatty(0) and (chunk := os.read(0, 2**20)):
                chunks.append(chunk)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(_INPUT_SECONDS)
    return b"".join(chunks).decode("utf-8-sig", "replace").strip()


def _explained(hooks: Hooks, request: Request) -> str:
    """What the prompt would get in a conversation that has been told nothing, and why."""
    if not quiet.is_help_enabled("prompt"):
        return f"The agent would get nothing: {quiet.QUIET_VARIABLE} switches `prompt` off."
    os.environ[scope.VARIABLE] = os.environ.get(scope.VARIABLE) or "."
    typed = request.prompt if request.prompt not in ("", "-") else _standard_input()
    event = read_event("prompt", request.client, {"prompt": typed})._replace(is_trial=True)
    with request.open(hooks) as db, open_journal(None) as journal:
        moment = HookContext(db, event, journal, Caller.COMMAND)
        text = hooks.handlers["prompt"](moment) if "prompt" in hooks.handlers else ""
    gets = f"The agent would get:\n\n{text}" if text else "The agent would get nothing."
    return "\n".join([gets, "", "Why:", *(f"  {reason}" for reason in moment.reasons)])
