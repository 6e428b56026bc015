"""Running a command: its options, its connection, and how its result leaves."""

import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import partial
from io import StringIO
from types import MethodType
from typing import Any, Concatenate, NoReturn, ParamSpec, TextIO

import typer
from typer.models import CommandInfo

from ghostpaw_core import clock, messages
from ghostpaw_core.errors import ClarificationError, GhostPawError
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.text import printable, printable_json
from ghostpaw_core.tools import Envelope, Tool, failure, success
from ghostpaw_core.tools.envelope import add_notices, dumps
from ghostpaw_core.tools.secret_check import (
    ANSWER_CODE,
    asks_about_secret,
    check_copied_text,
    keeping_secrets,
)

P = ParamSpec("P")
Render = Callable[[Any], object]

_EXIT_STATUS = {"success": 0, "no_op": 0, "error": 1, "needs_clarification": 3}
_KEEP_SECRET_ADVICE = (
    "Leave it out, or say where it is kept. If it is no secret, or is meant to be stored, add "
    "--keep-secret."
)


def bind(function: Callable[..., None], *first_arguments: object) -> Callable[..., None]:
    """Fill in a command's first arguments, so that typer sees only the others.

    Unlike a `partial`, a bound method keeps the docstring and annotations that typer reads.
    """
    for argument in first_arguments:
        function = MethodType(function, argument)
    return function


def command_name(command: CommandInfo) -> str:
    return command.name or getattr(command.callback, "__name__", "")


