"""Each format has a size limit, and a file past it is refused before it is read."""

import io
from contextlib import closing

import pytest

import ghostpaw_codex
import ghostpaw_questlog
import ghostpaw_souls
from ghostpaw_core.errors import InvalidInputError

MB = 2**20


class Endless(io.RawIOBase):
    def __init__(self, start, repeated):
        self.start, self.repeated, self.given = start, repeated, 0

    def read(self, size):
        chunk = self.repeated * (size // len(self.repeated)) if self.given else self.start
        self.given += len(chunk)
        return chunk


@pytest.fixture(params=[ghostpaw_codex, ghostpaw_questlog, ghostpaw_souls])
def importing(request):
    with closing(request.param.connect()) as db:
        yield lambda file, **options: request.param.import_file(db, file, **options)


@pytest.mark.parametrize("format", [None, "markdown"])
def test_a_long_list_is_refused_from_its_start(importing, format):
    stream = Endless(b"# Notes\n", "- [ ] Café\n".encode())
    with pytest.raises(InvalidInputError, match=r"larger than \d MB, the limit for markdown"):
        importing(stream, format=format)
    assert stream.given < 10 * MB


def test_one_json_value_without_an_end_is_refused_unparsed(importing):
    stream = Endless(b'{"results": [', b'{"memory": "Likes tea"},')
    with pytest.raises(InvalidInputError, match="larger than 64 MB"):
        importing(stream)
    assert stream.given < 66 * MB


def test_a_newer_export_is_refused_from_its_header():
    newer = b'{"format": "ghostpaw-souls", "version": 99}\n{"this is": not JSON\n'
    with (
        closing(ghostpaw_souls.connect()) as db,
        pytest.raises(InvalidInputError, match="A newer release"),
    ):
        ghostpaw_souls.import_file(db, io.BytesIO(newer))
