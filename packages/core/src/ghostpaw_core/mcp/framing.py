"""What the SDK's stdio transport leaves out.

It stays silent on a line that isn't JSON and on a batch, reads lines of any length, and drops the
requests in flight when its input ends. This layer stands between it and the standard streams.
"""

import json
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO, cast

import anyio
from mcp.server.stdio import stdio_server
from mcp_types import INVALID_REQUEST, PARSE_ERROR

from ghostpaw_core.mcp import parent
from ghostpaw_core.tools.envelope import dumps

MAX_LINE_BYTES = 4 * 1024 * 1024

_GRACE_SECONDS = 10
# The one revision of the protocol that has batches.
_BATCH_REVISION = "2025-03-26"


@asynccontextmanager
async def framed_stdio(before_exit: Callable[[], object]) -> AsyncIterator[Any]:
    """The SDK's pair of message streams, on standard input and output.

    On SIGTERM or SIGINT, or when its parent has ended, it answers what is in flight, calls
    `before_exit` and ends the process.
    """
    with _reserve_stdout() as output:
        # Not `sys.stdin`, whose lock a blocked reader would hold against the interpreter's exit.
        source = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
        framing = cast(Any, _Framing(source, output))
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_exit_on_signal, framing, before_exit)
            tasks.start_soon(_exit_with_parent, framing, before_exit)
            async with stdio_server(stdin=framing, stdout=framing) as streams:
                yield streams
            tasks.cancel_scope.cancel()


async def _exit_on_signal(framing: "_Framing", before_exit: Callable[[], object]) -> None:
    if os.name != "posix" or threading.current_thread() is not threading.main_thread():
        return
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        await anext(signals)
        await _finish_and_exit(framing, before_exit)


async def _exit_with_parent(framing: "_Framing", before_exit: Callable[[], object]) -> None:
    await parent.wait_for_end(parent.find_parents())
    await _finish_and_exit(framing, before_exit)


async def _finish_and_exit(framing: "_Framing", before_exit: Callable[[], object]) -> None:
    with anyio.move_on_after(_GRACE_SECONDS):
        await framing.drain()
        await anyio.to_thread.run_sync(before_exit, abandon_on_cancel=True)
    # The thread that waits for input can't be woken, and would keep the interpreter alive.
    os._exit(0)


@contextmanager
def _reserve_stdout() -> Iterator[BinaryIO]:
    """Standard output for the protocol alone. Whatever else is printed goes to standard error."""
    sys.stdout.flush()
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        yield output
    finally:
        sys.stdout.flush()
        os.dup2(output.fileno(), 1)
        with suppress(BrokenPipeError):
            output.close()


@dataclass(eq=False)
class _PendingLine:
    """One line of input: the ids that it still waits for, and the replies so far."""

    is_batch: bool
    waiting_ids: list[str] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)