class _CleanedOutput(StringIO):
    """Cleans what is written and passes it on to standard output. It keeps nothing."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        super().__init__()
        self._clean = clean

    def write(self, text: str) -> int:
        return sys.stdout.write(self._clean(text))


class Runner:
    """What a command works with. Commands are added to `app`."""

    def __init__(self, product: Product) -> None:
        self.product = product
        self.db_path: str | None = None
        self.wants_json = False
        self.keeps_secret = False
        # The project that `--scope` named, as opposed to the variable's.
        self.scope_flag: str | None = None
        # Warnings that came up while the command ran, by their code.
        self.notices: dict[str, str] = {}
        self.app = typer.Typer(
            # Without one, typer would make a lone command the whole program.
            callback=lambda: None,
            help=product.summary,
            no_args_is_help=True,
            add_completion=False,
            pretty_exceptions_enable=False,
            context_settings={"help_option_names": ["-h", "--help"]},
        )

    def add_command(self, name: str, function: Callable[..., None], panel: str) -> None:
        self.app.command(name, rich_help_panel=panel)(function)

    def has_command(self, name: str) -> bool:
        return any(command_name(command) == name for command in self.app.registered_commands)

    @contextmanager
    def open_database(self) -> Iterator[sqlite3.Connection]:
        with closing(self.product.connect(self.db_path)) as db:
            yield db

    def run_action(
        self,
        action: Callable[Concatenate[sqlite3.Connection, datetime, P], Envelope],
        /,
        *args: P.args,
        **fields: P.kwargs,
    ) -> Envelope:
        """Run one of a tool's actions with Python values, which typer has checked already."""
        tool = next(tool for tool in self.product.tools if action in tool.actions.values())

        def run_action(db: sqlite3.Connection) -> Envelope:
            return tool.run_guarded(lambda: tool.run_action(action, db, clock.now(), fields), db)

        return self._run_with_db(tool, run_action)

    def call_tool(self, tool: Tool, arguments: object) -> Envelope:
        """Run a tool with JSON input."""
        return self._run_with_db(tool, lambda db: tool.handler(db, arguments))

    def run_asking(self, run: Callable[[], Envelope], *, can_repeat: bool = True) -> Envelope:
        """Call `run`. If it asks about a secret, and a person at the terminal agrees, repeat it."""
        with keeping_secrets(self.keeps_secret):
            envelope = run()
        if not asks_about_secret(envelope):
            return envelope
        question = envelope["clarification"]["question"]
        if can_repeat and not self.is_piped and sys.stdin.isatty():
            finding = messages.reword(question, str, {ANSWER_CODE: ""}).strip()
            if not typer.confirm(f"{printable(finding)} Store it all the same?", err=True):
                sys.exit(_EXIT_STATUS["needs_clarification"])
            self.keeps_secret = True
            return self.run_asking(run, can_repeat=False)
        question = messages.reword(question, str, {ANSWER_CODE: _KEEP_SECRET_ADVICE})
        envelope["summary"] = question
        envelope["clarification"]["question"] = question
        return envelope

    def confirm_storing(self, text: str, name: str) -> None:
        """For a command that stores an argument without a tool. Exits unless it may."""

        def check_text() -> Envelope:
            try:
                check_copied_text(text, name)
            except ClarificationError as question:
                return failure(question)
            return success("It may be stored.")

        envelope = self.run_asking(check_text)
        if not envelope["ok"]:
            self.exit_with_summary(envelope)

    def exit_with_summary(self, envelope: Envelope, render: Render | None = None) -> NoReturn:
        """End a command for people. `render(data)` prints a success in place of its summary."""
        add_notices(envelope, self.notices)
        if self.wants_json:
            self.print_json(envelope)
        else:
            from ghostpaw_core.cli.terminal import print_envelope

            print_envelope(envelope, render)
        sys.exit(_EXIT_STATUS[envelope["outcome"]])

    def exit_with_data(
        self, envelope: Envelope, status: int | None = None, render: Render | None = None
    ) -> NoReturn:
        """End a command for programs: JSON, unless a person is watching."""
        add_notices(envelope, self.notices)
        if self.is_piped:
            self.print_json(envelope)
        else:
            from ghostpaw_core.cli.terminal import print_data, print_envelope

            print_envelope(envelope, render or partial(print_data, envelope["summary"]))
        if status is None:
            status = _EXIT_STATUS[envelope["outcome"]]
        sys.exit(status)

    def use_json_if_piped(self) -> None:
        """Call first in a command for programs, so that an error that it raises is JSON too."""
        self.wants_json = self.is_piped

    def print_json(self, value: object) -> None:
        print(dumps(value), file=self.output(is_json=True))

    def output(self, *, is_json: bool) -> TextIO:
        """Standard output for stored text: exact in a pipe, and harmless on a terminal."""
        if not sys.stdout.isatty():
            return sys.stdout
        if is_json:
            return _CleanedOutput(printable_json)
        return _CleanedOutput(printable)

    def print_text(self, text: str) -> None:
        """Stored text, byte for byte, except that a terminal gets no control characters."""
        print(text.removesuffix("\n"), file=self.output(is_json=False))

    def print_brief(self, brief: str, max_chars: int) -> None:
        """The line end counts too, so a brief that fills its size goes without one."""
        if sys.stdout.isatty():
            brief = printable(brief)
        if len(brief) < max_chars:
            brief += "\n"
        sys.stdout.write(brief)
        self.print_notices()

    def print_notices(self) -> None:
        """For a command whose output is no envelope."""
        for message in self.notices.values():
            print(f"Warning: {printable(message)}", file=sys.stderr)

    def prepare_model(self) -> None:
        """Wait for the embedding model's one download."""
        from ghostpaw_core.embeddings import prepare_model

        prepare_model(background=False)

    @property
    def is_piped(self) -> bool:
        """Whether a program reads the output: `--json` was given, or it is no terminal."""
        return self.wants_json or not sys.stdout.isatty()

    def _run_with_db(self, tool: Tool, run: Callable[[sqlite3.Connection], Envelope]) -> Envelope:
        try:
            with self.open_database() as db:
                if tool.embeds:
                    self.prepare_model()
                return self.run_asking(lambda: run(db))
        except GhostPawError as error:
            return failure(error)
