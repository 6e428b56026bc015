"""An MCP server with no tools, which holds the connection until the real one can start.

Claude Code skips a server for 15 minutes once its start has timed out. So this answers the
handshake, repeats it to the real server later, tells the client to look again, and then only
passes lines on.
"""

from __future__ import annotations

import json
import os
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from launch import Environment

_LISTS = ("tools", "prompts", "resources")
_NO_SUCH_METHOD = -32601


class StandIn:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._lines: queue.Queue[bytes] = queue.Queue()
        self._handshake = b""

    def serve(self) -> int:
        threading.Thread(target=self._read, daemon=True).start()
        while not self._environment.is_ready():
            with suppress(queue.Empty):
                if not (line := self._lines.get(timeout=0.1)):
                    return 0
                if not self._answer(line):
                    return self._hand_over(line)
        return self._hand_over(b"")

    def _read(self) -> None:
        # Not `sys.stdin`, whose lock a blocked reader would hold against the interpreter's exit.
        for line in os.fdopen(os.dup(0), "rb"):
            self._lines.put(line)
        self._lines.put(b"")

    def _answer(self, line: bytes) -> bool:
        """False for a call that has waited for the real server, which can now take it."""
        try:
            request = json.loads(line)
            key, method, params = request["id"], request["method"], request.get("params") or {}
        except (ValueError, TypeError, KeyError):
            return True
        if method == "tools/call" and params.get("name") != "hook":
            while self._environment.is_installing():
                time.sleep(0.1)
            if self._environment.is_ready():
                return False
        if method == "initialize":
            self._handshake = line
        result = self._result(method, params)
        # A client that hears this of `server/discover` makes the handshake instead.
        refusal = {"code": _NO_SUCH_METHOD, "message": self._environment.why_not_ready()}
        _send({"id": key, "error": refusal} if result is None else {"id": key, "result": result})
        return True

    def _result(self, method: str, params: dict[str, Any]) -> object:
        if method == "initialize":
            return {
                "protocolVersion": params.get("protocolVersion"),
                "capabilities": {kind: {"listChanged": True} for kind in _LISTS},
                "serverInfo": {"name": self._environment.name, "version": "0"},
                "instructions": self._environment.why_not_ready(),
            }
        if method == "tools/call" and params.get("name") == "hook":
            return {"content": [{"type": "text", "text": ""}]}
        return {"ping": {}, **{f"{kind}/list": {kind: []} for kind in _LISTS}}.get(method)

    def _hand_over(self, waiting: bytes) -> int:
        command, variables = self._environment.command(["mcp"])
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=variables, stdin=pipe, stdout=pipe) as server:
            assert server.stdin and server.stdout
            if self._handshake:
                _put(server.stdin, self._handshake)
                server.stdout.readline()
                _put(server.stdin, _line({"method": "notifications/initialized"}))
                for kind in _LISTS:
                    _send({"method": f"notifications/{kind}/list_changed"})
            _put(server.stdin, waiting)
            threading.Thread(target=self._pass_on, args=[server.stdin], daemon=True).start()
            for line in server.stdout:
                _put(sys.stdout.buffer, line)
        return server.returncode

    def _pass_on(self, to_server: IO[bytes]) -> None:
        with suppress(OSError, ValueError), to_server:
            for line in iter(self._lines.get, b""):
                _put(to_server, line)


def _line(message: dict[str, Any]) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


def _send(message: dict[str, Any]) -> None:
    _put(sys.stdout.buffer, _line(message))


def _put(stream: IO[bytes], line: bytes) -> None:
    stream.write(line)
    stream.flush()
