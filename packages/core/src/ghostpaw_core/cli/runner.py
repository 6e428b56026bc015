"""Running a product's command: its connection, its tool, and the question about a secret."""

import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from types import MethodType
from typing import Concatenate, ParamSpec

import typer

from ghostpaw_core import clock, messages
from ghostpaw_core.cli.program import EXIT_STATUS, Program
from ghostpaw_core.errors import ClarificationError, GhostPawError
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.text import printable
from ghostpaw_core.tools import Envelope, Tool, failure, success
from ghostpaw_core.tools.secret_check import (
    ANSWER_CODE,
    asks_about_secret,
    check_copied_text,
    keeping_secrets,
)

P = ParamSpec("P")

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


class Runner(Program):
    """What a product's command works with."""

    def __init__(self, product: Product) -> None:
        super().__init__(product.command, product.version, product.summary)
        self.product = product
        self.db_path: str | None = None
        self.keeps_secret = False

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
                sys.exit(EXIT_STATUS["needs_clarification"])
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

    def prepare_model(self) -> None:
        """Wait for the embedding model's one download."""
        from ghostpaw_core.embeddings import prepare_model

        prepare_model(background=False)

    def _run_with_db(self, tool: Tool, run: Callable[[sqlite3.Connection], Envelope]) -> Envelope:
        try:
            with self.open_database() as db:
                if tool.embeds:
                    self.prepare_model()
                return self.run_asking(lambda: run(db))
        except GhostPawError as error:
            return failure(error)
