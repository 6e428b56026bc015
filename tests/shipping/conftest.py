import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.shipping.support import copy_repository


@pytest.fixture
def repository(tmp_path):
    return copy_repository(tmp_path / "a copy")


@pytest.fixture
def asked(monkeypatch):
    """The names that uv asks an index for. This index comes first, and has nothing."""
    names = []

    class Index(BaseHTTPRequestHandler):
        def do_GET(self):
            names.append(self.path.strip("/"))
            self.send_error(404)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Index) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        monkeypatch.setenv("UV_INDEX", f"http://127.0.0.1:{server.server_port}/")
        yield names
        server.shutdown()
    assert not [name for name in names if "ghostpaw" in name]
