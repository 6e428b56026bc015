import http.server
import os
import socketserver
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from ghostpaw_core.embeddings.model_files import DEFAULT_REVISION, configured_model


class Mirror(http.server.BaseHTTPRequestHandler):
    """It has only the last of the usual weight files, and sends none of the hub's error codes."""

    def do_HEAD(self):
        name = self.path.partition(DEFAULT_REVISION)[2]
        self.send_response(200 if name in ("/tokenizer.json", "/model.onnx") else 404)
        self.send_header("X-Repo-Commit", DEFAULT_REVISION)
        self.send_header("ETag", f'"{len(name)}"')
        self.send_header("Content-Length", "2")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{}")

    def log_message(self, *_):
        pass


class MirrorBehindSocks(Mirror):
    """It answers SOCKS5's greeting and its request for an IPv4 address, and then is the mirror."""

    def handle(self):
        _, method_count = self.rfile.read(2)
        self.rfile.read(method_count)
        self.wfile.write(b"\5\0")
        self.rfile.read(10)
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        super().handle()


@contextmanager
def serve(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


@pytest.mark.parametrize("handler", [Mirror, MirrorBehindSocks])
def test_the_download_goes_past_a_plain_404(handler, monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith("HF_") or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.delenv("GHOSTPAW_MODEL")
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    with serve(handler) as address:
        monkeypatch.setenv("HF_ENDPOINT", f"http://{address}")
        if handler is MirrorBehindSocks:
            monkeypatch.setenv("ALL_PROXY", f"socks5://{address}")
        code = "from ghostpaw_core.embeddings import download_model; download_model()"
        subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
    assert configured_model().files().weights.name == "model.onnx"
