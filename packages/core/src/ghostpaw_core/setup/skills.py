"""Writing and removing a product's skill. A file that its user has edited is left alone."""

import re
from hashlib import sha256
from pathlib import Path

from ghostpaw_core.product.declaration import Product
from ghostpaw_core.product.skill import skill_text
from ghostpaw_core.setup.files import Changes

# In a skill's folder: a checksum and a name for each file, as it was written.
CHECKSUMS_FILE = ".checksums"
# The checksums of the skills that were released before there was such a file.
_RELEASED_CHECKSUMS = Path(__file__).with_name("released_skills.txt")


class SkillFolder:
    def __init__(self, product: Product, skills: Path, changes: Changes) -> None:
        self.folder = skills / product.name
        self._product = product
        self._changes = changes

    def holds_another_skill(self) -> bool:
        text = self._changes.read(self.folder / "SKILL.md")
        if text is None or self._changes.read(self.folder / CHECKSUMS_FILE):
            return False
        return not re.search(rf"\bghostpaw[-_]{self._product.name}\b", text)

    def install(self) -> list[Path]:
        """Returns the edited files, which stay as they are."""
        edited = self.remove()
        lines = []
        for name, text in self._current_texts().items():
            lines.append(f"{_checksum(text)} {name}\n")
            if self.folder / name not in edited:
                self._changes.write(self.folder / name, text)
        self._changes.write(self.folder / CHECKSUMS_FILE, "".join(lines))
        return edited

    def remove(self) -> list[Path]:
        """Returns the edited files, which stay."""
        listed = (self._changes.read(self.folder / CHECKSUMS_FILE) or "").split()
        current_texts = self._current_texts()
        known = {*listed, *_RELEASED_CHECKSUMS.read_text("utf-8").split()}
        known.update(_checksum(text) for text in current_texts.values())

        current_files = [self.folder / name for name in current_texts]
        edited = []
        # Among the others may be a workflow that only an earlier version had.
        for file in dict.fromkeys([*current_files, *self.folder.glob("references/*.md")]):
            text = self._changes.read(file)
            if text is None:
                continue
            if _checksum(text) in known:
                self._changes.write(file, None)
            elif file in current_files:
                edited.append(file)
        self._changes.write(self.folder / CHECKSUMS_FILE, None)
        return edited

    def list_folders(self) -> list[Path]:
        """Those that its removal may leave empty."""
        return [self.folder / "references", self.folder]

    def _current_texts(self) -> dict[str, str]:
        texts = {f"references/{name}.md": text for name, text in self._product.workflows.items()}
        texts["SKILL.md"] = skill_text(self._product)
        return texts


def _checksum(text: str) -> str:
    # Git may have changed the line ends of a project's skill.
    return sha256(text.replace("\r\n", "\n").encode()).hexdigest()[:16]
