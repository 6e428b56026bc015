"""Running a command: its options, its connection, and how its result leaves."""

import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import partial
from io import StringIO
from typing import Any, Concatenate, NoReturn, ParamSpec, TextIO, TypeVar

import typer

from ghostpaw_core import clock
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.text import printable, printable_json
from ghostpaw_core.tools import Envelope, Tool, failure
from ghostpaw_core.tools.envelope import add_notices, dumps

P = ParamSpec("P")
C = TypeVar("C", bound=Callable[..., None])
Render = Callable[[Any], object]

_STATUS = {"success": 0, "no_op": 0, "error": 1, "needs_clarification": 3}


class _Filtered(StringIO):
    """Passes what is written on to standard output, and keeps nothing."""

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
        # The project that `--scope` named, as opposed to the variable's.
        self.scope_flag: str | None = None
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

    def default_command(self, panel: str) -> Callable[[C], C]:
        """Register a command, unless the product has declared its own with more options."""

        def register(function: C) -> C:
            declared = (each.callback for each in self.app.registered_commands)
            if not any(other and other.__name__ == function.__name__ for other in declared):
                self.app.command(rich_help_panel=panel)(function)
            return function

        return register

    @contextmanager
    def database(self) -> Iterator[sqlite3.Connection]:
        with closing(self.product.connect(self.db_path)) as db:
            yield db

    def run(
        self,
        action: Callable[Concatenate[sqlite3.Connection, datetime, P], Envelope],
        /,
        *args: P.args,
        **fields: P.kwargs,
    ) -> Envelope:
        """Run one of a tool's actions with Python values, which typer has checked already."""
        tool = next(tool for tool in self.product.tools if action in tool.actions.values())

        def run(db: sqlite3.Connection) -> Envelope:
            return tool.guarded(lambda: action(db, clock.now(), *args, **fields), fields, db)

        return self._run(tool, run)

    def call(self, tool: Tool, given: object) -> Envelope:
        """Run a tool with JSON input."""
        return self._run(tool, lambda db: tool.handler(db, given))

    def show(self, envelope: Envelope, render: Render | None = None) -> NoReturn:
        """End a command for people. `render(data)` prints a success in place of its summary."""
        add_notices(envelope, self.notices)
        if self.wants_json:
            self.print_json(envelope)
        else:
            from ghostpaw_core.cli.terminal import print_envelope

            print_envelope(envelope, render)
        sys.exit(_STATUS[envelope["outcome"]])

    def reply(
        self, envelope: Envelope, status: int | None = None, render: Render | None = None
    ) -> NoReturn:
        """End a command for programs: JSON, unless a person is watching."""
        add_notices(envelope, self.notices)
        if self.piped:
            self.print_json(envelope)
        else:
            from ghostpaw_core.cli.terminal import print_data, print_envelope

            print_envelope(envelope, render or partial(print_data, envelope["summary"]))
        sys.exit(_STATUS[envelope["outcome"]] if status is None else status)

    def print_json(self, value: object) -> None:
        print(dumps(value), file=self.output(is_json=True))

    def output(self, *, is_json: bool) -> TextIO:
        """Standard output for stored text: exact in a pipe, and harmless on a terminal."""
        if not sys.stdout.isatty():
            return sys.stdout
        return _Filtered(printable_json if is_json else printable)

    def print_text(self, text: str) -> None:
        """Stored text, byte for byte, except that a terminal gets no control characters."""
        print(
            printable(text) if sys.stdout.isatty() else text, end="" if text[-1:] == "\n" else "\n"
        )

    def print_brief(self, brief: str, max_chars: int) -> None:
        """The line end counts too, so a brief that fills its size goes without one."""
        shown = printable(brief) if sys.stdout.isatty() else brief
        print(shown, end="\n" if len(shown) < max_chars else "")
        self.print_notices()

    def print_notices(self) -> None:
        """For a command whose output is no envelope."""
        for message in self.notices.values():
            print(f"Warning: {printable(message)}", file=sys.stderr)

    def prepare_model(self, needed: bool) -> None:
        """Wait for the embedding model's one download."""
        if needed:
            from ghostpaw_core.embeddings import prepare

            prepare(background=False)

    @property
    def piped(self) -> bool:
        return self.wants_json or not sys.stdout.isatty()

    def _run(self, tool: Tool, run: Callable[[sqlite3.Connection], Envelope]) -> Envelope:
        try:
            with self.database() as db:
                self.prepare_model(tool.embeds)
                return run(db)
        except GhostPawError as error:
            return failure(error)