class _Framing:
    """The SDK gets this as both its input file and its output file."""

    def __init__(self, source: BinaryIO, output: BinaryIO) -> None:
        self._source = source
        self._output = output
        self._pending: list[_PendingLine] = []
        self._revision: object = None
        self._write_lock = anyio.Lock()
        self._line_answered = anyio.Event()
        self._is_ending = False

    async def __aiter__(self) -> AsyncIterator[str]:
        while line := await anyio.to_thread.run_sync(self._read_line, abandon_on_cancel=True):
            if self._is_ending:
                continue
            for message in await self._accept_line(line):
                yield json.dumps(message)
        await self.drain()

    async def drain(self) -> None:
        """Take no more requests, and wait until those taken are answered."""
        self._is_ending = True
        while self._pending:
            await self._line_answered.wait()

    async def write(self, line: str) -> None:
        """Take a message from the SDK. A reply waits until its whole batch is answered."""
        message = json.loads(line)
        text = line.rstrip("\n")
        is_reply = "method" not in message
        if is_reply and self._find_pending(message.get("id")):
            await self._settle_request(message.get("id"), text)
        else:
            await self._send(text)

    async def flush(self) -> None:
        """Every line is flushed as it is sent."""

    def _read_line(self) -> bytes:
        """The next line. Of one that is too long, only the start is kept."""
        line = self._source.readline(MAX_LINE_BYTES + 1)
        rest = line
        while len(rest) > MAX_LINE_BYTES and not rest.endswith(b"\n"):
            rest = self._source.readline(MAX_LINE_BYTES + 1)
        return line

    async def _accept_line(self, line: bytes) -> list[Any]:
        """The line's messages for the SDK. What it wouldn't answer is answered here."""
        if len(line.removesuffix(b"\n")) > MAX_LINE_BYTES:
            return await self._refuse(INVALID_REQUEST, "The message is longer than 4 MiB")
        if line.isspace():
            return []
        try:
            parsed = json.loads(line.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            return await self._refuse(PARSE_ERROR, "Parse error")
        is_batch = isinstance(parsed, list) and len(parsed) > 0
        if is_batch and self._revision != _BATCH_REVISION:
            return await self._refuse(INVALID_REQUEST, f"Only {_BATCH_REVISION} has batches")
        if is_batch:
            return await self._accept_messages(parsed, _PendingLine(is_batch=True))
        return await self._accept_messages([parsed], _PendingLine(is_batch=False))

    async def _accept_messages(self, messages: list[Any], pending: _PendingLine) -> list[Any]:
        """Return the valid messages, and note in `pending` which of them await a reply."""
        accepted = []
        for message in messages:
            if _is_request(message):
                pending.waiting_ids.append(str(message["id"]))
                accepted.append(message)
            elif _is_reply(message) or _is_notification(message):
                accepted.append(message)
            else:
                pending.replies.append(_format_error(INVALID_REQUEST, "Invalid request"))
        self._pending.append(pending)
        await self._send_if_complete(pending)

        for message in accepted:
            match message:
                case {"method": "notifications/cancelled", "params": {"requestId": request_id}}:
                    await self._settle_request(request_id, None)
                case {"method": "initialize", "params": {"protocolVersion": revision}}:
                    self._revision = revision
        return accepted

    def _find_pending(self, request_id: object) -> _PendingLine | None:
        for pending in self._pending:
            if str(request_id) in pending.waiting_ids:
                return pending
        return None

    async def _settle_request(self, request_id: object, reply: str | None) -> None:
        """Note a request's reply, or with None that it was cancelled."""
        pending = self._find_pending(request_id)
        if pending is None:
            return
        pending.waiting_ids.remove(str(request_id))
        if reply:
            pending.replies.append(reply)
        await self._send_if_complete(pending)

    async def _send_if_complete(self, pending: _PendingLine) -> None:
        if pending.waiting_ids:
            return
        if pending.replies:
            replies = ",".join(pending.replies)
            await self._send(f"[{replies}]" if pending.is_batch else replies)
        self._pending.remove(pending)
        # An event of anyio's can't be reset, so it is replaced.
        self._line_answered.set()
        self._line_answered = anyio.Event()

    async def _refuse(self, code: int, message: str) -> list[Any]:
        await self._send(_format_error(code, message))
        return []

    async def _send(self, line: str) -> None:
        def send() -> None:
            # If the client has gone, the end of its input follows and stops the server.
            with suppress(BrokenPipeError):
                self._output.write(line.encode() + b"\n")
                self._output.flush()

        async with self._write_lock:
            await anyio.to_thread.run_sync(send)


def _is_reply(message: object) -> bool:
    return isinstance(message, dict) and ("result" in message or "error" in message)


def _is_request(message: object) -> bool:
    if not isinstance(message, dict) or _is_reply(message):
        return False
    return "method" in message and _is_id(message.get("id"))


def _is_notification(message: object) -> bool:
    if not isinstance(message, dict) or not isinstance(message.get("method"), str):
        return False
    return "id" not in message or message["method"].startswith("notifications/")


def _is_id(value: object) -> bool:
    if isinstance(value, str):
        # Half of a surrogate pair can't be sent back as UTF-8.
        return not any("\ud800" <= character <= "\udfff" for character in value)
    return isinstance(value, int) and not isinstance(value, bool)


def _format_error(code: int, message: str) -> str:
    return dumps({"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}})
