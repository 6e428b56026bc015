"""The files that beliefs are tied to: how their paths are stored, and what they hold today."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from stat import S_ISREG
from zlib import crc32

_LARGEST_READ = 4 * 2**20
# Code in backticks, or a word that only code has: `snake_case`, `camelCase`, `call()`.
_IDENTIFIER = r"`([^`\n]+)`|\b(\w+(?=\()|_*[^\W_]+_\w+|[A-Za-z]*(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2})\w*)"
# A file that defines `Session.close` has both names, though seldom side by side.
_QUALIFIED = r"`(\w+(?:(?:\.|::)\w+)+)(?:\([^`]*\))?`"
# What a line of Markdown can gain or lose and still say the same.
_DECORATION = r"^\s*(?:[-+*>•]\s*|\d+[.)]\s+)*|\*+"


class FileContents:
    """A file that exists. A folder, or a file too large to read, has no `text`."""

    def __init__(self, text: str | None) -> None:
        self.text = text
        self._answers: dict[str, bool] = {}

    def has_name(self, name: str) -> bool:
        if name not in self._answers:
            whole = rf"(?<!\w){re.escape(name)}(?!\w)"
            text = self.text
            self._answers[name] = text is None or (name in text and bool(re.search(whole, text)))
        return self._answers[name]

    def has_line(self, mark: str) -> bool:
        return self.text is None or mark in self.line_numbers

    @cached_property
    def line_numbers(self) -> dict[str, int]:
        """By the mark of each line."""
        lines = enumerate(re.split("\r\n?|\n", self.text or ""), 1)
        return {mark: number for number, line in lines for mark in line_marks([line])}


def read_contents(file: Path) -> FileContents | None:
    """None if there is no such file."""
    try:
        found = file.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return FileContents(None)
    if not S_ISREG(found.st_mode) or found.st_size > _LARGEST_READ:
        return FileContents(None)
    return _read(file, (found.st_mtime_ns, found.st_ctime_ns, found.st_size))


def line_marks(lines: Iterable[str]) -> list[str]:
    """A checksum of each line that has words, whatever its bullet, emphasis and spacing."""
    bare = ("".join(re.sub(_DECORATION, "", line).split()).rstrip(".") for line in lines)
    return [f"{crc32(line.encode()):08x}" for line in bare if line]


def identifiers_in(claim: str) -> list[str]:
    """The code that a claim names: each span in backticks, and each identifier."""
    found = re.findall(_IDENTIFIER, claim) + re.findall(_IDENTIFIER, claim.replace("`", " "))
    parts = re.findall(r"[^\W\d]\w{2,}", " ".join(re.findall(_QUALIFIED, claim)))
    names = [*((span or word).strip() for span, word in found), *parts]
    return list(dict.fromkeys(filter(None, names)))


def stored_path(file: Path, project: Path | None) -> str:
    """From the project's folder if the file is in it; else from the home folder, or the root."""
    # A link keeps its own name, as `CLAUDE.md` does when it leads to `AGENTS.md`.
    whole = Path(os.path.abspath(file))  # noqa: PTH100
    whole = whole.parent.resolve() / whole.name
    if project and whole.is_relative_to(project):
        return whole.relative_to(project).as_posix()
    home = Path.home().resolve()
    return f"~/{whole.relative_to(home).as_posix()}" if whole.is_relative_to(home) else str(whole)


def locate_file(path: str, project: Path | None) -> Path | None:
    """The file at a stored or given path. None if it starts at a project that isn't here."""
    if path.startswith("~/"):
        return Path.home() / path[2:]
    return Path(path) if is_outside_project(path) else project and project / path


def is_outside_project(path: str) -> bool:
    return path.startswith("~/") or Path(path).is_absolute()


@lru_cache(maxsize=256)
def _read(file: Path, version: object) -> FileContents:
    with suppress(OSError):
        return FileContents(file.read_bytes().decode("utf-8-sig", "replace"))
    return FileContents(None)
