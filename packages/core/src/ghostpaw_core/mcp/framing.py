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

from ghostpaw_core.tools.envelope import dumps

MAX_LINE_BYTES = 4 * 1024 * 1024

_GRACE_SECONDS = 10
_BATCH_REVISION = "2025-03-26"


@asynccontextmanager
async def framed_stdio(before_exit: Callable[[], object]) -> AsyncIterator[Any]:
    """The SDK's pair of message streams, on standard input and output.

    On SIGTERM or SIGINT it answers what is in flight, calls `before_exit` and ends the process.
    """
    with _claimed_stdout() as wire:
        # Not `sys.stdin`, whose lock a blocked reader would hold against the interpreter's exit.
        source = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
        framing = cast(Any, _Framing(source, wire))
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_exit_on_signal, framing, before_exit)
            async with stdio_server(stdin=framing, stdout=framing) as streams:
                yield streams
            tasks.cancel_scope.cancel()


async def _exit_on_signal(framing: "_Framing", before_exit: Callable[[], object]) -> None:
    if os.name != "posix" or threading.current_thread() is not threading.main_thread():
        return
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        await anext(signals)
        with anyio.move_on_after(_GRACE_SECONDS):
            await framing.drain()
            await anyio.to_thread.run_sync(before_exit, abandon_on_cancel=True)
        # The thread that waits for input can't be woken, and would keep the interpreter alive.
        os._exit(0)


@contextmanager
def _claimed_stdout() -> Iterator[BinaryIO]:
    """Standard output for the protocol alone. Whatever else is printed goes to standard error."""
    sys.stdout.flush()
    wire = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        yield wire
    finally:
        sys.stdout.flush()
        os.dup2(wire.fileno(), 1)
        with suppress(BrokenPipeError):
            wire.close()


@dataclass(eq=False)
class _Exchange:
    """One line of input: the ids that it still waits for, and the replies so far."""

    is_batch: bool
    waiting: list[str] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)


class _Framing:
    """Looks like the SDK's input file and its output file."""

    def __init__(self, source: BinaryIO, wire: BinaryIO) -> None:
        self._source = source
        self._wire = wire
        self._open: list[_Exchange] = []
        self._revision: object = None
        self._writing = anyio.Lock()
        self._progress = anyio.Event()
        self._is_ending = False

    async def __aiter__(self) -> AsyncIterator[str]:
        while line := await anyio.to_thread.run_sync(self._read_line, abandon_on_cancel=True):
            for message in () if self._is_ending else await self._accept(line):
                yield json.dumps(message)
        await self.drain()

    async def drain(self) -> None:
        """Take no more requests, and wait until those taken are answered."""
        self._is_ending = True
        while self._open:
            await self._progress.wait()

    async def write(self, line: str) -> None:
        message, reply = json.loads(line), line.rstrip("\n")
        if "method" in message or not await self._settle(message.get("id"), reply):
            await self._send(reply)

    async def flush(self) -> None:
        """Every line is flushed as it is sent."""

    def _read_line(self) -> bytes:
        line = rest = self._source.readline(MAX_LINE_BYTES + 1)
        while len(rest) > MAX_LINE_BYTES and not rest.endswith(b"\n"):
            rest = self._source.readline(MAX_LINE_BYTES + 1)
        return line

    async def _accept(self, line: bytes) -> list[Any]:
        """The line's messages for the SDK. What it wouldn't answer is answered here."""
        if len(line.removesuffix(b"\n")) > MAX_LINE_BYTES:
            return await self._refuse(INVALID_REQUEST, "The message is longer than 4 MiB")
        if line.isspace():
            return []
        try:
            parsed = json.loads(line.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            return await self._refuse(PARSE_ERROR, "Parse error")
        exchange = _Exchange(is_batch=isinstance(parsed, list) and bool(parsed))
        if exchange.is_batch and self._revision != _BATCH_REVISION:
            return await self._refuse(INVALID_REQUEST, f"Only {_BATCH_REVISION} has batches")
        messages = parsed if exchange.is_batch else [parsed]
        accepted = [message for message in messages if self._admit(message, exchange)]
        self._open.append(exchange)
        await self._close_if_complete(exchange)
        for message in accepted:
            match message:
                case {"method": "notifications/cancelled", "params": {"requestId": cancelled}}:
                    await self._settle(cancelled, None)
                case {"method": "initialize", "params": {"protocolVersion": revision}}:
                    self._revision = revision
        return accepted

    def _admit(self, message: object, exchange: _Exchange) -> bool:
        match message:
            case {"result": _} | {"error": _}:
                return True
            case {"method": _, "id": request_id} if _is_id(request_id):
                exchange.waiting.append(str(request_id))
                return True
            case {"method": str(method), **rest}:
                if "id" not in rest or method.startswith("notifications/"):
                    return True
        exchange.replies.append(_error(INVALID_REQUEST, "Invalid request"))
        return False

    async def _settle(self, request_id: object, reply: str | None) -> bool:
        """Note a request's reply, or that it was cancelled. False if nothing waits for it."""
        exchange = next((each for each in self._open if str(request_id) in each.waiting), None)
        if exchange is None:
            return False
        exchange.waiting.remove(str(request_id))
        exchange.replies += [reply] if reply else []
        await self._close_if_complete(exchange)
        return True

    async def _close_if_complete(self, exchange: _Exchange) -> None:
        if exchange.waiting:
            return
        if replies := ",".join(exchange.replies):
            await self._send(f"[{replies}]" if exchange.is_batch else replies)
        self._open.remove(exchange)
        self._progress.set()
        self._progress = anyio.Event()

    async def _refuse(self, code: int, message: str) -> list[Any]:
        await self._send(_error(code, message))
        return []

    async def _send(self, line: str) -> None:
        def send() -> None:
            # The client has gone; the end of input follows.
            with suppress(BrokenPipeError):
                self._wire.write(line.encode() + b"\n")
                self._wire.flush()

        async with self._writing:
            await anyio.to_thread.run_sync(send)


def _is_id(value: object) -> bool:
    if isinstance(value, str):
        return not any("\ud800" <= character <= "\udfff" for character in value)
    return isinstance(value, int) and not isinstance(value, bool)


def _error(code: int, message: str) -> str:
    return dumps({"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}})
