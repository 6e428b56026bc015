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
            self._stream(_anthropic(turn))
        elif "/responses" in self.path:
            self._stream(_openai(turn))
        elif "stream" in self.path:
            self._stream([_gemini(turn)])
        else:
            self._send("application/json", json.dumps(_gemini(turn)))

    def log_message(self, *_: object) -> None:
        pass

    def _stream(self, events: Iterable[Json]) -> None:
        blocks = (
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}"
            for event in events
        )
        self._send("text/event-stream", "".join(f"{block}\n\n" for block in blocks))

    def _send(self, kind: str, body: str) -> None:
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(body.encode())


def _anthropic(turn: Turn) -> Iterator[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    head = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": "scripted"}
    yield {"type": "message_start", "message": head | {"content": [], "usage": usage}}
    block: Json
    if isinstance(turn, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": turn}
    else:
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": turn[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn[1])}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    reason = "end_turn" if isinstance(turn, str) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _openai(turn: Turn) -> Iterator[Json]:
    content = [{"type": "output_text", "text": str(turn)}]
    item = {"type": "message", "role": "assistant", "id": f"msg_{uuid4().hex}", "content": content}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{uuid4().hex}"}}


def _gemini(turn: Turn) -> Json:
    call = {"functionCall": {"name": turn[0], "args": turn[1]}}
    content = {"role": "model", "parts": [{"text": turn} if isinstance(turn, str) else call]}
    return {"candidates": [{"content": content, "finishReason": "STOP"}]}
