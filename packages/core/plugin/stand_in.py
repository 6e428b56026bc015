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

_LIST_KINDS = ("tools", "prompts", "resources")
_NO_SUCH_METHOD = -32601
_POLL_SECONDS = 0.1
_END_OF_INPUT = b""


class StandIn:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._lines: queue.Queue[bytes] = queue.Queue()
        self._handshake = b""

    def serve(self) -> int:
        """Answer the client until the real server can start, and return the exit status."""
        threading.Thread(target=self._read_input, daemon=True).start()
        while not self._environment.is_ready():
            try:
                line = self._lines.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if line == _END_OF_INPUT:
                return 0
            if not self._handle_line(line):
                return self._run_real_server(pending_line=line)
        return self._run_real_server()

    def _read_input(self) -> None:
        # Not `sys.stdin`: a thread that is blocked on it holds a lock that Python needs to exit.
        for line in os.fdopen(os.dup(0), "rb"):
            self._lines.put(line)
        self._lines.put(_END_OF_INPUT)

    def _handle_line(self, line: bytes) -> bool:
        """Answer or ignore a line. Returns False for a tool call that the real server must take."""
        try:
            request = json.loads(line)
            request_id = request["id"]
            method = request["method"]
        except (ValueError, TypeError, KeyError):
            # A notification or a malformed line gets no answer.
            return True
        params = request.get("params") or {}
        if method == "tools/call" and params.get("name") != "hook":
            while self._environment.is_installing():
                time.sleep(_POLL_SECONDS)
            if self._environment.is_ready():
                return False
        if method == "initialize":
            self._handshake = line
        result = self._result_for(method, params)
        if result is None:
            # A client that gets this error for `server/discover` makes the handshake instead.
            error = {"code": _NO_SUCH_METHOD, "message": self._environment.why_not_ready()}
            _send_to_client({"id": request_id, "error": error})
        else:
            _send_to_client({"id": request_id, "result": result})
        return True

    def _result_for(self, method: str, params: dict[str, Any]) -> dict[str, Any] | None:
        """The result of a request, or None if only the real server could give one."""
        if method == "initialize":
            return {
                "protocolVersion": params.get("protocolVersion"),
                "capabilities": {kind: {"listChanged": True} for kind in _LIST_KINDS},
                "serverInfo": {"name": self._environment.name, "version": "0"},
                "instructions": self._environment.why_not_ready(),
            }
        if method == "tools/call" and params.get("name") == "hook":
            return {"content": [{"type": "text", "text": ""}]}
        if method == "ping":
            return {}
        for kind in _LIST_KINDS:
            if method == f"{kind}/list":
                return {kind: []}
        return None

    def _run_real_server(self, pending_line: bytes = b"") -> int:
        """Start the real server, and pass lines between it and the client until it exits."""
        command, variables = self._environment.command(["mcp"])
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=variables, stdin=pipe, stdout=pipe) as server:
            assert server.stdin and server.stdout
            if self._handshake:
                _write_line(server.stdin, self._handshake)
                # The client already has an answer to the handshake, so this one is dropped.
                server.stdout.readline()
                _write_line(server.stdin, _encode_message({"method": "notifications/initialized"}))
                for kind in _LIST_KINDS:
                    _send_to_client({"method": f"notifications/{kind}/list_changed"})
            _write_line(server.stdin, pending_line)
            threading.Thread(target=self._forward_input, args=[server.stdin], daemon=True).start()
            for line in server.stdout:
                _write_line(sys.stdout.buffer, line)
        return server.returncode

    def _forward_input(self, to_server: IO[bytes]) -> None:
        with suppress(OSError, ValueError), to_server:
            for line in iter(self._lines.get, _END_OF_INPUT):
                _write_line(to_server, line)


def _encode_message(message: dict[str, Any]) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


def _send_to_client(message: dict[str, Any]) -> None:
    _write_line(sys.stdout.buffer, _encode_message(message))


def _write_line(stream: IO[bytes], line: bytes) -> None:
    stream.write(line)
    stream.flush()
