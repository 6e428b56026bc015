"""The files that beliefs are tied to: how their paths are stored, and what they hold today."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from stat import S_ISREG
from zlib import crc32

# Starts the last of an imported line's marks, which is that of its whole file.
VERSION_SIGN = "="

_MOST_BYTES_READ = 4 * 2**20
# Code in backticks, or a word that only code has: `snake_case`, `camelCase`, `call()`.
_IDENTIFIER = r"`([^`\n]+)`|\b(\w+(?=\()|_*[^\W_]+_\w+|[A-Za-z]*(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2})\w*)"
# A file that defines `Session.close` has both names, though seldom side by side.
_QUALIFIED_NAME = r"`(\w+(?:(?:\.|::)\w+)+)(?:\([^`]*\))?`"
_NAME_PART = r"[^\W\d]\w{2,}"
# What a line of Markdown can gain or lose and still say the same.
_DECORATION = r"^\s*(?:[-+*>•]\s*|\d+[.)]\s+)*|\*+"


class FileContents:
    """A file that exists. A folder, or a file too large to read, has no `text`."""

    def __init__(self, text: str | None) -> None:
        self.text = text
        self._has_name_cache: dict[str, bool] = {}

    def has_name(self, name: str) -> bool:
        """Whether the name occurs as a whole word. An unread file gets the benefit of the doubt."""
        if self.text is None:
            return True
        if name not in self._has_name_cache:
            whole_word = rf"(?<!\w){re.escape(name)}(?!\w)"
            occurs = name in self.text and bool(re.search(whole_word, self.text))
            self._has_name_cache[name] = occurs
        return self._has_name_cache[name]

    @cached_property
    def version_mark(self) -> str:
        """The same for the same text, so that an unchanged file needn't be parsed again."""
        return f"{VERSION_SIGN}{crc32((self.text or '').encode()):08x}"

    @cached_property
    def line_numbers(self) -> dict[str, int]:
        """The number of each line, by its mark."""
        lines = enumerate(re.split("\r\n?|\n", self.text or ""), 1)
        return {mark: number for number, line in lines for mark in line_marks([line])}


def read_contents(file: Path) -> FileContents | None:
    """None if there is no such file."""
    try:
        stat = file.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return FileContents(None)
    if not S_ISREG(stat.st_mode) or stat.st_size > _MOST_BYTES_READ:
        return FileContents(None)
    return _read_cached(file, (stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size))


def decode_text(data: bytes) -> str:
    """The text as an import has it, with only line feeds as line ends."""
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")


def line_marks(lines: Iterable[str]) -> list[str]:
    """A checksum of each line that has words, whatever its bullet, emphasis and spacing."""
    marks = []
    for line in lines:
        words = re.sub(_DECORATION, "", line).split()
        text = "".join(words).rstrip(".")
        if text:
            marks.append(f"{crc32(text.encode()):08x}")
    return marks


def identifiers_in(claim: str) -> list[str]:
    """The code that a claim names: each span in backticks, and each identifier."""
    names = []
    # Without the backticks, the identifiers inside a span are found too.
    for text in (claim, claim.replace("`", " ")):
        for span, word in re.findall(_IDENTIFIER, text):
            names.append((span or word).strip())
    for qualified_name in re.findall(_QUALIFIED_NAME, claim):
        names.extend(re.findall(_NAME_PART, qualified_name))
    return list(dict.fromkeys(name for name in names if name))


def stored_path(file: Path, project: Path | None) -> str:
    """From the project's folder if the file is in it; else from the home folder, or the root."""
    # A link keeps its own name, as `CLAUDE.md` does when it leads to `AGENTS.md`.
    absolute = Path(os.path.abspath(file))  # noqa: PTH100
    absolute = absolute.parent.resolve() / absolute.name
    if project and absolute.is_relative_to(project):
        return absolute.relative_to(project).as_posix()
    home = Path.home().resolve()
    if absolute.is_relative_to(home):
        return f"~/{absolute.relative_to(home).as_posix()}"
    return str(absolute)


def locate_file(path: str, project: Path | None) -> Path | None:
    """The file at a stored or given path. None if it starts at a project that isn't here."""
    if path.startswith("~/"):
        return Path.home() / path.removeprefix("~/")
    if Path(path).is_absolute():
        return Path(path)
    if project is None:
        return None
    return project / path


def is_outside_project(path: str) -> bool:
    return path.startswith("~/") or Path(path).is_absolute()


@lru_cache(maxsize=256)
def _read_cached(file: Path, version: object) -> FileContents:
    """`version` is only a part of the cache's key, so that a changed file is read again."""
    with suppress(OSError):
        return FileContents(decode_text(file.read_bytes()))
    return FileContents(None)
