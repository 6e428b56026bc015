"""The pages of codex and souls while the model is first downloaded, and after that failed."""

import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import sleep

import pytest
from playwright.sync_api import expect

from ghostpaw_core.embeddings.model_files import DEFAULT_REVISION, configured_model
from tests.pages import fetch, go_to, press
from tests.support import serving

NOTICE = "Matching by spelling only"
USING_THE_MODEL = {
    "codex": ["/?q=database", "/beliefs/1", "/review", "/capture"],
    "souls": ["/", "/souls/1", "/souls/1/refine", "/souls/1/level-up", "/maintenance"],
}


@pytest.fixture
def hub(model, tmp_path):
    """Serves the model once `opens` is set, unless it `is_down`."""
    files = configured_model().files()
    served = {file.name: file.read_bytes() for file in (files.tokenizer, files.weights)}

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            body = served[self.path.rpartition("/")[2]]
            self.send_response(403 if server.is_down else 200)
            self.send_header("X-Repo-Commit", DEFAULT_REVISION)
            self.send_header("ETag", f'"{zlib.crc32(body)}"')
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            body = self.do_HEAD()
            server.opens.wait()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.opens, server.is_down = threading.Event(), False
        server.env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_DOWNLOAD_TIMEOUT": "120",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.opens.set()
        server.shutdown()


def wait_until(address, holds):
    for _ in range(300):
        if holds(fetch(address, "/")[1]):
            return
        sleep(0.1)
    pytest.fail("The pages never showed it.")


def bodies(address, name):
    replies = [fetch(address, target) for target in USING_THE_MODEL[name]]
    assert {status for status, _ in replies} == {200}
    return [body for _, body in replies]


def write_something(page, address, name):
    page.goto(address)
    if name == "souls":
        go_to(page, "/souls/1/observations")
        page.get_by_label("What happened").fill("Approved a slow database migration.")
        page.get_by_label("Source").fill("user")
        press(page, "Record")
    else:
        go_to(page, "/capture")
        page.get_by_label("Claim").fill("The staging database is reset on Sundays.")
        press(page, "Remember")
    expect(page.get_by_role("status").first).to_be_visible()
    expect(page.get_by_text(NOTICE)).to_have_count(1)


@pytest.mark.parametrize("name", ["codex", "souls"])
def test_they_work_during_the_download_and_take_the_model_up_after_it(hub, page, name):
    with serving(name, "--demo", env=hub.env, cold=True) as address:
        assert all("has not been downloaded yet" in body for body in bodies(address, name))
        write_something(page, address, name)
        hub.opens.set()
        wait_until(address, lambda body: NOTICE not in body)
        assert not any(NOTICE in body for body in bodies(address, name))


@pytest.mark.parametrize("name", ["codex", "souls"])
def test_they_work_after_a_failed_download_and_say_why(hub, page, name):
    hub.is_down = True
    with serving(name, "--demo", env=hub.env, cold=True) as address:
        wait_until(address, lambda body: "its download failed" in body)
        assert all("its download failed" in body for body in bodies(address, name))
        write_something(page, address, name)
