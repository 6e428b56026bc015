"""Made-up catalogues with the hard features of the public ones, and a server for them."""

import csv
import io
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zlib import crc32

LONGEST_FIELD = 144_260

ROWS = [
    ("Travel Guide", "You guide travellers to quiet places, and never to a queue."),
    ("Poet", 'You write poems.\n\nBegin with "Once, at dusk", then:\n- rhyme, or don\'t'),
    ("Poet", "You write limericks about databases."),
    ("Poet", "You write limericks about databases."),
    ("C++ Mentor", "You teach C++ templates."),
    ("咖啡师", "你每天早上做咖啡。"),
    ("[bold]Markup[/bold]", "You print \x1b[31mescape codes."),
    ("Encyclopedist", ("You know a great many things. " * 5_000)[: LONGEST_FIELD - 1] + "."),
    *((f"Expert {n}", f"You answer questions on subject number {n}.") for n in range(40)),
]


def as_csv(rows=ROWS, header=("act", "prompt"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue().encode()


def as_json(rows):
    prompts = [
        {
            "agent_name": name,
            "description": f"About {name}",
            "features": {"is_agent": at == 0},
            "metadata": {"original_filename": f"{at}.json"},
            "full_data": {"System Prompt": prompt},
        }
        for at, (name, prompt) in enumerate(rows)
    ]
    return json.dumps({"metadata": {}, "prompts": prompts}).encode()


class CatalogueServer(ThreadingHTTPServer):
    """Serves `body` on loopback with an ETag, unless `answer(request)` is set to do otherwise."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Request)
        self.address = f"http://127.0.0.1:{self.server_port}/prompts.csv"
        self.body, self.answer, self.statuses = as_csv(), None, []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Request(BaseHTTPRequestHandler):
    def do_GET(self):
        with suppress(ConnectionError):
            (self.server.answer or _Request.serve)(self)

    def serve(self):
        etag = f'"{crc32(self.server.body)}"'
        if self.headers["If-None-Match"] == etag:
            self.reply(304)
        else:
            self.reply(200, self.server.body, ETag=etag)

    def reply(self, status, body=b"", **headers):
        """A header given as None is left out."""
        self.server.statuses.append(status)
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
