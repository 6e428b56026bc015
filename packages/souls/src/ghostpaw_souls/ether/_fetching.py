"""Getting a source's bytes, within a time and a size."""

import io
import time
import urllib.request
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.error import HTTPError, URLError

from ghostpaw_souls.ether._sources import Source, SourceError, is_address

_CHUNK_BYTES = 64 * 1024


class Download(NamedTuple):
    content: bytes
    etag: str | None


def fetch_source(
    source: Source, *, timeout: float, max_bytes: int, conditional: bool
) -> Download | None:
    """The source's content, or None if its server says that it hasn't changed."""
    try:
        if is_address(source.location):
            etag = source.etag if conditional else None
            return _download(source.location, etag, timeout, max_bytes)
        with Path(source.location).open("rb") as file:
            content = _read_within_limits(file, time.monotonic() + timeout, max_bytes)
        return Download(content, etag=None)
    except (OSError, HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, TimeoutError):
            raise SourceError(f"It timed out after {timeout:g} seconds.") from None
        raise SourceError(f"It can't be read: {cause}.") from None


def _download(address: str, etag: str | None, timeout: float, max_bytes: int) -> Download | None:
    deadline = time.monotonic() + timeout
    headers = {"User-Agent": "ghostpaw-souls"}
    if etag:
        headers["If-None-Match"] = etag
    request = urllib.request.Request(address, headers=headers)
    try:
        response = _http_only_opener().open(request, timeout=timeout)
    except HTTPError as error:
        error.close()
        if etag and error.code == HTTPStatus.NOT_MODIFIED:
            return None
        reason = str(error.reason).partition("\n")[0]
        raise SourceError(f"The server answered {error.code} {reason}.") from None
    with response:
        if (response.length or 0) > max_bytes:
            raise _too_large_error(max_bytes)
        content = _read_within_limits(response, deadline, max_bytes)
        # `length` counts down as the body is read, so by now it is what never arrived.
        if response.length:
            raise SourceError(f"The reply was cut off {response.length:,} bytes before its end.")
        return Download(content, response.headers.get("ETag"))


def _http_only_opener() -> urllib.request.OpenerDirector:
    """Unlike the default opener, this follows no redirect out of HTTP(S)."""
    opener = urllib.request.OpenerDirector()
    for handler in (
        urllib.request.ProxyHandler,
        urllib.request.UnknownHandler,
        urllib.request.HTTPHandler,
        urllib.request.HTTPSHandler,
        urllib.request.HTTPRedirectHandler,
        urllib.request.HTTPDefaultErrorHandler,
        urllib.request.HTTPErrorProcessor,
    ):
        opener.add_handler(handler())
    return opener


def _read_within_limits(stream: io.BufferedIOBase, deadline: float, max_bytes: int) -> bytes:
    content = bytearray()
    # `read1` returns what has arrived, so a reply that trickles in still meets the deadline.
    while chunk := stream.read1(_CHUNK_BYTES):
        content += chunk
        if len(content) > max_bytes:
            raise _too_large_error(max_bytes)
        if time.monotonic() > deadline:
            raise TimeoutError
    return bytes(content)


def _too_large_error(max_bytes: int) -> SourceError:
    return SourceError(f"It is larger than the limit of {max_bytes:,} bytes.")
