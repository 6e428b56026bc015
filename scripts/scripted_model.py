"""A stand-in for the model of Claude Code, Gemini CLI or Codex CLI, on loopback."""

import json
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from uuid import uuid4

# A reply's text, or a tool's name and input.
Turn = str | tuple[str, dict[str, Any]]
Json = dict[str, Any]


class ScriptedModel(ThreadingHTTPServer):
    """Plays the next of `turns` for each request that offers tools, and keeps those requests."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.turns: list[Turn] = []
        self.requests: list[str] = []

    def next_turn(self, request: Json) -> Turn:
        if not request.get("tools"):
            return "Fine."
        self.requests.append(json.dumps(request, ensure_ascii=False))
        return self.turns.pop(0) if self.turns else "Done."


@contextmanager
def scripted_model() -> Iterator[ScriptedModel]:
    with ScriptedModel() as model:
        threading.Thread(target=model.serve_forever).start()
        try:
            yield model
        finally:
            model.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count" in self.path.lower():
            self._send("application/json", json.dumps({"input_tokens": 1, "totalTokens": 1}))
            return
        turn = self.server.next_turn(request)
        if "/messages" in self.path:
            self._stream(_anthropic_events(turn))
        elif "/responses" in self.path:
            self._stream(_openai_events(turn))
        elif "stream" in self.path:
            self._stream([_gemini_reply(turn)])
        else:
            self._send("application/json", json.dumps(_gemini_reply(turn)))

    def log_message(self, *_: object) -> None:
        pass

    def _stream(self, events: Iterable[Json]) -> None:
        body = ""
        for event in events:
            if "type" in event:
                body += f"event: {event['type']}\n"
            body += f"data: {json.dumps(event)}\n\n"
        self._send("text/event-stream", body)

    def _send(self, content_type: str, body: str) -> None:
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())


def _anthropic_events(turn: Turn) -> Iterator[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    head = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": "scripted"}
    yield {"type": "message_start", "message": head | {"content": [], "usage": usage}}
    block: Json
    if isinstance(turn, str):
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": turn}
        reason = "end_turn"
    else:
        tool, arguments = turn
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        reason = "tool_use"
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _openai_events(turn: Turn) -> Iterator[Json]:
    item = _openai_item(turn)
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{uuid4().hex}"}}


def _openai_item(turn: Turn) -> Json:
    name = uuid4().hex
    if isinstance(turn, str):
        content = [{"type": "output_text", "text": turn}]
        return {"type": "message", "role": "assistant", "id": f"msg_{name}", "content": content}
    tool, arguments = turn
    call = {"call_id": f"call_{name}", "name": tool}
    # A server's tool is named as in `mcp__codex.search_codex`.
    if "." in tool:
        call["namespace"], call["name"] = tool.split(".")
    if tool == "apply_patch":
        return call | {"type": "custom_tool_call", "input": arguments["input"]}
    return call | {"type": "function_call", "arguments": json.dumps(arguments)}


def _gemini_reply(turn: Turn) -> Json:
    part: Json
    if isinstance(turn, str):
        part = {"text": turn}
    else:
        tool, arguments = turn
        part = {"functionCall": {"name": tool, "args": arguments}}
    content = {"role": "model", "parts": [part]}
    return {"candidates": [{"content": content, "finishReason": "STOP"}]}
