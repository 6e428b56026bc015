"""The products as processes: their commands, and their servers over standard input and output."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

_HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


def command(product: str, *arguments: object) -> list[str]:
    return [str(Path(sys.executable).with_name(f"ghostpaw-{product}")), *map(str, arguments)]


def python(code: str, *arguments: str) -> list[str]:
    return [sys.executable, "-c", code, *arguments]


def whole_process(arguments: Sequence[str]) -> Callable[[int], object]:
    return lambda _: subprocess.run(arguments, input=b"", check=True, capture_output=True)


def require_success(envelope: dict[str, Any]) -> dict[str, Any]:
    """Return the envelope, or raise if the call failed, as its time would then mean nothing."""
    if not envelope["ok"]:
        raise RuntimeError(envelope["summary"])
    return envelope


class Server:
    """A bare client, so that the times are the server's."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process
        self._stats = psutil.Process(process.pid)

    def call(self, tool: str, **arguments: object) -> dict[str, Any]:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        return require_success(result["structuredContent"])

    def request(self, method: str, params: object) -> Any:
        self.send(id=1, method=method, params=params)
        return json.loads(self._process.stdout.readline())["result"]

    def send(self, **message: object) -> None:
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()

    def memory(self) -> int:
        """Resident bytes."""
        return self._stats.memory_info().rss

    def idle_cpu(self, seconds: float = 3) -> float:
        """The share of one core that the server uses while nothing is asked of it."""
        before = self._cpu_seconds()
        time.sleep(seconds)
        return (self._cpu_seconds() - before) / seconds

    def _cpu_seconds(self) -> float:
        times = self._stats.cpu_times()
        return times.user + times.system


@contextmanager
def server(arguments: Sequence[str]) -> Iterator[Server]:
    """A server process that has answered the handshake."""
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        client = Server(process)
        client.request("initialize", _HELLO)
        client.send(method="notifications/initialized")
        yield client
