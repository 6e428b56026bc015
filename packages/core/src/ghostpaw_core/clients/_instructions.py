"""Reading instruction files as the clients do. What can't be read counts as not loaded."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

_MOST_BYTES = 4 * 2**20
# A fenced block, a span in backticks within one paragraph, or a comment.
_NOT_PROSE = (
    r"(?ms)^[ \t>]*+(`{3,}+(?![^\n]*`)|~{3,}+).*?(?:^[ \t>]*+\1|\Z)"
    r"|(?<!`)(`++)(?:(?!\n[ \t]*\n).){1,2000}?(?<!`)\2(?!`)"
    r"|<!--.*?(?:-->|\Z)"
)
# As in "See @docs/style.md". A space in the path has a backslash before it.
_IMPORT = r"(?<!\S)@([\w./~](?:\\ |\S)*)"

# The text that a client loads, by its file's real path.
Instructions = dict[Path, str]


class Workplace(NamedTuple):
    """Where an agent works. All paths are resolved."""

    # The folder that the client was started in.
    folder: Path
    # The top of its worktree, and of the main worktree. Without git, both are `folder`.
    top: Path
    main_top: Path
    # Folders below `folder` in which to look for nested files. This spares a walk of the tree.
    subfolders: tuple[Path, ...] = ()
    agent_type: str = ""

    def folders_from_top(self) -> list[Path]:
        folders = [*reversed(self.folder.parents), self.folder]
        return [folder for folder in folders if folder.is_relative_to(self.top)]


def read_files(files: Iterable[Path]) -> Instructions:
    """Those of the files that have any text."""
    instructions = {}
    for file in files:
        text = _read_text(file)
        if text.strip():
            instructions[Path(os.path.realpath(file))] = text
    return instructions


def follow_imports(instructions: Instructions, most_hops: int, within: Path | None) -> Instructions:
    """The files, and those that they name as `@path`. With `within`, only imports from there."""
    loaded = dict(instructions)
    newest = instructions
    for _ in range(most_hops):
        targets = [path for file, text in newest.items() for path in _imported_paths(file, text)]
        if within is not None:
            # Check before reading: a cloned project must not make a hook open files outside it.
            targets = [path for path in targets if path.is_relative_to(within)]
        newest = read_files(path for path in targets if path not in loaded)
        loaded.update(newest)
    return loaded


def find_import_names(text: str) -> list[tuple[int, str]]:
    """The line and the path of each `@path`."""
    if "@" not in text:
        return []
    prose = re.sub(_NOT_PROSE, lambda match: " " + "\n" * match[0].count("\n"), text)
    names = []
    for number, line in enumerate(prose.split("\n"), 1):
        names += [(number, name.replace("\\ ", " ")) for name in re.findall(_IMPORT, line)]
    return names


def read_setting(file: Path, *keys: str) -> list[str]:
    """The text or the texts that the keys lead to in a JSON file."""
    try:
        value: Any = json.loads(_read_text(file))
        for key in keys:
            value = value[key]
    except (ValueError, LookupError, TypeError, RecursionError):
        return []
    if not isinstance(value, list):
        value = [value]
    return [item for item in value if isinstance(item, str)]


def _imported_paths(file: Path, text: str) -> list[Path]:
    paths = []
    for _, name in find_import_names(text):
        path = file.parent / name
        if name.startswith("~/"):
            path = Path.home() / name.removeprefix("~/")
        # No file has a name that the system can't take, such as one with a null byte.
        with suppress(OSError, ValueError):
            paths.append(Path(os.path.realpath(path)))
    return paths


def _read_text(file: Path) -> str:
    try:
        if not file.is_file() or file.stat().st_size > _MOST_BYTES:
            return ""
        return file.read_bytes().decode("utf-8-sig", "replace")
    except (OSError, ValueError):
        return ""
