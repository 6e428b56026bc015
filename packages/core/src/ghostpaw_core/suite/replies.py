"""Running a product's own command for every product, and giving one answer for all."""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple, NoReturn

import typer

from ghostpaw_core import notices
from ghostpaw_core.cli.program import EXIT_STATUS, Render
from ghostpaw_core.cli.runner import Runner
from ghostpaw_core.errors import GhostPawError, StorageError, report_bug
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.suite.app import Suite
from ghostpaw_core.text import one_line
from ghostpaw_core.tools import Envelope, failure, no_op
from ghostpaw_core.tools.envelope import Json, add_notices

_WORST_FIRST = ("error", "needs_clarification", "success", "no_op")


class Reply(NamedTuple):
    """How one product's command ended. A person gets the `lines`, or else what `render` prints."""

    product: Product
    envelope: Envelope
    render: Render | None = None
    lines: Sequence[str] = ()

    @property
    def needs_confirmation(self) -> bool:
        return "confirm" in self.envelope.get("clarification", {}).get("missing", ())


class _CommandEnded(BaseException):
    """Takes the place of `SystemExit`."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


class _CollectingRunner(Runner):
    """Hands a command's result back instead of printing it, and asks nothing."""

    @property
    def may_ask(self) -> bool:
        return False

    def exit_with_summary(self, envelope: Envelope, render: Render | None = None) -> NoReturn:
        raise _CommandEnded(Reply(self.product, envelope, render))

    def exit_with_data(
        self, envelope: Envelope, status: int | None = None, render: Render | None = None
    ) -> NoReturn:
        from ghostpaw_core.cli.terminal import print_data

        self.exit_with_summary(envelope, render or partial(print_data, envelope["summary"]))

    def exit_with_lines(self, envelope: Envelope, lines: Sequence[str] = ()) -> NoReturn:
        raise _CommandEnded(Reply(self.product, envelope, lines=lines))


def run_for_each(
    suite: Suite, products: Iterable[Product], command: Callable[[Runner], object]
) -> list[Reply]:
    """One product's failure is its reply, and doesn't stop the others."""
    suite.use_json_if_piped()
    replies = []
    for product in products:
        runner = _CollectingRunner(product)
        runner.wants_json = suite.wants_json
        runner.scope_flag = suite.scope_flag
        with notices.collect_notices() as messages:
            reply = _run_command(runner, command)
        add_notices(reply.envelope, messages)
        replies.append(reply)
    return replies


def _run_command(runner: Runner, command: Callable[[Runner], object]) -> Reply:
    try:
        command(runner)
    except _CommandEnded as ending:
        return ending.reply
    except GhostPawError as error:
        envelope = failure(error)
    except OSError as error:
        envelope = failure(StorageError(f"{error}.", recovery="Check the disk and the path."))
    except typer.Abort:
        raise
    except Exception as error:
        envelope = failure(report_bug(runner.name, error))
    else:
        envelope = no_op("Nothing to do.")
    return Reply(runner.product, envelope)


def combine_replies(replies: Sequence[Reply]) -> Envelope:
    """The outcome is the worst one. Each product's own envelope is in `data.products`."""
    outcome = _find_worst_outcome(replies)
    deciding = [reply for reply in replies if reply.envelope["outcome"] == outcome]
    summary = " ".join(f"{reply.product.name}: {reply.envelope['summary']}" for reply in deciding)
    envelope = no_op(summary) | {"ok": EXIT_STATUS[outcome] == 0, "outcome": outcome}
    envelope["data"] = {"products": {reply.product.name: reply.envelope for reply in replies}}
    for field in ("error", "clarification"):
        if field in deciding[0].envelope:
            envelope[field] = deciding[0].envelope[field]
    warnings: list[Json] = []
    for reply in replies:
        warnings.extend(each for each in reply.envelope.get("warnings", ()) if each not in warnings)
    if warnings:
        envelope["warnings"] = warnings
    return envelope


def exit_with_replies(suite: Suite, replies: Sequence[Reply]) -> NoReturn:
    if suite.is_piped:
        suite.exit_with_data(combine_replies(replies))
    print_replies(replies)
    exit_with_status(replies)


def exit_with_status(replies: Sequence[Reply]) -> NoReturn:
    sys.exit(EXIT_STATUS[_find_worst_outcome(replies)])


def print_replies(replies: Iterable[Reply]) -> None:
    """Each under its product's name. A warning or a question that several have comes once."""
    from ghostpaw_core.cli.terminal import console, plain_text, print_envelope

    shown: list[object] = []
    for reply in replies:
        question = reply.envelope.get("clarification")
        was_asked = question is not None and question in shown
        if reply.lines or not was_asked:
            console().print(plain_text(reply.product.name.capitalize(), "bold underline"))
        for line in reply.lines:
            print(one_line(line))
        if was_asked:
            continue
        warnings = [each for each in reply.envelope.get("warnings", ()) if each not in shown]
        shown.extend([*warnings, question])
        render = reply.render
        if reply.lines:
            render = _print_nothing
        print_envelope(reply.envelope | {"warnings": warnings}, render)


def _print_nothing(data: object) -> None:
    pass


def _find_worst_outcome(replies: Sequence[Reply]) -> str:
    outcomes: list[str] = [reply.envelope["outcome"] for reply in replies]
    return min(outcomes, key=_WORST_FIRST.index)
