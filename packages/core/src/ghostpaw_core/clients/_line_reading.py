"""Reading a file with one record of JSON in each line, from a bookmark and in bounded memory."""

import json
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO

from pydantic_core import from_json

from ghostpaw_core.clients._records import SHAPE_ERRORS, Record, RecordParser
from ghostpaw_core.clients._transcripts import Bookmark, Reading, Step

# A longer line counts as damaged. This leaves room for a prompt with a few pictures.
MOST_LINE_BYTES = 16 * 2**20
_CHECKED_BYTES = 1024
# A record that was appended to half of another. A nested object would follow `:`, `[` or `,`.
_APPENDED_RECORD = rb'\{"(?<![:\[,]\{")(?<![:,] \{")'
_MOST_RECOVERY_TRIES = 3


class LineReading(Reading):
    def __init__(self, path: str, parser: RecordParser, bookmark: Bookmark | None) -> None:
        self.path = Path(path)
        self.parser = parser
        self.start = bookmark or Bookmark()
        if self.start.offset and self._checksum(self.start.offset) != self.start.checksum:
            self.starts_over = True
            self.start = Bookmark()
        self._offset = self.start.offset

    def __iter__(self) -> Iterator[list[Step]]:
        with self.path.open("rb", buffering=2**16) as file:
            yield from self.read_steps(file)

    def bookmark(self) -> Bookmark:
        if self._offset == self.start.offset:
            return self.start
        open_lines = tuple(sorted(set(self.parser.list_open_lines())))
        checksum = self._checksum(self._offset)
        return Bookmark(self._offset, checksum, open_lines, self.parser.numbered_steps)

    def read_steps(self, file: IO[bytes]) -> Iterator[list[Step]]:
        self._restore_parser(file)
        for offset, end, record in read_records(file, self.start.offset):
            self._offset = end
            self.records += 1
            if steps := self.parse_record(record, offset):
                yield steps

    def parse_record(self, record: Record | None, offset: int) -> list[Step] | None:
        if record is None:
            self.damaged_records += 1
            return None
        try:
            steps = self.parser.parse(record, offset)
        except SHAPE_ERRORS:
            self.damaged_records += 1
            return None
        if steps is None:
            self.unknown_records += 1
        return steps

    def _restore_parser(self, file: IO[bytes]) -> None:
        for offset in self.start.open_lines:
            for _, _, record in islice(read_records(file, offset), 1):
                self.parse_record(record, offset)
        self.damaged_records = 0
        self.parser.numbered_steps = self.start.numbered_steps

    def _checksum(self, offset: int) -> int:
        """Of the file's first bytes, and of those before `offset`."""
        size = min(offset, _CHECKED_BYTES)
        try:
            with self.path.open("rb", buffering=0) as file:
                first_bytes = file.read(size)
                file.seek(offset - size)
                return zlib.crc32(first_bytes + file.read(size))
        except OSError:
            # The client has deleted it meanwhile.
            return 0


def read_records(file: IO[bytes], offset: int) -> Iterator[tuple[int, int, Record | None]]:
    """Where each whole line starts and ends, and its record. That is None if it is damaged."""
    file.seek(offset)
    while line := file.readline(MOST_LINE_BYTES):
        start = offset
        offset += len(line)
        if len(line) == MOST_LINE_BYTES and not line.endswith(b"\n"):
            if not _skip_rest_of_line(file):
                return
            offset = file.tell()
            yield start, offset, None
        elif (record := decode_record(line)) is not None:
            yield start, offset, record
        elif line.endswith(b"\n"):
            yield from _recover_record(line, start)
        else:
            # It is still being written.
            return


def decode_record(data: bytes) -> Record | None:
    try:
        # This is faster than `json`.
        value = from_json(data, cache_strings="keys")
    except ValueError:
        try:
            # Only `json` takes half of a surrogate pair, as where a client cut an emoji.
            value = json.loads(data.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            return None
    if isinstance(value, dict):
        return value
    return None


def _recover_record(line: bytes, start: int) -> Iterator[tuple[int, int, Record | None]]:
    """A client that was killed in mid-line writes its next record into the same line."""
    if line.isspace():
        return
    end = start + len(line)
    matches = re.compile(_APPENDED_RECORD).finditer(line, 1)
    for match in islice(matches, _MOST_RECOVERY_TRIES):
        if record := decode_record(line[match.start() :]):
            yield start, start + match.start(), None
            yield start + match.start(), end, record
            return
    yield start, end, None


def _skip_rest_of_line(file: IO[bytes]) -> bool:
    """Whether the line has an end."""
    while part := file.readline(2**20):
        if part.endswith(b"\n"):
            return True
    return False
