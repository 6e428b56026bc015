"""What `init` notes down, so that `uninstall` can leave the settings as they were.

It holds no copy of a settings file, as those may have keys in them.
"""

import json
import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from hashlib import sha256
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core.clients import SettingsFiles
from ghostpaw_core.setup.files import Changes, report_unreadable


class Target(NamedTuple):
    """A client's settings: the user's, or a project's."""

    client: str
    files: SettingsFiles


class Repair(NamedTuple):
    """What removing our entries doesn't bring back, such as spacing or an empty list."""

    # Of the text that it applies to. A file that its user has changed since is left as it is.
    checksum: str
    # Each is a start, an end and the text that belongs there. The last in the file comes first.
    replacements: list[tuple[int, int, str]]

    @classmethod
    def between(cls, text: str, original: str) -> "Repair":
        # Comparing is slow, and a settings file may have megabytes.
        offset = _count_same_start(text, original)
        same_end = _count_same_start(text[offset:][::-1], original[offset:][::-1])
        words = re.findall(r"\w+|\W", text[offset : len(text) - same_end])
        original_words = re.findall(r"\w+|\W", original[offset : len(original) - same_end])
        differences = SequenceMatcher(None, words, original_words).get_opcodes()
        replacements = []
        for operation, start, end, original_start, original_end in reversed(differences):
            if operation != "equal":
                replacement = "".join(original_words[original_start:original_end])
                span = offset + len("".join(words[:start])), offset + len("".join(words[:end]))
                replacements.append((*span, replacement))
        return cls(_checksum(text), replacements)

    def apply(self, file: Path, changes: Changes) -> None:
        text = changes.read(file) or ""
        if _checksum(text) != self.checksum:
            return
        for start, end, replacement in self.replacements:
            text = text[:start] + replacement + text[end:]
        changes.write(file, text)


@dataclass
class Register:
    targets: list[Target] = field(default_factory=list)
    new_folders: list[Path] = field(default_factory=list)
    repairs: dict[Path, Repair] = field(default_factory=dict)

    @classmethod
    def load(cls, changes: Changes) -> "Register":
        text = changes.read(register_file())
        if text is None:
            return cls()
        with report_unreadable(register_file()):
            data = json.loads(text)
            return cls(
                [Target(name, SettingsFiles(*map(Path, files))) for name, files in data["targets"]],
                [Path(folder) for folder in data["newFolders"]],
                {Path(file): Repair(*repair) for file, repair in data["repairs"].items()},
            )

    def save(self, changes: Changes) -> None:
        data = {
            "targets": list(dict.fromkeys(self.targets)),
            "newFolders": sorted(set(self.new_folders)),
            "repairs": {str(file): repair for file, repair in self.repairs.items()},
        }
        changes.write(register_file(), json.dumps(data, indent=2, default=str) + "\n")


def register_file() -> Path:
    return Path.home() / ".ghostpaw" / "init.json"


def _count_same_start(first: str, second: str) -> int:
    return len(commonprefix([first, second]))  # noqa: RUF071


def _checksum(text: str) -> str:
    return sha256(text.encode()).hexdigest()
