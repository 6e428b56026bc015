"""A command line program: its start, and how a command's result leaves."""

import io
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from io import StringIO
from typing import Any, NoReturn, TextIO

import typer
from typer.models import CommandInfo

from ghostpaw_core import notices
from ghostpaw_core.errors import GhostPawError, StorageError, report_bug
from ghostpaw_core.settings import list_problems
from ghostpaw_core.text import one_line, printable, printable_json
from ghostpaw_core.tools import Envelope, failure
from ghostpaw_core.tools.envelope import add_notices, dumps

Render = Callable[[Any], object]

EXIT_STATUS = {"success": 0, "no_op": 0, "error": 1, "needs_clarification": 3}


def command_name(command: CommandInfo) -> str:
    return command.name or getattr(command.callback, "__name__", "")


class _CleanedOutput(StringIO):
    """Cleans what is written and passes it on to standard output. It keeps nothing."""

    def __init__(self, clean: Callable[[str], str]) -> None:
        super().__init__()
        self._clean = clean

    def write(self, text: str) -> int:
        return sys.stdout.write(self._clean(text))


class Program:
    """Commands are added to `app`, and `main` runs one."""

    def __init__(self, name: str, version: str, summary: str) -> None:
        self.name = name
        self.version = version
        self.wants_json = False
        # The project that `--scope` named, as opposed to the variable's.
        self.scope_flag: str | None = None
        # Warnings that came up while the command ran, by their code.
        self.notices: dict[str, str] = {}
        self.app = typer.Typer(
            # Without one, typer would make a lone command the whole program.
            callback=lambda: None,
            help=summary,
            no_args_is_help=True,
            add_completion=False,
            pretty_exceptions_enable=False,
            context_settings={"help_option_names": ["-h", "--help"]},
        )

    def add_command(self, name: str, function: Callable[..., None], panel: str) -> None:
        self.app.command(name, rich_help_panel=panel)(function)

    def has_command(self, name: str) -> bool:
        return any(command_name(command) == name for command in self.app.registered_commands)

    def build_app(self, name: str | None) -> typer.Typer:
        """The app in which the command `name` is run."""
        return self.app

    def main(self) -> None:
        # Bad bytes in the input become lone surrogates, which validation then names.
        _use_utf8(sys.stdin, errors="surrogateescape")
        _use_utf8(sys.stdout, errors="backslashreplace")
        _use_utf8(sys.stderr, errors="backslashreplace")
        # pydantic would search every installed distribution for plugins.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
        try:
            with notices.collect_notices() as self.notices:
                app = self.build_app(_find_command_name(sys.argv[1:]))
                app(prog_name=self.name, windows_expand_args=False)
        except GhostPawError as error:
            self.exit_with_summary(failure(error))
        except OSError as error:
            self.exit_with_summary(
                failure(StorageError(f"{error}.", recovery="Check the disk and the path."))
            )
        except Exception as error:
            self.exit_with_summary(failure(report_bug(self.name, error)))

    def exit_with_summary(self, envelope: Envelope, render: Render | None = None) -> NoReturn:
        """End a command for people. `render(data)` prints a success in place of its summary."""
        add_notices(envelope, self._gather_notices())
        if self.wants_json:
            self.print_json(envelope)
        else:
            from ghostpaw_core.cli.terminal import print_envelope

            print_envelope(envelope, render)
        sys.exit(EXIT_STATUS[envelope["outcome"]])

    def exit_with_data(
        self, envelope: Envelope, status: int | None = None, render: Render | None = None
    ) -> NoReturn:
        """End a command for programs: JSON, unless a person is watching."""
        add_notices(envelope, self._gather_notices())
        if self.is_piped:
            self.print_json(envelope)
        else:
            from ghostpaw_core.cli.terminal import print_data, print_envelope

            print_envelope(envelope, render or partial(print_data, envelope["summary"]))
        if status is None:
            status = EXIT_STATUS[envelope["outcome"]]
        sys.exit(status)

    def exit_with_lines(self, envelope: Envelope, lines: Sequence[str] = ()) -> NoReturn:
        """A program gets the envelope. A person gets the lines, or without any the summary."""
        if not lines:
            self.exit_with_data(envelope, render=lambda _: print(envelope["summary"]))
        # Not left to `render`, which isn't called after a failure.
        if not self.is_piped:
            for line in lines:
                print(one_line(line))
        self.exit_with_data(envelope, render=lambda _: None)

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

    def _gather_notices(self) -> dict[str, str]:
        if problems := list_problems():
            return self.notices | {"wrong_settings": " ".join(problems)}
        return self.notices

    def print_notices(self) -> None:
        """For a command whose output is no envelope."""
        for message in self._gather_notices().values():
            print(f"Warning: {printable(message)}", file=sys.stderr)

    @property
    def is_piped(self) -> bool:
        """Whether a program reads the output: `--json` was given, or it is no terminal."""
        return self.wants_json or not sys.stdout.isatty()

    @property
    def may_ask(self) -> bool:
        """Whether a person is there to answer a question."""
        return sys.stdin.isatty() and not self.is_piped


def _find_command_name(args: list[str]) -> str | None:
    while args and args[0] in ("--db", "--scope"):
        args = args[2:]
    if not args:
        return None
    return args[0]


def _use_utf8(stream: object, errors: str) -> None:
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")
